//! Which modules call which, from the text alone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tflint_load::prescan;
use tflint_module::{Disk, Files, local_sources, normalize};
use tflint_settings::Settings;
use tflint_walk::Recursion;

/// By module, the modules that call it or link to its files. One too many costs only time.
#[derive(Default)]
pub(crate) struct Callers(FxHashMap<PathBuf, BTreeSet<PathBuf>>);

impl Callers {
    pub fn in_repository(settings: &Settings) -> Callers {
        let found = settings.walk(settings.root(), Recursion::Subdirectories);
        let prescans: Vec<_> = found
            .modules
            .par_iter()
            .map(|it| (it, prescan(&Disk, it).callees))
            .collect();
        let mut callers = Callers::default();
        for (caller, callees) in prescans {
            callees
                .into_iter()
                .for_each(|callee| _ = callers.add(caller, callee));
        }
        for link in &found.links {
            let target = Disk.resolve(link);
            if let Some((caller, callee)) =
                link.parent().zip(target.as_deref().and_then(Path::parent))
            {
                callers.add(caller, callee.to_owned());
            }
        }
        callers
    }

    pub fn of(&self, module: &Path) -> impl Iterator<Item = &PathBuf> {
        self.0.get(module).into_iter().flatten()
    }

    /// Takes in the calls in a file's text, and returns the modules that have gained a caller.
    pub fn learn(&mut self, file: &Path, text: &[u8]) -> Vec<PathBuf> {
        let Some(caller) = file.parent() else {
            return Vec::new();
        };
        let callees = local_sources(text).map(|source| normalize(&caller.join(source)));
        callees
            .filter(|callee| self.add(caller, callee.clone()))
            .collect()
    }

    fn add(&mut self, caller: &Path, callee: PathBuf) -> bool {
        caller != callee && self.0.entry(callee).or_default().insert(caller.to_owned())
    }
}
