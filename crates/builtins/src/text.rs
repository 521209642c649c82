//! Text as Terraform sees it: in Unicode form NFC, and counted in the characters that a reader sees.

use std::ops::RangeInclusive;

use smol_str::SmolStr;
use unicode_normalization::{UnicodeNormalization, is_nfc, is_nfc_stream_safe};
use unicode_segmentation::UnicodeSegmentation;

use crate::call::{CallError, Outcome};

/// A longer string is not built.
pub const MAX_TEXT_BYTES: usize = 4 << 20;

/// The scripts whose consonants later versions of Unicode join into one character. Terraform does not.
const CONJUNCT_SCRIPTS: [RangeInclusive<char>; 4] = [
    '\u{900}'..='\u{109f}',
    '\u{1780}'..='\u{1bff}',
    '\u{a980}'..='\u{abff}',
    '\u{10a00}'..='\u{11fff}',
];

/// What `length` gives for a string.
pub fn character_count(text: &str) -> usize {
    if text.is_ascii() {
        text.len() - text.matches("\r\n").count()
    } else {
        characters(text).count()
    }
}

/// The form that Terraform gives to every string.
pub fn normalize_text(text: String) -> String {
    if text.is_ascii() || is_nfc(&text) {
        text
    } else {
        text.nfc().collect()
    }
}

pub(crate) fn normalized(text: &str) -> Outcome<SmolStr> {
    check_size(text.len())?;
    if text.is_ascii() || is_nfc_stream_safe(text) {
        return Ok(text.into());
    }
    // Terraform breaks up very long runs of combining marks.
    let composed: String = text.nfc().collect();
    if is_nfc_stream_safe(&composed) {
        Ok(composed.into())
    } else {
        Err(CallError::Unknown)
    }
}

pub(crate) fn check_size(bytes: usize) -> Outcome<()> {
    if bytes > MAX_TEXT_BYTES {
        Err(CallError::Unknown)
    } else {
        Ok(())
    }
}

pub(crate) fn characters(text: &str) -> impl Iterator<Item = &str> {
    text.graphemes(true).flat_map(|mut cluster| {
        std::iter::from_fn(move || {
            let (first, rest) = cluster.split_at(conjunct_start(cluster).unwrap_or(cluster.len()));
            cluster = rest;
            Some(first).filter(|first| !first.is_empty())
        })
    })
}

/// The text after its first `count` characters.
pub(crate) fn skip_characters(text: &str, count: usize) -> &str {
    &text[take_characters(text, count).len()..]
}

pub(crate) fn take_characters(text: &str, count: usize) -> &str {
    &text[..characters(text).take(count).map(str::len).sum()]
}

/// Where a consonant starts that belongs to the cluster only as part of a conjunct.
fn conjunct_start(cluster: &str) -> Option<usize> {
    cluster
        .char_indices()
        .zip(cluster.char_indices().skip(1))
        .find_map(|((_, before), (start, letter))| {
            let may_join = CONJUNCT_SCRIPTS
                .iter()
                .any(|script| script.contains(&letter));
            (may_join && stand_apart(before, 'a') && stand_apart('a', letter)).then_some(start)
        })
}

fn stand_apart(first: char, second: char) -> bool {
    String::from_iter([first, second]).graphemes(true).count() == 2
}
