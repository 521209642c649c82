//! What one file says once it is evaluated, and how an included file merges into it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use smol_str::SmolStr;
use tflint_module::{ExprRef, Place};
use tflint_types::{Type, Value, convert};

use crate::completion::{Content, IfExists};
use crate::inputs::{Depth, Inputs, merge_deeply};

#[derive(Clone, Default)]
pub(crate) struct Config {
    pub source: Option<SourceArgument>,
    pub inputs: Inputs,
    /// The program that `terraform_binary` names.
    pub binary: Option<SmolStr>,
    /// By label.
    pub generated: BTreeMap<SmolStr, Generate>,
    /// The backend file that `remote_state` writes.
    pub backend: Option<Option<Generate>>,
    /// The `extra_arguments` blocks and the hooks, in the order in which they apply.
    pub terraform_blocks: Vec<Block>,
    pub excluded_from_copy: Vec<SmolStr>,
    /// The units that `dependencies` names.
    pub waits_for: Vec<(ExprRef, PathBuf)>,
    /// Part of it was not read, and that part may have a `terraform` block.
    pub has_unknown_source: bool,
    /// Likewise, a `generate` block.
    pub has_unknown_generation: bool,
}

#[derive(Clone)]
pub(crate) struct SourceArgument {
    pub expr: ExprRef,
    /// What it may be, with a hole for each part that is not known.
    pub spellings: Vec<String>,
    pub version: Option<SmolStr>,
}

#[derive(Clone)]
pub(crate) struct Generate {
    pub header: Place,
    /// `None` when it is not known.
    pub path: Option<SmolStr>,
    pub if_exists: IfExists,
    /// `None` when it is disabled.
    pub content: Option<Content>,
}

/// A block whose arguments are evaluated.
#[derive(Clone)]
pub(crate) struct Block {
    pub kind: SmolStr,
    /// Empty if it has none.
    pub label: SmolStr,
    pub header: Place,
    pub arguments: BTreeMap<SmolStr, (ExprRef, Value)>,
    pub blocks: Vec<Block>,
}

impl Config {
    /// Stands for a file that was not read.
    pub fn unknown() -> Config {
        Config {
            inputs: Inputs::unknown(),
            has_unknown_source: true,
            has_unknown_generation: true,
            ..Config::default()
        }
    }

    /// Lays `later` over this.
    pub fn merge(&mut self, later: Config, depth: Depth) {
        if later.source.is_some() || later.has_unknown_source {
            self.source = later.source;
            self.has_unknown_source = later.has_unknown_source;
        }
        self.binary = later.binary.or(self.binary.take());
        self.inputs.merge(later.inputs, depth);
        self.generated.extend(later.generated);
        self.backend = later.backend.or(self.backend.take());
        for block in later.terraform_blocks {
            let mut earlier = self.terraform_blocks.iter_mut();
            match earlier.find(|twin| twin.kind == block.kind && twin.label == block.label) {
                Some(twin) => *twin = block,
                None => self.terraform_blocks.push(block),
            }
        }
        self.excluded_from_copy.extend(later.excluded_from_copy);
        self.waits_for.extend(later.waits_for);
        self.has_unknown_generation |= later.has_unknown_generation;
    }

    pub fn spellings(&self) -> &[String] {
        self.source.as_ref().map_or(&[], |source| &source.spellings)
    }

    pub fn generated_files(&self) -> impl Iterator<Item = &Generate> {
        self.generated.values().chain(self.backend.iter().flatten())
    }
}

impl Block {
    /// `None` when it is absent or null.
    pub fn argument(&self, name: &str) -> Option<(ExprRef, &Value)> {
        let (expr, value) = self.arguments.get(name)?;
        (!value.is_null()).then_some((*expr, value))
    }

    pub fn value(&self, name: &str) -> Option<&Value> {
        Some(self.argument(name)?.1)
    }

    /// `None` when it is absent or not known.
    pub fn text(&self, name: &str) -> Option<SmolStr> {
        text_of(self.value(name)?)
    }

    /// `None` when it is not known.
    pub fn flag(&self, name: &str, default: bool) -> Option<bool> {
        match self.value(name) {
            Some(value) => convert(value, &Type::Bool).ok()?.as_bool(),
            None => Some(default),
        }
    }

    /// Each element that is known, and `None` for any that are not. Empty when it is absent.
    pub fn texts(&self, name: &str) -> Vec<Option<SmolStr>> {
        let Some(value) = self.value(name) else {
            return Vec::new();
        };
        let Some(sequence) = value.as_sequence() else {
            return vec![None];
        };
        let mut texts: Vec<_> = sequence.items.iter().map(text_of).collect();
        texts.extend(sequence.rest.as_ref().map(|_| None));
        texts
    }

    /// Whether a list of strings has one of these, or an element that is not known.
    pub fn may_list(&self, name: &str, wanted: &[&str]) -> bool {
        let mut texts = self.texts(name).into_iter();
        texts.any(|text| text.is_none_or(|text| wanted.contains(&text.as_str())))
    }

    pub fn merge_deeply(&mut self, later: Block) {
        self.header = later.header;
        self.blocks.extend(later.blocks);
        for (name, (expr, mut value)) in later.arguments {
            if let Some((_, earlier)) = self.arguments.get(&name) {
                value = merge_deeply(earlier, &value);
            }
            self.arguments.insert(name, (expr, value));
        }
    }
}

pub(crate) fn text_of(value: &Value) -> Option<SmolStr> {
    convert(value, &Type::String).ok()?.as_str().cloned()
}
