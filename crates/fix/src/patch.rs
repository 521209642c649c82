//! Changes as a unified diff.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use tflint_module::relative_path;
use tflint_parser::LineIndex;

use crate::FileChange;

const CONTEXT_LINES: usize = 3;

/// A patch for `git apply` or `patch -p1` in `base`. Its context stops short of any line with a sensitive value.
pub fn diff(changes: &[FileChange], base: &Path) -> Vec<u8> {
    let mut patch = Vec::new();
    for change in changes
        .iter()
        .filter(|change| change.before != change.after)
    {
        let path = relative_path(&change.path, base);
        patch.extend([header("--- ", "a", &path), header("+++ ", "b", &path)].concat());
        Comparison::new(change).print(&mut patch);
    }
    patch
}

/// A name is quoted as git does it, and a tab shows where one with a space ends.
fn header(marker: &str, side: &str, path: &Path) -> Vec<u8> {
    let parts: Vec<&[u8]> = [side.as_bytes()]
        .into_iter()
        .chain(path.iter().map(|it| it.as_encoded_bytes()))
        .collect();
    let name = parts.join(&b'/');
    let is_special = |byte: &u8| byte.is_ascii_control() || b"\"\\".contains(byte);
    let escape = |byte: &u8| {
        if is_special(byte) {
            format!("\\{byte:03o}").into_bytes()
        } else {
            vec![*byte]
        }
    };
    let quote: &[u8] = if name.iter().any(is_special) {
        b"\""
    } else {
        b""
    };
    let end: &[u8] = if name.contains(&b' ') { b"\t\n" } else { b"\n" };
    [
        marker.as_bytes(),
        quote,
        &name.iter().flat_map(escape).collect::<Vec<_>>(),
        quote,
        end,
    ]
    .concat()
}

struct Comparison<'a> {
    old: Vec<&'a [u8]>,
    new: Vec<&'a [u8]>,
    /// By old line.
    is_secret: Vec<bool>,
    /// The new place of each line with a secret, and of the line above it. The shortest diff might move them.
    pinned: BTreeMap<usize, usize>,
}

/// Old lines, and the new ones that take their place.
struct Difference {
    old: Range<usize>,
    new: Range<usize>,
}

impl<'a> Comparison<'a> {
    fn new(change: &'a FileChange) -> Self {
        let lines = |text: &'a [u8]| {
            text.split_inclusive(|byte| *byte == b'\n')
                .collect::<Vec<_>>()
        };
        let (old, new) = (lines(&change.before), lines(&change.after));
        let old_index = LineIndex::new(&change.before);
        let new_index = LineIndex::new(&change.after);
        let mut is_secret = vec![false; old_index.line_count()];
        let mut pinned = BTreeMap::new();
        for secret in &change.secrets {
            let first = old_index.line_at(secret.before.start as usize);
            let last = old_index.line_at(secret.before.end as usize - 1);
            is_secret[first..=last].fill(true);
            let moved = new_index.line_at(secret.start_after);
            let above = usize::from(first > 0 && moved > 0 && old[first - 1] == new[moved - 1]);
            pinned.extend((first - above..=last).zip(moved - above..));
        }
        Comparison {
            old,
            new,
            is_secret,
            pinned,
        }
    }

    fn differences(&self) -> Vec<Difference> {
        let (mut differences, mut old_start, mut new_start) = (Vec::new(), 0, 0);
        for (&old_end, &new_end) in self
            .pinned
            .iter()
            .chain([(&self.old.len(), &self.new.len())])
        {
            if new_end < new_start || self.old.get(old_end) != self.new.get(new_end) {
                continue;
            }
            let (old, new) = (&self.old[old_start..old_end], &self.new[new_start..new_end]);
            for operation in capture_diff_slices(Algorithm::Patience, old, new) {
                let (old, new) = (
                    old_start..old_start + operation.old_range().len(),
                    new_start..new_start + operation.new_range().len(),
                );
                (old_start, new_start) = (old.end, new.end);
                differences
                    .extend((operation.tag() != DiffTag::Equal).then_some(Difference { old, new }));
            }
            (old_start, new_start) = (old_end + 1, new_end + 1);
        }
        differences
    }

    fn print(&self, patch: &mut Vec<u8>) {
        let is_near = |first: &Difference, second: &Difference| {
            let between = &self.is_secret[first.old.end..second.old.start];
            between.len() <= 2 * CONTEXT_LINES && !between.contains(&true)
        };
        self.differences()
            .chunk_by(is_near)
            .for_each(|hunk| self.print_hunk(hunk, patch));
    }

    fn print_hunk(&self, hunk: &[Difference], patch: &mut Vec<u8>) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let above = self.is_secret[..first.old.start]
            .iter()
            .rev()
            .take(CONTEXT_LINES)
            .position(|it| *it);
        let below = self.is_secret[last.old.end..]
            .iter()
            .take(CONTEXT_LINES)
            .position(|it| *it);
        // `patch` takes uneven context to mean an end of the file, so both sides are cut alike.
        let context = above
            .into_iter()
            .chain(below)
            .min()
            .unwrap_or(CONTEXT_LINES);
        let after = context
            .max(1)
            .min(below.unwrap_or(CONTEXT_LINES))
            .min(self.old.len() - last.old.end);
        let before = context.min(first.old.start);
        let (old, new) = (
            first.old.start - before..last.old.end + after,
            first.new.start - before..last.new.end + after,
        );
        let place = |lines: &Range<usize>| {
            format!(
                "{},{}",
                lines.start + usize::from(!lines.is_empty()),
                lines.len()
            )
        };
        patch.extend(format!("@@ -{} +{} @@\n", place(&old), place(&new)).bytes());
        let mut at = old.start;
        for difference in hunk {
            print_lines(b' ', &self.old[at..difference.old.start], patch);
            print_lines(b'-', &self.old[difference.old.clone()], patch);
            print_lines(b'+', &self.new[difference.new.clone()], patch);
            at = difference.old.end;
        }
        print_lines(b' ', &self.old[at..old.end], patch);
    }
}

fn print_lines(sign: u8, lines: &[&[u8]], patch: &mut Vec<u8>) {
    for line in lines {
        patch.push(sign);
        patch.extend(*line);
        if !line.ends_with(b"\n") {
            patch.extend(b"\n\\ No newline at end of file\n");
        }
    }
}
