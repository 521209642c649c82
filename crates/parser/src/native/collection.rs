//! What stands in `[...]` and `{...}`.
//!
//! The items go to hcl-edit one at a time. Given a whole object, it rejects repeated keys, takes quadratic time and
//! joins some lines; given a whole list, it needs tens of times its size in memory.

use super::outline::WORD;
use super::scanner::{Newlines, Scanner};
use crate::error::{Error, Result, syntax};
use crate::{Expr, ExprId, ObjectItem};

impl Scanner<'_> {
    pub fn tuple(&mut self) -> Result<()> {
        let start = self.position;
        if self.opens_loop() {
            self.outline.push("[for ", self.span_from(start));
            return self.tuple_loop();
        }
        let mut items = Vec::new();
        while self.skip(Newlines::Ignored) != Some(b']') {
            items.push(self.expression(Newlines::Ignored)?);
            if !self.eat(",") && !self.rest().starts_with(b"]") {
                return Err(self.missing_comma("`,` or `]`"));
            }
        }
        self.close_collection(start, Expr::Tuple(items.into()))
    }

    pub fn object(&mut self) -> Result<()> {
        let start = self.position;
        if self.opens_loop() {
            self.outline.push("{for ", self.span_from(start));
            return self.object_loop();
        }
        let mut items = Vec::new();
        while self.skip(Newlines::Ignored) != Some(b'}') {
            let key = self.key()?;
            if !self.eat_assignment() && !self.eat_colon() {
                return Err(self.key_without_value(key));
            }
            items.push(ObjectItem {
                key,
                value: self.expression(Newlines::Significant)?,
            });
            if !self.eat(",") && !self.at_line_break() && !self.rest().starts_with(b"}") {
                return Err(self.missing_comma("`,`, `}` or a new line"));
            }
        }
        self.close_collection(start, Expr::Object(items.into()))
    }

    fn opens_loop(&mut self) -> bool {
        self.advance(1);
        self.skip(Newlines::Ignored);
        self.eat_keyword("for")
    }

    fn close_collection(&mut self, start: usize, collection: Expr) -> Result<()> {
        self.advance(1);
        let collection = self.builder.node(collection, self.span_from(start))?;
        self.outline_operand(collection);
        Ok(())
    }

    fn eat_colon(&mut self) -> bool {
        !self.rest().starts_with(b"::") && self.eat(":")
    }

    fn key(&mut self) -> Result<ExprId> {
        let key = self.expression(Newlines::Significant)?;
        let span = self.builder.tree.span(key);
        let expr = &mut self.builder.tree.exprs[key.0 as usize];
        match expr {
            Expr::Name(name) => *expr = Expr::Key(std::mem::take(name)),
            Expr::Null | Expr::Bool(_) => *expr = Expr::Key(self.text[span.range()].into()),
            _ => {}
        }
        Ok(key)
    }

    fn key_without_value(&self, key: ExprId) -> Error {
        match self.rest() {
            [b'\n' | b',' | b'}', ..] | [b'\r', b'\n', ..] => {
                syntax(self.builder.tree.span(key), "this key has no value")
                    .help("an object holds `key = value` pairs; a list is written in `[` and `]`")
            }
            [b'{', ..] => self.mistake("an object cannot hold a block", "add `=` before the `{`"),
            _ => self.expected("`=` after the key"),
        }
    }

    fn tuple_loop(&mut self) -> Result<()> {
        self.loop_head()?;
        if matches!(self.rest(), [b'=', b'>', ..] | [b'.', b'.', b'.', ..]) {
            let help = "to make an object, write `{ for ... : key => value }`";
            return Err(self.mistake(
                "a `for` in square brackets makes a list, which has no keys",
                help,
            ));
        }
        self.loop_tail("]", "`if` or `]`")
    }

    fn object_loop(&mut self) -> Result<()> {
        self.loop_head()?;
        if !self.eat_outlined("=>") {
            let help = "write `key => value`, or use square brackets to make a list";
            return Err(self.mistake("expected `=>`: a `for` in braces makes an object", help));
        }
        self.operations(Newlines::Ignored)?;
        self.eat_outlined("...");
        self.loop_tail("}", "`if` or `}`")
    }

    /// Passes `key, value in collection : first`.
    fn loop_head(&mut self) -> Result<()> {
        let (key, value) = self.loop_variables()?;
        if let Some(key) = key {
            self.outline.push(WORD, key.span);
            self.outline.push(",", key.span);
        }
        self.outline.push(WORD, value.span);
        self.outline.push("in ", value.span);
        self.operations(Newlines::Ignored)?;
        if !self.eat_colon() {
            return Err(self.expected("`:` after the loop's collection"));
        }
        self.outline.push(":", self.span_from(self.position - 1));
        self.operations(Newlines::Ignored)
    }

    fn loop_tail(&mut self, closer: &str, description: &str) -> Result<()> {
        self.skip(Newlines::Ignored);
        let has_filter = self.eat_keyword("if");
        if has_filter {
            self.outline
                .push(" if ", self.span_from(self.position - "if".len()));
            self.operations(Newlines::Ignored)?;
        }
        match self.eat_outlined(closer) {
            true => Ok(()),
            false if has_filter => Err(self.expected(&format!("`{closer}`"))),
            false => Err(self.expected(description)),
        }
    }
}
