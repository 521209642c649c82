//! Works on each module as soon as those that it depends on are done.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::Scope;
use tflint_infer::{ModuleId, Program};
use tflint_report::RunError;

struct Schedule<W> {
    /// Each of these is by module.
    dependents: Vec<Vec<ModuleId>>,
    awaited: Vec<AtomicUsize>,
    errors: Vec<OnceLock<RunError>>,
    work: W,
}

/// The errors are in the order of the modules.
pub(crate) fn run(
    program: &Program,
    is_due: impl Fn(ModuleId) -> bool,
    work: impl Fn(ModuleId) -> Option<RunError> + Sync,
) -> Vec<RunError> {
    let is_due: Vec<bool> = program.ids().map(is_due).collect();
    let mut schedule = Schedule {
        dependents: vec![Vec::new(); is_due.len()],
        awaited: is_due.iter().map(|_| AtomicUsize::new(0)).collect(),
        errors: is_due.iter().map(|_| OnceLock::new()).collect(),
        work,
    };
    let mut ready = Vec::new();
    for id in program.ids().filter(|id| is_due[id.index()]) {
        let awaited = schedule.awaited[id.index()].get_mut();
        for dependency in program.dependencies(id).filter(|it| is_due[it.index()]) {
            schedule.dependents[dependency.index()].push(id);
            *awaited += 1;
        }
        ready.extend((*awaited == 0).then_some(id));
    }
    // A thread takes its latest task first, and what others wait for should not come last.
    ready.sort_by_key(|id| !schedule.dependents[id.index()].is_empty());
    rayon::scope(|scope| {
        for id in ready {
            schedule.spawn(scope, id);
        }
    });
    schedule
        .errors
        .into_iter()
        .filter_map(OnceLock::into_inner)
        .collect()
}

impl<W: Fn(ModuleId) -> Option<RunError> + Sync> Schedule<W> {
    fn spawn<'s>(&'s self, scope: &Scope<'s>, id: ModuleId) {
        scope.spawn(move |scope| {
            if let Some(error) = (self.work)(id) {
                _ = self.errors[id.index()].set(error);
            }
            for &dependent in &self.dependents[id.index()] {
                if self.awaited[dependent.index()].fetch_sub(1, Ordering::AcqRel) == 1 {
                    self.spawn(scope, dependent);
                }
            }
        });
    }
}
