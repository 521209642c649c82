//! Which module a test file belongs to.

use std::path::{Path, PathBuf};

use tflint_module::{AddressKind, Files, address_kind, classify, normalize, written_sources};

/// Terraform looks in `tests`. Other folders are named with `-test-directory`.
const TEST_FOLDERS: [&str; 2] = ["tests", "test"];

#[derive(Debug)]
pub struct TestFile {
    pub path: PathBuf,
    /// The module in which the test is run. `None` if no directory fits, or if two do.
    pub module: Option<PathBuf>,
    /// Where its paths start, if that is known.
    pub working_directory: Option<PathBuf>,
    /// The directories that its `module` blocks may name, with links resolved.
    pub sources: Vec<PathBuf>,
}

impl TestFile {
    /// `top` is the repository, above which no module is looked for.
    pub fn locate(files: &dyn Files, top: &Path, path: &Path, text: &[u8]) -> TestFile {
        let folder = path.parent().unwrap_or(path);
        let is_local = |source: &&str| address_kind(source) == Some(AddressKind::Local);
        let written: Vec<&str> = written_sources(text).filter(is_local).collect();
        let sources_from = |directory: &Path| -> Vec<PathBuf> {
            let sources = written.iter();
            sources
                .filter_map(|source| files.resolve(&source_path(directory, source)))
                .collect()
        };
        let above = owner_of_test_folder(folder, top);
        let own = Some(folder).filter(|folder| is_module(files, folder));
        let working_directory = match (own, above) {
            // A helper module may lie among the tests, and a module of its own may be called `test`.
            (Some(own), Some(above)) if is_module(files, above) => {
                match sources_from(own).len().cmp(&sources_from(above).len()) {
                    std::cmp::Ordering::Greater => Some(own),
                    std::cmp::Ordering::Less => Some(above),
                    std::cmp::Ordering::Equal => None,
                }
            }
            (own, above) => own.or(above),
        };
        let module = working_directory.filter(|directory| is_module(files, directory));
        TestFile {
            path: path.to_owned(),
            module: module.map(Path::to_owned),
            working_directory: working_directory.map(Path::to_owned),
            sources: working_directory.map(sources_from).unwrap_or_default(),
        }
    }

    /// Every directory that one of its runs may use.
    pub fn directories(&self) -> impl Iterator<Item = &PathBuf> {
        self.module.iter().chain(&self.sources)
    }
}

pub(crate) fn source_path(directory: &Path, source: &str) -> PathBuf {
    normalize(&directory.join(source.replace('\\', "/")))
}

/// The directory that holds the nearest `tests` at or above `folder`.
fn owner_of_test_folder<'a>(folder: &'a Path, top: &Path) -> Option<&'a Path> {
    let is_for_tests =
        |directory: &&Path| TEST_FOLDERS.iter().any(|name| directory.ends_with(name));
    let mut inside = folder.ancestors().take_while(|directory| *directory != top);
    inside.find(is_for_tests)?.parent()
}

fn is_module(files: &dyn Files, directory: &Path) -> bool {
    let entries = files.list(directory).unwrap_or_default();
    entries.iter().any(|entry| {
        !entry.is_directory
            && classify(&entry.name).is_some_and(|(_, role)| role.is_configuration())
    })
}
