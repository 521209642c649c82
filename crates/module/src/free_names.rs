//! The names that an expression takes from outside itself, where no graph resolves them.

use smol_str::SmolStr;
use tflint_parser::{Expr, ExprId, Loop, TemplatePart, Tree};

/// `root.attribute`, or a bare `root`.
pub struct FreeName<'t> {
    pub id: ExprId,
    pub root: &'t SmolStr,
    pub attribute: Option<&'t SmolStr>,
}

impl FreeName<'_> {
    pub(crate) fn is(&self, root: &str, attribute: &str) -> bool {
        self.root == root && self.attribute.is_some_and(|name| name == attribute)
    }
}

/// In source order, without the variables of its own loops.
pub fn free_names(tree: &Tree, id: ExprId) -> Vec<FreeName<'_>> {
    collect(tree, id, Types::Skipped)
}

/// Whether it has no free name at all, not even the name of a type in `convert`.
pub(crate) fn is_closed(tree: &Tree, id: ExprId) -> bool {
    collect(tree, id, Types::Entered).is_empty()
}

fn collect(tree: &Tree, id: ExprId, types: Types) -> Vec<FreeName<'_>> {
    let mut collector = Collector {
        tree,
        types,
        bound: Vec::new(),
        found: Vec::new(),
    };
    collector.expr(id);
    collector.found
}

/// What becomes of the second argument of `convert`.
#[derive(PartialEq)]
enum Types {
    Skipped,
    Entered,
}

struct Collector<'t> {
    tree: &'t Tree,
    types: Types,
    bound: Vec<&'t SmolStr>,
    found: Vec<FreeName<'t>>,
}

impl<'t> Collector<'t> {
    /// The parser's limit on nesting bounds the recursion.
    fn expr(&mut self, id: ExprId) {
        match self.tree.expr(id) {
            Expr::Name(root) => self.note(id, root, None),
            Expr::Attribute { base, name } => match self.tree.expr(*base) {
                Expr::Name(root) => self.note(id, root, Some(&name.text)),
                _ => self.expr(*base),
            },
            Expr::Template(parts) => self.template(parts),
            Expr::For(comprehension) => self.in_loop(&comprehension.head, |collector| {
                let value = Some(comprehension.value);
                let parts = [comprehension.key, value, comprehension.filter];
                for part in parts.into_iter().flatten() {
                    collector.expr(part);
                }
            }),
            Expr::Call(call) if call.name.text == "convert" && self.types == Types::Skipped => {
                call.arguments.iter().take(1).for_each(|id| self.expr(*id))
            }
            other => other.for_each_child(&mut |child| self.expr(child)),
        }
    }

    fn template(&mut self, parts: &'t [TemplatePart]) {
        for part in parts {
            match part {
                TemplatePart::Text(_) => {}
                TemplatePart::Interpolation(id) => self.expr(*id),
                TemplatePart::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    self.expr(*condition);
                    self.template(then);
                    self.template(otherwise);
                }
                TemplatePart::For { head, body } => {
                    self.in_loop(head, |collector| collector.template(body));
                }
            }
        }
    }

    fn in_loop(&mut self, head: &'t Loop, body: impl FnOnce(&mut Self)) {
        self.expr(head.collection);
        let outer = self.bound.len();
        self.bound.extend(head.key.iter().map(|key| &key.text));
        self.bound.push(&head.value.text);
        body(self);
        self.bound.truncate(outer);
    }

    fn note(&mut self, id: ExprId, root: &'t SmolStr, attribute: Option<&'t SmolStr>) {
        if !self.bound.contains(&root) {
            self.found.push(FreeName {
                id,
                root,
                attribute,
            });
        }
    }
}
