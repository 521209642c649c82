//! Does each stage of each module as soon as those that it depends on are done.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::Scope;
use tflint_infer::{ModuleId, Program};
use tflint_report::RunError;

/// A stage waits for the same stage of the module's dependencies. So one thread can search a module
/// while another evaluates its callers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    Evaluation,
    /// It also waits for the module's own evaluation.
    Search,
}

#[derive(Clone, Copy)]
struct Task {
    module: ModuleId,
    stage: Stage,
}

impl Task {
    fn new(module: ModuleId, stage: Stage) -> Task {
        Task { module, stage }
    }

    fn index(self) -> usize {
        2 * self.module.index() + self.stage as usize
    }
}

struct Schedule<W> {
    /// Each of these is by task.
    dependents: Vec<Vec<Task>>,
    awaited: Vec<AtomicUsize>,
    errors: Vec<OnceLock<RunError>>,
    work: W,
}

/// The errors are in the order of the modules.
pub(crate) fn run(
    program: &Program,
    is_due: impl Fn(ModuleId) -> bool,
    work: impl Fn(ModuleId, Stage) -> Option<RunError> + Sync,
) -> Vec<RunError> {
    let is_due: Vec<bool> = program.ids().map(is_due).collect();
    let tasks = || 0..2 * is_due.len();
    let mut schedule = Schedule {
        dependents: tasks().map(|_| Vec::new()).collect(),
        awaited: tasks().map(|_| AtomicUsize::new(0)).collect(),
        errors: tasks().map(|_| OnceLock::new()).collect(),
        work,
    };
    let mut ready = Vec::new();
    for id in program.ids().filter(|id| is_due[id.index()]) {
        let evaluation = Task::new(id, Stage::Evaluation);
        schedule.order(evaluation, Task::new(id, Stage::Search));
        for dependency in program.dependencies(id).filter(|it| is_due[it.index()]) {
            for stage in [Stage::Evaluation, Stage::Search] {
                schedule.order(Task::new(dependency, stage), Task::new(id, stage));
            }
        }
        if *schedule.awaited[evaluation.index()].get_mut() == 0 {
            ready.push(evaluation);
        }
    }
    // A thread takes its latest task first, and what others wait for should not come last.
    // One dependent is always the module's own search.
    ready.sort_by_key(|task| schedule.dependents[task.index()].len() > 1);
    rayon::scope(|scope| {
        for task in ready {
            schedule.spawn(scope, task);
        }
    });
    schedule
        .errors
        .into_iter()
        .filter_map(OnceLock::into_inner)
        .collect()
}

impl<W: Fn(ModuleId, Stage) -> Option<RunError> + Sync> Schedule<W> {
    fn order(&mut self, earlier: Task, later: Task) {
        self.dependents[earlier.index()].push(later);
        *self.awaited[later.index()].get_mut() += 1;
    }

    fn spawn<'s>(&'s self, scope: &Scope<'s>, task: Task) {
        scope.spawn(move |scope| {
            if let Some(error) = (self.work)(task.module, task.stage) {
                _ = self.errors[task.index()].set(error);
            }
            for &dependent in &self.dependents[task.index()] {
                if self.awaited[dependent.index()].fetch_sub(1, Ordering::AcqRel) == 1 {
                    self.spawn(scope, dependent);
                }
            }
        });
    }
}
