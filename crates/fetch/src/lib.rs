//! Fills the cache through the user's own `terraform` or `tofu`.
//!
//! This is the only crate that starts them. They run on stub configurations in scratch directories, so that private
//! registries, mirrors and credentials work as they already do for the user, and no backend is ever seen.

mod cause;
mod modules;
mod providers;
mod tool;

use std::env;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tflint_cache::{Cache, Needs, RequestKey, Scratch};
use tflint_module::Dialect;

use crate::tool::Tools;

/// What to do with a range or a branch that has been resolved before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolved {
    Keep,
    Upgrade,
}

/// No text in here holds a credential.
#[derive(Clone, Debug)]
pub struct Step {
    pub kind: Kind,
    /// The source, and the versions that were asked for.
    pub subject: String,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Module,
    Provider,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Started,
    AlreadyCached,
    /// With the release, where a registry chose one.
    Fetched(Option<String>),
    Failed(String),
}

/// Fetches until `needs` names nothing new, and tells `observe` of each step. An error is why nothing can be fetched.
pub fn fetch(
    cache: &Cache,
    resolved: Resolved,
    mut needs: impl FnMut() -> Needs,
    observe: &(dyn Fn(Step) + Sync),
) -> Result<(), String> {
    let run = Run {
        cache,
        resolved,
        observe,
        tools: Tools::find(),
        settled: Mutex::default(),
        has_started: AtomicBool::new(false),
    };
    Scratch::remove_abandoned(&env::temp_dir());
    let outcome = run.fetch_all(&mut needs);
    if run.has_started.into_inner() {
        _ = cache.renew_stamp();
    }
    outcome
}

struct Run<'a> {
    cache: &'a Cache,
    resolved: Resolved,
    observe: &'a (dyn Fn(Step) + Sync),
    tools: Tools,
    /// The requests that this run has answered or tried.
    settled: Mutex<FxHashSet<RequestKey>>,
    has_started: AtomicBool,
}

impl Run<'_> {
    fn fetch_all(&self, mut needs: impl FnMut() -> Needs) -> Result<(), String> {
        loop {
            let needs = needs();
            // A module that has just arrived may call others, and narrow the providers.
            if !self.fetch_modules(needs.modules)? {
                return self.fetch_providers(needs.providers);
            }
        }
    }

    /// Whether this is the first time that the run meets the request.
    fn claim(&self, key: RequestKey) -> bool {
        self.settled().insert(key)
    }

    fn settled(&self) -> MutexGuard<'_, FxHashSet<RequestKey>> {
        self.settled.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn report(&self, kind: Kind, subject: &impl ToString, status: Status) {
        (self.observe)(Step {
            kind,
            subject: subject.to_string(),
            status,
        });
    }

    /// Fails for what would make every download fail.
    fn prepare(&self) -> Result<(), String> {
        self.tools.for_dialect(Dialect::Terraform)?;
        self.has_started.store(true, Ordering::Relaxed);
        self.cache
            .prepare()
            .map_err(|error| self.cannot_write(&error))
    }

    fn cannot_write(&self, error: &std::io::Error) -> String {
        let directory = self.cache.directory().display();
        format!("cannot write to the cache in {directory}: {error}")
    }
}

/// The work is waiting for other programs, so its width does not follow the cores.
fn side_by_side<T: Sync>(width: usize, jobs: &[T], work: impl Fn(&T) + Sync) -> Result<(), String> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(width)
        .stack_size(PARSER_STACK_BYTES)
        .build()
        .map_err(|error| format!("cannot start a thread: {error}"))?;
    pool.install(|| jobs.iter().par_bridge().for_each(&work));
    Ok(())
}

/// Downloaded modules are parsed for their calls, and expressions nest.
const PARSER_STACK_BYTES: usize = 64 << 20;
