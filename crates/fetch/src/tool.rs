//! Finding and running `terraform` and `tofu`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use tflint_cache::Scratch;
use tflint_module::Dialect;

/// Names the program to use for every root.
const TOOL_VARIABLE: &str = "TFLINT_RS_TERRAFORM";

/// Variables with these beginnings are meant for the user's own configuration, or would write a credential to a log.
const WITHHELD_VARIABLES: [&str; 6] = [
    "TF_CLI_ARGS",
    "TF_DATA_DIR",
    "TF_ENCRYPTION",
    "TF_LOG",
    "TF_VAR_",
    "TF_WORKSPACE",
];

pub struct Tools {
    terraform: Option<PathBuf>,
    tofu: Option<PathBuf>,
    chosen: Option<Result<PathBuf, String>>,
}

impl Tools {
    pub fn find() -> Tools {
        let find_chosen = |name: &OsStr| {
            let shown = name.display();
            which::which(name)
                .map_err(|_| format!("{TOOL_VARIABLE} names `{shown}`, which is not a program"))
        };
        let chosen = env::var_os(TOOL_VARIABLE).filter(|name| !name.is_empty());
        Tools {
            terraform: which::which("terraform").ok(),
            tofu: which::which("tofu").ok(),
            chosen: chosen.as_deref().map(find_chosen),
        }
    }

    /// The dialect's own program, or else the other.
    pub fn for_dialect(&self, dialect: Dialect) -> Result<&Path, String> {
        if let Some(chosen) = &self.chosen {
            return chosen.as_deref().map_err(String::clone);
        }
        let found = match dialect {
            Dialect::Terraform => self.terraform.as_ref().or(self.tofu.as_ref()),
            Dialect::OpenTofu => self.tofu.as_ref().or(self.terraform.as_ref()),
        };
        found.map(PathBuf::as_path).ok_or_else(|| {
            format!(
                "fetching needs `terraform` or `tofu`, and neither is on the PATH; \
                 install one, or name it in {TOOL_VARIABLE}"
            )
        })
    }
}

/// A configuration of one file, in a scratch directory.
pub struct Stub<'a> {
    program: &'a Path,
    scratch: Scratch,
}

impl<'a> Stub<'a> {
    pub fn new(program: &'a Path, configuration: &str) -> Result<Stub<'a>, String> {
        let parent = env::temp_dir();
        let write = || {
            let scratch = Scratch::new(&parent)?;
            fs::write(scratch.path().join("main.tf"), configuration)?;
            Ok(Stub { program, scratch })
        };
        write().map_err(|error: std::io::Error| {
            format!("cannot write to {}: {error}", parent.display())
        })
    }

    pub fn directory(&self) -> &Path {
        self.scratch.path()
    }

    pub fn run(&self, arguments: &[&str]) -> Result<Output, String> {
        let mut command = Command::new(self.program);
        // The working directory stays, since a version manager chooses the release by it.
        let mut change_directory = std::ffi::OsString::from("-chdir=");
        change_directory.push(self.directory());
        command.arg(change_directory).args(arguments);
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if WITHHELD_VARIABLES
                .iter()
                .any(|start| text.starts_with(start))
            {
                command.env_remove(&name);
            }
        }
        command.env("CHECKPOINT_DISABLE", "1");
        command.env("TF_IN_AUTOMATION", "1");
        // Several downloads at once cannot share a prompt.
        command.env("GIT_TERMINAL_PROMPT", "0");
        command
            .output()
            .map_err(|error| format!("cannot start {}: {error}", self.program.display()))
    }
}
