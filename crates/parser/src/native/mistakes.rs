//! Words the error for an unexpected token.

use super::expression::number_length;
use super::scanner::{Newlines, Scanner};
use crate::Span;
use crate::error::{self, Error, syntax};

const PARENTHESIZE: &str =
    "to continue an expression over several lines, put all of it in parentheses";

/// Longer ones first, since the first match is taken.
const OPERATORS: [&str; 16] = [
    "==", "!=", "<=", ">=", "&&", "||", "+", "-", "*", "/", "%", "<", ">", "?", ":", ".",
];
const PUNCTUATION: [&str; 4] = ["...", "=>", "::", "<<"];

impl Scanner<'_> {
    /// An error at the cursor, unless the character there is a mistake by itself.
    pub fn mistake(&self, message: &str, help: &str) -> Error {
        self.foreign_character()
            .unwrap_or_else(|| syntax(self.token(), message).help(help))
    }

    pub fn expected(&self, wanted: &str) -> Error {
        if let Some(error) = self.foreign_character() {
            return error;
        }
        let token = self.token();
        let found = match self.rest() {
            [] => "the end of the text".to_owned(),
            [b'\r' | b'\n', ..] => "the end of the line".to_owned(),
            [b'"', ..] => "a string".to_owned(),
            [b'0'..=b'9', ..] => "a number".to_owned(),
            _ if !self.word().is_empty() => "a name".to_owned(),
            _ => format!("`{}`", &self.text[token.range()]),
        };
        let error = syntax(token, format!("expected {wanted}, found {found}"));
        let follows_digit =
            self.text[..self.position].ends_with(|last: char| last.is_ascii_digit());
        match self.word() {
            "and" | "or" => error.help("the logical operators are `&&` and `||`"),
            "" if self.starts_line() && self.at_operator() => error.help(PARENTHESIZE),
            "" => error,
            _ if follows_digit => {
                error.help("a number is plain decimal digits; anything else needs quotes")
            }
            _ => error,
        }
    }

    pub fn missing_value(&self, newlines: Newlines) -> Error {
        let before = &self.text[..self.token_end];
        let operator = OPERATORS
            .into_iter()
            .chain(["=", "!"])
            .find(|operator| before.ends_with(operator));
        let span = Span::new(
            self.token_end - operator.map_or(0, str::len),
            self.token_end,
        );
        let ends_line = self.at_line_break() || self.rest().is_empty();
        match operator {
            Some("=") if ends_line => {
                syntax(span, "missing value after `=`").help("the value must start on this line")
            }
            Some(operator) if ends_line && newlines == Newlines::Significant => {
                syntax(span, format!("the line ends after `{operator}`")).help(PARENTHESIZE)
            }
            None if newlines == Newlines::Significant
                && self.starts_line()
                && self.at_operator() =>
            {
                self.continued_line()
            }
            _ if self.rest().starts_with(b",") => {
                self.mistake("unexpected comma", "a comma comes right after an item")
            }
            _ => self.expected("a value"),
        }
    }

    pub fn continued_line(&self) -> Error {
        self.mistake(
            &format!(
                "a line cannot start with `{}`",
                &self.text[self.token().range()]
            ),
            PARENTHESIZE,
        )
    }

    pub fn unfinished_conditional(&self) -> Error {
        if self.at_line_break() && self.text[self.position..].trim_start().starts_with(':') {
            return syntax(self.token(), "the line ends before the conditional's `:`")
                .help(PARENTHESIZE);
        }
        self.mistake(
            "this conditional has no `:`",
            "write `condition ? if_true : if_false`",
        )
    }

    pub fn missing_comma(&self, wanted: &str) -> Error {
        let starts_value = matches!(
            self.rest(),
            [b'"' | b'0'..=b'9' | b'{' | b'(' | b'!', ..] | [b'<', b'<', ..]
        ) || !matches!(self.word(), "" | "and" | "or");
        if starts_value && self.position > self.token_end {
            self.mistake(
                "missing comma before this item",
                "add `,` after the previous item",
            )
        } else {
            self.expected(wanted)
        }
    }

    pub fn starts_line(&self) -> bool {
        self.text[..self.position]
            .trim_end_matches([' ', '\t'])
            .ends_with('\n')
    }

    pub fn at_operator(&self) -> bool {
        OPERATORS.contains(&&self.text[self.token().range()])
    }

    fn token(&self) -> Span {
        let rest = &self.text[self.position..];
        let length = match self.rest() {
            [] | [b'\n', ..] | [b'\r', b'\n', ..] => 0,
            [b'0'..=b'9', ..] => number_length(self.rest()),
            _ if !self.word().is_empty() => self.word().len(),
            _ => match PUNCTUATION
                .iter()
                .chain(&OPERATORS)
                .find(|symbol| rest.starts_with(*symbol))
            {
                Some(symbol) => symbol.len(),
                None => return error::character_at(self.text, self.position),
            },
        };
        Span::new(self.position, self.position + length)
    }

    /// The error for a character that has no place outside strings and comments.
    fn foreign_character(&self) -> Option<Error> {
        let rest = &self.text[self.position..];
        let character = rest.chars().next()?;
        let code = format!("U+{:04X}", u32::from(character));
        let (message, help): (&str, &str) = match character {
            _ if self.at_line_break() || !self.word().is_empty() => return None,
            '<' if rest.starts_with("<<<<<<<") => {
                ("this is a merge conflict's marker", "resolve the conflict")
            }
            '/' if rest.starts_with("/*") => ("this comment is never closed", "add `*/`"),
            '$' if rest.starts_with("${") => (
                "`${` works only inside a string",
                "write the expression without `${ }`",
            ),
            '\'' => (
                "a string cannot be in single quotes",
                "use double quotes: `\"`",
            ),
            '`' => (
                "a string cannot be in backticks",
                "use double quotes, or a heredoc for several lines",
            ),
            '“' | '”' | '„' | '‘' | '’' => {
                ("this is a curly quote", "use straight double quotes: `\"`")
            }
            '–' | '—' | '−' => ("this is a typographic dash", "use a plain `-`"),
            ';' => (
                "unexpected semicolon",
                "remove it: a line break ends an argument, and a comma an item",
            ),
            '&' if !rest.starts_with("&&") => {
                ("`&` is not an operator", "for a logical and, write `&&`")
            }
            '|' if !rest.starts_with("||") => {
                ("`|` is not an operator", "for a logical or, write `||`")
            }
            '\\' => (
                "a backslash works only inside a string",
                "outside a string, even within `${ }`, remove it",
            ),
            '\r' => (
                "this carriage return has no line feed after it",
                "save the file with LF or CRLF line endings",
            ),
            '\u{a0}' => (
                "this is a non-breaking space (U+00A0)",
                "replace it with a plain space",
            ),
            '\u{feff}' => (
                "a byte-order mark can stand only at the start of a file",
                "remove it",
            ),
            _ if character.is_ascii_graphic() => return None,
            _ if character.is_whitespace() => (
                &format!("this is an unusual space ({code})"),
                "use a plain space",
            ),
            _ => (
                &format!("the character {code} cannot stand outside a string"),
                "remove it, or put it in quotes",
            ),
        };
        Some(syntax(error::character_at(self.text, self.position), message).help(help))
    }
}
