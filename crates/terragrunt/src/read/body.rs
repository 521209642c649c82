//! The blocks and arguments of one file.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tflint_module::{ExprRef, normalize};
use tflint_parser::Attribute;
use tflint_types::{Certainty, Class, Value, convert};

use super::{Frame, Reader, without_failures};
use crate::config::{Block, Config, SourceArgument, text_of};
use crate::inputs::{Inputs, unknown};
use crate::layout::{Layout, UNIT};
use crate::problems;

/// Blocks that say nothing of the module. Their expressions can still be wrong.
const OTHER_BLOCKS: [&str; 4] = ["exclude", "errors", "engine", "catalog"];

impl Reader<'_> {
    /// All but the includes, the locals and the `dependency` blocks.
    pub(super) fn read_body(&mut self, frame: &Frame) -> Config {
        let mut config = Config {
            has_unknown_source: frame.lost.may_hold("terraform") || frame.lost.may_hold("source"),
            has_unknown_generation: frame.lost.may_hold("generate") || frame.lost.may_hold("_hook"),
            ..Config::default()
        };
        for attribute in &frame.source.tree.body.attributes {
            let (expr, value) = self.read_argument(frame, Some(&UNIT), attribute);
            match attribute.name.text.as_str() {
                "inputs" => config.inputs = self.inputs_of(expr, &value),
                "terraform_binary" => config.binary = text_of(&value),
                "generate" => config.has_unknown_generation = true,
                "remote_state" => config.backend = Some(None),
                _ => {}
            }
        }
        if frame.lost.may_hold("inputs") {
            config.inputs = Inputs::unknown();
        }
        for block in self.read_blocks(frame, &UNIT, "terraform") {
            config.source = config.source.or(self.source_of(frame, &block));
            let excluded = block.texts("exclude_from_copy").into_iter().flatten();
            config.excluded_from_copy.extend(excluded);
            config.terraform_blocks.extend(block.blocks);
        }
        for block in self.read_blocks(frame, &UNIT, "dependencies") {
            let Some((expr, _)) = block.argument("paths") else {
                continue;
            };
            for path in block.texts("paths").into_iter().flatten() {
                let directory = normalize(&frame.directory.join(path.as_str()));
                config.waits_for.push((expr, directory));
            }
        }
        self.read_generation(frame, &mut config);
        for kind in OTHER_BLOCKS {
            self.read_blocks(frame, &UNIT, kind);
        }
        config
    }

    pub(super) fn read_blocks(&mut self, frame: &Frame, layout: &Layout, kind: &str) -> Vec<Block> {
        let blocks = frame.source.tree.body.blocks_named(kind);
        blocks
            .map(|block| self.read_block(frame, layout.block(kind), block))
            .collect()
    }

    pub(super) fn read_block(
        &mut self,
        frame: &Frame,
        layout: Option<&Layout>,
        syntax: &tflint_parser::Block,
    ) -> Block {
        let label = syntax.labels.first().map(|label| label.text.clone());
        let mut block = Block {
            kind: syntax.kind.text.clone(),
            label: label.unwrap_or_default(),
            header: frame.place(syntax.header()),
            arguments: BTreeMap::new(),
            blocks: Vec::new(),
        };
        // It is copied into the unit, and evaluated there.
        if block.kind == "autoinclude" {
            return block;
        }
        for attribute in &syntax.body.attributes {
            let argument = self.read_argument(frame, layout, attribute);
            let name = attribute.name.text.clone();
            block.arguments.insert(name, argument);
        }
        for nested in &syntax.body.blocks {
            let layout = layout.and_then(|layout| layout.block(&nested.kind.text));
            block.blocks.push(self.read_block(frame, layout, nested));
        }
        block
    }

    fn read_argument(
        &mut self,
        frame: &Frame,
        layout: Option<&Layout>,
        attribute: &Attribute,
    ) -> (ExprRef, Value) {
        let name = &attribute.name.text;
        let expr = frame.expr(attribute.value);
        let value = without_failures(self.evaluate(frame, expr.id));
        if let Some(wanted) = layout.and_then(|layout| layout.type_of(name))
            && convert(&value, &wanted).is_err_and(|fault| fault.certainty == Certainty::Always)
        {
            let wanted = match wanted.element() {
                Some(_) => "a list of strings",
                None => wanted.noun(),
            };
            self.report(problems::wrong_type(expr, name, wanted, &value));
            return (expr, unknown());
        }
        (expr, value)
    }

    /// Which of the `choices` an argument is. `None` when it is absent, unknown or wrong.
    pub(super) fn choice(
        &mut self,
        block: &Block,
        name: &str,
        choices: &[&'static str],
    ) -> Option<&'static str> {
        let (expr, _) = block.argument(name)?;
        let text = block.text(name)?;
        let choice = choices.iter().copied().find(|choice| *choice == text);
        if choice.is_none() {
            self.report(problems::wrong_choice(expr, name, choices));
        }
        choice
    }

    pub(super) fn check_labels(&mut self, blocks: &[Block]) {
        let mut firsts = FxHashMap::default();
        for block in blocks {
            let first = *firsts.entry(&block.label).or_insert(block.header);
            if first != block.header {
                let first = self.site(first);
                let problem =
                    problems::second_label(block.header, &block.kind, &block.label, first);
                self.report(problem);
            }
        }
    }

    fn inputs_of(&mut self, expr: ExprRef, value: &Value) -> Inputs {
        if !value.is_null() && value.class().is_some_and(|class| class != Class::Mapping) {
            self.report(problems::wrong_type(expr, "inputs", "an object", value));
        }
        Inputs::of(self.host.id(), self.host.module(), expr, value)
    }

    fn source_of(&mut self, frame: &Frame, terraform: &Block) -> Option<SourceArgument> {
        let (expr, _) = terraform.argument("source")?;
        let spellings = match terraform.text("source") {
            Some(text) if text.is_empty() => return None,
            Some(text) => vec![text.to_string()],
            None => self.spellings(frame, expr.id),
        };
        Some(SourceArgument {
            expr,
            spellings,
            version: terraform.text("version"),
        })
    }
}
