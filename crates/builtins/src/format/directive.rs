//! Reads a format into text and `%` directives.

use tflint_types::NumberStyle;

use super::Verb;
use crate::call::{CallError, Outcome};
use crate::scan::{eat, eat_while};
use crate::signature::ParameterKind;

pub enum Piece<'a> {
    Text(&'a str),
    Directive(Directive<'a>),
}

/// `%`, flags, a width, `.precision`, `[argument]` and a letter.
pub struct Directive<'a> {
    flags: &'a str,
    pub width: usize,
    pub precision: Option<usize>,
    pub argument: usize,
    pub letter: char,
    pub style: Style,
}

#[derive(Clone, Copy)]
pub enum Style {
    Natural,
    Json,
    Bool,
    String,
    Quoted,
    Integer { base: u32, prefix: &'static str },
    Fraction(NumberStyle),
}

impl<'a> Piece<'a> {
    pub fn directive(&self) -> Option<&Directive<'a>> {
        match self {
            Piece::Text(_) => None,
            Piece::Directive(directive) => Some(directive),
        }
    }
}

impl Directive<'_> {
    pub fn has_flag(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    pub fn verb(&self) -> Verb {
        let needs = match self.style {
            Style::Natural | Style::Json => ParameterKind::Any,
            Style::Bool => ParameterKind::Bool,
            Style::String | Style::Quoted => ParameterKind::String,
            Style::Integer { .. } | Style::Fraction(_) => ParameterKind::Number,
        };
        Verb {
            argument: self.argument,
            needs,
        }
    }
}

pub fn parse(mut format: &str) -> Outcome<Vec<Piece<'_>>> {
    let (mut pieces, mut next_argument) = (Vec::new(), 0);
    while let Some((text, mut rest)) = format.split_once('%') {
        pieces.push(Piece::Text(text));
        if eat(&mut rest, '%') {
            pieces.push(Piece::Text("%"));
        } else {
            let directive = read_directive(&mut rest, next_argument)?;
            next_argument = directive.argument + 1;
            pieces.push(Piece::Directive(directive));
        }
        format = rest;
    }
    pieces.push(Piece::Text(format));
    Ok(pieces)
}

fn read_directive<'a>(rest: &mut &'a str, mut argument: usize) -> Outcome<Directive<'a>> {
    let flags = eat_while(rest, |it| "0#-+ ".contains(it));
    let width = read_count(rest)?;
    let precision = eat(rest, '.').then(|| read_count(rest)).transpose()?;
    if eat(rest, '[') {
        let position = if rest.starts_with('0') {
            0
        } else {
            read_count(rest)?
        };
        let index = position.checked_sub(1).filter(|_| eat(rest, ']'));
        argument = index.ok_or_else(|| {
            CallError::at(0, "a value's position is written as in `%[1]s`, from 1 up")
        })?;
    }
    let letter = rest.chars().next().unwrap_or_default();
    let style = match letter {
        'v' if flags.contains('#') => Style::Json,
        'v' => Style::Natural,
        't' => Style::Bool,
        's' => Style::String,
        'q' => Style::Quoted,
        'b' => Style::Integer {
            base: 2,
            prefix: "0b",
        },
        'o' => Style::Integer {
            base: 8,
            prefix: "0",
        },
        'd' => Style::Integer {
            base: 10,
            prefix: "",
        },
        'x' | 'X' => Style::Integer {
            base: 16,
            prefix: "0x",
        },
        'e' | 'E' => Style::Fraction(NumberStyle::Scientific),
        'f' => Style::Fraction(NumberStyle::Plain),
        'g' | 'G' => Style::Fraction(NumberStyle::Compact),
        _ => {
            return Err(CallError::at(
                0,
                "a `%` starts no verb such as `%s` or `%d`; write `%%` for a percent sign",
            ));
        }
    };
    eat(rest, letter);
    Ok(Directive {
        flags,
        width,
        precision,
        argument,
        letter,
        style,
    })
}

fn read_count(rest: &mut &str) -> Outcome<usize> {
    match eat_while(rest, |it| it.is_ascii_digit()) {
        "" => Ok(0),
        digits => digits
            .parse::<u32>()
            .map(|count| count as usize)
            .map_err(|_| CallError::Unknown),
    }
}
