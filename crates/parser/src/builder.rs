//! Grows a tree, and keeps it within [`MAX_DEPTH`].

use rustc_hash::FxHashSet;

use crate::error::{self, Error, Result};
use crate::{
    Attribute, Body, Expr, ExprId, Loop, MAX_DEPTH, MAX_ERRORS, Name, ParseError, Span,
    TemplatePart, Tree,
};

/// Up to this many attributes, comparing all pairs is quicker than hashing.
const FEW_ATTRIBUTES: usize = 16;

#[derive(Default)]
pub struct Builder {
    pub tree: Tree,
    /// For each expression, the number of levels down to its deepest leaf.
    heights: Vec<u16>,
}

impl Builder {
    /// With room for about as many expressions as such a text holds.
    pub fn for_text(text: &str) -> Builder {
        const BYTES_PER_EXPRESSION: usize = 16;
        let count = text.len() / BYTES_PER_EXPRESSION;
        let tree = Tree {
            exprs: Vec::with_capacity(count),
            spans: Vec::with_capacity(count),
            ..Tree::default()
        };
        Builder {
            tree,
            heights: Vec::with_capacity(count),
        }
    }

    #[inline]
    pub fn leaf(&mut self, expr: Expr, span: Span) -> ExprId {
        self.push(expr, span, 1)
    }

    pub fn node(&mut self, expr: Expr, span: Span) -> Result<ExprId> {
        let mut below = 0;
        expr.for_each_child(&mut |child| below = below.max(self.heights[child.0 as usize]));
        let directives = if let Expr::Template(parts) = &expr {
            directive_depth(parts)
        } else {
            0
        };
        let height = below + directives + 1;
        if usize::from(height) > MAX_DEPTH {
            return Err(too_deep(span));
        }
        Ok(self.push(expr, span, height))
    }

    #[inline]
    fn push(&mut self, expr: Expr, span: Span, height: u16) -> ExprId {
        let id = ExprId(self.heights.len() as u32);
        self.tree.exprs.push(expr);
        self.tree.spans.push(span);
        self.heights.push(height);
        id
    }

    /// Forgets all but the first `count` expressions.
    pub fn truncate(&mut self, count: usize) {
        self.tree.exprs.truncate(count);
        self.tree.spans.truncate(count);
        self.heights.truncate(count);
    }

    /// Moves the spans of all but the first `count` expressions.
    pub fn relocate(&mut self, count: usize, place: &impl Fn(Span) -> Span) {
        for span in &mut self.tree.spans[count..] {
            *span = place(*span);
        }
        for expr in &mut self.tree.exprs[count..] {
            match expr {
                Expr::Attribute { name, .. } => name.span = place(name.span),
                Expr::Call(call) => call.name.span = place(call.name.span),
                Expr::For(it) => relocate_loop(&mut it.head, place),
                Expr::Template(parts) => relocate_template(parts, place),
                _ => {}
            }
        }
    }

    pub fn report(&mut self, error: ParseError) {
        if !self.is_full() {
            self.tree.errors.push(error);
        }
    }

    pub fn is_full(&self) -> bool {
        self.tree.errors.len() >= MAX_ERRORS
    }

    /// Reports and drops each attribute that repeats a name.
    pub fn drop_repeats(&mut self, attributes: &mut Vec<Attribute>) {
        if first_repeat(attributes).is_some() {
            let mut seen = FxHashSet::default();
            attributes.retain(|attribute| {
                let is_new = seen.insert(attribute.name.text.clone());
                if !is_new {
                    self.report(*repeated(&attribute.name));
                }
                is_new
            });
        }
    }

    pub fn finish(mut self, body: Body) -> Tree {
        self.tree.exprs.shrink_to_fit();
        self.tree.spans.shrink_to_fit();
        self.tree.errors.sort_by_key(|error| error.span);
        Tree { body, ..self.tree }
    }
}

pub fn first_repeat(attributes: &[Attribute]) -> Option<&Name> {
    let names = || attributes.iter().map(|attribute| &attribute.name);
    if attributes.len() <= FEW_ATTRIBUTES {
        let mut numbered = names().enumerate();
        numbered.find_map(|(index, name)| {
            names()
                .take(index)
                .any(|other| other.text == name.text)
                .then_some(name)
        })
    } else {
        let mut seen = FxHashSet::with_capacity_and_hasher(attributes.len(), Default::default());
        names().find(|name| !seen.insert(&name.text))
    }
}

pub fn repeated(name: &Name) -> Error {
    error::syntax(
        name.span,
        format!("`{}` is already set", name.text.escape_debug()),
    )
    .help("remove one of the two")
}

pub fn too_deep(span: Span) -> Error {
    error::limit(
        span,
        format!("this expression is more than {MAX_DEPTH} operations deep"),
    )
}

fn directive_depth(parts: &[TemplatePart]) -> u16 {
    let depths = parts.iter().map(|part| match part {
        TemplatePart::Text(_) | TemplatePart::Interpolation(_) => 0,
        TemplatePart::If {
            then, otherwise, ..
        } => 1 + directive_depth(then).max(directive_depth(otherwise)),
        TemplatePart::For { body, .. } => 1 + directive_depth(body),
    });
    depths.max().unwrap_or(0)
}

fn relocate_loop(head: &mut Loop, place: &impl Fn(Span) -> Span) {
    for name in head.key.iter_mut().chain([&mut head.value]) {
        name.span = place(name.span);
    }
}

fn relocate_template(parts: &mut [TemplatePart], place: &impl Fn(Span) -> Span) {
    for part in parts {
        match part {
            TemplatePart::Text(_) | TemplatePart::Interpolation(_) => {}
            TemplatePart::If {
                then, otherwise, ..
            } => {
                relocate_template(then, place);
                relocate_template(otherwise, place);
            }
            TemplatePart::For { head, body } => {
                relocate_loop(head, place);
                relocate_template(body, place);
            }
        }
    }
}
