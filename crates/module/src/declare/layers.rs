//! A declaration with its overrides, read by Terraform's merge rules.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use tflint_parser::{Attribute, Expr};

use crate::context::Context;
use crate::model::{Argument, BlockRef, Condition, ExprRef, Repetition};
use crate::problem::{StructureProblem, quoted};
use crate::structure::{Layout, generated_type};

pub(super) struct Layers {
    base: BlockRef,
    /// In the order in which they apply.
    overrides: Vec<BlockRef>,
}

/// The part of a block that a provider or a called module defines.
#[derive(Default)]
pub(super) struct Content {
    pub arguments: Vec<Argument>,
    pub blocks: Vec<BlockRef>,
}

impl Layers {
    pub fn new(base: BlockRef) -> Self {
        Self {
            base,
            overrides: Vec::new(),
        }
    }

    pub fn push_override(&mut self, block: BlockRef) {
        self.overrides.push(block);
    }

    pub fn base(&self) -> &BlockRef {
        &self.base
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &BlockRef> {
        std::iter::once(&self.base).chain(&self.overrides)
    }

    /// The last layer that sets it wins.
    pub fn argument(&self, name: &str) -> Option<ExprRef> {
        self.iter().rev().find_map(|layer| layer.argument(name))
    }

    /// The blocks of this type in the last layer that has any.
    pub fn blocks(&self, kind: &str) -> Vec<BlockRef> {
        let last = self
            .iter()
            .rev()
            .find(|layer| layer.block.body.blocks_named(kind).next().is_some());
        last.into_iter()
            .flat_map(|layer| layer.nested(kind))
            .collect()
    }

    pub fn depends_on(&self, cx: &mut Context) -> Option<ExprRef> {
        for value in self
            .overrides
            .iter()
            .filter_map(|layer| layer.argument("depends_on"))
        {
            if matches!(cx.value(value), Expr::Tuple(items) if !items.is_empty()) {
                let problem = StructureProblem::new(
                    cx.place(value),
                    "an override file cannot change `depends_on`",
                );
                cx.report(problem.with_related(self.base.header(), "set it here"));
            }
        }
        self.base.argument("depends_on")
    }

    pub fn repetition(&self, cx: &mut Context) -> Repetition {
        let enabled = |layer: &BlockRef| {
            layer
                .nested("lifecycle")
                .find_map(|lifecycle| lifecycle.named_argument("enabled"))
        };
        for layer in self.iter() {
            let mut given = [
                layer.named_argument("count"),
                layer.named_argument("for_each"),
                enabled(layer),
            ]
            .into_iter()
            .flatten();
            if let (Some(first), Some(second)) = (given.next(), given.next()) {
                let message = format!(
                    "`{}` cannot be used together with `{}`",
                    second.name, first.name
                );
                let problem = StructureProblem::new(second.name_place(), message)
                    .with_help("keep one of them");
                cx.report(problem.with_related(
                    first.name_place(),
                    "this already sets the number of instances",
                ));
            }
        }
        // An override can add `for_each` to a block that has `count`, which then wins.
        (self.argument("count").map(Repetition::Count))
            .or_else(|| self.argument("for_each").map(Repetition::ForEach))
            .or_else(|| {
                self.iter()
                    .rev()
                    .find_map(enabled)
                    .map(|it| Repetition::Enabled(it.value))
            })
            .unwrap_or_default()
    }

    /// Everything that `layout` does not claim, and everything in a `_` block.
    pub fn content(&self, cx: &mut Context, layout: &Layout) -> Content {
        merge(
            self.iter()
                .map(|layer| own_content(cx, layout, layer))
                .collect(),
        )
    }
}

/// An argument replaces its namesake, and a nested block replaces all those of its type, `dynamic` or not.
pub(super) fn merge(mut layers: Vec<Content>) -> Content {
    if layers.len() <= 1 {
        return layers.pop().unwrap_or_default();
    }
    let mut last_layer: FxHashMap<SmolStr, usize> = FxHashMap::default();
    for (index, layer) in layers.iter().enumerate() {
        last_layer.extend(
            layer
                .arguments
                .iter()
                .map(|argument| (argument.name.clone(), index)),
        );
        last_layer.extend(
            layer
                .blocks
                .iter()
                .map(|at| (generated_type(&at.block).clone(), index)),
        );
    }
    let mut merged = Content::default();
    for (index, layer) in layers.into_iter().enumerate() {
        merged.arguments.extend(
            layer
                .arguments
                .into_iter()
                .filter(|argument| last_layer[&argument.name] == index),
        );
        merged.blocks.extend(
            layer
                .blocks
                .into_iter()
                .filter(|at| last_layer[generated_type(&at.block)] == index),
        );
    }
    merged
}

fn own_content(cx: &mut Context, layout: &Layout, layer: &BlockRef) -> Content {
    let mut content = Content {
        arguments: layer
            .arguments()
            .filter(|argument| !layout.claims_argument(&argument.name))
            .collect(),
        blocks: layer
            .all_nested()
            .filter(|at| !layout.claims_block(&at.block.kind.text))
            .collect(),
    };
    if let Some(escape) = layer.nested("_").next() {
        let outside: FxHashMap<_, _> = content
            .arguments
            .iter()
            .map(|it| (it.name.clone(), it.name_place()))
            .collect();
        for argument in escape.arguments() {
            match outside.get(&argument.name) {
                Some(first) => {
                    cx.report_duplicate(
                        &format!("argument {}", quoted(&argument.name)),
                        argument.name_place(),
                        *first,
                    );
                }
                None => content.arguments.push(argument),
            }
        }
        content.blocks.extend(escape.all_nested());
    }
    content
}

impl BlockRef {
    /// Empty when there is no such label.
    pub fn label(&self, index: usize) -> SmolStr {
        self.block
            .labels
            .get(index)
            .map(|label| label.text.clone())
            .unwrap_or_default()
    }

    pub fn argument(&self, name: &str) -> Option<ExprRef> {
        self.named_argument(name).map(|argument| argument.value)
    }

    fn named_argument(&self, name: &str) -> Option<Argument> {
        self.block
            .body
            .attribute(name)
            .map(|attribute| self.to_argument(attribute))
    }

    pub fn arguments(&self) -> impl Iterator<Item = Argument> {
        self.block
            .body
            .attributes
            .iter()
            .map(|attribute| self.to_argument(attribute))
    }

    pub fn all_nested(&self) -> impl Iterator<Item = BlockRef> {
        self.block.body.blocks.iter().map(|block| BlockRef {
            file: self.file,
            block: block.clone(),
        })
    }

    pub fn nested(&self, kind: &str) -> impl Iterator<Item = BlockRef> {
        let blocks = self
            .block
            .body
            .blocks
            .iter()
            .filter(move |block| block.kind.text == kind);
        blocks.map(|block| BlockRef {
            file: self.file,
            block: block.clone(),
        })
    }

    pub fn conditions(&self, kind: &str) -> Vec<Condition> {
        let read = |at: BlockRef| {
            Some(Condition {
                condition: at.argument("condition")?,
                error_message: at.argument("error_message"),
            })
        };
        self.nested(kind).filter_map(read).collect()
    }

    fn to_argument(&self, attribute: &Attribute) -> Argument {
        let value = ExprRef {
            file: self.file,
            id: attribute.value,
        };
        Argument {
            name: attribute.name.text.clone(),
            name_span: attribute.name.span,
            value,
        }
    }
}
