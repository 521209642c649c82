//! Terragrunt's own functions. Those that ask the machine, a program or a cloud give an unknown.

use std::path::{Path, PathBuf};

use smol_str::SmolStr;
use tflint_infer::Failure;
use tflint_module::{ExprRef, closest, is_git_ignored, normalize, relative_path};
use tflint_parser::Expr;
use tflint_types::{Class, Rest, Value};

use super::names::FileScope;
use super::{Request, UNIT_FILE};
use crate::config::text_of;
use crate::inputs::unknown;
use crate::problems;

#[derive(Clone, Copy, PartialEq)]
enum Function {
    SomeString,
    SomeStrings,
    SomeBool,
    Anything,
    Identity,
    FindInParentFolders,
    ReadConfig,
    ReadVariables,
    Directory,
    OriginalDirectory,
    ParentDirectory,
    RelativeToInclude,
    RelativeFromInclude,
    RepositoryRoot,
    FromRepositoryRoot,
    ToRepositoryRoot,
}

use Function::*;

const MANY: usize = usize::MAX;

/// Each with its least and greatest number of arguments.
#[rustfmt::skip]
const FUNCTIONS: [(&str, usize, usize, Function); 32] = [
    ("constraint_check", 2, 2, SomeBool),
    ("deep_merge", 0, MANY, Anything),
    ("find_in_parent_folders", 0, 2, FindInParentFolders),
    ("get_aws_account_alias", 0, 0, SomeString),
    ("get_aws_account_id", 0, 0, SomeString),
    ("get_aws_caller_identity_arn", 0, 0, SomeString),
    ("get_aws_caller_identity_user_id", 0, 0, SomeString),
    ("get_default_retryable_errors", 0, 0, SomeStrings),
    ("get_env", 1, 2, SomeString),
    ("get_original_terragrunt_dir", 0, 0, OriginalDirectory),
    ("get_parent_terragrunt_dir", 0, MANY, ParentDirectory),
    ("get_path_from_repo_root", 0, 0, FromRepositoryRoot),
    ("get_path_to_repo_root", 0, 0, ToRepositoryRoot),
    ("get_platform", 0, 0, SomeString),
    ("get_repo_root", 0, 0, RepositoryRoot),
    ("get_terraform_cli_args", 0, 0, SomeStrings),
    ("get_terraform_command", 0, 0, SomeString),
    ("get_terraform_commands_that_need_input", 0, 0, SomeStrings),
    ("get_terraform_commands_that_need_locking", 0, 0, SomeStrings),
    ("get_terraform_commands_that_need_parallelism", 0, 0, SomeStrings),
    ("get_terraform_commands_that_need_vars", 0, 0, SomeStrings),
    ("get_terragrunt_dir", 0, 0, Directory),
    ("get_terragrunt_source_cli_flag", 0, 0, SomeString),
    ("get_working_dir", 0, 0, SomeString),
    ("mark_as_read", 1, 1, Identity),
    ("mark_glob_as_read", 1, MANY, SomeStrings),
    ("path_relative_from_include", 0, MANY, RelativeFromInclude),
    ("path_relative_to_include", 0, MANY, RelativeToInclude),
    ("read_terragrunt_config", 1, 2, ReadConfig),
    ("read_tfvars_file", 1, 1, ReadVariables),
    ("run_cmd", 1, MANY, SomeString),
    ("sops_decrypt_file", 1, 1, SomeString),
];

/// Terraform or OpenTofu gained these after 0.15, which is where Terragrunt takes its functions.
const TOO_NEW: [&str; 8] = [
    "base64gunzip",
    "cidrcontains",
    "convert",
    "ephemeralasnull",
    "issensitive",
    "plantimestamp",
    "templatestring",
    "urldecode",
];
/// Some releases of Terragrunt have these.
const LEGACY: [&str; 3] = ["defaults", "list", "map"];

pub(super) fn is_answered_here(name: &str) -> bool {
    // Every name of Terragrunt's own has an underscore, and none of Terraform's.
    name.contains('_') || name.contains("::") || TOO_NEW.contains(&name) || LEGACY.contains(&name)
}

impl FileScope<'_> {
    pub(super) fn call_function(
        &self,
        at: ExprRef,
        name: &str,
        arguments: &[Value],
    ) -> Result<Value, Failure> {
        let Expr::Call(syntax) = self.frame.source.tree.expr(at.id) else {
            return Ok(unknown());
        };
        let Some(&(_, min, max, function)) = FUNCTIONS.iter().find(|entry| entry.0 == name) else {
            if LEGACY.contains(&name) {
                return Ok(unknown());
            }
            let meant = closest(name, FUNCTIONS.iter().map(|entry| entry.0));
            let place = self.frame.place(syntax.name.span);
            return Err(problems::unknown_function(place, name, meant).into());
        };
        if !(min..=max).contains(&arguments.len()) {
            return Err(problems::argument_count(at, name, min, max).into());
        }
        let text_count = match function {
            Anything => 0,
            ReadConfig => 1,
            _ => MANY,
        };
        for (value, id) in arguments.iter().zip(&syntax.arguments).take(text_count) {
            if value.is_null() || matches!(value.class(), Some(Class::Sequence | Class::Mapping)) {
                return Err(problems::argument_not_text(at.with(*id), name, value).into());
            }
        }
        self.result(at, function, arguments)
    }

    fn result(
        &self,
        at: ExprRef,
        function: Function,
        arguments: &[Value],
    ) -> Result<Value, Failure> {
        let here = &self.frame.directory;
        let top = || {
            here.ancestors()
                .find(|above| self.reader.exists(&above.join(".git")))
        };
        let parent = || self.included_directory(arguments);
        let any_strings = || Rest::any_number_of(Value::some_string());
        let path = match function {
            SomeString => None,
            SomeBool => return Ok(Value::some_bool()),
            SomeStrings => return Ok(Value::list_of(any_strings())),
            Anything => return Ok(unknown()),
            Identity => text_of(&arguments[0]).map(|text| text.as_str().into()),
            FindInParentFolders => return self.find_in_parent_folders(at, arguments),
            ReadConfig => return self.read_config(at, arguments),
            ReadVariables => return self.read_variables(at, &arguments[0]),
            Directory => Some(here.clone()),
            OriginalDirectory => Some(self.reader.original.clone()),
            ParentDirectory => parent().map(Path::to_owned),
            RelativeToInclude => parent().map(|parent| relative_path(here, parent)),
            RelativeFromInclude => parent().map(|parent| relative_path(parent, here)),
            RepositoryRoot => top().map(Path::to_owned),
            FromRepositoryRoot => top().map(|top| relative_path(here, top)),
            ToRepositoryRoot => top().map(|top| relative_path(top, here)),
        };
        Ok(path.map_or_else(Value::some_string, |path| path_value(&path)))
    }

    /// That of the include which a path function speaks of.
    fn included_directory(&self, arguments: &[Value]) -> Option<&Path> {
        match &self.frame.includes[..] {
            _ if self.frame.is_included => Some(&self.frame.file_directory),
            _ if self.frame.lost.may_hold("include") => None,
            [] => Some(&self.frame.directory),
            [only] => only.directory.as_deref(),
            several => {
                let label = text_of(arguments.first()?)?;
                let include = several.iter().find(|include| include.label == label)?;
                include.directory.as_deref()
            }
        }
    }

    fn find_in_parent_folders(&self, at: ExprRef, arguments: &[Value]) -> Result<Value, Failure> {
        let name = match arguments.first().map(text_of) {
            Some(None) => return Ok(Value::some_string()),
            Some(Some(name)) if !name.is_empty() => name,
            _ => SmolStr::new_static(UNIT_FILE),
        };
        let reader = self.reader;
        let directory = &self.frame.directory;
        let above = directory.ancestors().skip(1);
        let candidates = above.map(|above| normalize(&above.join(name.trim_start_matches('/'))));
        if let Some(found) = candidates.clone().find(|path| reader.exists(path)) {
            return Ok(path_value(&found));
        }
        let mut inside = candidates.filter(|path| path.starts_with(reader.repository));
        if inside.any(|path| is_git_ignored(reader.host.files(), reader.repository, &path)) {
            return Ok(Value::some_string());
        }
        match arguments.get(1) {
            Some(fallback) => Ok(text_of(fallback).map_or_else(Value::some_string, Value::string)),
            None => Err(problems::missing_in_parents(at, &name, &reader.shown(directory)).into()),
        }
    }

    fn path_of(&self, argument: &Value) -> Option<PathBuf> {
        let text = text_of(argument)?;
        Some(normalize(&self.frame.directory.join(text.as_str())))
    }

    fn read_config(&self, at: ExprRef, arguments: &[Value]) -> Result<Value, Failure> {
        let Some(mut path) = self.path_of(&arguments[0]) else {
            return Ok(unknown());
        };
        if self.reader.exists(&path.join(UNIT_FILE)) {
            path.push(UNIT_FILE);
        }
        if !self.reader.exists(&path) {
            return self.when_absent(at, &path, arguments.get(1));
        }
        let request = Request::Config {
            path: path.clone(),
            is_caught: self.is_caught(at),
        };
        self.ask(at, &path, request)
    }

    fn read_variables(&self, at: ExprRef, argument: &Value) -> Result<Value, Failure> {
        let variables = match self.path_of(argument) {
            None => unknown(),
            Some(path) if !self.reader.exists(&path) => self.when_absent(at, &path, None)?,
            Some(path) => self.ask(at, &path, Request::Variables(path.clone()))?,
        };
        let text = variables.to_json().map(|json| json.to_string());
        Ok(text.map_or_else(Value::some_string, Value::string))
    }

    fn when_absent(
        &self,
        at: ExprRef,
        path: &Path,
        default: Option<&Value>,
    ) -> Result<Value, Failure> {
        self.reader.data_files.borrow_mut().push(path.to_owned());
        match default {
            _ if !self.reader.is_missing(path) => Ok(unknown()),
            Some(default) => Ok(default.clone()),
            None => Err(problems::missing_file(at, &self.reader.shown(path)).into()),
        }
    }

    fn ask(&self, at: ExprRef, path: &Path, request: Request) -> Result<Value, Failure> {
        match self.reader.answers.get(&request) {
            Some(Some(value)) => Ok(value.clone()),
            Some(None) => Err(problems::file_cycle(at, &self.reader.shown(path)).into()),
            None => {
                self.reader.requests.borrow_mut().push(request);
                Ok(unknown())
            }
        }
    }

    /// Whether a failure of the call may go unnoticed.
    fn is_caught(&self, at: ExprRef) -> bool {
        let tree = &self.frame.source.tree;
        let mut around = std::iter::successors(Some(at.id), |id| tree.parent(*id));
        around.any(|id| match tree.expr(id) {
            Expr::Call(call) => matches!(call.name.text.as_str(), "try" | "can"),
            Expr::Conditional { .. } => true,
            _ => false,
        })
    }
}

fn path_value(path: &Path) -> Value {
    path.to_str().map_or_else(Value::some_string, Value::string)
}
