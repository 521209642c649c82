//! Keeps code that `terraform fmt` accepted that way after an edit, and leaves all other code alone.

mod line;
mod spacing;
#[cfg(test)]
mod tests;

use std::ops::Range;

use tflint_parser::Span;

use crate::splice::{Splice, apply_to_text, compose};
use line::{Line, lines};
use spacing::{Placement, Shape, corrections, place};

/// An edit on a longer line leaves the layout alone, since each of many edits there would read all of it.
const MAX_LINE_BYTES: usize = 4096;

/// A file, measured once so that each edit costs little.
pub(super) struct Layout {
    lines: Vec<Line>,
    shapes: Vec<Shape>,
    placements: Vec<Placement>,
    /// By line: it and the lines that it is aligned with are as `terraform fmt` leaves them.
    is_tidy: Vec<bool>,
    /// The lines whose placement owes nothing to those above.
    section_starts: Vec<usize>,
    /// An edit may have to place this many lines anew.
    pub longest_section: usize,
}

/// Lines that splices touch, and what becomes of them.
struct Patch<'a> {
    old: Range<usize>,
    within: Span,
    splices: &'a [Splice],
    text: String,
    lines: Vec<Line>,
    shapes: Vec<Shape>,
}

impl Layout {
    pub fn new(text: &str) -> Layout {
        let lines = lines(text);
        let shapes: Vec<Shape> = lines.iter().map(|line| Shape::of(text, line)).collect();
        let (placements, ends_outside) = place(&shapes);
        let mut is_tidy = Vec::new();
        for run in shapes.chunk_by(Shape::is_aligned_with) {
            let mut run = is_tidy.len()..is_tidy.len() + run.len();
            let end = run.end;
            is_tidy.resize(
                end,
                run.all(|at| {
                    corrections(text, &lines[at], shapes[at], placements[at])
                        .next()
                        .is_none()
                }),
            );
        }
        let starts_section = |at: &usize| {
            *at == 0 || ends_outside[at - 1] && !shapes[at - 1].is_aligned_with(&shapes[*at])
        };
        let section_starts: Vec<usize> = (0..lines.len()).filter(starts_section).collect();
        let section_ends = section_starts.iter().skip(1).copied().chain([lines.len()]);
        let longest_section = section_starts
            .iter()
            .zip(section_ends)
            .map(|(start, end)| end - start)
            .max()
            .unwrap_or(0);
        Layout {
            lines,
            shapes,
            placements,
            is_tidy,
            section_starts,
            longest_section,
        }
    }

    /// The sorted splices, joined with the changes of indent and alignment that they call for.
    pub fn complete(&self, text: &str, splices: &[Splice]) -> Vec<Splice> {
        let is_on_long_line = |splice: &Splice| {
            let lines = &self.lines[self.touched(splice.span)];
            lines
                .iter()
                .any(|line| line.span.range().len() > MAX_LINE_BYTES)
        };
        if splices.iter().any(is_on_long_line) {
            return splices.to_vec();
        }
        let patches = self.patches(text, splices);
        let Some((first, last)) = patches.first().zip(patches.last()) else {
            return Vec::new();
        };
        // Most edits move nothing, and a block may be very long.
        let moves_nothing = patches.iter().all(|patch| {
            let old = &self.shapes[patch.old.clone()];
            old.len() == patch.shapes.len()
                && old
                    .iter()
                    .zip(&patch.shapes)
                    .all(|(old, new)| old.is_placed_like(new))
        });
        let touched = first.old.start..last.old.end;
        let reach = if moves_nothing {
            touched
        } else {
            self.reach(touched)
        };
        let (mut shapes, mut old) = (Vec::new(), reach.start);
        for patch in &patches {
            shapes.extend(&self.shapes[old..patch.old.start]);
            shapes.extend(&patch.shapes);
            old = patch.old.end;
        }
        shapes.extend(&self.shapes[old..reach.end]);
        let placements = if moves_nothing {
            self.placements[reach.clone()].to_vec()
        } else {
            place(&shapes).0
        };
        let mut rows = shapes.into_iter().zip(placements);
        let (mut completed, mut old) = (Vec::new(), reach.start);
        for patch in &patches {
            self.follow(text, old..patch.old.start, &mut rows, &mut completed);
            let placed = patch.lines.iter().zip(&mut rows);
            let blanks: Vec<Splice> = placed
                .flat_map(|(line, (shape, it))| corrections(&patch.text, line, shape, it))
                .collect();
            match self.is_tidy[patch.old.clone()].contains(&false) {
                true => completed.extend_from_slice(patch.splices),
                false => {
                    completed.extend(compose(patch.within, patch.splices, &patch.text, &blanks))
                }
            }
            old = patch.old.end;
        }
        self.follow(text, old..reach.end, &mut rows, &mut completed);
        completed
    }

    /// Moves the untouched lines that were tidy and no longer are.
    fn follow(
        &self,
        text: &str,
        old: Range<usize>,
        rows: impl Iterator<Item = (Shape, Placement)>,
        splices: &mut Vec<Splice>,
    ) {
        for (at, (shape, placement)) in old.zip(rows) {
            if self.is_tidy[at] && placement != self.placements[at] {
                splices.extend(corrections(text, &self.lines[at], shape, placement));
            }
        }
    }

    /// The sections that hold these lines, and one more on each side, which an edit may align them with.
    fn reach(&self, lines: Range<usize>) -> Range<usize> {
        let count_before = |line: usize| self.section_starts.partition_point(|start| *start < line);
        let start = self.section_starts[count_before(lines.start + 1).saturating_sub(2)];
        start
            ..self
                .section_starts
                .get(count_before(lines.end) + 1)
                .copied()
                .unwrap_or(self.lines.len())
    }

    fn patches<'a>(&self, text: &str, splices: &'a [Splice]) -> Vec<Patch<'a>> {
        let touched = |splice: &Splice| self.touched(splice.span);
        let patch = |splices: &'a [Splice]| {
            let old = touched(&splices[0]).start..touched(&splices[splices.len() - 1]).end;
            let within = self.lines[old.start]
                .span
                .cover(self.lines[old.end - 1].span)
                .cover(splices[0].span);
            let text = apply_to_text(text, within, splices);
            let mut lines = lines(&text);
            lines.pop_if(|line| line.tokens.is_empty());
            let shapes = lines.iter().map(|line| Shape::of(&text, line)).collect();
            Patch {
                old,
                within,
                splices,
                text,
                lines,
                shapes,
            }
        };
        splices
            .chunk_by(|a, b| touched(b).start < touched(a).end)
            .map(patch)
            .collect()
    }

    fn touched(&self, span: Span) -> Range<usize> {
        let line_at = |offset: u32| {
            self.lines
                .partition_point(|line| line.span.start <= offset)
                .saturating_sub(1)
        };
        let stands_alone = |at: &usize| !self.lines[*at].is_in_template;
        let start = (0..=line_at(span.start)).rfind(stands_alone).unwrap_or(0);
        start
            ..(line_at(span.end) + 1..self.lines.len())
                .find(stands_alone)
                .unwrap_or(self.lines.len())
    }
}
