//! "Did you mean".

/// Longer names are not compared, since edit distance is quadratic.
const MAX_NAME_BYTES: usize = 200;
const MAX_LENGTH_DIFFERENCE: usize = 4;
/// Two edits, or `y` to `ies`, add or remove no more letters than this.
const MAX_LETTER_DIFFERENCE: u32 = 4;
/// Of the candidates with nearly the same letters and digits, no more are looked at closely.
const MAX_FINALISTS: usize = 16;
/// No more pairs of names are compared for one object, call or file.
const MAX_COMPARED_PAIRS: usize = 100_000;
/// In a shorter word, another letter makes another word: `id` and `ip`.
const MIN_LENGTH_FOR_ONE_EDIT: usize = 4;
/// Keeps `internal` and `external` apart.
const MIN_LENGTH_FOR_TWO_EDITS: usize = 9;

/// From the likeliest to the least likely.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Typo {
    CaseOrSeparator,
    OneEdit,
    SwappedWords,
    TwoEdits,
}

/// The candidate of which `name` is a plausible typo, if exactly one is best.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let letters = Letters::of(name);
    let mut finalists: Vec<(u32, &str)> = Vec::new();
    for candidate in candidates {
        if candidate != name && candidate.len().abs_diff(name.len()) <= MAX_LENGTH_DIFFERENCE {
            let difference = letters.difference(&Letters::of(candidate));
            finalists
                .extend((difference <= MAX_LETTER_DIFFERENCE).then_some((difference, candidate)));
        }
    }
    if finalists.len() > MAX_FINALISTS {
        finalists.select_nth_unstable(MAX_FINALISTS);
        finalists.truncate(MAX_FINALISTS);
    }
    let folded = fold(name);
    let mut best: Option<(Typo, &str)> = None;
    let mut is_tied = false;
    for (_, candidate) in finalists {
        let Some(found) = typo(&folded, &fold(candidate)) else {
            continue;
        };
        match best {
            Some((typo, _)) if typo < found => {}
            Some((typo, other)) if typo == found => is_tied |= other != candidate,
            _ => (best, is_tied) = (Some((found, candidate)), false),
        }
    }
    best.filter(|_| !is_tied).map(|(_, candidate)| candidate)
}

/// Suggests for many names, and gives up before that takes quadratic time.
#[derive(Default)]
pub struct Suggester {
    compared: usize,
}

impl Suggester {
    /// As [`closest`].
    pub fn closest<'a>(
        &mut self,
        name: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Option<&'a str> {
        if self.is_spent() {
            return None;
        }
        closest(name, candidates.into_iter().inspect(|_| self.compared += 1))
    }

    pub fn is_spent(&self) -> bool {
        self.compared >= MAX_COMPARED_PAIRS
    }
}

/// Whether the two can only be one name: they differ in case and separators, or in the order of two neighbouring
/// letters. Any other letter may make another word, as in `http_port` and `https_port`.
pub fn is_slip(written: &str, meant: &str) -> bool {
    let written = significant_characters(written);
    let meant = significant_characters(meant);
    if written.len() != meant.len() {
        return false;
    }
    let Some(first) = (0..written.len()).find(|index| written[*index] != meant[*index]) else {
        return true;
    };
    match (&written[first..], &meant[first..]) {
        ([a, b, written_rest @ ..], [c, d, meant_rest @ ..]) => {
            a.is_alphabetic() && b.is_alphabetic() && (a, b) == (d, c) && written_rest == meant_rest
        }
        _ => false,
    }
}

/// In lower case and without separators, except between two digits: `v1_11` is not `v11_1`.
fn significant_characters(name: &str) -> Vec<char> {
    let mut characters: Vec<char> = Vec::new();
    for word in fold(name).split('_') {
        let follows_digit = characters.last().is_some_and(char::is_ascii_digit);
        if follows_digit && word.starts_with(|first: char| first.is_ascii_digit()) {
            characters.push('_');
        }
        characters.extend(word.chars());
    }
    characters
}

fn typo(left: &str, right: &str) -> Option<Typo> {
    let equal_without = |skipped: fn(char) -> bool| {
        left.chars()
            .filter(|c| !skipped(*c))
            .eq(right.chars().filter(|c| !skipped(*c)))
    };
    if equal_without(|c| c == '_') {
        return Some(Typo::CaseOrSeparator);
    }
    if equal_without(|c| c == '_' || c.is_ascii_digit()) {
        return None;
    }

    let whole_length = left.chars().count().max(right.chars().count());
    let (left_words, right_words) = differing_words(left, right);
    let (left, right) = (left_words.join("_"), right_words.join("_"));
    let (left_length, right_length) = (left.chars().count(), right.chars().count());
    if is_plural(&left, &right) || is_plural(&right, &left) {
        return Some(Typo::OneEdit);
    }
    let distance = strsim::osa_distance(&left, &right);
    if distance == 1 {
        let is_plausible = if left_length == right_length {
            left_length >= MIN_LENGTH_FOR_ONE_EDIT || sorted(left.chars()) == sorted(right.chars())
        } else {
            whole_length >= MIN_LENGTH_FOR_ONE_EDIT && left_length.min(right_length) > 0
        };
        return is_plausible.then_some(Typo::OneEdit);
    }
    if sorted(left_words) == sorted(right_words) {
        return Some(Typo::SwappedWords);
    }
    let is_long = left_length.min(right_length) >= MIN_LENGTH_FOR_TWO_EDITS;
    (distance == 2 && is_long && !differ_in_prefix(&left, &right)).then_some(Typo::TwoEdits)
}

/// Two other letters at the start make another word, often the opposite: `unencrypted`, `decryption`.
fn differ_in_prefix(left: &str, right: &str) -> bool {
    let (left_stem, right_stem) = (left.get(2..), right.get(2..));
    left_stem == Some(right)
        || right_stem == Some(left)
        || left_stem.is_some() && left_stem == right_stem
}

/// Drops the words that both names start or end with, so that `min_size` is no closer to `max_size` than `min` to `max`.
fn differing_words<'a>(left: &'a str, right: &'a str) -> (Vec<&'a str>, Vec<&'a str>) {
    let shared = left
        .split('_')
        .zip(right.split('_'))
        .take_while(|(left, right)| left == right)
        .count();
    let [mut left, mut right] =
        [left, right].map(|name| name.split('_').skip(shared).collect::<Vec<_>>());
    while !left.is_empty() && left.last() == right.last() {
        left.pop();
        right.pop();
    }
    (left, right)
}

fn is_plural(singular: &str, plural: &str) -> bool {
    !singular.is_empty()
        && (matches!(plural.strip_prefix(singular), Some("s" | "es"))
            || singular
                .strip_suffix('y')
                .is_some_and(|stem| plural.strip_suffix("ies") == Some(stem)))
}

fn fold(name: &str) -> String {
    name.to_lowercase().replace('-', "_")
}

/// How often a name has each ASCII letter and digit. It rules out most candidates without allocating.
struct Letters([u8; 36]);

impl Letters {
    fn of(name: &str) -> Letters {
        let mut counts = [0_u8; 36];
        for index in name
            .bytes()
            .filter_map(|byte| char::from(byte).to_digit(36))
        {
            counts[index as usize] = counts[index as usize].wrapping_add(1);
        }
        Letters(counts)
    }

    fn difference(&self, other: &Letters) -> u32 {
        let pairs = self.0.iter().zip(&other.0);
        pairs
            .map(|(own, other)| u32::from(own.abs_diff(*other)))
            .sum()
    }
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items
}
