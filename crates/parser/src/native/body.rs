//! Attributes and blocks.

use std::sync::Arc;

use super::scanner::{Newlines, Scanner};
use crate::builder::{first_repeat, repeated};
use crate::error::{Error, Result, syntax};
use crate::{Attribute, Block, Body, Expr, Name};

pub enum Item {
    Attribute(Attribute),
    Block(Arc<Block>),
}

impl Item {
    pub fn add_to(self, body: &mut Body) {
        match self {
            Item::Attribute(attribute) => body.attributes.push(attribute),
            Item::Block(block) => body.blocks.push(block),
        }
    }
}

impl Scanner<'_> {
    /// Reads an attribute or a block, up to the end of its last line.
    pub fn item(&mut self) -> Result<Item> {
        let name = self.name().ok_or_else(|| self.not_an_item())?;
        let item = if self.eat_assignment() {
            Item::Attribute(Attribute {
                name,
                value: self.expression(Newlines::Significant)?,
            })
        } else {
            Item::Block(Arc::new(self.block(name)?))
        };
        match self.skip(Newlines::Significant) {
            None => Ok(item),
            Some(_) if self.at_line_break() => Ok(item),
            Some(b',') => Err(self.mistake(
                "unexpected comma",
                "remove it: in a block, each argument has its own line",
            )),
            Some(b'}') => Err(self.mistake(
                "unexpected `}`",
                "the `}` that closes a block needs a line of its own",
            )),
            Some(_) => Err(self.expected("the end of the line")),
        }
    }

    pub fn eat_assignment(&mut self) -> bool {
        self.skip(Newlines::Significant);
        !matches!(self.rest(), [b'=', b'=' | b'>', ..]) && self.eat("=")
    }

    fn block(&mut self, kind: Name) -> Result<Block> {
        const USUAL_LABELS: usize = 2;
        let mut labels = Vec::new();
        loop {
            let label = match self.skip(Newlines::Significant) {
                Some(b'{') => break,
                Some(b'"') => self.quoted_label()?,
                _ => self
                    .name()
                    .ok_or_else(|| self.unfinished_header(&kind, &labels))?,
            };
            if labels.is_empty() {
                labels.reserve_exact(USUAL_LABELS);
            }
            labels.push(label);
        }
        let body = self.nested(Self::body)?;
        Ok(Block {
            span: self.span_from(kind.span.start as usize),
            kind,
            labels,
            body,
        })
    }

    fn quoted_label(&mut self) -> Result<Name> {
        let count = self.builder.tree.expr_count();
        let label = self.quoted()?;
        let span = self.builder.tree.span(label);
        let Expr::String(text) = self.builder.tree.expr(label).clone() else {
            return Err(syntax(span, "a block label cannot hold `${` or `%{`")
                .help("a label is fixed text"));
        };
        self.builder.truncate(count);
        Ok(Name { text, span })
    }

    fn body(&mut self) -> Result<Body> {
        self.advance(1);
        if self
            .skip(Newlines::Significant)
            .is_some_and(|next| next != b'}')
            && !self.at_line_break()
        {
            return self.one_line_body();
        }
        let (first, mut blocks) = (self.attributes.len(), Vec::new());
        while self
            .skip(Newlines::Ignored)
            .ok_or_else(|| self.expected("`}`"))?
            != b'}'
        {
            match self.item()? {
                Item::Attribute(attribute) => self.attributes.push(attribute),
                Item::Block(block) => blocks.push(block),
            }
        }
        self.advance(1);
        let body = Body {
            attributes: self.attributes.drain(first..).collect(),
            blocks,
        };
        first_repeat(&body.attributes)
            .map(repeated)
            .map_or(Ok(body), Err)
    }

    fn one_line_body(&mut self) -> Result<Body> {
        const HELP: &str =
            "start a new line after `{`, and give each item and the closing `}` a line of its own";
        let name = self.name().ok_or_else(|| self.not_an_item())?;
        if !self.eat_assignment() {
            return Err(self.mistake("a block on one line can hold only `name = value`", HELP));
        }
        let value = self.expression(Newlines::Significant)?;
        if !self.eat("}") {
            return Err(self.mistake(
                "a block on one line must close right after its only argument",
                HELP,
            ));
        }
        Ok(Body {
            attributes: vec![Attribute { name, value }],
            blocks: Vec::new(),
        })
    }

    fn not_an_item(&self) -> Error {
        match self.rest() {
            [b'"', ..] => self.mistake("an argument's name cannot be quoted", "remove the quotes"),
            [b'}', ..] => self.mistake(
                "this `}` closes nothing",
                "remove it, or add the `{` that is missing above",
            ),
            rest if self.starts_line() && (self.at_operator() || rest.starts_with(b"[")) => {
                self.continued_line()
            }
            _ => self.expected("an argument or a block"),
        }
    }

    fn unfinished_header(&self, kind: &Name, labels: &[Name]) -> Error {
        let header = self.span_from(kind.span.start as usize);
        let at_end = self.at_line_break() || self.rest().is_empty();
        match (labels, self.rest()) {
            _ if at_end && self.text[self.position..].trim_start().starts_with('{') => {
                syntax(header, "a block's `{` must be on the line of its header")
                    .help("move the `{` up to this line")
            }
            ([], _) if at_end => syntax(header, "expected `=` or `{` after this name"),
            (_, _) if at_end => syntax(header, "expected `{` after this block header")
                .help("a block is `type \"label\" { ... }`, and an argument is `name = value`"),
            ([], [b':', ..]) => self.mistake(
                "an argument is set with `=`, not `:`",
                "write `name = value`",
            ),
            ([], _) => self.expected("`=` or `{`"),
            (_, [b'=', ..]) => self.mistake("a block takes no `=`", "remove it"),
            (_, _) => self.expected("a label or `{`"),
        }
    }
}
