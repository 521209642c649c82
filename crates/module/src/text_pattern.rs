//! Text of which some parts are not known.

/// Stands for a name, which holds no slash. No key or path holds these characters.
const NAME: char = '\u{1}';
const ANYTHING: char = '\u{2}';
/// Comparing takes the product of two lengths, so a longer text counts as unknown.
const MAX_BYTES: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextPattern(String);

impl TextPattern {
    pub fn literal(text: &str) -> TextPattern {
        match text.len() <= MAX_BYTES {
            true => TextPattern(text.to_owned()),
            false => TextPattern::anything(),
        }
    }

    /// Any text without a slash.
    pub fn name() -> TextPattern {
        TextPattern(NAME.into())
    }

    pub fn anything() -> TextPattern {
        TextPattern(ANYTHING.into())
    }

    pub fn concat<'a>(parts: impl IntoIterator<Item = &'a TextPattern>) -> TextPattern {
        let text: String = parts.into_iter().map(|part| part.0.as_str()).collect();
        TextPattern::literal(&text)
    }

    pub fn as_literal(&self) -> Option<&str> {
        (!self.0.contains([NAME, ANYTHING])).then_some(&self.0)
    }

    /// Whether some part may be anything at all.
    pub(crate) fn has_open_part(&self) -> bool {
        self.0.contains(ANYTHING)
    }

    /// `change` must treat an unknown part as it would a letter.
    pub(crate) fn map(&self, change: impl FnOnce(&str) -> String) -> TextPattern {
        TextPattern::literal(&change(&self.0))
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        self.0.split(|c: char| !c.is_alphanumeric())
    }

    /// Whether it is `name`, alone or before one unknown part, as in `name-${var.stage}`.
    pub(crate) fn is_named_after(&self, name: &str) -> bool {
        let rest = self
            .0
            .strip_prefix(name)
            .map(|rest| rest.chars().collect::<Vec<_>>());
        matches!(rest.as_deref(), Some([] | ['-' | '_', NAME | ANYTHING]))
    }

    /// Whether some text fits both.
    pub fn overlaps(&self, other: &TextPattern) -> bool {
        let (left, right) = (self.0.as_bytes(), other.0.as_bytes());
        if !start_alike(left.iter(), right.iter())
            || !start_alike(left.iter().rev(), right.iter().rev())
        {
            return false;
        }
        // By the bytes of `right` that are used up, whether both can get there with the same text.
        let mut row = vec![false; right.len() + 1];
        row[0] = true;
        for used in 0..=left.len() {
            let own = left.get(used).copied();
            let mut next_row = vec![false; right.len() + 1];
            for at in 0..=right.len() {
                if !row[at] {
                    continue;
                }
                let theirs = right.get(at).copied();
                if let Some(theirs) = theirs {
                    row[at + 1] |=
                        is_unknown(theirs) || own.is_some_and(|own| absorbs(own, theirs));
                    next_row[at + 1] |= own == Some(theirs);
                }
                if let Some(own) = own {
                    next_row[at] |=
                        is_unknown(own) || theirs.is_some_and(|theirs| absorbs(theirs, own));
                }
            }
            if own.is_some() {
                row = next_row;
            }
        }
        row[right.len()]
    }
}

fn is_unknown(byte: u8) -> bool {
    matches!(char::from(byte), NAME | ANYTHING)
}

fn absorbs(part: u8, byte: u8) -> bool {
    char::from(part) == ANYTHING || char::from(part) == NAME && byte != b'/'
}

/// Up to the first unknown part of either.
fn start_alike<'a>(
    left: impl Iterator<Item = &'a u8>,
    right: impl Iterator<Item = &'a u8>,
) -> bool {
    let mut known = left
        .zip(right)
        .take_while(|(a, b)| !is_unknown(**a) && !is_unknown(**b));
    known.all(|(a, b)| a == b)
}
