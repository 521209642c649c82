//! Runs the binary on a project in a temporary directory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// One error, `undeclared_reference`, on line 1.
pub const UNDECLARED: &str = "output \"a\" { value = var.nothing }\n";
/// Nothing for any type rule.
pub const CLEAN: &str = "output \"a\" { value = 1 }\n";

/// A git repository with a home directory beside it, so that nothing of the machine's is read.
pub struct Project {
    root: PathBuf,
    _directory: TempDir,
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Project {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap().join("project");
        fs::create_dir_all(root.join(".git")).unwrap();
        let project = Project {
            root,
            _directory: directory,
        };
        files
            .iter()
            .for_each(|(path, text)| project.write(path, text));
        project
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// The binary with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tflint-rs"));
        let names = std::env::vars_os().map(|(name, _)| name);
        names
            .filter(|name| name.as_encoded_bytes().starts_with(b"TF"))
            .for_each(|name| _ = command.env_remove(name));
        command
            .env("TFLINT_RS_CACHE_DIR", self.path("../cache"))
            .env("HOME", self.path("../home"))
            .env("USERPROFILE", self.path("../home"));
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.root);
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// As [`Run::findings`], for a run that must not fail to run.
    pub fn findings(&self, arguments: &str) -> Vec<String> {
        self.run(&format!("{arguments} --format json")).findings()
    }

    /// What a run that cannot go on says.
    pub fn error(&self, arguments: &str) -> String {
        let run = self.run(arguments);
        assert_eq!(run.status, 1, "{run:?}");
        run.stderr.trim_end().to_owned()
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// `file:line severity rule` for each finding in JSON output.
    pub fn findings(&self) -> Vec<String> {
        assert_ne!(self.status, 1, "{self:?}");
        let line = |issue: &Value| {
            let (range, rule) = (&issue["range"], &issue["rule"]);
            format!(
                "{}:{} {} {}",
                range["filename"], range["start"]["line"], rule["severity"], rule["name"]
            )
            .replace('"', "")
        };
        self.json()["issues"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }
}

/// For a list of findings that must be empty.
pub const NONE: [&str; 0] = [];
