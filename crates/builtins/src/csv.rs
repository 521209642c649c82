//! `csvdecode`. CSV libraries forgive the misplaced quotes that Terraform rejects, so it has a reader of its own.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use tflint_types::{Attribute, Field, Type, Value};

use crate::call::{Arguments, CallError, Outcome, list, string};
use crate::scan::{eat, eat_while};
use crate::text::{check_size, normalized};

pub fn csvdecode(arguments: &[Value]) -> Outcome {
    let text = arguments.text(0)?;
    check_size(text.len())?;
    let text = text
        .strip_suffix('\r')
        .unwrap_or(text)
        .replace("\r\n", "\n");
    let mut rest = text.as_str();
    let header =
        record(&mut rest).ok_or_else(|| CallError::at(0, "the CSV has no header line"))??;
    let names = header
        .iter()
        .map(|name| normalized(name))
        .collect::<Outcome<Vec<SmolStr>>>()?;
    if names.iter().collect::<FxHashSet<_>>().len() < names.len() {
        return Err(CallError::at(
            0,
            "two columns of the CSV have the same name",
        ));
    }
    let row = |(cells, number): (Outcome<Vec<Cow<str>>>, usize)| {
        let cells = cells?;
        if cells.len() != names.len() {
            let (found, wanted) = (cells.len(), names.len());
            return Err(CallError::at(
                0,
                format!("row {number} of the CSV has {found} fields, and its header {wanted}"),
            ));
        }
        let fields = names
            .iter()
            .zip(cells)
            .map(|(name, cell)| Ok(Field::new(name.clone(), string(cell)?)));
        fields.collect::<Outcome<_>>().map(Value::object)
    };
    let row_type = Type::object(
        names
            .iter()
            .map(|name| Attribute::required(name.clone(), Type::String)),
    );
    list(
        row_type,
        std::iter::from_fn(|| record(&mut rest)).zip(1..).map(row),
    )
}

fn record<'a>(rest: &mut &'a str) -> Option<Outcome<Vec<Cow<'a, str>>>> {
    eat_while(rest, |it| it == '\n');
    (!rest.is_empty()).then(|| {
        let mut cells = vec![cell(rest)?];
        while eat(rest, ',') {
            cells.push(cell(rest)?);
        }
        match rest.is_empty() || eat(rest, '\n') {
            true => Ok(cells),
            false => Err(CallError::at(
                0,
                "a quote in the CSV is neither around a whole field nor doubled inside one",
            )),
        }
    })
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
    Ok(if quoted.is_empty() {
        eat_while(rest, |it| !",\n\"".contains(it)).into()
    } else {
        quoted.join("\"").into()
    })
}
