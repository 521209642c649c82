//! Replacements of text.

use tflint_parser::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Splice {
    pub span: Span,
    pub text: String,
}

/// The part of `bytes` in `within`, with the sorted splices applied.
pub(crate) fn apply(bytes: &[u8], within: Span, splices: &[Splice]) -> Vec<u8> {
    let mut result = Vec::with_capacity(within.range().len());
    let mut at = within.start as usize;
    for splice in splices {
        result.extend(&bytes[at..splice.span.start as usize]);
        result.extend(splice.text.as_bytes());
        at = splice.span.end as usize;
    }
    result.extend(&bytes[at..within.end as usize]);
    result
}

/// Like [`apply`], for splices that lie on character boundaries.
pub(crate) fn apply_to_text(text: &str, within: Span, splices: &[Splice]) -> String {
    String::from_utf8(apply(text.as_bytes(), within, splices)).unwrap_or_default()
}

/// Those of the sorted, disjoint `spans` that share a byte with `span`, or hold it if it is empty.
pub(crate) fn overlapping(spans: &[Span], span: Span) -> &[Span] {
    let rest = &spans[spans.partition_point(|it| it.end <= span.start)..];
    &rest[..rest.partition_point(|it| it.start < span.end)]
}

/// One list of splices that does what `first` and then `second` do. `first` turned `within` into `between`.
pub(crate) fn compose(
    within: Span,
    first: &[Splice],
    between: &str,
    second: &[Splice],
) -> Vec<Splice> {
    let mut shift = -i64::from(within.start);
    let moved = |splice: &Splice| {
        let start = (i64::from(splice.span.start) + shift) as usize;
        shift += splice.growth();
        (Span::new(start, start + splice.text.len()), splice.growth())
    };
    let mut pieces: Vec<(Span, i64)> = first
        .iter()
        .map(moved)
        .chain(second.iter().map(|it| (it.span, 0)))
        .collect();
    pieces.sort_by_key(|(span, _)| *span);
    pieces.dedup_by(|(span, growth), (joined, total)| {
        let touches = span.start <= joined.end;
        if touches {
            (*joined, *total) = (joined.cover(*span), *total + *growth);
        }
        touches
    });
    let (mut shift, mut rest) = (-i64::from(within.start), second);
    let composed = |(span, growth): (Span, i64)| {
        let inside;
        (inside, rest) = rest.split_at(rest.partition_point(|it| it.span.start <= span.end));
        let start = i64::from(span.start) - shift;
        shift += growth;
        let end = i64::from(span.end) - shift;
        Splice {
            span: Span::new(start as usize, end as usize),
            text: apply_to_text(between, span, inside),
        }
    };
    pieces.into_iter().map(composed).collect()
}

impl Splice {
    pub fn growth(&self) -> i64 {
        self.text.len() as i64 - self.span.range().len() as i64
    }

    /// The same change to `text`, without what it keeps: both ends, what it wraps or unwraps, and the comments.
    pub fn trimmed(&self, text: &str, comments: &[Span]) -> Vec<Splice> {
        let mut pieces = Vec::new();
        let (mut start, mut new) = (self.span.start as usize, self.text.as_str());
        for comment in overlapping(comments, self.span)
            .iter()
            .filter(|it| self.span.contains(**it))
        {
            if let Some((before, after)) = new.split_once(&text[comment.range()]) {
                push_trimmed(
                    &mut pieces,
                    start,
                    &text[start..comment.start as usize],
                    before,
                );
                (start, new) = (comment.end as usize, after);
            }
        }
        push_trimmed(
            &mut pieces,
            start,
            &text[start..self.span.end as usize],
            new,
        );
        pieces
    }
}

fn push_trimmed(pieces: &mut Vec<Splice>, start: usize, old: &str, new: &str) {
    let same = old
        .bytes()
        .zip(new.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    let head = (0..=same)
        .rfind(|at| is_boundary(old, *at) && is_boundary(new, *at))
        .unwrap_or(0);
    let (start, old, new) = (start + head, &old[head..], &new[head..]);
    let same = old
        .bytes()
        .rev()
        .zip(new.bytes().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let tail = (0..=same)
        .rfind(|it| is_boundary(old, old.len() - it) && is_boundary(new, new.len() - it))
        .unwrap_or(0);
    let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
    let end = start + old.len();
    let parts = match (around(new, old), around(old, new)) {
        (Some((before, after)), _) => [(start, start, before), (end, end, after)],
        (_, Some((before, after))) => [
            (start, start + before.len(), ""),
            (end - after.len(), end, ""),
        ],
        _ => [(start, end, new), (end, end, "")],
    };
    let changes = parts
        .into_iter()
        .filter(|(start, end, text)| start < end || !text.is_empty());
    pieces.extend(changes.map(|(start, end, text)| Splice {
        span: Span::new(start, end),
        text: text.to_owned(),
    }));
}

/// What stands before and after `inner` in `outer`.
fn around<'a>(outer: &'a str, inner: &str) -> Option<(&'a str, &'a str)> {
    let is_whole = |(before, after): &(&str, &str)| {
        is_boundary(outer, before.len()) && is_boundary(outer, outer.len() - after.len())
    };
    outer
        .split_once(inner)
        .filter(|it| !inner.is_empty() && is_whole(it))
}

/// An edit reads badly if it splits a word, and an editor has no position between the two bytes of a line break.
fn is_boundary(text: &str, at: usize) -> bool {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    match text
        .as_bytes()
        .get(at.wrapping_sub(1))
        .zip(text.as_bytes().get(at))
    {
        Some((b'\r', b'\n')) => false,
        Some((before, after)) => !(is_word(*before) && is_word(*after)),
        None => true,
    }
}
