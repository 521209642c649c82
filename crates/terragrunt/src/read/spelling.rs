//! What can be said of a string that is not wholly known.

use tflint_parser::{Expr, ExprId, TemplatePart};

use super::locals::local_name;
use super::{Frame, Reader};
use crate::config::text_of;
use crate::sketch::{HOLE, Sketch};

/// A string with more alternatives than this counts as unknown.
const MAX_SPELLINGS: usize = 8;
/// No more expressions than this are looked into for one string.
const MAX_STEPS: usize = 200;

impl Reader<'_> {
    /// One text for each way that the conditions in the string can go.
    pub(super) fn spellings(&mut self, frame: &Frame, id: ExprId) -> Vec<String> {
        let mut steps = MAX_STEPS;
        self.spell(frame, id, &mut steps)
    }

    fn spell(&mut self, frame: &Frame, id: ExprId, steps: &mut usize) -> Vec<String> {
        let hole = || vec![HOLE.to_owned()];
        if *steps == 0 {
            return hole();
        }
        *steps -= 1;
        if let Some(text) = text_of(&self.try_evaluate(frame, id).0) {
            return vec![text.to_string()];
        }
        let id = definition(frame, id);
        let mut spellings = match frame.source.tree.expr(id) {
            Expr::Conditional {
                condition,
                then,
                otherwise,
            } => match self.try_evaluate(frame, *condition).0.as_bool() {
                Some(true) => self.spell(frame, *then, steps),
                Some(false) => self.spell(frame, *otherwise, steps),
                None => {
                    let mut both = self.spell(frame, *then, steps);
                    both.extend(self.spell(frame, *otherwise, steps));
                    both
                }
            },
            Expr::Template(parts) => self.spell_parts(frame, parts, steps),
            _ => hole(),
        };
        spellings.sort();
        spellings.dedup();
        if spellings.len() > MAX_SPELLINGS {
            return hole();
        }
        spellings
    }

    fn spell_parts(
        &mut self,
        frame: &Frame,
        parts: &[TemplatePart],
        steps: &mut usize,
    ) -> Vec<String> {
        let mut starts = vec![String::new()];
        for part in parts {
            let endings = match part {
                TemplatePart::Text(text) => vec![text.to_string()],
                TemplatePart::Interpolation(id) => self.spell(frame, *id, steps),
                _ => vec![HOLE.to_owned()],
            };
            if starts.len() * endings.len() > MAX_SPELLINGS {
                return vec![HOLE.to_owned()];
            }
            let mut longer = Vec::new();
            for start in &starts {
                longer.extend(endings.iter().map(|ending| format!("{start}{ending}")));
            }
            starts = longer;
        }
        starts
    }

    /// The text of a template, with a hole for each interpolation that is not known.
    pub(super) fn sketch(&mut self, frame: &Frame, id: ExprId) -> Option<Sketch> {
        let Expr::Template(parts) = frame.source.tree.expr(definition(frame, id)) else {
            return None;
        };
        let mut sketch = Sketch::default();
        self.sketch_parts(frame, parts, &mut sketch)?;
        Some(sketch)
    }

    fn sketch_parts(
        &mut self,
        frame: &Frame,
        parts: &[TemplatePart],
        sketch: &mut Sketch,
    ) -> Option<()> {
        for part in parts {
            match part {
                TemplatePart::Text(text) => sketch.text.push_str(text),
                TemplatePart::Interpolation(id) => {
                    let text = text_of(&self.try_evaluate(frame, *id).0);
                    sketch.text.push_str(text.as_deref().unwrap_or(HOLE));
                }
                TemplatePart::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    let verdict = self.try_evaluate(frame, *condition).0.as_bool();
                    sketch.has_both_branches |= verdict.is_none();
                    if verdict != Some(false) {
                        self.sketch_parts(frame, then, sketch)?;
                    }
                    if verdict != Some(true) {
                        self.sketch_parts(frame, otherwise, sketch)?;
                    }
                }
                TemplatePart::For { .. } => return None,
            }
            if sketch.text.len() as u64 > tflint_infer::MAX_DATA_FILE_BYTES {
                return None;
            }
        }
        Some(())
    }
}

/// Looks through parentheses and locals.
pub(super) fn definition(frame: &Frame, id: ExprId) -> ExprId {
    let tree = &frame.source.tree;
    let next = |id: &ExprId| {
        let (expr, _) = frame.locals.declared.get(local_name(tree, *id)?)?;
        Some(tree.unwrap(expr.id))
    };
    let chain = std::iter::successors(Some(tree.unwrap(id)), next);
    chain.take(MAX_STEPS).last().unwrap_or(id)
}
