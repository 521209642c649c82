//! String templates and their directives.

use tflint_parser::TemplatePart;
use tflint_types::{AfterApply, Marks, Refinement, Shape, Text, Type, Value};

use super::after_apply::known_prefix;
use super::{Element, Evaluator, Reach};
use crate::problem::Role;

/// A longer string counts as unknown.
pub(crate) const MAX_STRING_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Progress {
    Known,
    /// The text so far is a path under some module's directory.
    Path,
    Unknown,
    Failed,
}

struct Rendering {
    text: String,
    progress: Progress,
    marks: Marks,
    after_apply: Option<AfterApply>,
}

impl Rendering {
    fn degrade(&mut self, progress: Progress) {
        if progress > self.progress {
            self.progress = progress;
        }
    }

    fn push_text(&mut self, text: &str) {
        if self.text.len() + text.len() > MAX_STRING_BYTES {
            self.degrade(Progress::Unknown);
        } else if self.progress < Progress::Unknown {
            self.text.push_str(text);
        }
    }

    fn note(&mut self, value: &Value) {
        self.marks |= value.marks.inherited();
        if let Some(unknown) = value
            .unknown_at_plan()
            .filter(|_| self.after_apply.is_none())
        {
            let refinement = match self.progress {
                Progress::Known => known_prefix(&self.text),
                _ => Refinement::Unsure,
            };
            self.after_apply = Some(unknown.result(refinement));
        }
        if value.holds_failure() {
            self.degrade(Progress::Failed);
        }
    }

    fn push(&mut self, value: &Value) {
        self.note(value);
        match &value.shape {
            Shape::String(Text::Known(text)) => self.push_text(text),
            Shape::String(Text::Path(path)) if self.text.is_empty() => {
                self.degrade(Progress::Path);
                self.push_text(path);
            }
            _ => self.degrade(Progress::Unknown),
        }
    }
}

impl Evaluator<'_, '_> {
    pub(super) fn template(&mut self, parts: &[TemplatePart]) -> Value {
        let mut rendering = Rendering {
            text: String::new(),
            progress: Progress::Known,
            marks: Marks::empty(),
            after_apply: None,
        };
        self.render(parts, &mut rendering);
        self.run.fuel -= (rendering.text.len() / 256) as i64;
        let shape = match rendering.progress {
            Progress::Known => Shape::String(Text::Known(
                tflint_builtins::normalize_text(rendering.text).into(),
            )),
            Progress::Path => Shape::String(Text::Path(rendering.text.into())),
            Progress::Unknown => Shape::String(Text::Unknown),
            Progress::Failed => Shape::Failed(Type::String),
        };
        Value::from(shape)
            .with_marks(rendering.marks)
            .with_after_apply(rendering.after_apply)
    }

    fn render(&mut self, parts: &[TemplatePart], rendering: &mut Rendering) {
        for part in parts {
            match part {
                TemplatePart::Text(text) => rendering.push_text(text),
                TemplatePart::Interpolation(id) => {
                    let value = self.eval_as(*id, &Type::String, || Role::TemplatePart);
                    if !self.can_afford(&value) {
                        rendering.degrade(Progress::Unknown);
                    }
                    rendering.push(&value);
                }
                TemplatePart::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    let test = self.eval_as(*condition, &Type::Bool, || Role::Condition);
                    rendering.note(&test);
                    match test.as_bool() {
                        Some(known) => self.render(if known { then } else { otherwise }, rendering),
                        None if test.holds_failure() => {}
                        None => [then, otherwise]
                            .iter()
                            .for_each(|body| self.render_maybe(body, Reach::Guarded, rendering)),
                    }
                }
                TemplatePart::For { head, body } => {
                    let collection = self.eval(head.collection);
                    rendering.note(&collection);
                    let Some(elements) =
                        self.elements(head.collection, &collection, usize::MAX, Role::Collection)
                    else {
                        rendering.degrade(Progress::Failed);
                        continue;
                    };
                    self.for_each_round(elements, |this, element| {
                        let Element { reach, is_many, .. } = element;
                        this.bind_loop(head, element);
                        if is_many || collection.class().is_none() {
                            rendering.degrade(Progress::Unknown);
                        }
                        match reach {
                            Reach::Sure => this.render(body, rendering),
                            reach => this.render_maybe(body, reach, rendering),
                        }
                    });
                }
            }
        }
    }

    /// Checks parts that may not run.
    fn render_maybe(&mut self, parts: &[TemplatePart], reach: Reach, rendering: &mut Rendering) {
        let attempt = self.attempt(|it| it.template(parts));
        rendering.marks |= self.accept(attempt, reach).marks & Marks::SECRET;
        rendering.degrade(Progress::Unknown);
    }
}
