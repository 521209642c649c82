//! The tree that the rest of the checker reads.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;

/// Byte offsets into the file as it is on disk, byte-order mark included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The smallest span that covers both.
    pub fn cover(self, other: Span) -> Span {
        Span {
            start: self.start.min(other.start),
            end: self.end.max(other.end),
        }
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// An expression's place in its [`Tree`]. A child's id is always lower than its parent's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ExprId(pub u32);

/// An identifier or a block label. A quoted label's span includes its quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: SmolStr,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// Stands for something that did not parse.
    Missing,
    Null,
    Bool(bool),
    /// The digits as written, never signed: `-1` is a negation.
    Number(SmolStr),
    /// A string or heredoc without interpolation: escapes resolved, dedented, in Unicode form NFC.
    String(SmolStr),
    Template(Box<[TemplatePart]>),
    /// `"${x}"`, which is `x` of any type.
    Interpolation(ExprId),
    Parenthesized(ExprId),
    Tuple(Box<[ExprId]>),
    Object(Box<[ObjectItem]>),
    /// A bare object key, which names itself: `a`, `null` or `true` in `{ a = 1 }`.
    Key(SmolStr),
    Name(SmolStr),
    Attribute {
        base: ExprId,
        name: Name,
    },
    /// `base[key]`, or `base.0` in the legacy notation.
    Index {
        base: ExprId,
        key: ExprId,
        notation: Notation,
    },
    /// `base[*]`, or `base.*` in the legacy notation. `each` is the steps applied to every element, rooted in an
    /// [`Expr::SplatItem`].
    Splat {
        base: ExprId,
        each: ExprId,
        notation: Notation,
    },
    /// The element under a splat. Its span is the `[*]` or `.*`; the steps on it span from the splat's base.
    SplatItem,
    Call(Box<Call>),
    Unary {
        operator: UnaryOperator,
        operand: ExprId,
    },
    Binary {
        operator: BinaryOperator,
        left: ExprId,
        right: ExprId,
    },
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    For(Box<For>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Brackets,
    Legacy,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ObjectItem {
    pub key: ExprId,
    pub value: ExprId,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// With its namespace and no spaces: `provider::aws::arn_parse`.
    pub name: Name,
    pub arguments: Box<[ExprId]>,
    /// The last argument is followed by `...`.
    pub expands_last: bool,
}

/// `for key, value in collection`, of an expression or a template directive.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub key: Option<Name>,
    pub value: Name,
    pub collection: ExprId,
}

#[derive(Clone, Debug, PartialEq)]
pub struct For {
    pub head: Loop,
    /// Present when the result is an object.
    pub key: Option<ExprId>,
    pub value: ExprId,
    /// The value is followed by `...`.
    pub groups: bool,
    pub filter: Option<ExprId>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TemplatePart {
    /// Final text: escapes, `~` and the indent of `<<-` are already applied.
    Text(SmolStr),
    Interpolation(ExprId),
    If {
        condition: ExprId,
        then: Box<[TemplatePart]>,
        otherwise: Box<[TemplatePart]>,
    },
    For {
        head: Box<Loop>,
        body: Box<[TemplatePart]>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Arc<Block>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: Name,
    pub value: ExprId,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub kind: Name,
    pub labels: Vec<Name>,
    pub body: Body,
    /// From the block's type to its closing brace. In JSON, it and `kind` start at the last label, if there is one.
    pub span: Span,
}

/// Why part of a file could not be read.
#[derive(Clone, Debug, PartialEq)]
pub struct ParseError {
    pub kind: ParseErrorKind,
    pub span: Span,
    /// Lower case, no full stop, and never a quotation of the user's values, which may be secret.
    pub message: String,
    pub help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseErrorKind {
    /// Terraform rejects it too.
    Syntax,
    /// Terraform may accept it, but it is past one of our limits.
    Limit,
}

/// One parsed file. With errors, it holds the top-level blocks and attributes that did parse.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub(crate) exprs: Vec<Expr>,
    pub(crate) spans: Vec<Span>,
    /// Worked out when first asked for, since most files never need them.
    pub(crate) parents: OnceLock<Box<[Option<ExprId>]>>,
    pub body: Body,
    /// In source order, markers included. A line comment ends before its line break.
    pub comments: Vec<Span>,
    pub errors: Vec<ParseError>,
}

impl Tree {
    pub(crate) fn failed(error: ParseError) -> Self {
        Self {
            errors: vec![error],
            ..Self::default()
        }
    }

    pub fn expr(&self, id: ExprId) -> &Expr {
        &self.exprs[id.0 as usize]
    }

    pub fn span(&self, id: ExprId) -> Span {
        self.spans[id.0 as usize]
    }

    pub fn expr_count(&self) -> usize {
        self.exprs.len()
    }

    /// Every expression of the file, children before parents.
    pub fn exprs(&self) -> impl DoubleEndedIterator<Item = (ExprId, &Expr)> {
        self.exprs
            .iter()
            .enumerate()
            .map(|(index, expr)| (ExprId(index as u32), expr))
    }

    /// Looks through parentheses and `"${...}"`.
    pub fn unwrap(&self, mut id: ExprId) -> ExprId {
        while let Expr::Parenthesized(inner) | Expr::Interpolation(inner) = self.expr(id) {
            id = *inner;
        }
        id
    }

    /// The expression that has `id` as a direct child.
    pub fn parent(&self, id: ExprId) -> Option<ExprId> {
        let parents = self.parents.get_or_init(|| {
            let mut parents = vec![None; self.exprs.len()];
            for (parent, expr) in self.exprs() {
                expr.for_each_child(&mut |child| parents[child.0 as usize] = Some(parent));
            }
            parents.into()
        });
        parents.get(id.0 as usize).copied().flatten()
    }
}

impl Expr {
    /// Visits the direct children in source order.
    pub fn for_each_child(&self, visit: &mut impl FnMut(ExprId)) {
        match self {
            Expr::Missing
            | Expr::Null
            | Expr::Bool(_)
            | Expr::Number(_)
            | Expr::String(_)
            | Expr::Key(_)
            | Expr::Name(_)
            | Expr::SplatItem => {}
            Expr::Template(parts) => for_each_in_template(parts, visit),
            Expr::Interpolation(inner)
            | Expr::Parenthesized(inner)
            | Expr::Attribute { base: inner, .. }
            | Expr::Unary { operand: inner, .. } => visit(*inner),
            Expr::Tuple(items) => items.iter().copied().for_each(visit),
            Expr::Object(items) => items
                .iter()
                .flat_map(|item| [item.key, item.value])
                .for_each(visit),
            Expr::Index {
                base: first,
                key: second,
                ..
            }
            | Expr::Splat {
                base: first,
                each: second,
                ..
            }
            | Expr::Binary {
                left: first,
                right: second,
                ..
            } => [*first, *second].into_iter().for_each(visit),
            Expr::Call(call) => call.arguments.iter().copied().for_each(visit),
            Expr::Conditional {
                condition,
                then,
                otherwise,
            } => [*condition, *then, *otherwise].into_iter().for_each(visit),
            Expr::For(it) => [Some(it.head.collection), it.key, Some(it.value), it.filter]
                .into_iter()
                .flatten()
                .for_each(visit),
        }
    }
}

fn for_each_in_template(parts: &[TemplatePart], visit: &mut impl FnMut(ExprId)) {
    for part in parts {
        match part {
            TemplatePart::Text(_) => {}
            TemplatePart::Interpolation(inner) => visit(*inner),
            TemplatePart::If {
                condition,
                then,
                otherwise,
            } => {
                visit(*condition);
                for_each_in_template(then, visit);
                for_each_in_template(otherwise, visit);
            }
            TemplatePart::For { head, body } => {
                visit(head.collection);
                for_each_in_template(body, visit);
            }
        }
    }
}

impl Body {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes
            .iter()
            .find(|attribute| attribute.name.text == name)
    }

    pub fn blocks_named<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Arc<Block>> {
        self.blocks
            .iter()
            .filter(move |block| block.kind.text == kind)
    }
}

impl Block {
    /// The type and the labels.
    pub fn header(&self) -> Span {
        self.labels
            .last()
            .map_or(self.kind.span, |label| self.kind.span.cover(label.span))
    }
}

impl BinaryOperator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "||",
            Self::And => "&&",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Modulo => "%",
        }
    }
}
