//! The references along which a value travels from one place to another, across modules.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use tflint_infer::{Event, ModuleId, Reference, Site};
use tflint_module::{CallId, ExprRef};
use tflint_parser::Expr;
use tflint_rule_api::Context;

/// The search gives up after this many declarations.
const MAX_STEPS: usize = 2_000;

/// A declaration's expression, which the search has reached.
struct Step {
    module: ModuleId,
    expr: ExprRef,
    /// The step whose expression refers to this one.
    reader: Option<usize>,
}

/// The expressions of the locals, outputs and arguments that lead from `source` to the event, in
/// that order. Neither end is among them.
pub(crate) fn chain(cx: &Context, event: &Event, source: Site) -> Vec<Site> {
    let Some(expr) = event.site.anchor.expr() else {
        return Vec::new();
    };
    let target = cx.at_site(source);
    let mut calls: Vec<(ModuleId, CallId)> = event
        .callers
        .iter()
        .filter_map(|site| call_at(cx, *site))
        .collect();
    let mut steps = vec![Step {
        module: event.site.module,
        expr,
        reader: None,
    }];
    let mut seen = FxHashSet::default();
    let mut pending = VecDeque::from([0]);
    while let Some(index) = pending.pop_front().filter(|_| steps.len() < MAX_STEPS) {
        let here = cx.in_module(steps[index].module);
        let place = here.module.place(steps[index].expr);
        if here.id == target.module
            && place.file == target.place.file
            && place.span.contains(target.place.span)
        {
            let readers = std::iter::successors(steps[index].reader, |step| steps[*step].reader);
            let between = readers
                .map(|step| &steps[step])
                .filter(|step| step.reader.is_some());
            return between
                .map(|step| Site {
                    module: step.module,
                    anchor: step.expr.into(),
                })
                .collect();
        }
        for (module, expr) in declarations_read(&here, steps[index].expr, &mut calls) {
            if seen.insert((module, expr)) {
                pending.push_back(steps.len());
                steps.push(Step {
                    module,
                    expr,
                    reader: Some(index),
                });
            }
        }
    }
    Vec::new()
}

fn call_at(cx: &Context, site: Site) -> Option<(ModuleId, CallId)> {
    let module = cx.in_module(site.module).module;
    let place = site.anchor.place(module);
    let holds_site = |call: &CallId| {
        let block = &module[*call].declaration;
        block.file == place.file && block.block.span.contains(place.span)
    };
    Some((site.module, module.call_ids().find(holds_site)?))
}

/// `calls` are those through which the value may have entered a module.
fn declarations_read(
    cx: &Context,
    whole: ExprRef,
    calls: &mut Vec<(ModuleId, CallId)>,
) -> Vec<(ModuleId, ExprRef)> {
    let mut read = Vec::new();
    let mut pending: Vec<(ExprRef, Option<&str>)> = vec![(whole, None)];
    while let Some((expr, attribute)) = pending.pop() {
        match cx.analysis().and_then(|analysis| analysis.reference(expr)) {
            Some(Reference::Local(local)) => read.push((cx.id, cx.module[local].value)),
            Some(Reference::Resource(resource)) => {
                let arguments = cx.module[resource].arguments.iter();
                let named =
                    arguments.filter(|argument| attribute.is_none_or(|name| argument.name == name));
                read.extend(named.map(|argument| (cx.id, argument.value)));
            }
            Some(Reference::Variable(variable)) => {
                for &(caller, call) in calls.iter() {
                    let caller = cx.in_module(caller);
                    let arguments = caller.module[call].arguments.iter();
                    let is_callee = caller.callees()[call.index()].module() == Some(cx.id);
                    let named = arguments
                        .filter(|argument| is_callee && argument.name == cx.module[variable].name);
                    read.extend(named.map(|argument| (caller.id, argument.value)));
                }
            }
            Some(Reference::Call(call)) => {
                let Some(callee) = cx.callees()[call.index()].module() else {
                    continue;
                };
                calls.push((cx.id, call));
                let outputs = &cx.in_module(callee).module.outputs;
                let named =
                    attribute.filter(|name| outputs.iter().any(|output| output.name == *name));
                let wanted = outputs
                    .iter()
                    .filter(|output| named.is_none_or(|name| output.name == name));
                read.extend(wanted.filter_map(|output| Some((callee, output.value?))));
            }
            _ => match cx.module.expr(expr) {
                Expr::Attribute { base, name } => {
                    pending.push((expr.with(*base), Some(&name.text)))
                }
                Expr::Index { base, key, .. } => {
                    pending.push((expr.with(*key), None));
                    pending.push((expr.with(*base), attribute));
                }
                other => other.for_each_child(&mut |child| pending.push((expr.with(child), None))),
            },
        }
    }
    read
}
