//! What a finding says when an instance of a resource or a module is read that is not there.

use tflint_infer::{Event, Reference};
use tflint_module::{BlockRef, ExprRef, Module, Repetition};
use tflint_parser::{BinaryOperator, Expr};
use tflint_rule_api::{Context, Draft, Repair, Safety};

use super::Code;

/// If the event is an index into instances that are absent for some input: shows what decides the
/// instances and what lets the read run, and offers a guard.
pub(crate) fn with_instance_guard(cx: &Context, event: &Event, draft: Draft) -> Draft {
    let Some(read) = Read::of(cx, event) else {
        return draft;
    };
    let mut draft = draft.related(
        cx.at_expr(read.repetition),
        "this decides which instances there are",
    );
    let condition = enclosing_condition(read.index);
    let guard = match condition {
        Some((condition, _)) => Some(condition.location()),
        None => enclosing_repetition(cx.module, read.site).map(|expr| cx.at_expr(expr)),
    };
    draft = draft.related(guard, "this lets the read run all the same");

    let instances = read.instances.text();
    let test = match read.key.expr() {
        Expr::Number(index) => format!("length({instances}) > {index}"),
        _ if read.is_counted => format!("length({instances}) > {}", read.key.text()),
        _ => format!("contains(keys({instances}), {})", read.key.text()),
    };
    draft = draft.help(format!("read it only if {test}"));
    if let Some((condition, true)) = condition {
        let is_loose = matches!(
            condition.expr(),
            Expr::Binary {
                operator: BinaryOperator::Or,
                ..
            } | Expr::Conditional { .. }
        );
        let text = condition.text();
        let guarded = if is_loose {
            format!("({text}) && {test}")
        } else {
            format!("{text} && {test}")
        };
        let title = format!("add `&& {test}` to the condition");
        draft = draft.repair(Repair::replace(
            Safety::Unsafe,
            title,
            condition.location(),
            guarded,
        ));
    }
    draft
}

/// `instances[key]`.
struct Read<'a> {
    site: ExprRef,
    index: Code<'a>,
    instances: Code<'a>,
    key: Code<'a>,
    repetition: ExprRef,
    is_counted: bool,
}

impl<'a> Read<'a> {
    fn of(cx: &Context<'a>, event: &Event) -> Option<Self> {
        let site = event.site.anchor.expr()?;
        let index = Code::of(cx, event)?;
        let Expr::Index { base, key, .. } = index.expr() else {
            return None;
        };
        let repetition = match cx.analysis()?.reference(site.with(*base))? {
            Reference::Resource(id) => cx.module[id].repetition,
            Reference::Call(id) => cx.module[id].repetition,
            _ => return None,
        };
        let depends_on_input = !event.inputs.is_empty() || !event.callers.is_empty();
        Some(Read {
            site,
            index,
            instances: index.with(*base),
            key: index.with(*key),
            repetition: repetition.expr().filter(|_| depends_on_input)?,
            is_counted: matches!(repetition, Repetition::Count(_)),
        })
    }
}

/// The nearest condition that decides whether `code` runs, and whether it runs if that is true.
fn enclosing_condition(code: Code) -> Option<(Code, bool)> {
    let parent = code.parent()?;
    let is = |id| parent.with(id).location() == code.location();
    match parent.expr() {
        Expr::Conditional {
            condition, then, ..
        } if !is(*condition) => Some((parent.with(*condition), is(*then))),
        Expr::For(each) if !is(each.head.collection) => {
            match each.filter.filter(|filter| !is(*filter)) {
                Some(filter) => Some((parent.with(filter), true)),
                None => enclosing_condition(parent),
            }
        }
        _ => enclosing_condition(parent),
    }
}

/// The `count` or `for_each` of the resource or call that holds `expr`.
fn enclosing_repetition(module: &Module, expr: ExprRef) -> Option<ExprRef> {
    let place = module.place(expr);
    let holds = |declaration: &BlockRef| {
        declaration.file == place.file && declaration.block.span.contains(place.span)
    };
    let resources = module
        .resources
        .iter()
        .map(|resource| (&resource.declaration, resource.repetition));
    let calls = module
        .calls
        .iter()
        .map(|call| (&call.declaration, call.repetition));
    let (_, repetition) = resources
        .chain(calls)
        .find(|(declaration, _)| holds(declaration))?;
    repetition
        .expr()
        .filter(|repetition| !module.place(*repetition).span.contains(place.span))
}
