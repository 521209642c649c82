//! Checks an open module in stages, so that the first answer comes quickly and later work can give way.

use tflint_check::{FixSearch, Group};
use tflint_infer::{InputSearch, ModuleId};
use tflint_report::{Report, RunError};
use tflint_rule_api::Check;

use crate::Scope;

/// A module that calls more code than this is first checked against the interfaces alone.
const MAX_BYTES_CALLED_AT_ONCE: usize = 128 << 10;
/// One that is itself larger than this is first checked without a search for failing inputs.
const MAX_BYTES_SEARCHED_AT_ONCE: usize = 256 << 10;

type Signal<'a> = &'a (dyn Fn() -> bool + Sync);

/// Goes at least as far as `scope`, and says how far. `None` if it was interrupted.
pub(crate) fn check(
    group: &mut Group,
    subject: ModuleId,
    scope: Scope,
    is_interrupted: Signal,
) -> Option<(Scope, Report)> {
    let is_called = callees_of(group, subject);
    let mut errors = group.analyse_where(|id| is_called[id.index()]);
    let is_large = bytes_in(group, |id| id == subject) > MAX_BYTES_SEARCHED_AT_ONCE;
    let calls_much = bytes_in(group, |id| is_called[id.index()]) > MAX_BYTES_CALLED_AT_ONCE;
    if scope > Scope::Interfaces {
        let copy = hurried_copy(group, is_interrupted);
        errors.extend(copy.analyse_where(|id| {
            (scope == Scope::WithCallers || id == subject) && !is_interrupted()
        }));
        if is_interrupted() {
            return None;
        }
        group.program = copy.program.detach().attach(group.linter.environment());
    } else if group.program.analysis(subject).is_none() && (is_large || calls_much) {
        let mut sketch = hurried_copy(group, &|| true);
        if is_large {
            sketch.program.environment.input_search = InputSearch::Off;
        }
        errors.extend(sketch.analyse_where(|id| id == subject));
        let mut report = sketch.report_on(&[subject], FixSearch::Skipped, |_| true);
        // A comment may hide something that only a later stage finds.
        report
            .diagnostics
            .retain(|it| !matches!(it.rule.check, Check::UnusedIgnore));
        report.errors.extend(errors);
        return Some((Scope::Interfaces, report));
    } else {
        errors.extend(group.analyse_where(|id| id == subject));
    }
    let everything = with_callers(group);
    let (reached, checked) = match scope == Scope::WithCallers || everything == [subject] {
        true => (Scope::WithCallers, everything),
        false => (Scope::Module, vec![subject]),
    };
    let mut report = group.report_on(&checked, FixSearch::Skipped, |_| true);
    report.errors.extend(errors);
    Some((reached, report))
}

/// Analyses a module and what it calls, and none of its callers.
pub(crate) fn analyse_with_callees(group: &Group, subject: ModuleId) -> Vec<RunError> {
    let is_called = callees_of(group, subject);
    group.analyse_where(|id| id == subject || is_called[id.index()])
}

/// The open module and its callers. A callee's own findings are never shown, so it is not checked.
pub(crate) fn with_callers(group: &Group) -> Vec<ModuleId> {
    group
        .program
        .ids()
        .filter(|id| group.is_checked(*id))
        .collect()
}

/// An analysis that was hurried must not be kept, so it is made on a copy.
fn hurried_copy<'a>(group: &Group<'a>, is_hurried: Signal<'a>) -> Group<'a> {
    let mut environment = group.linter.environment();
    environment.is_hurried = is_hurried;
    let program = group.program.with_units(environment, Vec::new());
    Group {
        linter: group.linter,
        program,
        members: group.members.clone(),
    }
}

/// By module, whether `subject` calls it, directly or not.
fn callees_of(group: &Group, subject: ModuleId) -> Vec<bool> {
    let mut is_called = vec![false; group.members.len()];
    for id in group.program.ids().rev() {
        if id == subject || is_called[id.index()] {
            group
                .program
                .dependencies(id)
                .for_each(|callee| is_called[callee.index()] = true);
        }
    }
    is_called
}

fn bytes_in(group: &Group, is_counted: impl Fn(ModuleId) -> bool) -> usize {
    let modules = group
        .program
        .ids()
        .filter(|id| is_counted(*id))
        .map(|id| group.program.module(id));
    modules
        .flat_map(|module| &module.files)
        .map(|file| file.text.len())
        .sum()
}
