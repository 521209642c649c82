//! The blocks and arguments that Terragrunt's files may have, in old releases or new ones.

use tflint_infer::Worded;
use tflint_module::{FileId, Place, SourceFile, closest};
use tflint_parser::{Block, Body, Name, Span};
use tflint_types::Type;

use crate::problems;

pub(crate) struct Layout {
    pub name: &'static str,
    labels: Labels,
    /// `None` when it may hold anything.
    arguments: Option<&'static [(&'static str, Accepts)]>,
    required: &'static [&'static str],
    blocks: &'static [&'static Layout],
}

#[derive(Clone, Copy, PartialEq)]
enum Labels {
    /// None, and a second block of the kind is an error.
    Single,
    One,
    Optional,
}

#[derive(Clone, Copy)]
enum Accepts {
    Any,
    Text,
    Flag,
    Texts,
}

use Accepts::{Any, Flag, Text, Texts};

const fn free(name: &'static str, labels: Labels) -> Layout {
    Layout {
        name,
        labels,
        arguments: None,
        required: &[],
        blocks: &[],
    }
}

pub(crate) static UNIT: Layout = Layout {
    arguments: Some(&[
        ("inputs", Any),
        ("generate", Any),
        ("remote_state", Any),
        ("download_dir", Text),
        ("prevent_destroy", Flag),
        ("iam_role", Text),
        ("iam_assume_role_duration", Any),
        ("iam_assume_role_session_name", Text),
        ("iam_web_identity_token", Text),
        ("terraform_binary", Text),
        ("terraform_version_constraint", Text),
        ("terragrunt_version_constraint", Text),
        ("skip", Flag),
        ("retryable_errors", Texts),
        ("retry_max_attempts", Any),
        ("retry_sleep_interval_sec", Any),
    ]),
    blocks: &[
        &LOCALS,
        &INCLUDE,
        &TERRAFORM,
        &DEPENDENCY,
        &DEPENDENCIES,
        &GENERATE,
        &REMOTE_STATE,
        &free("feature", Labels::One),
        &free("exclude", Labels::Single),
        &free("errors", Labels::Single),
        &free("engine", Labels::Single),
        &free("catalog", Labels::Single),
    ],
    ..free("unit", Labels::Single)
};

pub(crate) static STACK: Layout = Layout {
    arguments: Some(&[]),
    blocks: &[
        &LOCALS,
        &free("include", Labels::Optional),
        &component("unit"),
        &component("stack"),
    ],
    ..free("stack", Labels::Single)
};

static LOCALS: Layout = free("locals", Labels::Single);
static EXPANSION: Layout = free("expansion", Labels::Single);
static AUTOINCLUDE: Layout = free("autoinclude", Labels::Single);
static COMPONENT_BLOCKS: [&Layout; 2] = [&EXPANSION, &AUTOINCLUDE];

static INCLUDE: Layout = Layout {
    arguments: Some(&[("path", Text), ("expose", Flag), ("merge_strategy", Text)]),
    required: &["path"],
    ..free("include", Labels::Optional)
};

static TERRAFORM: Layout = Layout {
    arguments: Some(&[
        ("source", Text),
        ("version", Text),
        ("include_in_copy", Texts),
        ("exclude_from_copy", Texts),
        ("copy_terraform_lock_file", Flag),
        ("update_source_with_cas", Flag),
        ("mutable", Flag),
    ]),
    blocks: &[
        &EXTRA_ARGUMENTS,
        &hook("before_hook"),
        &hook("after_hook"),
        &hook("error_hook"),
    ],
    ..free("terraform", Labels::Single)
};

static EXTRA_ARGUMENTS: Layout = Layout {
    arguments: Some(&[
        ("commands", Texts),
        ("arguments", Texts),
        ("required_var_files", Texts),
        ("optional_var_files", Texts),
        ("env_vars", Any),
    ]),
    required: &["commands"],
    ..free("extra_arguments", Labels::One)
};

static DEPENDENCY: Layout = Layout {
    arguments: Some(&[
        ("config_path", Text),
        ("enabled", Flag),
        ("skip_outputs", Flag),
        ("mock_outputs", Any),
        ("mock_outputs_allowed_terraform_commands", Texts),
        ("mock_outputs_merge_with_state", Flag),
        ("mock_outputs_merge_strategy_with_state", Text),
    ]),
    blocks: &[&EXPANSION],
    ..free("dependency", Labels::One)
};

static DEPENDENCIES: Layout = Layout {
    arguments: Some(&[("paths", Texts)]),
    required: &["paths"],
    ..free("dependencies", Labels::Single)
};

static GENERATE: Layout = Layout {
    arguments: Some(&[
        ("path", Text),
        ("if_exists", Text),
        ("contents", Text),
        ("if_disabled", Text),
        ("comment_prefix", Text),
        ("disable_signature", Flag),
        ("disable", Flag),
        ("hcl_fmt", Flag),
        ("mutable", Flag),
    ]),
    required: &["path", "if_exists", "contents"],
    ..free("generate", Labels::One)
};

static REMOTE_STATE: Layout = Layout {
    arguments: Some(&[
        ("backend", Text),
        ("config", Any),
        ("generate", Any),
        ("encryption", Any),
        ("disable_init", Flag),
        ("disable_dependency_optimization", Flag),
    ]),
    required: &["backend"],
    ..free("remote_state", Labels::Single)
};

const fn hook(name: &'static str) -> Layout {
    Layout {
        arguments: Some(&[
            ("commands", Texts),
            ("execute", Texts),
            ("on_errors", Texts),
            ("working_dir", Text),
            ("run_on_error", Flag),
            ("suppress_stdout", Flag),
            ("if", Flag),
        ]),
        required: &["commands", "execute"],
        ..free(name, Labels::One)
    }
}

const fn component(name: &'static str) -> Layout {
    Layout {
        arguments: Some(&[
            ("source", Text),
            ("path", Text),
            ("values", Any),
            ("enabled", Flag),
            ("no_dot_terragrunt_stack", Flag),
            ("no_validation", Flag),
            ("update_source_with_cas", Flag),
            ("mutable", Flag),
        ]),
        required: &["source", "path"],
        blocks: &COMPONENT_BLOCKS,
        ..free(name, Labels::One)
    }
}

/// What a file was meant to say and does not, since it is broken there.
#[derive(Clone, Default)]
pub(crate) struct Lost {
    /// The text that did not parse, and the names of misspelt or misplaced parts.
    text: String,
}

impl Lost {
    pub fn may_hold(&self, keyword: &str) -> bool {
        self.text.contains(keyword)
    }

    pub fn add(&mut self, text: &str) {
        self.text.push_str(text);
        self.text.push('\n');
    }
}

impl Layout {
    pub fn block(&self, kind: &str) -> Option<&'static Layout> {
        self.blocks.iter().copied().find(|block| block.name == kind)
    }

    /// The type that an argument must convert to.
    pub fn type_of(&self, name: &str) -> Option<Type> {
        let (_, accepts) = self.arguments?.iter().find(|(known, _)| *known == name)?;
        match accepts {
            Any => None,
            Text => Some(Type::String),
            Flag => Some(Type::Bool),
            Texts => Some(Type::list(Type::String)),
        }
    }

    pub fn argument_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        let arguments = self.arguments.unwrap_or_default().iter();
        arguments.map(|(name, _)| *name)
    }

    pub fn block_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.blocks.iter().map(|block| block.name)
    }

    pub fn check(&self, file: FileId, source: &SourceFile) -> (Vec<Worded>, Lost) {
        let mut checker = Checker {
            file,
            problems: Vec::new(),
            lost: unparsed(source),
        };
        checker.body(self, &source.tree.body);
        (checker.problems, checker.lost)
    }
}

struct Checker {
    file: FileId,
    problems: Vec<Worded>,
    lost: Lost,
}

impl Checker {
    fn place(&self, span: Span) -> Place {
        let file = self.file;
        Place { file, span }
    }

    fn body(&mut self, layout: &Layout, body: &Body) {
        if layout.arguments.is_none() {
            return;
        }
        for attribute in &body.attributes {
            let name = &attribute.name;
            if layout.argument_names().any(|known| known == name.text) {
                continue;
            }
            if layout.block(&name.text).is_some() {
                self.lost.add(&name.text);
                let problem = problems::block_as_argument(self.place(name.span), &name.text);
                self.problems.push(problem);
            } else {
                self.unknown("argument", name, layout.argument_names());
            }
        }
        let mut seen = Vec::new();
        for block in &body.blocks {
            let kind = &block.kind;
            match layout.block(&kind.text) {
                Some(nested) if nested.labels == Labels::Single && seen.contains(&nested.name) => {
                    self.lost.add(nested.name);
                    let problem = problems::second_block(self.place(kind.span), nested.name);
                    self.problems.push(problem);
                }
                Some(nested) => {
                    seen.extend((nested.labels == Labels::Single).then_some(nested.name));
                    self.block(nested, block);
                }
                None if layout.argument_names().any(|known| known == kind.text) => {
                    self.lost.add(&kind.text);
                    let problem = problems::argument_as_block(self.place(kind.span), &kind.text);
                    self.problems.push(problem);
                }
                None => self.unknown("block", kind, layout.block_names()),
            }
        }
    }

    fn block(&mut self, layout: &Layout, block: &Block) {
        let header = self.place(block.header());
        let has_right_labels = match layout.labels {
            Labels::Single => block.labels.is_empty(),
            Labels::One => block.labels.len() == 1,
            Labels::Optional => block.labels.len() <= 1,
        };
        if !has_right_labels {
            self.lost.add(layout.name);
            let is_labelled = layout.labels != Labels::Single;
            let problem = problems::wrong_labels(header, layout.name, is_labelled);
            self.problems.push(problem);
        }
        let earlier_problems = self.problems.len();
        self.body(layout, &block.body);
        let mut required = layout.required.iter();
        // A misspelt argument is likely to be the missing one.
        if self.problems.len() == earlier_problems
            && let Some(missing) = required.find(|name| block.body.attribute(name).is_none())
        {
            let problem = problems::missing_argument(header, layout.name, missing);
            self.problems.push(problem);
        }
    }

    fn unknown(&mut self, noun: &str, name: &Name, known: impl Iterator<Item = &'static str>) {
        let meant = closest(&name.text, known);
        self.lost.add(meant.unwrap_or_default());
        let problem = problems::unknown_part(self.place(name.span), noun, &name.text, meant);
        self.problems.push(problem);
    }
}

pub(crate) fn unparsed(source: &SourceFile) -> Lost {
    let mut lost = Lost::default();
    let tree = &source.tree;
    if tree.errors.is_empty() {
        return lost;
    }
    let mut parsed = tree.comments.clone();
    parsed.extend(tree.body.blocks.iter().map(|block| block.span));
    for attribute in &tree.body.attributes {
        parsed.push(attribute.name.span.cover(tree.span(attribute.value)));
    }
    parsed.push(Span::new(source.text.len(), source.text.len()));
    parsed.sort();
    let mut start = 0;
    for span in parsed {
        let gap = source.text.get(start..span.start as usize);
        lost.add(gap.unwrap_or_default());
        start = start.max(span.end as usize);
    }
    lost
}
