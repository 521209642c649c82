//! Where `terraform fmt` puts blanks.

use unicode_segmentation::UnicodeSegmentation;

use super::line::{Bracket, Kind, Line, Token};
use crate::splice::Splice;
use tflint_parser::Span;

const INDENT: usize = 2;

/// What a line's neighbours need to know of it.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// The brackets that it opens, less those that it closes.
    opens: isize,
    /// Without its indent, and up to the aligned `=` or comment.
    head_width: usize,
    /// The token of an `=` whose value ends on this line, and the width from there to the comment.
    value: Option<(usize, usize)>,
    /// The token of a comment that follows code.
    comment: Option<usize>,
}

/// The blanks before a line's first token, its aligned `=` and its trailing comment.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Placement {
    pub indent: usize,
    before_value: usize,
    before_comment: usize,
}

impl Shape {
    pub fn of(text: &str, line: &Line) -> Shape {
        let tokens = &line.tokens[..];
        let comment = tokens
            .iter()
            .position(|it| it.kind == Kind::LineComment)
            .filter(|at| *at > 0);
        let code = comment.unwrap_or(tokens.len());
        let assign = tokens
            .iter()
            .position(|it| it.kind == Kind::Assign)
            .filter(|at| *at > 0 && opened(&tokens[*at..]) == 0);
        let head = &tokens[..assign.unwrap_or(code)];
        // Brackets from a heredoc onwards do not count towards the indent.
        let counted = head
            .iter()
            .position(|it| it.kind == Kind::OpenHeredoc)
            .unwrap_or(head.len());
        let value_width = |at: usize| comment.map_or(0, |end| width(text, &tokens[at..end]));
        Shape {
            opens: opened(&head[..counted]),
            head_width: assign.or(comment).map_or(0, |_| width(text, head)),
            value: assign.map(|at| (at, value_width(at))),
            comment,
        }
    }

    pub fn is_placed_like(&self, other: &Shape) -> bool {
        let measures = |it: &Shape| {
            (
                it.opens,
                it.head_width,
                it.value.map(|(_, width)| width),
                it.comment.is_some(),
            )
        };
        measures(self) == measures(other)
    }

    pub fn is_aligned_with(&self, other: &Shape) -> bool {
        self.value.and(other.value).is_some() || self.comment.and(other.comment).is_some()
    }
}

fn opened(tokens: &[Token]) -> isize {
    tokens
        .iter()
        .map(|it| {
            isize::from(matches!(it.kind, Kind::Open(_)))
                - isize::from(matches!(it.kind, Kind::Close(_)))
        })
        .sum()
}

fn width(text: &str, tokens: &[Token]) -> usize {
    let of = |token: &str| {
        if token.is_ascii() {
            token.len()
        } else {
            token.graphemes(true).count()
        }
    };
    (0..tokens.len())
        .map(|at| of(&text[tokens[at].span.range()]) + usize::from(at > 0 && has_blank(tokens, at)))
        .sum()
}

/// For lines that start outside any bracket. Also says which of them end outside any.
pub(super) fn place(shapes: &[Shape]) -> (Vec<Placement>, Vec<bool>) {
    // A line indents those below it by one step, however many brackets it opens.
    let mut steps: Vec<isize> = Vec::new();
    let indent = |shape: &Shape| {
        let mut closes = -shape.opens;
        while let Some(step) = steps.last_mut().filter(|_| closes > 0) {
            let closed = closes.min(*step);
            (closes, *step) = (closes - closed, *step - closed);
            steps.pop_if(|step| *step == 0);
        }
        let placement = Placement {
            indent: INDENT * steps.len(),
            ..Placement::default()
        };
        steps.extend((shape.opens > 0).then_some(shape.opens));
        (placement, steps.is_empty())
    };
    let (mut placements, ends_outside): (Vec<Placement>, Vec<bool>) =
        shapes.iter().map(indent).unzip();
    let heads = shapes
        .iter()
        .zip(&placements)
        .map(|(shape, it)| shape.value.map(|_| it.indent + shape.head_width));
    padding(heads.collect())
        .into_iter()
        .zip(&mut placements)
        .for_each(|(blanks, it)| it.before_value = blanks);
    let code_width = |(shape, it): (&Shape, &Placement)| {
        shape.comment.map(|_| {
            it.indent
                + shape.head_width
                + it.before_value
                + shape.value.map_or(0, |(_, width)| width)
        })
    };
    let codes = shapes.iter().zip(&placements).map(code_width).collect();
    padding(codes)
        .into_iter()
        .zip(&mut placements)
        .for_each(|(blanks, it)| it.before_comment = blanks);
    (placements, ends_outside)
}

/// The blanks that bring each width one past the widest in its unbroken run.
fn padding(widths: Vec<Option<usize>>) -> Vec<usize> {
    let mut blanks = Vec::with_capacity(widths.len());
    for run in widths.chunk_by(|a, b| a.is_some() == b.is_some()) {
        let widest = run.iter().flatten().max().unwrap_or(&0);
        blanks.extend(
            run.iter()
                .map(|width| width.map_or(0, |it| widest + 1 - it)),
        );
    }
    blanks
}

/// A splice for each gap between the line's tokens that is not as it should be.
pub(super) fn corrections(
    text: &str,
    line: &Line,
    shape: Shape,
    placement: Placement,
) -> impl Iterator<Item = Splice> {
    let tokens = &line.tokens;
    (0..tokens.len()).filter_map(move |at| {
        let blanks = match at {
            _ if tokens[at].kind == Kind::Break => 0,
            0 => placement.indent,
            _ if shape.value.is_some_and(|(token, _)| token == at) => placement.before_value,
            _ if shape.comment == Some(at) => placement.before_comment,
            _ => usize::from(has_blank(tokens, at)),
        };
        let start = at
            .checked_sub(1)
            .map_or(line.span.start, |before| tokens[before].span.end);
        let span = Span {
            start,
            end: tokens[at].span.start,
        };
        let gap = &text[span.range()];
        (gap.len() != blanks || gap.contains('\t')).then(|| Splice {
            span,
            text: " ".repeat(blanks),
        })
    })
}

/// Whether a blank stands between a token and the one before it.
fn has_blank(tokens: &[Token], at: usize) -> bool {
    use Bracket::{Curly, Round, Square, Template};
    use Kind::*;

    let earlier = at.checked_sub(2).map(|it| tokens[it].kind);
    match (tokens[at - 1].kind, tokens[at].kind) {
        (Joiner, _) | (_, Joiner | Comma | Ellipsis | Text | CloseText | Break) => false,
        (Comma, _) => true,
        (Text | OpenQuote | OpenHeredoc | Not, _) | (Word | In, Open(Round)) => false,
        (In, _) if matches!(earlier, Some(Word | In)) => true,
        (Word | In | Number | Close(_), Open(Square)) => false,
        (Minus, _) => !matches!(
            earlier,
            None | Some(Open(Round | Square | Curly) | Assign | Comma | Not | Minus | Operator)
        ),
        (Open(Curly), Close(Curly)) => false,
        (Open(Curly), _)
        | (_, Close(Curly))
        | (Open(Template), Open(Curly))
        | (Close(Curly), Close(Template)) => true,
        (Open(_), _) | (_, Close(_)) | (Close(Template), Open(Template)) => false,
        _ => true,
    }
}
