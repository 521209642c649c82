//! Runs the rules on small projects that are written out as text.

mod configurations;
mod edits;
mod events;
mod fixes;
mod lists;
mod mutated_tests;
mod mutations;
mod pages;
mod properties;
mod random;
mod replay;
mod reuse;
mod spec;
mod style;
mod terragrunt;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tflint_engine::settings::Flags;
use tflint_engine::{Checker, FixSearch, Recursion, Report, Request, Safety, Settings, fix};
use tflint_module::Disk;

const FILE_MARK: &str = "# file: ";

/// Each file's text, by its relative path.
type Texts = BTreeMap<String, String>;

/// A line `# file: PATH` starts another file. What comes before the first is main.tf.
fn split_files(text: &str) -> Texts {
    let (mut files, mut name) = (Texts::new(), "main.tf");
    for line in text.split_inclusive('\n') {
        let mark = line.strip_prefix(FILE_MARK);
        name = mark.map_or(name, str::trim);
        files
            .entry(name.to_owned())
            .or_default()
            .push_str(if mark.is_some() { "" } else { line });
    }
    files
}

struct Project {
    _directory: TempDir,
    root: PathBuf,
    files: Texts,
}

impl Project {
    fn new(text: &str, configuration: &str) -> Project {
        let directory = TempDir::new().unwrap();
        let (root, files) = (directory.path().canonicalize().unwrap(), split_files(text));
        fs::write(root.join(".tflint-rs.toml"), configuration).unwrap();
        for (name, text) in &files {
            let path = root.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Project {
            _directory: directory,
            root,
            files,
        }
    }

    fn check(&self, flags: Flags) -> Report {
        match Settings::load(&self.root, flags, tflint_rules::all())
            .map(Settings::without_downloads)
        {
            Ok(settings) => {
                Checker::new(&settings, &Disk, tflint_rules::all()).check(&whole_project())
            }
            Err(error) => Report {
                errors: vec![error],
                ..Report::default()
            },
        }
    }

    /// Every file as the fix loop leaves it.
    fn fixed(&self, flags: Flags, up_to: Safety) -> Texts {
        let settings = Settings::load(&self.root, flags, tflint_rules::all())
            .map(Settings::without_downloads)
            .unwrap();
        let outcome = fix::run(
            &settings,
            &Disk,
            tflint_rules::all(),
            &whole_project(),
            up_to,
            &|_| {},
        );
        let changed = outcome
            .changes
            .into_iter()
            .map(|it| (self.name(&it.path), String::from_utf8(it.after).unwrap()));
        self.files.clone().into_iter().chain(changed).collect()
    }

    fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.root)
            .unwrap()
            .to_string_lossy()
            .replace('\\', "/")
    }
}

fn whole_project() -> Request {
    Request {
        paths: vec![".".into()],
        recursion: Recursion::Subdirectories,
        fixes: FixSearch::Verified,
    }
}
