//! A key that an object literal sets twice.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use tflint_infer::{Declarations, Reference};
use tflint_parser::{Expr, ExprId, TemplatePart};
use tflint_rule_api::{Check, Context, Draft, Preset, Rule, Style};
use tflint_types::{Number, Type, Value, convert, quote};

use super::code::{Code, native_files};
use super::{Drafts, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_map_duplicate_keys",
    page: include_str!("terraform_map_duplicate_keys.md"),
    check: Check::Style(Style {
        superseded_by: &["invalid_structure"],
        ..warning(Preset::Recommended, check)
    }),
};

/// A computed key that is longer than this is not compared.
const MAX_KEY_BYTES: usize = 1024;

fn check(cx: &Context) -> Drafts {
    let mut drafts = Vec::new();
    let declarations = OnceCell::new();
    for code in native_files(cx) {
        let keys = Keys {
            cx,
            code: &code,
            declarations: &declarations,
        };
        for (_, expr) in code.tree.exprs() {
            let Expr::Object(items) = expr else { continue };
            if items.len() < 2 {
                continue;
            }
            let mut first_uses =
                FxHashMap::with_capacity_and_hasher(items.len(), Default::default());
            for (id, key) in items
                .iter()
                .filter_map(|item| Some((item.key, keys.text(item.key)?)))
            {
                let first = *first_uses.entry(key.clone()).or_insert(id);
                if first != id {
                    let draft = Draft::new(
                        code.at_expr(id),
                        format!("the key {} is set again", quote(&key)),
                    );
                    let draft = draft.related(code.at_expr(first), "this value is discarded");
                    drafts.push(draft.help("remove or rename one of the two"));
                }
            }
        }
    }
    Ok(drafts)
}

/// Works out keys that are made of literals, variables and locals.
struct Keys<'a> {
    cx: &'a Context<'a>,
    code: &'a Code<'a>,
    declarations: &'a OnceCell<Option<Declarations>>,
}

impl Keys<'_> {
    fn text(&self, id: ExprId) -> Option<SmolStr> {
        if let Expr::Key(text) | Expr::String(text) = self.code.tree.expr(id) {
            return Some(text.clone());
        }
        let value = self.value(id).filter(|value| !value.holds_secret())?;
        convert(&value, &Type::String)
            .ok()?
            .as_str()
            .filter(|text| text.len() <= MAX_KEY_BYTES)
            .cloned()
    }

    fn value(&self, id: ExprId) -> Option<Value> {
        let id = self.code.tree.unwrap(id);
        let declarations = || {
            self.declarations
                .get_or_init(|| Some(self.cx.analysis()?.declarations_as_given()))
                .as_ref()
        };
        match (self.code.tree.expr(id), self.code.reference(id)) {
            (_, Some(Reference::Variable(id))) => {
                declarations()?.variables.get(id.index()).cloned()
            }
            (_, Some(Reference::Local(id))) => declarations()?.locals.get(id.index()).cloned(),
            (Expr::Attribute { base, name }, _) => self.field(*base, &name.text),
            (Expr::Index { base, key, .. }, _) => self.field(*base, &self.text(*key)?),
            (Expr::String(text), _) => Some(Value::string(text.clone())),
            (Expr::Number(digits), _) => Number::parse(digits).ok().map(Value::number),
            (Expr::Bool(value), _) => Some(Value::bool(*value)),
            (Expr::Template(parts), _) => self.template(parts).map(Value::string),
            _ => None,
        }
    }

    fn field(&self, base: ExprId, name: &str) -> Option<Value> {
        let base = self.value(base)?;
        Some(
            base.as_mapping()?
                .field(name)?
                .value
                .clone()
                .marked_like(&base),
        )
    }

    fn template(&self, parts: &[TemplatePart]) -> Option<String> {
        parts.iter().try_fold(String::new(), |mut text, part| {
            match part {
                TemplatePart::Text(literal) => text += literal,
                TemplatePart::Interpolation(inner) => text += &self.text(*inner)?,
                TemplatePart::If { .. } | TemplatePart::For { .. } => return None,
            }
            (text.len() <= MAX_KEY_BYTES).then_some(text)
        })
    }
}
