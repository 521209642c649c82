//! Decides whether an argument names a directory or a revision, and reads the module there.

use std::path::{Path, PathBuf};

use tflint_engine::Settings;
use tflint_infer::Expansion;
use tflint_module::{Disk, Files, normalize};

use crate::git::Repository;
use crate::interface::Interface;

pub struct Side {
    /// `modules/network`, or `v1.2.0:modules/network`.
    pub label: String,
    pub interface: Interface,
}

impl Side {
    /// `inspect` sees the module's instances, which do not outlive the reading.
    pub fn read(
        settings: &Settings,
        name: &Path,
        path: &Path,
        inspect: &mut dyn FnMut(&mut Expansion),
    ) -> Result<Side, String> {
        let base = settings.working_directory();
        let repository = Repository::find(base);
        let commit = repository
            .as_ref()
            .ok()
            .and_then(|it| Some((it, it.commit(name.to_str()?)?)));
        let shown = name.display();
        let mut read = |label: String, files: &dyn Files, directory: &Path| {
            let directory = files
                .resolve(&base.join(directory))
                .filter(|it| files.list(it).is_ok());
            let directory = directory.ok_or_else(|| "there is no such directory".to_owned());
            match directory
                .and_then(|directory| Interface::read(settings, files, &directory, inspect))
            {
                Ok(interface) => Ok(Side { label, interface }),
                Err(reason) => Err(format!("cannot compare {label}: {reason}")),
            }
        };
        match (base.join(name).is_dir(), commit) {
            (true, None) => {
                let directory = module_directory(base, name, path);
                read(directory.display().to_string(), &Disk, &directory)
            }
            (false, Some((repository, commit))) => {
                let revision = repository
                    .open(&commit)
                    .map_err(|reason| format!("cannot read {shown}: {reason}"))?;
                let is_here = normalize(path) == Path::new(".");
                read(
                    if is_here {
                        shown.to_string()
                    } else {
                        format!("{shown}:{}", path.display())
                    },
                    &revision,
                    path,
                )
            }
            (true, Some(_)) => Err(format!(
                "`{shown}` is both a directory and a git revision; \
                 write `./{shown}` for the directory or `{shown}~0` for the revision"
            )),
            (false, None) if base.join(name).is_file() => Err(format!(
                "`{shown}` is a file; name the module's directory or a git revision"
            )),
            (false, None) => Err(match &repository {
                Ok(_) => format!(
                    "`{shown}` is neither a directory nor a git revision of this repository"
                ),
                Err(reason) => format!(
                    "`{shown}` is not a directory, and cannot be a git revision here: {reason}"
                ),
            }),
        }
    }
}

/// `--path` also applies to a directory that holds it, so that `.` stands for the working tree.
fn module_directory(base: &Path, name: &Path, path: &Path) -> PathBuf {
    let is_checkout = normalize(name) == Path::new(".");
    let holds_path = path.is_relative()
        && normalize(name) != normalize(path)
        && base.join(name).join(path).is_dir();
    if is_checkout {
        path.to_owned()
    } else if holds_path {
        name.join(path).components().collect()
    } else {
        name.to_owned()
    }
}
