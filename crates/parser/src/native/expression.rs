//! Finds where an expression ends, and outlines it for hcl-edit.

use super::outline::{FUNCTION, LEGACY_INDEX, WORD};
use super::scanner::{Newlines, Scanner};
use crate::builder::too_deep;
use crate::encoding::normalized;
use crate::error::{self, Result, syntax};
use crate::{Expr, ExprId, MAX_DEPTH, MAX_TERMS, Name};

impl Scanner<'_> {
    /// Reads an expression into the tree, and passes the blanks after it.
    pub fn expression(&mut self, newlines: Newlines) -> Result<ExprId> {
        self.skip(newlines);
        let (mark, outer_terms) = (self.outline.mark(), std::mem::take(&mut self.terms));
        self.operations(newlines)?;
        self.terms = outer_terms;
        self.outline.finish(mark, self.text, self.builder)
    }

    /// Passes operands and the operators between them. Their precedence is left to hcl-edit.
    pub fn operations(&mut self, newlines: Newlines) -> Result<()> {
        let mut open_conditionals = 0_usize;
        loop {
            while matches!(self.skip(newlines), Some(b'-' | b'!'))
                && !self.rest().starts_with(b"!=")
            {
                self.count_term()?;
                self.pass_outlined(&self.text[self.position..][..1]);
            }
            self.operand(newlines)?;
            self.steps(newlines)?;
            let length = match self.rest() {
                [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => 2,
                [b'/', b'*', ..] | [b':', b':', ..] | [b'<', b'<', ..] => break,
                [b'+' | b'-' | b'*' | b'/' | b'%' | b'<' | b'>', ..] => 1,
                [b'?', ..] => {
                    open_conditionals += 1;
                    1
                }
                [b':', ..] if open_conditionals > 0 => {
                    open_conditionals -= 1;
                    1
                }
                _ => break,
            };
            self.pass_outlined(&self.text[self.position..][..length]);
        }
        if open_conditionals > 0 {
            Err(self.unfinished_conditional())
        } else {
            Ok(())
        }
    }

    fn count_term(&mut self) -> Result<()> {
        self.terms += 1;
        if self.terms > MAX_TERMS {
            let span = error::character_at(self.text, self.position);
            return Err(error::limit(
                span,
                format!("this expression has more than {MAX_TERMS} terms"),
            ));
        }
        Ok(())
    }

    fn operand(&mut self, newlines: Newlines) -> Result<()> {
        self.count_term()?;
        match self.rest() {
            [b'"', ..] => self.quoted().map(|string| self.outline_operand(string)),
            [b'<', b'<', ..] => self.heredoc().map(|string| self.outline_operand(string)),
            [b'0'..=b'9', ..] => self.number(WORD),
            [b'[', ..] => self.nested(Self::tuple),
            [b'{', ..] => self.nested(Self::object),
            [b'(', ..] => self.nested(Self::parenthesized),
            _ => self.reference_or_call(newlines),
        }
    }

    pub fn outline_operand(&mut self, operand: ExprId) {
        self.outline
            .push_operand(WORD, operand, self.builder.tree.span(operand));
    }

    /// hcl-edit rounds some numbers and rejects others, so it sees only `outlined`.
    fn number(&mut self, outlined: &str) -> Result<()> {
        let start = self.position;
        self.advance(number_length(self.rest()));
        let span = self.span_from(start);
        let digits = &self.text[span.range()];
        if !is_well_formed(digits) {
            return Err(syntax(span, "this is not a valid number")
                .help("put a version or an address in quotes"));
        }
        self.outline.push_operand(
            outlined,
            self.builder.leaf(Expr::Number(digits.into()), span),
            span,
        );
        Ok(())
    }

    /// A reference is one operand, together with the attributes that directly follow it.
    fn reference_or_call(&mut self, newlines: Newlines) -> Result<()> {
        let start = self.position;
        let Some(span) = self.name_span() else {
            return Err(self.missing_value(newlines));
        };
        self.skip(newlines);
        if matches!(self.rest(), [b'(', ..] | [b':', b':', ..]) {
            self.outline.push(FUNCTION, span);
            return self.call(newlines);
        }
        let root = match &self.text[span.range()] {
            "null" => Expr::Null,
            "true" => Expr::Bool(true),
            "false" => Expr::Bool(false),
            name => Expr::Name(normalized(name)),
        };
        let mut base = self.builder.leaf(root, span);
        while self.position == self.token_end
            && matches!(self.rest(), [b'.', b'a'..=b'z' | b'A'..=b'Z' | b'_', ..])
        {
            self.advance(1);
            let name = self.name().ok_or_else(|| self.expected("a name"))?;
            base = self
                .builder
                .node(Expr::Attribute { base, name }, self.span_from(start))?;
        }
        self.outline_operand(base);
        Ok(())
    }

    fn call(&mut self, newlines: Newlines) -> Result<()> {
        while self.eat_outlined("::") {
            self.skip(newlines);
            let part = self
                .name_span()
                .ok_or_else(|| self.expected("a function's name"))?;
            self.outline.push(FUNCTION, part);
            self.skip(newlines);
        }
        if !self.rest().starts_with(b"(") {
            return Err(self.expected("`(` and the function's arguments"));
        }
        self.nested(Self::arguments)
    }

    fn arguments(&mut self) -> Result<()> {
        self.pass_outlined("(");
        while self.skip(Newlines::Ignored) != Some(b')') {
            self.operations(Newlines::Ignored)?;
            if self.eat_outlined("...") {
                if self.skip(Newlines::Ignored) != Some(b')') {
                    return Err(self.mistake(
                        "expected `)` after `...`",
                        "only the last argument can be expanded",
                    ));
                }
            } else if !self.eat_outlined(",") && !self.rest().starts_with(b")") {
                return Err(self.missing_comma("`,` or `)`"));
            }
        }
        self.pass_outlined(")");
        Ok(())
    }

    fn parenthesized(&mut self) -> Result<()> {
        self.pass_outlined("(");
        self.operations(Newlines::Ignored)?;
        if self.eat_outlined(")") {
            Ok(())
        } else {
            Err(self.expected("`)`"))
        }
    }

    /// Passes the attributes, indexes and splats after an operand.
    fn steps(&mut self, newlines: Newlines) -> Result<()> {
        for _ in 0..MAX_DEPTH {
            match self.skip(newlines) {
                Some(b'.') if !self.rest().starts_with(b"...") => self.dot_step(newlines)?,
                Some(b'[') => self.nested(|scanner| scanner.bracket_step(newlines))?,
                _ => return Ok(()),
            }
            self.count_term()?;
        }
        Err(too_deep(error::character_at(self.text, self.position)))
    }

    fn dot_step(&mut self, newlines: Newlines) -> Result<()> {
        self.pass_outlined(".");
        if self
            .skip(newlines)
            .is_some_and(|next| next.is_ascii_digit())
        {
            let length = number_length(self.rest());
            if self.rest()[..length].contains(&b'.') {
                return Err(self.mistake(
                    "this index and the step after it read as one number",
                    "write `[0]` for `.0`",
                ));
            }
            return self.number(LEGACY_INDEX);
        }
        if self.eat_outlined("*") {
            Ok(())
        } else if let Some(name) = self.name_span() {
            self.outline.push(WORD, name);
            Ok(())
        } else if self.rest().starts_with(b"\"") {
            Err(self.mistake("a quoted name cannot follow `.`", "write `[\"name\"]`"))
        } else {
            Err(self.expected("an attribute's name after `.`"))
        }
    }

    fn bracket_step(&mut self, newlines: Newlines) -> Result<()> {
        self.pass_outlined("[");
        // Unlike an index, `[*]` follows the line rules of what surrounds it.
        self.skip(newlines);
        if self.eat_outlined("*") {
            self.skip(newlines);
        } else if self.skip(Newlines::Ignored) == Some(b'*') {
            return Err(self.mistake("`[*]` must be on one line", "remove the line break"));
        } else {
            self.operations(Newlines::Ignored)?;
        }
        if self.eat_outlined("]") {
            Ok(())
        } else {
            Err(self.expected("`]`"))
        }
    }

    /// Reads `key, value in`, after `for`.
    pub fn loop_variables(&mut self) -> Result<(Option<Name>, Name)> {
        let first = self.loop_variable()?;
        let variables = if self.eat(",") {
            (Some(first), self.loop_variable()?)
        } else {
            (None, first)
        };
        if self.eat_keyword("in") {
            Ok(variables)
        } else {
            Err(self.expected("`in`"))
        }
    }

    fn loop_variable(&mut self) -> Result<Name> {
        self.skip(Newlines::Ignored);
        let name = self.name().ok_or_else(|| match self.rest() {
            [b'=' | b':', ..] => self.mistake(
                "`for` starts a loop here",
                "to use it as a key, write `\"for\"`",
            ),
            _ => self.expected("a name for the loop's variable"),
        })?;
        self.skip(Newlines::Ignored);
        Ok(name)
    }
}

/// Terraform takes all the digits, dots and exponents that it can, except final dots, and judges them afterwards.
pub fn number_length(bytes: &[u8]) -> usize {
    let (mut length, mut next) = (0, 0);
    loop {
        next += match bytes[next..] {
            [b'0'..=b'9' | b'.', ..] => 1,
            [b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            _ => return length,
        };
        if bytes[next - 1] != b'.' {
            length = next;
        }
    }
}

fn is_well_formed(number: &str) -> bool {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    mantissa.matches('.').count() <= 1 && exponent.parse::<i32>().is_ok()
}
