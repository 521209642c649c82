//! Tells whether an edited module can take the place of the one that was loaded.

use tflint_infer::{Callee, ProviderVersions, Unit};
use tflint_module::{Call, Module};
use tflint_parser::Expr;

/// By call of `edited`. `None` if the edit may change the roots, or leads to another module.
///
/// `is_involved` says whether a callee leads to the open module.
pub(crate) fn callees_after_edit(
    loaded: &Unit,
    edited: &Module,
    is_involved: impl Fn(&Callee) -> bool,
) -> Option<Vec<Callee>> {
    // While a block is being typed it does not parse, and seems to be gone.
    if !edited.has_unread_declarations {
        let mut calls = loaded.module.calls.iter().zip(&loaded.callees);
        let loses_call =
            calls.any(|(call, callee)| is_involved(callee) && edited.call_id(&call.name).is_none());
        if loses_call
            || has_computed_call(edited)
            || root_settings(&loaded.module) != root_settings(edited)
        {
            return None;
        }
    }
    let callee = |call: &Call| {
        let id = loaded.module.call_id(&call.name)?;
        let before = &loaded.module[id];
        let is_same = before.source == call.source
            && version(&loaded.module, before) == version(edited, call);
        is_same.then(|| loaded.callees[id.index()])
    };
    edited.calls.iter().map(callee).collect()
}

/// Any edit may change where such a call leads.
fn has_computed_call(module: &Module) -> bool {
    let calls = module.calls.iter();
    let mut arguments = calls
        .flat_map(|call| [call.source_argument, call.version])
        .flatten();
    arguments.any(|argument| !matches!(module.expr(argument), Expr::String(_)))
}

fn version<'a>(module: &'a Module, call: &Call) -> Option<&'a str> {
    Some(module.text(module.place(call.version?)))
}

/// What decides whether the module is a root, and what it hands down to its callees.
fn root_settings(module: &Module) -> impl PartialEq + '_ {
    let blocks = module.settings.blocks.iter();
    let texts = blocks.map(|settings| {
        module
            .file(settings.file)
            .text
            .get(settings.block.span.range())
    });
    let configures_provider = module
        .providers
        .iter()
        .any(|provider| provider.is_configured());
    let providers = ProviderVersions::of_root(&[module]);
    (texts.collect::<Vec<_>>(), configures_provider, providers)
}
