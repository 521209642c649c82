//! Where a module uses each provider.

use std::collections::BTreeMap;

use tflint_module::{Call, ExprRef, Module, Place};
use tflint_parser::Expr;
use tflint_rule_api::Context;

use super::code::{Code, files};

/// By local name: the last call of one of its functions, or else the last block that uses it.
pub(super) fn last_uses<'a>(cx: &Context<'a>) -> BTreeMap<&'a str, Place> {
    let module = cx.module;
    let resources = module
        .resources
        .iter()
        .map(|it| (it.provider.as_str(), it.declaration.header()));
    let configurations = module
        .providers
        .iter()
        .map(|it| (it.name.as_str(), it.declaration.header()));
    let passed = module.calls.iter().flat_map(|call| {
        passed_providers(module, call)
            .filter_map(|it| Some((local_name(cx, it)?, call.declaration.header())))
    });
    let mut blocks: Vec<(&str, Place)> = resources.chain(configurations).chain(passed).collect();
    blocks.sort_by_key(|(_, place)| *place);
    let mut uses = BTreeMap::new();
    uses.extend(blocks);
    for code in files(cx) {
        uses.extend(code.tree.exprs().filter_map(|(id, expr)| {
            let Expr::Call(call) = expr else { return None };
            let (name, _) = call
                .name
                .text
                .strip_prefix("provider::")?
                .split_once("::")?;
            Some((name, code.at_expr(id).place))
        }));
    }
    uses
}

/// The values of a call's `providers`.
pub(super) fn passed_providers(module: &Module, call: &Call) -> impl Iterator<Item = ExprRef> {
    call.providers.into_iter().flat_map(|map| {
        let items = if let Expr::Object(items) = module.expr(map) {
            &**items
        } else {
            &[]
        };
        items.iter().map(move |item| map.with(item.value))
    })
}

fn local_name<'a>(cx: &Context<'a>, reference: ExprRef) -> Option<&'a str> {
    match Code::new(cx, reference.file).root(reference.id) {
        Expr::Null => Some("null"),
        Expr::Name(text) | Expr::String(text) => text.split('.').next(),
        _ => None,
    }
}
