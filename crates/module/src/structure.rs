//! Checks each block by itself against what the language allows in it.

mod constant;
mod dynamic;
mod language;
mod layout;
mod shape;
mod test_file;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflint_parser::{Attribute, Block, Body, Name, Span};

pub(crate) use constant::{first_non_constant, sure_operands};
pub(crate) use dynamic::{check_dynamic_blocks, generated_type};
pub(crate) use language::{DATA, FILE, MODULE, PROVIDER, RESOURCE};
pub(crate) use layout::Layout;
use layout::{BlockRule, Others};
pub(crate) use shape::is_provider;

use crate::closest::closest;
use crate::context::Context;
use crate::literal::is_identifier;
use crate::model::{Dialect, ExprRef, FileId, FileRole, Place, SourceFile};
use crate::problem::{StructureProblem, alternatives, quoted};
use crate::version::Version;

pub(crate) const NAME_HELP: &str =
    "start with a letter or `_`, and use only letters, digits, `_` and `-`";

pub(crate) fn check_file(cx: &mut Context, file: FileId) {
    check_layout(cx, file, &FILE);
}

pub(crate) fn check_test_layout(cx: &mut Context, file: FileId) {
    check_layout(cx, file, &test_file::TEST_FILE);
}

fn check_layout(cx: &mut Context, file: FileId, layout: &'static Layout) {
    let source = cx.file(file);
    let is_override = source.role == FileRole::Override;
    Checker {
        cx,
        file,
        is_override,
        is_damaged: !source.tree.errors.is_empty(),
    }
    .top_level(&source.tree.body, layout);
}

/// A tfvars file holds arguments only.
pub(crate) fn values_problems(
    id: FileId,
    file: &SourceFile,
) -> impl Iterator<Item = StructureProblem> {
    // After a syntax error, what looks like a block may be the inside of a value.
    file.tree
        .body
        .blocks
        .iter()
        .filter(|_| file.tree.errors.is_empty())
        .map(move |block| {
            let help = match block.kind.text.as_str() {
                "variable" => {
                    "declare the variable in a .tf file, and write only `name = value` here"
                        .to_owned()
                }
                name => format!("to set a variable, write `{name} = {{ ... }}`"),
            };
            StructureProblem::new(
                Place {
                    file: id,
                    span: block.header(),
                },
                "a tfvars file cannot hold blocks",
            )
            .with_help(help)
        })
}

struct Checker<'c, 'a> {
    cx: &'c mut Context<'a>,
    file: FileId,
    is_override: bool,
    /// After a syntax error a block may have ended early, and its other half may stand at the top level.
    is_damaged: bool,
}

/// A body with the rules for it.
#[derive(Clone, Copy)]
struct Scope<'b> {
    /// `None` at the top level.
    owner: Option<&'b Block>,
    layout: &'static Layout,
    body: &'b Body,
}

impl Scope<'_> {
    /// Ends a sentence such as "unknown argument `x` ...".
    fn location(&self) -> String {
        self.owner.map_or("at the top level".to_owned(), |block| {
            format!("in this `{}` block", block.kind.text)
        })
    }
}

impl Checker<'_, '_> {
    fn top_level(&mut self, body: &Body, layout: &'static Layout) {
        let scope = Scope {
            owner: None,
            layout,
            body,
        };
        if self.is_damaged {
            for block in &body.blocks {
                if let Some(rule) = layout
                    .block(&block.kind.text)
                    .filter(|rule| rule.fits_labels(block))
                {
                    self.block(block, rule);
                }
            }
        } else {
            self.body(scope);
        }
    }

    fn body(&mut self, scope: Scope) {
        for attribute in &scope.body.attributes {
            self.argument(scope, attribute);
        }
        let mut first_of_kind = FxHashMap::default();
        for block in &scope.body.blocks {
            let Some(rule) = scope.layout.block(&block.kind.text) else {
                self.unknown_block(scope, block);
                continue;
            };
            if !self.is_available(scope, &block.kind, rule.only_in) {
                continue;
            }
            if !rule.fits_labels(block) {
                self.wrong_labels(block, rule);
                if scope.owner.is_none() || rule.labels_are_identifiers {
                    // Without its label, it may be meant to declare any name.
                    let is_nameless = block.labels.is_empty();
                    self.cx.skip_declaration((!is_nameless).then_some(block));
                }
                continue;
            }
            self.check_release(scope, &block.kind, rule.since);
            if rule.is_single {
                let first = *first_of_kind.entry(rule.name).or_insert(block);
                if !Arc::ptr_eq(first, block) {
                    self.cx.report_duplicate(
                        &quoted(rule.name),
                        self.place(block.header()),
                        self.place(first.header()),
                    );
                }
            }
            self.block(block, rule);
        }
    }

    fn block(&mut self, block: &Block, rule: &BlockRule) {
        if self.is_override && !rule.is_overridable {
            let message = format!("an override file cannot hold `{}` blocks", rule.name);
            self.cx.report(
                self.problem(block.header(), message)
                    .with_help("move it to an ordinary .tf file"),
            );
            return;
        }
        for (label, meaning) in block
            .labels
            .iter()
            .zip(rule.labels)
            .filter(|_| rule.labels_are_identifiers)
        {
            if !is_identifier(&label.text) {
                let message = format!("this is not a valid {meaning} for a `{}` block", rule.name);
                self.cx
                    .report(self.problem(label.span, message).with_help(NAME_HELP));
            }
        }
        let scope = Scope {
            owner: Some(block),
            layout: rule.layout,
            body: &block.body,
        };
        self.body(scope);
        if !self.is_override && !self.is_damaged {
            self.missing_items(scope, block);
        }
    }

    fn argument(&mut self, scope: Scope, attribute: &Attribute) {
        let name = &attribute.name;
        let is_reserved = scope
            .layout
            .reserved_arguments
            .contains(&name.text.as_str());
        if let Some(rule) = scope.layout.argument(&name.text) {
            if self.is_available(scope, name, rule.only_in) {
                self.check_release(scope, name, rule.since);
                shape::check(
                    self.cx,
                    rule,
                    ExprRef {
                        file: self.file,
                        id: attribute.value,
                    },
                );
            }
        } else if is_reserved && scope.layout.block(&name.text).is_none() {
            self.not_allowed(scope, name);
        } else if is_reserved || scope.layout.others == Others::Rejected {
            let message = format!(
                "unknown argument {} {}",
                quoted(&name.text),
                scope.location()
            );
            let problem = self.problem(name.span, message);
            let problem = match scope.layout.block(&name.text) {
                Some(rule) => {
                    problem.with_help(format!("it is a block: write `{}`", rule.example()))
                }
                None => {
                    let meant = self.meant_argument(scope, name);
                    if meant.is_some() && scope.owner.is_none() {
                        self.cx.skip_declaration(None);
                    }
                    self.with_advice(problem, scope, name, meant)
                }
            };
            self.cx.report_unknown(problem);
        }
    }

    fn unknown_block(&mut self, scope: Scope, block: &Block) {
        let name = &block.kind;
        if scope.layout.reserved_blocks.contains(&name.text.as_str()) {
            return self.not_allowed(scope, name);
        }
        if scope.layout.others == Others::Any {
            return;
        }
        let problem = self.problem(
            name.span,
            format!("unknown block {} {}", quoted(&name.text), scope.location()),
        );
        let problem = if scope.layout.others == Others::Arguments
            || scope.layout.argument(&name.text).is_some()
        {
            problem.with_help(format!(
                "to set an argument, write `{} = ...`",
                name.text.escape_debug()
            ))
        } else {
            self.with_advice(problem, scope, name, meant_block(scope, name))
        };
        if scope.owner.is_none() && !self.cx.knows_language() {
            self.cx.skip_declaration(None);
        } else if scope.owner.is_none() && meant_block(scope, name).is_some() {
            self.cx.skip_declaration(Some(block));
        }
        self.cx.report_unknown(problem);
    }

    fn with_advice(
        &self,
        problem: StructureProblem,
        scope: Scope,
        name: &Name,
        meant: Option<&str>,
    ) -> StructureProblem {
        if let Some(meant) = meant {
            return self.cx.suggest(problem, &name.text, meant);
        }
        let mut homes = scope
            .layout
            .blocks
            .iter()
            .filter(|rule| rule.is_home_of(&name.text));
        if let (Some(home), None) = (homes.next(), homes.next()) {
            return problem.with_help(format!("it belongs inside `{}`", home.example()));
        }
        let arguments = scope
            .layout
            .arguments
            .iter()
            .map(|rule| (rule.name, rule.only_in));
        let blocks = scope
            .layout
            .blocks
            .iter()
            .map(|rule| (rule.name, rule.only_in));
        let usable = arguments
            .chain(blocks)
            .filter(|(_, only_in)| only_in.is_none_or(|it| it == self.cx.dialect));
        problem.with_help(format!(
            "expected {}",
            alternatives(usable.map(|(name, _)| name))
        ))
    }

    /// In JSON, a block whose name is not known reads as an argument.
    fn meant_argument(&self, scope: Scope, name: &Name) -> Option<&'static str> {
        closest(
            &name.text,
            scope.layout.arguments.iter().map(|rule| rule.name),
        )
        .filter(|meant| scope.body.attribute(meant).is_none())
        .or_else(|| meant_block(scope, name).filter(|_| !self.cx.is_native(self.file)))
    }

    fn not_allowed(&mut self, scope: Scope, name: &Name) {
        let message = format!("`{}` is not allowed {}", name.text, scope.location());
        self.cx.report_unknown(self.problem(name.span, message));
    }

    /// Reports a block or an argument that only the other tool has.
    fn is_available(&mut self, scope: Scope, name: &Name, only_in: Option<Dialect>) -> bool {
        let Some(owner) = only_in.filter(|dialect| !self.cx.may_run_on(*dialect)) else {
            return true;
        };
        let message = format!(
            "{} does not accept `{}` {}",
            self.cx.dialect.name(),
            name.text,
            scope.location()
        );
        self.cx.report_unknown(
            self.problem(name.span, message)
                .with_help(format!("only {} has it", owner.name())),
        );
        false
    }

    /// Reports a block or an argument that is newer than every release that `required_version` allows.
    fn check_release(&mut self, scope: Scope, name: &Name, since: Option<Version>) {
        let required = &self.cx.required_version;
        let Some(since) = since.filter(|since| !required.allows_from(*since)) else {
            return;
        };
        // OpenTofu is often run on modules whose constraint was written for Terraform.
        if self.cx.dialect == Dialect::Terraform {
            let message = format!(
                "`{}` {} needs release {}.{} or later, which `required_version` rules out",
                name.text,
                scope.location(),
                since.major,
                since.minor
            );
            let problem = self.problem(name.span, message);
            self.cx
                .report(problem.with_help("raise `required_version`"));
        }
    }

    fn wrong_labels(&mut self, block: &Block, rule: &BlockRule) {
        let expected = match rule.labels.len() {
            0 => "no label",
            1 => "one label",
            _ => "two labels",
        };
        let message = format!(
            "a `{}` block takes {expected}, but this one has {}",
            rule.name,
            block.labels.len()
        );
        self.cx.report(
            self.problem(block.header(), message)
                .with_help(format!("write `{}`", rule.example())),
        );
    }

    fn missing_items(&mut self, scope: Scope, block: &Block) {
        let arguments = scope
            .layout
            .arguments
            .iter()
            .filter(|rule| rule.is_required);
        let arguments = arguments.map(|rule| (rule.name, "argument"));
        let blocks = scope
            .layout
            .blocks
            .iter()
            .filter(|rule| rule.is_required)
            .map(|rule| (rule.name, "block"));
        for (required, noun) in arguments.chain(blocks) {
            let argument_names = scope
                .body
                .attributes
                .iter()
                .map(|attribute| attribute.name.text.as_str());
            let mut written = argument_names.chain(
                scope
                    .body
                    .blocks
                    .iter()
                    .map(|block| block.kind.text.as_str()),
            );
            // A misspelt or misplaced one has been reported as unknown.
            let is_misspelt = |name| {
                scope.layout.others == Others::Rejected && closest(name, [required]).is_some()
            };
            if !written.clone().any(|name| name == required) && !written.any(is_misspelt) {
                let message = format!(
                    "this `{}` block has no `{required}` {noun}",
                    block.kind.text
                );
                self.cx.report(self.problem(block.header(), message));
            }
        }
    }

    fn place(&self, span: Span) -> Place {
        Place {
            file: self.file,
            span,
        }
    }

    fn problem(&self, span: Span, message: String) -> StructureProblem {
        StructureProblem::new(self.place(span), message)
    }
}

fn meant_block(scope: Scope, name: &Name) -> Option<&'static str> {
    match name.text.as_str() {
        // References start with `var`, so people declare with it too.
        "var" if scope.layout.block("locals").is_some() => Some("variable"),
        name => closest(name, scope.layout.blocks.iter().map(|rule| rule.name)),
    }
}

impl Dialect {
    fn name(self) -> &'static str {
        match self {
            Dialect::Terraform => "Terraform",
            Dialect::OpenTofu => "OpenTofu",
        }
    }
}
