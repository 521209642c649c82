//! Generated text with holes in it, from which the declarations can still be read.

use tflint_parser::{Expr, FileKind, parse};

/// Stands for a part that is not known. It is a valid name.
pub(crate) const HOLE: &str = "__unknown_part__";
/// Expressions that the evaluator knows nothing of, and that every release has.
const UNKNOWN_VALUE: &str = "jsondecode(path.cwd)";
const UNKNOWN_TEXT: &str = "${path.cwd}";

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sketch {
    pub text: String,
    /// Whether it holds both branches of some `%{ if }`.
    pub has_both_branches: bool,
}

impl Sketch {
    /// A Terraform file that declares what the real one does. `None` if a hole may change that.
    pub fn to_terraform(&self) -> Option<String> {
        let tree = parse(self.text.clone().into_bytes(), FileKind::Native).tree;
        let mut kinds = tree
            .body
            .blocks
            .iter()
            .map(|block| block.kind.text.as_str());
        let declares_values = kinds.any(|kind| !matches!(kind, "provider" | "terraform"));
        if !tree.errors.is_empty() || (self.has_both_branches && declares_values) {
            return None;
        }
        let mut bare_holes: Vec<usize> = tree
            .exprs()
            .filter(|(_, expr)| matches!(expr, Expr::Name(name) if name == HOLE))
            .map(|(id, _)| tree.span(id).start as usize)
            .collect();
        bare_holes.sort_unstable();
        let mut filled = String::new();
        let mut copied = 0;
        for (start, _) in self.text.match_indices(HOLE) {
            filled.push_str(&self.text[copied..start]);
            filled.push_str(match bare_holes.binary_search(&start) {
                Ok(_) => UNKNOWN_VALUE,
                Err(_) => UNKNOWN_TEXT,
            });
            copied = start + HOLE.len();
        }
        filled.push_str(&self.text[copied..]);
        // A hole in a name or a label no longer parses.
        let tree = parse(filled.clone().into_bytes(), FileKind::Native).tree;
        tree.errors.is_empty().then_some(filled)
    }
}
