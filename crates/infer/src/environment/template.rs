//! A parsed template.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use tflint_module::free_names;
use tflint_parser::{ExprId, LineIndex, Tree};

pub(crate) struct Template {
    pub text: String,
    pub tree: Tree,
    pub root: ExprId,
    /// The variables that it needs, each with its first use.
    pub free_names: Vec<(ExprId, SmolStr)>,
    lines: OnceLock<LineIndex>,
}

impl Template {
    pub fn parse(text: String) -> Template {
        let (tree, root) = tflint_parser::parse_template(&text);
        let mut seen = FxHashSet::default();
        let mut free = free_names(&tree, root);
        free.retain(|name| seen.insert(name.root));
        let free = free.iter().map(|name| (name.id, name.root.clone()));
        Template {
            free_names: free.collect(),
            text,
            tree,
            root,
            lines: OnceLock::new(),
        }
    }

    pub fn line_at(&self, offset: u32) -> usize {
        let lines = self.lines.get_or_init(|| LineIndex::new(&self.text));
        1 + lines.line_at(offset as usize)
    }
}
