//! A stack's file, whose blocks each copy a unit or another stack and give it `values`.

use std::path::{Path, PathBuf};

use tflint_module::normalize;
use tflint_types::Value;

use super::{Frame, Reader, Reading, STACK_FILE, UNIT_FILE};
use crate::check::as_written_out;
use crate::config::{Block, Config};
use crate::layout::{Layout, STACK};
use crate::problems;
use crate::source::local_source;
use crate::unit::GapReason;

/// The directory into which a stack's units are copied.
pub(crate) const STACK_DIRECTORY: &str = ".terragrunt-stack";

/// A `unit` or `stack` block whose source is in the repository.
struct Component {
    original: PathBuf,
    copy: PathBuf,
    file_name: &'static str,
    values: Option<Value>,
}

impl Reader<'_> {
    pub(super) fn read_stack(&mut self, path: &Path, values: Option<Value>) -> Option<Reading> {
        let frame = self.open_stack(path, Some(&STACK), values)?;
        if frame.source.tree.body.blocks_named("include").count() > 0 {
            self.note_gap(path, GapReason::UnknownInclude);
        }
        let mut components = Vec::new();
        for index in 0..frame.source.tree.body.blocks.len() {
            components.extend(self.component(&frame, index).map(|_| index));
        }
        Some(Reading {
            path: path.to_owned(),
            file: frame.file,
            config: Config::default(),
            dependencies: Vec::new(),
            components,
        })
    }

    /// Gives the path of the copied file, and its values.
    pub(super) fn enter_component(
        &mut self,
        stack: &Path,
        values: Option<Value>,
        index: usize,
    ) -> Option<(PathBuf, Option<Value>)> {
        let frame = self.open_stack(stack, None, values)?;
        let component = self.component(&frame, index)?;
        let path = component.copy.join(component.file_name);
        self.copies.push((component.copy, component.original));
        let has_own_values = self.values_beside(path.parent()?).is_some();
        let no_values = || (!has_own_values).then(|| Value::object(Vec::new()));
        Some((path, component.values.or_else(no_values)))
    }

    fn open_stack(
        &mut self,
        path: &Path,
        layout: Option<&Layout>,
        values: Option<Value>,
    ) -> Option<Frame> {
        let mut frame = self.open_frame(path, layout, values)?;
        self.original = frame.directory.clone();
        self.stacks.push(frame.source.path.clone());
        self.read_locals(&mut frame);
        Some(frame)
    }

    fn component(&mut self, frame: &Frame, index: usize) -> Option<Component> {
        let syntax = frame.source.tree.body.blocks.get(index)?;
        let (kind, file_name) = match syntax.kind.text.as_str() {
            "unit" => ("unit", UNIT_FILE),
            "stack" => ("stack", STACK_FILE),
            _ => return None,
        };
        let block = self.read_block(frame, STACK.block(kind), syntax);
        if block.flag("enabled", true) == Some(false) {
            return None;
        }
        // A nested block repeats the unit, or overrides parts of it.
        let is_plain = block.blocks.is_empty();
        let copy = copy_of(frame, &block).filter(|_| is_plain);
        let original = self.original_of(frame, &block, file_name);
        let Some((copy, original)) = copy.zip(original) else {
            self.note_gap(&frame.source.path, GapReason::UnknownComponent);
            return None;
        };
        let values = block.value("values").map(as_written_out);
        Some(Component {
            original,
            copy,
            file_name,
            values,
        })
    }

    fn original_of(&mut self, frame: &Frame, block: &Block, file_name: &str) -> Option<PathBuf> {
        let (expr, _) = block.argument("source")?;
        let text = block.text("source")?;
        let original = local_source(&text, &frame.directory)?.directory;
        let original = self.locate(&original);
        let file = original.join(file_name);
        if !self.exists(&file) {
            if self.copies.is_empty() && self.is_missing(&original) {
                let shown = self.shown(&original);
                self.report(problems::missing_directory(expr, &block.kind, &shown));
            }
            return None;
        }
        if self.stacks.contains(&file) {
            self.report(problems::file_cycle(expr, &self.shown(&file)));
            return None;
        }
        Some(original)
    }
}

fn copy_of(frame: &Frame, block: &Block) -> Option<PathBuf> {
    let mut copy = frame.directory.clone();
    if !block.flag("no_dot_terragrunt_stack", false)? {
        copy.push(STACK_DIRECTORY);
    }
    Some(normalize(&copy.join(block.text("path")?.as_str())))
}
