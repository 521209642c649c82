//! The commands and their flags.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, ArgGroup, Args, ColorChoice, Parser, Subcommand, ValueHint};
use tflint_engine::Severity;
use tflint_engine::settings::{CallModules, Flags};

use crate::coverage::CoverageFormat;
use crate::output::Format;
use crate::types::TypesFormat;

const EXAMPLES: &str = "\
Examples:
  tflint-rs                          Check every module under this directory
  tflint-rs modules/vpc/main.tf      Check a file's module, and the modules that call it
  tflint-rs --var-file prod.tfvars   Check with these values too
  tflint-rs --fetch                  Check with remote modules and exact provider schemas
  tflint-rs --diff                   Show what --fix would change
  tflint-rs -f sarif -o out.sarif    Write a report for code scanning
  tflint-rs explain lossy_concat     Read about a rule
  tflint-rs types modules/vpc        Show the inferred types

Exit status: 0 clean, 2 findings at or above the failure level, 1 could not run.";

const FETCH_NOTES: &str = "\
It runs your terraform or tofu in a temporary directory, and starts provider programs as `terraform validate` does.
TFLINT_RS_CACHE_DIR moves the cache, and TFLINT_RS_TERRAFORM names another program.";

/// A static type checker and linter for Terraform. It needs no `terraform init`.
#[derive(Parser)]
#[command(name = "tflint-rs", version, after_help = EXAMPLES)]
#[command(
    args_conflicts_with_subcommands = true,
    args_override_self = true,
    disable_version_flag = true
)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the version
    #[arg(short = 'v', short_alias = 'V', long, action = ArgAction::Version)]
    version: (),
    #[command(flatten)]
    check: CheckArguments,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check every module under each PATH (the default command)
    #[command(after_help = EXAMPLES)]
    Check(Box<CheckArguments>),
    /// Bring the remote modules and provider schemas that the roots need into the cache
    #[command(after_help = FETCH_NOTES)]
    Fetch(FetchArguments),
    /// List what is and is not checked, by root, with the reason and the remedy of each gap
    Coverage(CoverageArguments),
    /// Show the inferred types of a module's variables, locals and outputs
    Types(TypesArguments),
    /// List the rules, or show the page of one
    Explain { rule: Option<String> },
    /// Compare what two versions of a module accept and return
    Diff(tflint_diff::Arguments),
    /// Run the language server on standard input and output
    Lsp {
        /// Do nothing: there is no other transport, but editors pass this flag
        #[arg(long)]
        stdio: bool,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(group(ArgGroup::new("fixing").args(["fix", "diff"]).multiple(true)))]
pub struct CheckArguments {
    /// Directories and files; a file stands for its module
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,

    /// How to print the findings
    #[arg(short, long, value_enum, help_heading = "Output")]
    pub format: Option<Format>,
    /// Write the findings to a file
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    pub output_file: Option<PathBuf>,
    /// When to use colour; `auto` respects NO_COLOR
    #[arg(
        long,
        value_name = "WHEN",
        default_value = "auto",
        help_heading = "Output"
    )]
    color: ColorChoice,
    /// The same as --color never
    #[arg(long, overrides_with = "color", help_heading = "Output")]
    no_color: bool,
    /// Show only the findings in files that match
    #[arg(long, value_name = "GLOB", help_heading = "Output")]
    pub filter: Vec<String>,

    /// Apply the safe fixes
    #[arg(long, help_heading = "Fixes")]
    pub fix: bool,
    /// Print the fixes as a patch, and change no file
    #[arg(long, conflicts_with = "format", help_heading = "Fixes")]
    pub diff: bool,
    /// With --fix or --diff, include fixes that change a value or a type
    #[arg(long, requires = "fixing", help_heading = "Fixes")]
    pub unsafe_fixes: bool,

    /// Run only this rule; may be repeated
    #[arg(
        long,
        value_name = "RULE",
        value_delimiter = ',',
        help_heading = "Rules"
    )]
    only: Vec<String>,
    /// Turn a rule on
    #[arg(
        long,
        value_name = "RULE",
        value_delimiter = ',',
        help_heading = "Rules"
    )]
    enable_rule: Vec<String>,
    /// Turn a rule off
    #[arg(
        long,
        value_name = "RULE",
        value_delimiter = ',',
        help_heading = "Rules"
    )]
    disable_rule: Vec<String>,

    /// The lowest severity that fails the run [default: warning]
    #[arg(long, value_name = "SEVERITY", value_parser = one_of(&Severity::NAMES), help_heading = "Failing")]
    minimum_failure_severity: Option<Severity>,
    /// Exit with 0 in spite of findings
    #[arg(long, help_heading = "Failing")]
    pub force: bool,
    /// Hide the findings that this file records
    #[arg(long, value_name = "FILE", help_heading = "Failing")]
    pub baseline: Option<PathBuf>,
    /// Show the findings that the configured baseline hides
    #[arg(long, overrides_with = "baseline", help_heading = "Failing")]
    pub no_baseline: bool,
    /// Record the current findings in a baseline
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with = "fixing",
        help_heading = "Failing"
    )]
    pub write_baseline: Option<PathBuf>,

    #[command(flatten)]
    pub inputs: InputArguments,

    /// First run `fetch`, which uses the network and starts terraform or tofu
    #[arg(long, help_heading = "Running")]
    pub fetch: bool,
    /// How many threads to use [default: one for each core]
    #[arg(
        long,
        visible_alias = "max-workers",
        value_name = "N",
        help_heading = "Running"
    )]
    threads: Option<usize>,

    /// Apply --var, --var-file, --config and --filter in every module; the check itself always recurses
    #[arg(long, help_heading = "As in TFLint")]
    pub recursive: bool,
    /// `terraform` turns on the style rules; other plugins are not run
    #[arg(long, value_name = "NAME", help_heading = "As in TFLint")]
    enable_plugin: Vec<String>,
    /// The same as --threads 1
    #[arg(long, help_heading = "As in TFLint")]
    no_parallel_runners: bool,
    /// Do nothing: there are no plugins to install
    #[arg(long, help_heading = "As in TFLint")]
    pub init: bool,
    /// The same as the `lsp` command
    #[arg(long, help_heading = "As in TFLint")]
    langserver: bool,
}

/// What every command that loads modules reads.
#[derive(Args)]
#[command(next_help_heading = "Inputs")]
pub struct InputArguments {
    /// A .tflint-rs.toml, a .tflint.hcl or a .tflint.json
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Start in this directory; paths are still printed from the current one
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    chdir: Option<PathBuf>,
    /// Set a variable
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// Set variables from a tfvars file
    #[arg(long, value_name = "FILE", value_delimiter = ',')]
    var_file: Vec<PathBuf>,
    /// Use the output of `terraform providers schema -json`, for every release or for one
    #[arg(long, value_name = "[SOURCE@VERSION=]FILE", value_hint = ValueHint::FilePath)]
    provider_schema: Vec<PathBuf>,
    /// Which module calls to follow [default: all]
    #[arg(long, value_name = "TYPE", value_parser = one_of(&CallModules::NAMES))]
    call_module_type: Option<CallModules>,
    /// Do not follow calls with this source
    #[arg(long, value_name = "SOURCE", value_delimiter = ',')]
    ignore_module: Vec<String>,
}

#[derive(Args)]
pub struct FetchArguments {
    /// Directories and files; a file stands for its module
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Resolve ranges of versions and branches again
    #[arg(long)]
    pub upgrade: bool,
    #[command(flatten)]
    pub inputs: InputArguments,
}

#[derive(Args)]
pub struct CoverageArguments {
    /// Directories and files; a file stands for its module
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// How to print it
    #[arg(short, long, value_enum, default_value_t)]
    pub format: CoverageFormat,
    #[command(flatten)]
    pub inputs: InputArguments,
}

#[derive(Args)]
pub struct TypesArguments {
    /// The module's directory
    #[arg(value_name = "DIR", default_value = ".", value_hint = ValueHint::DirPath)]
    pub directory: PathBuf,
    /// Show only these variables, locals or outputs
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// Suggest types for the variables that have `any` or none, from their uses and values
    #[arg(long, conflicts_with = "any_input")]
    pub suggest: bool,
    /// Show what holds for every input, without defaults and tfvars
    #[arg(long, conflicts_with_all = ["var", "var_file"])]
    pub any_input: bool,
    /// How to print the types
    #[arg(short, long, value_enum, default_value_t)]
    pub format: TypesFormat,
    #[command(flatten)]
    pub inputs: InputArguments,
}

fn one_of<T: Copy + Send + Sync>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    let find = |name: String| {
        choices
            .iter()
            .find(|(it, _)| *it == name)
            .map(|(_, it)| *it)
            .ok_or("unknown value")
    };
    PossibleValuesParser::new(choices.iter().map(|(name, _)| *name)).try_map(find)
}

impl Command {
    pub fn parse(words: &[OsString]) -> Result<Command, clap::Error> {
        let mut words = words.to_vec();
        // TFLint's `--color` takes no value, and a path may follow it.
        for at in 0..words
            .iter()
            .position(|it| it == "--")
            .unwrap_or(words.len())
        {
            let has_value = words
                .get(at + 1)
                .is_some_and(|it| it == "auto" || it == "always" || it == "never");
            if words[at] == "--color" && !has_value {
                words[at] = "--color=always".into();
            }
        }
        let Arguments { command, check, .. } = Arguments::try_parse_from(words)?;
        Ok(match command.unwrap_or(Command::Check(Box::new(check))) {
            Command::Check(check) if check.langserver => Command::Lsp { stdio: true },
            command => command,
        })
    }
}

/// The format that a command line asks for, even if the rest of it is wrong.
pub fn requested_format(words: &[OsString]) -> Option<Format> {
    let value_at = |at: usize| {
        let word = words[at].to_str()?;
        match word.strip_prefix("--format").or(word.strip_prefix("-f"))? {
            "" => words.get(at + 1)?.to_str(),
            attached => Some(attached.trim_start_matches('=')),
        }
    };
    (0..words.len())
        .rev()
        .find_map(|at| value_at(at)?.parse().ok())
}

impl CheckArguments {
    pub fn color(&self) -> ColorChoice {
        if self.no_color {
            ColorChoice::Never
        } else {
            self.color
        }
    }

    pub fn threads(&self) -> Option<usize> {
        self.threads.or(self.no_parallel_runners.then_some(1))
    }

    pub fn flags(&self) -> Flags {
        Flags {
            is_recursive: self.recursive,
            only: self.only.clone(),
            enabled_rules: self.enable_rule.clone(),
            disabled_rules: self.disable_rule.clone(),
            enabled_plugins: self.enable_plugin.clone(),
            minimum_failure_severity: self.minimum_failure_severity,
            ..self.inputs.flags(self.paths.clone())
        }
    }
}

impl InputArguments {
    pub fn flags(&self, paths: Vec<PathBuf>) -> Flags {
        Flags {
            paths,
            directory: self.chdir.clone(),
            configuration: self.config.clone(),
            variables: self.var.clone(),
            variable_files: self.var_file.clone(),
            provider_schemas: self.provider_schema.clone(),
            call_modules: self.call_module_type,
            ignored_modules: self.ignore_module.clone(),
            ..Flags::default()
        }
    }
}
