use rustc_hash::FxHashMap;
use tflint_infer::Evidence;
use tflint_module::{ExprRef, FileId, FileRole};
use tflint_parser::{Expr, ExprId, FileKind, ObjectItem, Tree};
use tflint_rule_api::{Check, Context, Draft, Rule};

pub(crate) static RULE: Rule = Rule {
    name: "duplicate_key",
    page: include_str!("duplicate_key.md"),
    check: Check::Loading(check),
};

fn check(cx: &Context) -> Vec<(Evidence, Draft)> {
    let mut drafts = Vec::new();
    for file in cx.module.file_ids() {
        let source = cx.module.file(file);
        // In a JSON configuration, a repeated key is how a block is repeated.
        if source.kind != FileKind::Native && source.role != FileRole::Values {
            continue;
        }
        for (id, expr) in source.tree.exprs() {
            if let Expr::Object(items) = expr
                && items.len() > 1
            {
                for (earlier, later) in repeats(&source.tree, items) {
                    if !is_type_constraint(&source.tree, id) {
                        drafts.push(word(cx, file, earlier, later));
                    }
                }
            }
        }
    }
    drafts
}

/// Each item whose key is written before, after the one that it replaces.
fn repeats<'a>(tree: &'a Tree, items: &'a [ObjectItem]) -> Vec<(&'a ObjectItem, &'a ObjectItem)> {
    let mut last = FxHashMap::with_capacity_and_hasher(items.len(), Default::default());
    let mut repeats = Vec::new();
    for item in items {
        if let Expr::Key(key) | Expr::String(key) | Expr::Number(key) = tree.expr(item.key)
            && let Some(earlier) = last.insert(key.as_str(), item)
        {
            repeats.push((earlier, item));
        }
    }
    repeats
}

/// There Terraform rejects it, which `invalid_structure` says.
fn is_type_constraint(tree: &Tree, object: ExprId) -> bool {
    let parent = tree.parent(object).map(|parent| tree.expr(parent));
    matches!(parent, Some(Expr::Call(call)) if call.name.text == "object")
}

fn word(cx: &Context, file: FileId, earlier: &ObjectItem, later: &ObjectItem) -> (Evidence, Draft) {
    let at = |id| cx.at_expr(ExprRef { file, id });
    let words = |id| cx.text(at(id)).split_whitespace();
    let draft = Draft::new(at(later.key), "this key is written twice in one object")
        .help("remove or rename one of the two");
    if cx.module.file(file).kind != FileKind::Native {
        let draft = draft.related(at(earlier.key), "first written here");
        (Evidence::AlwaysFails, draft)
    } else if words(earlier.value).eq(words(later.value)) {
        let draft = draft.related(at(earlier.key), "it has the same value here");
        (Evidence::MayBeIntended, draft)
    } else {
        let draft = draft.related(at(earlier.key), "this value is discarded");
        (Evidence::ChangesData, draft)
    }
}
