//! New code for an expression, and how safe it is to write it.

use tflint_infer::{Event, Evidence};
use tflint_module::is_slip;
use tflint_parser::{Expr, Span};
use tflint_rule_api::{Draft, Location, Repair, Safety};

use super::code::Code;

/// In full for the repair, and with long parts left out for the advice.
pub(crate) struct Rewrite {
    edits: Vec<(Location, String)>,
    pub brief: String,
    is_editable: bool,
}

impl Code<'_> {
    /// Builds replacement code from the text of other expressions, which `write` gets through its argument.
    pub fn rewrite(self, write: impl Fn(&dyn Fn(Code) -> String) -> String) -> Rewrite {
        Rewrite {
            edits: vec![(self.location(), write(&|code| code.text().to_owned()))],
            brief: write(&|code| code.brief()),
            is_editable: self.is_native(),
        }
    }

    pub fn wrapped(self, before: &str, after: &str) -> Rewrite {
        self.rewrite(|text| format!("{before}{}{after}", text(self)))
    }

    /// Replaces the `name(` and the `)` of a call, and keeps the line breaks and comments between them.
    pub fn with_arguments_in(self, open: &str, close: &str) -> Option<Rewrite> {
        let call = self.call().filter(|call| !call.expands_last)?;
        let whole = self.location().place.span;
        let after_name = self
            .text()
            .get((call.name.span.end - whole.start) as usize..)?;
        let arguments = after_name
            .trim_start()
            .strip_prefix('(')?
            .strip_suffix(')')?;
        let briefs: Vec<String> = self.arguments().into_iter().map(Code::brief).collect();
        Some(Rewrite {
            edits: vec![(self.location(), format!("{open}{arguments}{close}"))],
            brief: format!("{open}{}{close}", briefs.join(", ")),
            is_editable: self.is_native(),
        })
    }

    /// Adds a last argument to a call, on a line of its own if the others have one.
    pub fn with_last_argument(self, argument: &str) -> Option<Rewrite> {
        let name = &self.call()?.name.text;
        let arguments = self.arguments();
        let separator = match arguments[..] {
            [.., before, last] if before.text_up_to(last).contains('\n') => {
                format!(",\n{}", last.indent())
            }
            _ => ", ".to_owned(),
        };
        let last = arguments.last()?;
        let end = last.location().place.span.end;
        Some(Rewrite {
            edits: vec![(
                last.location_of(Span { start: end, end }),
                format!("{separator}{argument}"),
            )],
            ..self.with_arguments_in(&format!("{name}("), &format!(", {argument})"))?
        })
    }

    /// Mending what always fails changes no working input, unless something around it was catching the failure.
    pub fn safety_of_mending(self, event: &Event) -> Safety {
        let catches = |code: Code| match code.expr() {
            Expr::Conditional { .. } | Expr::Binary { .. } => true,
            Expr::Call(call) => matches!(call.name.text.as_str(), "try" | "can"),
            _ => false,
        };
        if event.evidence == Evidence::AlwaysFails && !self.ancestors().any(catches) {
            Safety::Safe
        } else {
            Safety::Unsafe
        }
    }
}

/// Only a slip is surely what the author meant. Any other near name is a guess.
pub(crate) fn safety_of_renaming(written: &str, meant: &str) -> Safety {
    if is_slip(written, meant) {
        Safety::Safe
    } else {
        Safety::Unsafe
    }
}

impl Rewrite {
    /// Both at once, under the words of the first.
    pub fn and(mut self, other: Rewrite) -> Rewrite {
        self.edits.extend(other.edits);
        self
    }

    /// The same edits, under the words of another.
    pub fn described_as(mut self, other: Rewrite) -> Rewrite {
        self.brief = other.brief;
        self
    }

    pub fn repair(&self, safety: Safety, title: &str) -> Option<Repair> {
        self.is_editable.then(|| Repair {
            title: title.to_owned(),
            safety,
            edits: self.edits.clone(),
        })
    }

    /// Adds the repair and, unless there is advice already, says "{purpose}, write {code}".
    pub fn offer(&self, mut draft: Draft, safety: Safety, purpose: &str) -> Draft {
        draft
            .help
            .get_or_insert_with(|| format!("{purpose}, write {}", self.brief));
        draft.repair(self.repair(safety, &format!("write {}", self.brief)))
    }
}
