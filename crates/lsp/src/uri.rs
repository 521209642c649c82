//! Between `file:` URIs and paths.

use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, utf8_percent_encode};
use url::Url;

/// A browser's URL may hold these in its path, and the protocol's URI may not.
const RESERVED: &AsciiSet = &AsciiSet::EMPTY.add(b'[').add(b']').add(b'^').add(b'|');

/// `None` unless it names a file on this machine.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    let url = Url::parse(uri.as_str()).ok()?;
    if url.scheme() != "file" {
        return None;
    }
    url.to_file_path().ok()
}

pub fn from_path(path: &Path) -> Option<Uri> {
    let url = Url::from_file_path(path).ok()?;
    let text = utf8_percent_encode(url.as_str(), RESERVED).to_string();
    text.parse().ok()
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

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn any_path_comes_back_from_its_uri() {
        let path = Path::new("/a b/[prod]/100%/é#?^|`{}\\\"<>/main.tf");
        assert_eq!(to_path(&from_path(path).unwrap()).unwrap(), path);
    }

    #[test]
    fn only_a_local_file_has_a_path() {
        let path = |text: &str| to_path(&text.parse().unwrap());
        assert_eq!(path("FILE://localhost/a.tf"), Some("/a.tf".into()));
        assert_eq!(path("file://elsewhere/a.tf"), None);
        assert_eq!(path("git:/a.tf"), None);
    }
}
