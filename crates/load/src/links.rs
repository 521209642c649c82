//! Decides which links are followed.

use std::io;
use std::path::{Path, PathBuf};

use tflint_module::{Entry, Files, UnreadReason, classify, is_git_ignored, normalize};
use tflint_walk::repository_root;

/// One directory, in which a link that leaves the repository cannot be read.
pub(crate) struct Confined<'a> {
    files: &'a dyn Files,
    directory: &'a Path,
    entries: Vec<Entry>,
    links: Vec<PathBuf>,
    /// The top of the run.
    top: &'a Path,
}

impl<'a> Confined<'a> {
    pub fn new(files: &'a dyn Files, top: &'a Path, directory: &'a Path) -> io::Result<Self> {
        let entries = files.list(directory)?;
        let links = entries.iter().filter(|entry| entry.is_link);
        let mut links: Vec<PathBuf> = links.map(|entry| directory.join(&entry.name)).collect();
        links.sort();
        Ok(Confined {
            files,
            directory,
            entries,
            links,
            top,
        })
    }

    fn why_unread(&self, link: &Path) -> Option<UnreadReason> {
        let repository = match self.directory.starts_with(self.top) {
            true => self.top.to_owned(),
            false => repository_root(self.directory),
        };
        let Some(target) = self.files.resolve(link) else {
            let target = normalize(&self.directory.join(link.read_link().ok()?));
            let is_ignored = is_git_ignored(self.files, &repository, &target);
            return is_ignored.then_some(UnreadReason::LinkToIgnored);
        };
        // Without git nothing says where the project ends, so a Terraform file counts as part of it.
        let is_terraform = target.file_name().and_then(classify).is_some();
        let is_inside = target.starts_with(self.files.resolve(&repository)?)
            || is_terraform && !repository.join(".git").exists();
        (!is_inside).then_some(UnreadReason::LinkOutside)
    }
}

impl Files for Confined<'_> {
    fn list(&self, directory: &Path) -> io::Result<Vec<Entry>> {
        match directory == self.directory {
            true => Ok(self.entries.clone()),
            false => self.files.list(directory),
        }
    }

    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, UnreadReason> {
        let is_link = self
            .links
            .binary_search_by(|link| link.as_path().cmp(path))
            .is_ok();
        if is_link && let Some(reason) = self.why_unread(path) {
            return Err(reason);
        }
        self.files.read(path, limit)
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.files.resolve(path)
    }
}
