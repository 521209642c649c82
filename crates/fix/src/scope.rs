//! Which modules are fixed together, and which others the fixes must not break.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;
use tflint_check::{Linter, Request};
use tflint_load::Batch;
use tflint_report::RunError;
use tflint_walk::Recursion;

pub(crate) struct Scope {
    /// What a plain check would load.
    pub asked: Batch,
    /// Every module of the repository that calls or links connect them to, if there are more.
    pub surrounding: Option<Batch>,
}

pub(crate) fn scopes(linter: &Linter, request: &Request) -> (Vec<Scope>, Vec<RunError>) {
    let (settings, (asked, errors)) = (linter.settings, linter.batches(request));
    let root = linter.files.resolve(settings.root());
    let is_root = |path: &Path| {
        linter
            .files
            .resolve(&settings.working_directory().join(path))
            == root
    };
    let is_whole = request.recursion == Recursion::Subdirectories
        && request.paths.iter().any(|it| is_root(it));
    let mut whole: Vec<Option<Batch>> = Vec::new();
    if !is_whole {
        let paths = request.paths.iter().cloned().chain(root.clone()).collect();
        let everything = Request {
            paths,
            recursion: Recursion::Subdirectories,
            ..request.clone()
        };
        whole.extend(linter.batches(&everything).0.into_iter().map(Some));
    }
    let mut homes = FxHashMap::default();
    for (index, batch) in whole.iter().flatten().enumerate() {
        homes.extend(
            batch
                .modules
                .iter()
                .map(|(directory, _)| (directory.clone(), index)),
        );
    }
    // Two modules that share a caller are fixed together, since it must survive both.
    let (mut scopes, mut joined) = (Vec::new(), BTreeMap::<usize, Batch>::new());
    for batch in asked {
        match batch
            .modules
            .first()
            .and_then(|(directory, _)| homes.get(directory))
        {
            Some(home) => joined
                .entry(*home)
                .or_default()
                .modules
                .extend(batch.modules),
            None => scopes.push(Scope {
                asked: batch,
                surrounding: None,
            }),
        }
    }
    for (home, asked) in joined {
        scopes.push(Scope {
            surrounding: whole[home].take().filter(|it| it.modules != asked.modules),
            asked,
        });
    }
    (scopes, errors)
}
