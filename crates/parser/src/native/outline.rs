//! An expression without its names, literals and layout, which is all that hcl-edit sees of it.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::pattern::{self, Pattern};
use crate::builder::Builder;
use crate::encoding::normalized;
use crate::error::Result;
use crate::{Call, Expr, ExprId, For, Loop, Name, Span};

/// Stands for an operand or a name. The space keeps a `-` or an `if` from joining it.
pub const WORD: &str = "a ";
/// Stands for a function's name, or one part of it.
pub const FUNCTION: &str = "a";
/// Stands for the number in `list.0`.
pub const LEGACY_INDEX: &str = "0 ";

/// A longer outline hardly comes twice.
const MAX_REMEMBERED_BYTES: usize = 128;
const MAX_REMEMBERED: usize = 4096;

thread_local! {
    /// Most expressions share their outline with many others, so each is parsed once.
    static PATTERNS: RefCell<FxHashMap<Box<str>, Pattern>> = RefCell::default();
}

/// The outlines of the unfinished expressions, the innermost last.
#[derive(Default)]
pub struct Outline {
    text: String,
    /// For each byte of `text`, the source that its token stands for.
    sources: Vec<Span>,
    /// In source order.
    operands: Vec<ExprId>,
    /// By place in the pattern being filled.
    filled: Vec<ExprId>,
}

/// Where an expression's outline starts.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    byte: usize,
    operand: usize,
}

impl Outline {
    #[inline]
    pub fn push(&mut self, token: &str, source: Span) {
        self.text.push_str(token);
        self.sources
            .extend(std::iter::repeat_n(source, token.len()));
    }

    #[inline]
    pub fn push_operand(&mut self, token: &str, operand: ExprId, source: Span) {
        self.push(token, source);
        self.operands.push(operand);
    }

    pub fn mark(&self) -> Mark {
        Mark {
            byte: self.text.len(),
            operand: self.operands.len(),
        }
    }

    pub fn truncate(&mut self, mark: Mark) {
        self.text.truncate(mark.byte);
        self.sources.truncate(mark.byte);
        self.operands.truncate(mark.operand);
    }

    /// Takes off the expression that starts at `mark`, and adds it to the tree.
    pub fn finish(&mut self, mark: Mark, source: &str, builder: &mut Builder) -> Result<ExprId> {
        let root = match self.operands[mark.operand..] {
            [only] if self.text.len() - mark.byte == WORD.len() => only,
            _ => self.build(mark, source, builder)?,
        };
        self.truncate(mark);
        Ok(root)
    }

    fn build(&mut self, mark: Mark, source: &str, builder: &mut Builder) -> Result<ExprId> {
        let outline = &self.text[mark.byte..];
        let (sources, operands) = (&self.sources[mark.byte..], &self.operands[mark.operand..]);
        self.filled.clear();
        let mut filling = Filling {
            source,
            outline,
            sources,
            filled: &mut self.filled,
        };
        PATTERNS.with_borrow_mut(|patterns| {
            if let Some(pattern) = patterns.get(outline) {
                return filling.fill(pattern, operands, builder);
            }
            let pattern = pattern::read(outline).map_err(|mut error| {
                error.span = filling.span(error.span);
                error
            })?;
            let root = filling.fill(&pattern, operands, builder);
            if outline.len() <= MAX_REMEMBERED_BYTES && patterns.len() < MAX_REMEMBERED {
                patterns.insert(outline.into(), pattern);
            }
            root
        })
    }
}

/// Puts one expression's operands, names and spans into a pattern.
struct Filling<'a> {
    source: &'a str,
    outline: &'a str,
    sources: &'a [Span],
    filled: &'a mut Vec<ExprId>,
}

impl Filling<'_> {
    fn fill(
        &mut self,
        pattern: &Pattern,
        operands: &[ExprId],
        builder: &mut Builder,
    ) -> Result<ExprId> {
        let unreadable = pattern::unreadable;
        let (mut operands, whole) = (operands.iter(), self.span(Span::new(0, self.outline.len())));
        for (expr, span) in pattern {
            let id = match self.expr(expr) {
                Some(expr) => builder.node(expr, self.span(*span))?,
                None => *operands.next().ok_or_else(|| unreadable(whole))?,
            };
            self.filled.push(id);
        }
        self.filled.last().copied().ok_or_else(|| unreadable(whole))
    }

    /// `None` for an operand.
    fn expr(&self, expr: &Expr) -> Option<Expr> {
        let id = |it: ExprId| self.filled[it.0 as usize];
        Some(match *expr {
            Expr::SplatItem => Expr::SplatItem,
            Expr::Parenthesized(inner) => Expr::Parenthesized(id(inner)),
            Expr::Attribute { base, ref name } => Expr::Attribute {
                base: id(base),
                name: self.name(name),
            },
            Expr::Index {
                base,
                key,
                notation,
            } => Expr::Index {
                base: id(base),
                key: id(key),
                notation,
            },
            Expr::Splat {
                base,
                each,
                notation,
            } => Expr::Splat {
                base: id(base),
                each: id(each),
                notation,
            },
            Expr::Unary { operator, operand } => Expr::Unary {
                operator,
                operand: id(operand),
            },
            Expr::Binary {
                operator,
                left,
                right,
            } => Expr::Binary {
                operator,
                left: id(left),
                right: id(right),
            },
            Expr::Conditional {
                condition,
                then,
                otherwise,
            } => Expr::Conditional {
                condition: id(condition),
                then: id(then),
                otherwise: id(otherwise),
            },
            Expr::Call(ref call) => Expr::Call(Box::new(Call {
                name: self.function_name(&call.name),
                arguments: call.arguments.iter().copied().map(id).collect(),
                expands_last: call.expands_last,
            })),
            Expr::For(ref it) => Expr::For(Box::new(For {
                head: Loop {
                    key: it.head.key.as_ref().map(|key| self.name(key)),
                    value: self.name(&it.head.value),
                    collection: id(it.head.collection),
                },
                key: it.key.map(id),
                value: id(it.value),
                groups: it.groups,
                filter: it.filter.map(id),
            })),
            _ => return None,
        })
    }

    fn span(&self, span: Span) -> Span {
        let source = |offset: u32| self.sources[(offset as usize).min(self.sources.len() - 1)];
        Span {
            start: source(span.start).start,
            end: source(span.end.saturating_sub(1)).end,
        }
    }

    fn name(&self, name: &Name) -> Name {
        let span = self.span(name.span);
        Name {
            text: normalized(&self.source[span.range()]),
            span,
        }
    }

    /// Without the blanks and comments that may stand around a `::`.
    fn function_name(&self, name: &Name) -> Name {
        if name.span.range().len() == FUNCTION.len() {
            return self.name(name);
        }
        let parts = name
            .span
            .range()
            .filter(|at| self.outline[*at..].starts_with(FUNCTION));
        let parts: Vec<_> = parts
            .map(|at| normalized(&self.source[self.sources[at].range()]))
            .collect();
        Name {
            text: parts.join("::").into(),
            span: self.span(name.span),
        }
    }
}
