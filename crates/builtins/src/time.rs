//! Functions on timestamps.

mod duration;
mod moment;

use jiff::SignedDuration;
use tflint_types::Value;

use crate::call::{Arguments, CallError, Outcome, string};
use crate::scan::{eat, eat_text, eat_while};
pub use moment::Moment;

const MONTHS: &str =
    "January February March April May June July August September October November December";
const WEEKDAYS: &str = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";
/// Terraform cuts a format short at a part of 64 KiB.
const MAX_FORMAT_BYTES: usize = 32 << 10;

pub fn timeadd(arguments: &[Value]) -> Outcome {
    let start = timestamp(arguments, 0)?;
    let local = start
        .local
        .checked_add(SignedDuration::from_nanos(duration::nanoseconds(
            arguments.text(1)?,
        )?));
    let local = local
        .ok()
        .filter(|local| local.year() >= 0)
        .ok_or(CallError::Unknown)?;
    string(Moment { local, ..start }.to_string())
}

pub fn timecmp(arguments: &[Value]) -> Outcome {
    // This function alone also takes a few forms outside RFC 3339.
    let read = |index| match (
        timestamp(arguments, index),
        Moment::from_yaml(arguments.text(index)?),
    ) {
        (Err(_), Ok(Some(_)) | Err(_)) if arguments.text(index)?.contains('T') => {
            Err(CallError::Unknown)
        }
        (strict, _) => strict,
    };
    let (a, b) = (read(0)?, read(1)?);
    let offsets = SignedDuration::from_mins((a.offset_minutes - b.offset_minutes).into());
    Ok(Value::number(
        a.local.duration_since(b.local).cmp(&offsets) as i64
    ))
}

pub fn formatdate(arguments: &[Value]) -> Outcome {
    let (mut rest, moment) = (arguments.text(0)?, timestamp(arguments, 1)?);
    if rest.len() > MAX_FORMAT_BYTES {
        return Err(CallError::Unknown);
    }
    let mut text = String::new();
    while let Some(first) = rest.chars().next() {
        if eat_text(&mut rest, "''") {
            text.push('\'');
        } else if eat(&mut rest, '\'') {
            read_quoted(&mut rest, &mut text)?;
        } else if first.is_ascii_alphabetic() {
            text.push_str(&write_part(
                eat_while(&mut rest, |it| it == first),
                &moment,
            )?);
        } else {
            text.push_str(eat_while(&mut rest, |it| {
                it != '\'' && !it.is_ascii_alphabetic()
            }));
        }
    }
    string(text)
}

fn timestamp(arguments: &[Value], index: usize) -> Outcome<Moment> {
    let moment = Moment::from_rfc3339(arguments.text(index)?);
    moment.ok_or_else(|| {
        CallError::at(
            index,
            "it must be an RFC 3339 timestamp, such as \"2024-01-31T09:00:00Z\"",
        )
    })
}

/// Reads up to the closing quote. Two quotes stand for one.
fn read_quoted(rest: &mut &str, text: &mut String) -> Outcome<()> {
    loop {
        text.push_str(eat_while(rest, |it| it != '\''));
        if !eat(rest, '\'') {
            return Err(CallError::at(0, "a `'` in the format is never closed"));
        }
        if !eat(rest, '\'') {
            return Ok(());
        }
        text.push('\'');
        if rest.is_empty() {
            return Ok(());
        }
    }
}

fn write_part(letters: &str, moment: &Moment) -> Outcome<String> {
    let local = moment.local;
    let padded = |number: i16| format!("{number:0width$}", width = letters.len());
    let named = |names: &str, index: i8| {
        let name = names.split(' ').nth(index as usize).unwrap_or_default();
        name.chars()
            .take(if letters.len() == 3 { 3 } else { name.len() })
            .collect()
    };
    Ok(match letters {
        "YYYY" => padded(local.year()),
        "YY" => padded(local.year() % 100),
        "MMMM" | "MMM" => named(MONTHS, local.month() - 1),
        "MM" | "M" => padded(local.month().into()),
        "DD" | "D" => padded(local.day().into()),
        "EEEE" | "EEE" => named(WEEKDAYS, local.weekday().to_monday_zero_offset()),
        "hh" | "h" => padded(local.hour().into()),
        "HH" | "H" => padded(((local.hour() + 11) % 12 + 1).into()),
        "AA" => if local.hour() < 12 { "AM" } else { "PM" }.into(),
        "aa" => if local.hour() < 12 { "am" } else { "pm" }.into(),
        "mm" | "m" => padded(local.minute().into()),
        "ss" | "s" => padded(local.second().into()),
        "Z" if moment.offset_minutes == 0 => "Z".into(),
        "ZZZ" if moment.offset_minutes == 0 => "UTC".into(),
        "Z" | "ZZZZZ" => moment.offset_text(":"),
        "ZZZ" | "ZZZZ" => moment.offset_text(""),
        _ => {
            let reason = "some letters in the format name no part of a date; put plain text in single quotes";
            return Err(CallError::at(0, reason));
        }
    })
}
