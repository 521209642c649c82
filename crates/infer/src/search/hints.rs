//! Signs that a module treats some value of an input specially.

use tflint_module::ExprRef;
use tflint_parser::{BinaryOperator, Expr};
use tflint_types::{Class, Value};

use super::steps::StepId;
use super::tag::{InputId, Relation, blocker};
use crate::severity::is_placeholder;

pub(super) enum Hint {
    NullTest,
    /// Its length is compared with this.
    LengthTest(Value),
    /// It is tested for this prefix, suffix or part.
    Fragment(Value),
    /// The input is compared with this.
    Compared(Value),
    /// Something that is computed from the input is compared with this.
    ComparedIndirectly(Value),
    /// It is looked up in this table.
    KeyOf(Value),
    /// Something that is computed from the input is looked up in this table.
    KeyOfIndirectly(Value),
    /// It is searched for this element.
    Contains(Value),
    /// It comes out of `try`, `lookup` or `merge` even if it is null.
    Overrides,
    /// This `lookup` reads it by name, with a default that is more than empty or a flag.
    LookedUp(ExprRef),
}

#[derive(Default)]
pub(super) struct Hints {
    pub inputs: Vec<(InputId, Hint)>,
    /// The steps in which the type of a fallback is lost.
    pub fallbacks: Vec<StepId>,
    /// Each conditional against an empty collection, with its other branch.
    pub uneven_branches: Vec<(StepId, ExprRef, ExprRef)>,
}

impl Hints {
    /// Takes what one expression shows, given its first operands and its result.
    pub fn collect(&mut self, site: ExprRef, expr: &Expr, operands: &[&Value], result: &Value) {
        match (expr, operands) {
            (Expr::Binary { operator, .. }, [left, right]) if is_comparison(*operator) => {
                self.comparison(left, right);
                self.comparison(right, left);
            }
            (Expr::Index { .. }, [table, key]) => self.lookup(table, key),
            (Expr::Call(call), _) => self.call(site, &call.name.text, operands, result),
            _ => {}
        }
    }

    fn call(&mut self, site: ExprRef, function: &str, arguments: &[&Value], result: &Value) {
        match (function, arguments) {
            ("contains", [list, wanted]) => {
                let items = list.as_sequence().map_or(&[][..], |list| &list.items);
                for item in items {
                    self.comparison(wanted, item);
                }
                self.add(list, || Hint::Contains((*wanted).clone()));
            }
            ("startswith" | "endswith" | "strcontains", [text, part]) => {
                self.add(text, || Hint::Fragment((*part).clone()))
            }
            ("lookup", [table, key, default @ ..]) => {
                let is_meant = |default: &&Value| {
                    !is_placeholder(default) && default.class() != Some(Class::Bool)
                };
                if key.is_wholly_known() && default.iter().any(is_meant) {
                    self.add(result, || Hint::LookedUp(site));
                }
                self.lookup(table, key);
                self.add(result, || Hint::Overrides);
            }
            ("try", _) => self.add(result, || Hint::Overrides),
            ("merge", [_, later @ ..]) => {
                for argument in later {
                    argument.for_each_part(|part| self.add(part, || Hint::Overrides));
                }
            }
            _ => {}
        }
    }

    fn comparison(&mut self, subject: &Value, other: &Value) {
        let Some(tag) = blocker(subject).filter(|_| other.is_wholly_known()) else {
            return;
        };
        let hint = match tag.relation {
            Relation::Is if other.is_null() => Hint::NullTest,
            Relation::Is => Hint::Compared(other.clone()),
            Relation::Length => Hint::LengthTest(other.clone()),
            Relation::Computed => Hint::ComparedIndirectly(other.clone()),
            Relation::Selected | Relation::MayBeNull | Relation::Invented => return,
        };
        self.inputs.push((tag.input, hint));
    }

    fn lookup(&mut self, table: &Value, key: &Value) {
        let Some(tag) = blocker(key) else {
            return;
        };
        let hint = match tag.relation {
            Relation::Is => Hint::KeyOf(table.clone()),
            Relation::Computed => Hint::KeyOfIndirectly(table.clone()),
            _ => return,
        };
        self.inputs.push((tag.input, hint));
    }

    /// Adds the hint if `value` is an input itself.
    fn add(&mut self, value: &Value, hint: impl FnOnce() -> Hint) {
        if let Some(tag) = blocker(value).filter(|tag| tag.relation == Relation::Is) {
            self.inputs.push((tag.input, hint()));
        }
    }
}

fn is_comparison(operator: BinaryOperator) -> bool {
    use BinaryOperator::*;
    matches!(
        operator,
        Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual
    )
}
