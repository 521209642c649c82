//! `csvdecode`. CSV libraries forgive the misplaced quotes that Terraform rejects, so it has a reader of its own.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use tflint_types::{Attribute, Field, Origin, Type, Value};

use crate::call::{CallError, Outcome, list, string};
use crate::document::{Cursor, DataFormat};
use crate::scan::{eat, eat_while};
use crate::text::{check_size, normalized};

pub fn csvdecode(arguments: &[Value]) -> Outcome {
    DataFormat::Csv.call(arguments)
}

pub fn decode(text: &str, cursor: &mut Cursor) -> Outcome {
    check_size(text.len())?;
    let text = text.strip_suffix('\r').unwrap_or(text);
    let start = cursor.origin();
    let mut reader = Reader {
        rest: text,
        length: text.len(),
        cursor,
    };
    let header = reader
        .record()
        .ok_or_else(|| CallError::at(0, "the CSV has no header line"))??;
    let names = header
        .iter()
        .map(|(name, _)| normalized(name))
        .collect::<Outcome<Vec<SmolStr>>>()?;
    if names.iter().collect::<FxHashSet<_>>().len() < names.len() {
        return Err(CallError::at(
            0,
            "two columns of the CSV have the same name",
        ));
    }
    let row = |(cells, number): (Outcome<Vec<Cell>>, usize)| {
        let cells = cells?;
        if cells.len() != names.len() {
            let (found, wanted) = (cells.len(), names.len());
            return Err(CallError::at(
                0,
                format!("row {number} of the CSV has {found} fields, and its header {wanted}"),
            ));
        }
        let origin = cells[0].1;
        let mut fields = Vec::new();
        for ((name, (_, key)), (cell, written)) in names.iter().zip(&header).zip(cells) {
            let value = string(cell)?.made_at(written);
            fields.push(Field {
                origin: *key,
                ..Field::new(name.clone(), value)
            });
        }
        Ok(Value::object(fields).made_at(origin))
    };
    let row_type = Type::object(
        names
            .iter()
            .map(|name| Attribute::required(name.clone(), Type::String)),
    );
    let rows = std::iter::from_fn(|| reader.record()).zip(1..).map(row);
    Ok(list(row_type, rows)?.made_at(start))
}

type Cell<'a> = (Cow<'a, str>, Origin);

struct Reader<'a> {
    rest: &'a str,
    length: usize,
    cursor: &'a mut Cursor,
}

impl<'a> Reader<'a> {
    fn record(&mut self) -> Option<Outcome<Vec<Cell<'a>>>> {
        while self.eat_line_break() {}
        (!self.rest.is_empty()).then(|| {
            let mut cells = vec![self.cell()?];
            while eat(&mut self.rest, ',') {
                cells.push(self.cell()?);
            }
            match self.rest.is_empty() || self.eat_line_break() {
                true => Ok(cells),
                false => Err(CallError::at(
                    0,
                    "a quote in the CSV is neither around a whole field nor doubled inside one",
                )),
            }
        })
    }

    fn cell(&mut self) -> Outcome<Cell<'a>> {
        self.cursor.offset = self.length - self.rest.len();
        Ok((cell(&mut self.rest)?, self.cursor.origin()))
    }

    fn eat_line_break(&mut self) -> bool {
        let rest = self
            .rest
            .strip_prefix("\r\n")
            .or(self.rest.strip_prefix('\n'));
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }
}

fn cell<'a>(rest: &mut &'a str) -> Outcome<Cow<'a, str>> {
    let mut quoted = Vec::new();
    while eat(rest, '"') {
        quoted.push(eat_while(rest, |it| it != '"'));
        if !eat(rest, '"') {
            return Err(CallError::at(
                0,
                "a quoted field of the CSV is never closed",
            ));
        }
    }
    if !quoted.is_empty() {
        return Ok(quoted.join("\"").replace("\r\n", "\n").into());
    }
    let plain = eat_while(rest, |it| !",\n\"".contains(it));
    let before_break = plain.strip_suffix('\r').filter(|_| rest.starts_with('\n'));
    Ok(before_break.unwrap_or(plain).into())
}
