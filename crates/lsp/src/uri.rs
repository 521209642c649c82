//! Between `file:` URIs and paths.

use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~')
    .remove(b':');

/// `None` unless it names a file on this machine.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    let is_file = uri.scheme()?.as_str().eq_ignore_ascii_case("file");
    let is_local = uri
        .authority()
        .is_none_or(|host| matches!(host.as_str(), "" | "localhost"));
    let text = percent_decode_str(uri.path().as_str()).decode_utf8().ok()?;
    let path = PathBuf::from(if cfg!(windows) {
        text.trim_start_matches('/')
    } else {
        &text
    });
    (is_file && is_local && path.is_absolute()).then_some(path)
}

pub fn from_path(path: &Path) -> Option<Uri> {
    let text = path.to_str().filter(|_| path.is_absolute())?;
    let text = if cfg!(windows) {
        format!("/{}", text.trim_start_matches(r"\\?\").replace('\\', "/"))
    } else {
        text.into()
    };
    format!("file://{}", utf8_percent_encode(&text, ESCAPED))
        .parse()
        .ok()
}

/// Resolves the links in as much of a path as exists.
pub fn real_path(path: &Path) -> PathBuf {
    let resolve = |known: &Path| {
        Some(
            known
                .canonicalize()
                .ok()?
                .join(path.strip_prefix(known).ok()?),
        )
    };
    tflint_module::normalize(
        &path
            .ancestors()
            .find_map(resolve)
            .unwrap_or_else(|| path.to_owned()),
    )
}
