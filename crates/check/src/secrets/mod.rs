//! Finds the text that is given to something secret, so that no snippet, message or patch shows it.

mod literals;
mod receivers;
mod unparsed;
mod values;

use tflint_infer::{ModuleId, Program};
use tflint_module::{FileId, Module, Place, credentials};
use tflint_parser::Span;

pub use values::Secrecy;

/// Those of a whole module: sorted, disjoint, and without the quotes around a string.
pub fn secrets_of(program: &Program, id: ModuleId) -> Vec<Place> {
    let module = program.module(id);
    let mut places = literals::written_in(program, id, receivers::given_in(program, id));
    for file in module.file_ids() {
        let spans = unparsed::secrets(module, module.file(file));
        places.extend(spans.into_iter().map(|span| Place { file, span }));
    }
    places.extend(credentials_in_sources(module));
    places.sort();
    places.dedup_by(|place, joined| {
        let overlaps = place.file == joined.file && place.span.start < joined.span.end;
        if overlaps {
            joined.span = joined.span.cover(place.span);
        }
        overlaps
    });
    places
}

/// Whether the module gives anything to something secret.
pub(crate) fn takes_secrets(program: &Program, id: ModuleId) -> bool {
    let mut variables = program.module(id).variables.iter();
    variables.any(|variable| variable.sensitive || variable.ephemeral)
        || !receivers::given_in(program, id).is_empty()
}

/// A user, a password or a token in the address of a remote module.
fn credentials_in_sources(module: &Module) -> Vec<Place> {
    let mut places = Vec::new();
    for source in module.calls.iter().filter_map(|call| call.source_argument) {
        let Place { file, span } = module.place(source);
        let Some(address) = module.text(module.place(source)).strip_prefix('"') else {
            continue;
        };
        let start = span.start + 1;
        for range in credentials(address.trim_end_matches('"')) {
            let span = Span {
                start: start + range.start as u32,
                end: start + range.end as u32,
            };
            places.push(Place { file, span });
        }
    }
    places
}

/// As [`secrets_of`], for one file.
pub fn secrets_in(program: &Program, id: ModuleId, file: FileId) -> Vec<Span> {
    spans_in(&secrets_of(program, id), file)
}

pub(crate) fn spans_in(places: &[Place], file: FileId) -> Vec<Span> {
    let first = places.partition_point(|place| place.file < file);
    let own = places[first..]
        .iter()
        .take_while(|place| place.file == file);
    own.map(|place| place.span).collect()
}

/// The text with `*` for each byte of a secret, but for line breaks.
pub(crate) fn masked(text: &str, secrets: &[Span]) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for span in secrets
        .iter()
        .filter(|span| text.get(span.range()).is_some())
    {
        for byte in &mut bytes[span.range()] {
            if !matches!(byte, b'\n' | b'\r') {
                *byte = b'*';
            }
        }
    }
    String::from_utf8(bytes).unwrap_or_default()
}

/// A message without its quotations of a secret. A short secret may also be part of an innocent word.
pub(crate) fn without(message: &str, secret: &str) -> String {
    let mut cleaned = String::new();
    let mut copied = 0;
    for (start, _) in message.match_indices(secret) {
        let end = start + secret.len();
        let is_in_word = message[..start].ends_with(char::is_alphabetic)
            || message[end..].starts_with(char::is_alphabetic);
        if !is_in_word {
            cleaned += &message[copied..start];
            cleaned += "(sensitive)";
            copied = end;
        }
    }
    cleaned + &message[copied..]
}
