//! Checks a pattern in Go's syntax and rewrites it in Rust's.

use smol_str::SmolStr;

use super::class::{self, literal};
use crate::call::{CallError, Outcome};
use crate::scan::{eat, eat_text, eat_while, next_char};

/// Go's own limit, also on the product of nested counts.
const MAX_REPEATS: u32 = 1000;
const MAX_GROUP_DEPTH: usize = 50;
const MAX_GROUPS: usize = 200;

pub struct Translation {
    /// `None` when Rust's engine may not find the same matches.
    pub pattern: Option<String>,
    /// The names of the capturing groups; empty for one without a name.
    pub groups: Vec<SmolStr>,
}

pub fn translate(pattern: &str) -> Outcome<Translation> {
    let mut reader = Reader {
        rest: pattern,
        output: String::new(),
        groups: Vec::new(),
        is_faithful: true,
    };
    reader.alternatives(0)?;
    if !reader.rest.is_empty() {
        return Err(malformed("a `)` closes no group"));
    }
    Ok(Translation {
        pattern: reader.is_faithful.then_some(reader.output),
        groups: reader.groups,
    })
}

pub fn malformed(cause: &str) -> CallError {
    CallError::at(
        0,
        format!("the pattern is not a regular expression: {cause}"),
    )
}

/// What a repetition needs to know of its operand.
#[derive(Clone, Copy)]
struct Operand {
    may_be_empty: bool,
    /// The greatest product of nested counts.
    copies: u32,
}

const CHARACTER: Operand = Operand {
    may_be_empty: false,
    copies: 1,
};
const POSITION: Operand = Operand {
    may_be_empty: true,
    copies: 1,
};

struct Repetition {
    least: u32,
    most: Option<u32>,
}

struct Reader<'a> {
    rest: &'a str,
    output: String,
    groups: Vec<SmolStr>,
    is_faithful: bool,
}

impl Reader<'_> {
    /// Reads up to a `)` or the end.
    fn alternatives(&mut self, depth: usize) -> Outcome<Operand> {
        let mut all = self.sequence(depth)?;
        while eat(&mut self.rest, '|') {
            self.output.push('|');
            let next = self.sequence(depth)?;
            all = Operand {
                may_be_empty: all.may_be_empty || next.may_be_empty,
                copies: all.copies.max(next.copies),
            };
        }
        Ok(all)
    }

    fn sequence(&mut self, depth: usize) -> Outcome<Operand> {
        if self.repetition().is_some() {
            return Err(malformed(
                "a `*`, `+`, `?` or count has nothing before it to repeat",
            ));
        }
        let mut all = POSITION;
        while let Some(first) = self
            .rest
            .chars()
            .next()
            .filter(|it| !matches!(it, '|' | ')'))
        {
            eat(&mut self.rest, first);
            let next = match (self.operand(first, depth)?, self.repetition()) {
                (Some(operand), Some(repetition)) => self.repeat(operand, repetition)?,
                (operand, None) => operand.unwrap_or(POSITION),
                (None, Some(_)) => return Err(CallError::Unknown),
            };
            all = Operand {
                may_be_empty: all.may_be_empty && next.may_be_empty,
                copies: all.copies.max(next.copies),
            };
        }
        Ok(all)
    }

    /// `None` for what is no operand, such as `(?i)`.
    fn operand(&mut self, first: char, depth: usize) -> Outcome<Option<Operand>> {
        let (text, operand) = match first {
            '(' => return self.group(depth + 1),
            '\\' => return self.escape(),
            '[' => (class::bracketed(&mut self.rest)?, CHARACTER),
            '.' => (first.into(), CHARACTER),
            '^' | '$' => (first.into(), POSITION),
            _ => (literal(first), CHARACTER),
        };
        self.output.push_str(&text);
        Ok(Some(operand))
    }

    fn escape(&mut self) -> Outcome<Option<Operand>> {
        if eat(&mut self.rest, 'Q') {
            let (quoted, rest) = self.rest.split_once("\\E").unwrap_or((self.rest, ""));
            self.rest = rest;
            self.output.extend(quoted.chars().map(literal));
            return Ok((!quoted.is_empty()).then_some(CHARACTER));
        }
        for (letter, position) in [
            ('A', "\\A"),
            ('z', "\\z"),
            ('b', "(?-u:\\b)"),
            ('B', "(?-u:\\B)"),
        ] {
            if eat(&mut self.rest, letter) {
                self.output.push_str(position);
                return Ok(Some(POSITION));
            }
        }
        let text = match class::escaped_class(&mut self.rest)? {
            Some(class) => class,
            None => literal(class::escaped_character(&mut self.rest)?),
        };
        self.output.push_str(&text);
        Ok(Some(CHARACTER))
    }

    fn group(&mut self, depth: usize) -> Outcome<Option<Operand>> {
        if depth > MAX_GROUP_DEPTH || self.groups.len() > MAX_GROUPS {
            return Err(CallError::Unknown);
        }
        self.output.push('(');
        if ["?=", "?!", "?<=", "?<!"]
            .iter()
            .any(|start| self.rest.starts_with(start))
        {
            return Err(malformed("Terraform has no lookahead or lookbehind"));
        } else if eat_text(&mut self.rest, "?P<") || eat_text(&mut self.rest, "?<") {
            let name = eat_while(&mut self.rest, |it| it.is_ascii_alphanumeric() || it == '_');
            if name.is_empty() || !eat(&mut self.rest, '>') {
                return Err(malformed(
                    "a group's name must be letters, digits and `_`, between `<` and `>`",
                ));
            }
            self.groups.push(name.into());
        } else if eat(&mut self.rest, '?') {
            if self.flags()? == ')' {
                return Ok(None);
            }
        } else {
            self.groups.push(SmolStr::default());
        }
        let inner = self.alternatives(depth)?;
        if !eat(&mut self.rest, ')') {
            return Err(malformed("a `(` is never closed"));
        }
        self.output.push(')');
        Ok(Some(inner))
    }

    /// Reads what follows `(?`, and gives the `:` or `)` that ends it.
    fn flags(&mut self) -> Outcome<char> {
        const FLAGS: &str = "imsU";
        let set = eat_while(&mut self.rest, |it| FLAGS.contains(it));
        let cleared =
            eat(&mut self.rest, '-').then(|| eat_while(&mut self.rest, |it| FLAGS.contains(it)));
        let end =
            next_char(&mut self.rest).filter(|end| matches!(end, ':' | ')') && cleared != Some(""));
        let end = end.ok_or_else(|| {
            malformed("`(?` must be followed by `:`, `P<name>` or the flags i, m, s and U")
        })?;
        // Rust wants each flag once at most, and at least one before a `)`.
        let cleared = cleared.unwrap_or("");
        self.output.push_str("?u");
        self.output.extend(
            FLAGS
                .chars()
                .filter(|flag| set.contains(*flag) && !cleared.contains(*flag)),
        );
        self.output.push_str("-x");
        self.output
            .extend(FLAGS.chars().filter(|flag| cleared.contains(*flag)));
        self.output.push(end);
        Ok(end)
    }

    /// A `{` that starts no well-formed count is an ordinary character.
    fn repetition(&mut self) -> Option<Repetition> {
        let mut rest = self.rest;
        let (least, most) = match next_char(&mut rest)? {
            '*' => (0, None),
            '+' => (1, None),
            '?' => (0, Some(1)),
            '{' => {
                let least = count(&mut rest)?;
                let most = match eat(&mut rest, ',') {
                    true if rest.starts_with('}') => None,
                    true => Some(count(&mut rest)?),
                    false => Some(least),
                };
                eat(&mut rest, '}').then_some((least, most))?
            }
            _ => return None,
        };
        self.rest = rest;
        Some(Repetition { least, most })
    }

    fn repeat(
        &mut self,
        operand: Operand,
        Repetition { least, most }: Repetition,
    ) -> Outcome<Operand> {
        let laziness = if eat(&mut self.rest, '?') { "?" } else { "" };
        if self.repetition().is_some() {
            return Err(malformed("one repetition directly follows another"));
        }
        if most.is_some_and(|most| most < least) {
            return Err(malformed("a count ends below its start"));
        }
        let copies = operand
            .copies
            .saturating_mul(most.unwrap_or(least.max(1)))
            .max(1);
        if copies > MAX_REPEATS {
            return Err(malformed(&format!(
                "something is repeated more than {MAX_REPEATS} times"
            )));
        }
        // Engines differ on how often a loop goes round without taking a character.
        self.is_faithful &= !operand.may_be_empty || most == Some(1);
        let most = most.map(|most| most.to_string()).unwrap_or_default();
        self.output
            .push_str(&format!("{{{least},{most}}}{laziness}"));
        Ok(Operand {
            may_be_empty: operand.may_be_empty || least == 0,
            copies,
        })
    }
}

fn count(rest: &mut &str) -> Option<u32> {
    let digits = eat_while(rest, |it| it.is_ascii_digit());
    let is_count = digits == "0" || !(digits.is_empty() || digits.starts_with('0'));
    is_count.then(|| digits.parse().unwrap_or(u32::MAX))
}
