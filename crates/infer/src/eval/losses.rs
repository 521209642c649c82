//! Conversions that change data, and the places that can tell.

use tflint_parser::{Expr, ExprId};
use tflint_types::{Loss, LossKind, Origin, Shape, Value};

use super::Evaluator;
use crate::event::{Evidence, ObserverKind};
use crate::instance::Validity;
use crate::problem::{Cause, Problem, Role};
use crate::site::Site;

impl<'a> Evaluator<'a, '_> {
    /// The expression that made a value, in whichever module.
    pub fn expr_at(&self, origin: Origin) -> Option<&'a Expr> {
        self.run.limit_reuse(Validity::UntilEdit);
        let site = Site::of_origin(origin)?;
        Some(
            self.run
                .program
                .module(site.module)
                .expr(site.anchor.expr()?),
        )
    }

    /// Raises what an implicit conversion at `id` lost. Most of it counts only once something observes it.
    pub fn note_losses(&mut self, id: ExprId, losses: Vec<Loss>, cause: impl Fn() -> Cause) {
        if losses.is_empty() {
            return;
        }
        let (of_sets, mut of_data): (Vec<Loss>, Vec<Loss>) = losses
            .into_iter()
            .partition(|loss| matches!(loss.kind, LossKind::Deduplicated | LossKind::Reordered));
        of_data
            .retain(|loss| !matches!(loss.kind, LossKind::Parsed) || has_leading_zero(&loss.value));
        if !of_data.is_empty() {
            self.raise(
                id,
                Problem::Loss {
                    cause: cause(),
                    losses: of_data,
                },
                Evidence::ChangesData,
            );
        }
        // Only what someone wrote out has an order and repeats that may be meant.
        if let Some(loss) = of_sets
            .into_iter()
            .find(|loss| self.is_written_out(&loss.value))
        {
            self.raise(
                id,
                Problem::Loss {
                    cause: cause(),
                    losses: vec![loss],
                },
                Evidence::MayBeIntended,
            );
        }
    }

    fn is_written_out(&self, value: &Value) -> bool {
        let is_literal = |item: &Value| {
            matches!(
                self.expr_at(item.origin),
                Some(Expr::String(_) | Expr::Number(_))
            )
        };
        matches!(self.expr_at(value.origin), Some(Expr::Tuple(_)))
            && value
                .as_sequence()
                .is_some_and(|sequence| sequence.items.iter().all(is_literal))
    }

    /// Raises each literal that a conversion to a declared type spells differently from how it is written.
    pub fn note_respellings(&mut self, id: ExprId, losses: &[Loss], role: impl Fn() -> Role) {
        for loss in losses.iter().filter(|loss| !loss.value.holds_secret()) {
            if matches!(loss.kind, LossKind::Stringified) {
                self.note_respelt_data(id, &loss.value, &role);
            }
            let (before, after) = match (
                &loss.kind,
                &loss.value.shape,
                self.expr_at(loss.value.origin),
            ) {
                (LossKind::Parsed, ..) if has_leading_zero(&loss.value) => {
                    let number = tflint_types::convert(&loss.value, &tflint_types::Type::Number);
                    (
                        loss.value.literal().unwrap_or_default(),
                        number.unwrap_or_else(|_| Value::some_number()),
                    )
                }
                (
                    LossKind::Stringified,
                    Shape::Number(Some(number)),
                    Some(Expr::Number(digits)),
                ) if digits.as_str() != number.to_string() && !digits.contains(['e', 'E']) => {
                    (digits.to_string(), Value::string(number.to_string()))
                }
                _ => continue,
            };
            let after = after.made_at(loss.value.origin);
            self.raise(
                id,
                Problem::Respelt {
                    before,
                    after,
                    role: role(),
                },
                Evidence::ChangesData,
            );
        }
    }

    /// Raises a number from a data file that becomes another text than the file has.
    pub fn note_respelt_data(&mut self, id: ExprId, value: &Value, role: impl FnOnce() -> Role) {
        let Some(number) = value.as_number().filter(|_| !value.holds_secret()) else {
            return;
        };
        self.run.limit_reuse(Validity::UntilEdit);
        let Some(place) = self.run.program.data_place(value.origin) else {
            return;
        };
        let (digits, text) = (place.digits(), number.to_string());
        let is_decimal = digits
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.');
        if is_decimal && !digits.is_empty() && digits != text {
            let problem = Problem::Respelt {
                before: digits.to_owned(),
                after: Value::string(text).made_at(value.origin),
                role: role(),
            };
            self.raise(id, problem, Evidence::ChangesData);
        }
    }

    /// Notes that `id` can tell what happened to any part of `value`.
    pub fn observe(&mut self, id: ExprId, value: &Value, kind: ObserverKind) {
        let mut conversions: Vec<Origin> = Vec::new();
        value.for_each_change(&mut |part| conversions.push(part.changed_by));
        conversions.sort_unstable();
        conversions.dedup();
        for conversion in conversions {
            self.raise(
                id,
                Problem::Observed { conversion, kind },
                Evidence::MayBeIntended,
            );
        }
    }

    pub fn observe_whole(&mut self, id: ExprId, value: &Value, kind: ObserverKind) {
        if value.changed_by.is_some() {
            self.raise(
                id,
                Problem::Observed {
                    conversion: value.changed_by,
                    kind,
                },
                Evidence::MayBeIntended,
            );
        }
    }
}

/// `"007"` is an identifier; `"1.50"` and `"1e3"` are numbers whichever way they are written.
fn has_leading_zero(value: &Value) -> bool {
    value.as_str().is_some_and(|text| {
        text.len() > 1 && text.starts_with('0') && text.bytes().all(|it| it.is_ascii_digit())
    })
}
