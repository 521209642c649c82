//! Reads and writes timestamps.

use std::fmt;
use std::ops::RangeInclusive;

use jiff::civil::{Date, DateTime, Time};

use crate::call::{CallError, Outcome};
use crate::scan::{eat, eat_while};

const FRACTION_DIGITS: usize = 9;

#[derive(Clone, Copy)]
pub struct Moment {
    pub local: DateTime,
    pub offset_minutes: i16,
}

#[derive(Clone, Copy, PartialEq)]
enum Notation {
    Rfc3339,
    /// Fields may have one digit, and a comma may start the fraction.
    Loose,
}

impl Moment {
    pub fn from_rfc3339(mut text: &str) -> Option<Moment> {
        let rest = &mut text;
        let date = read_date(rest, Notation::Rfc3339).filter(|_| eat(rest, 'T'))?;
        let local = date.to_datetime(read_time(rest, Notation::Rfc3339)?);
        Some(Moment {
            local,
            offset_minutes: read_offset(rest).ok()??,
        })
    }

    /// A date, with perhaps a `T`, a time and an offset, or a space and a time in UTC.
    pub fn from_yaml(mut text: &str) -> Outcome<Option<Moment>> {
        let rest = &mut text;
        let Some(date) = read_date(rest, Notation::Loose) else {
            return Ok(None);
        };
        let (time, offset) = if rest.is_empty() {
            (Some(Time::midnight()), Some(0))
        } else if eat(rest, 'T') || eat(rest, 't') {
            (read_time(rest, Notation::Loose), read_offset(rest)?)
        } else if !eat_while(rest, |it| it == ' ').is_empty() {
            (
                read_time(rest, Notation::Loose),
                rest.is_empty().then_some(0),
            )
        } else {
            (None, None)
        };
        Ok(time.zip(offset).map(|(time, offset_minutes)| Moment {
            local: date.to_datetime(time),
            offset_minutes,
        }))
    }

    pub fn offset_text(&self, separator: &str) -> String {
        let (sign, minutes) = (
            if self.offset_minutes < 0 { '-' } else { '+' },
            self.offset_minutes.abs(),
        );
        format!("{sign}{:02}{separator}{:02}", minutes / 60, minutes % 60)
    }
}

/// RFC 3339, without the fraction of a second.
impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let zone = if self.offset_minutes == 0 {
            "Z".to_owned()
        } else {
            self.offset_text(":")
        };
        write!(f, "{:.0}{zone}", self.local)
    }
}

fn read_date(rest: &mut &str, notation: Notation) -> Option<Date> {
    let year = read_number(rest, 4..=4).filter(|_| eat(rest, '-'))?;
    let month = read_field(rest, notation).filter(|_| eat(rest, '-'))?;
    Date::new(year, month, read_field(rest, notation)?).ok()
}

fn read_time(rest: &mut &str, notation: Notation) -> Option<Time> {
    let hour = read_field(rest, notation).filter(|_| eat(rest, ':'))?;
    let minute = read_field(rest, notation).filter(|_| eat(rest, ':'))?;
    let second = read_field(rest, notation)?;
    let fraction = match eat(rest, '.') || (notation == Notation::Loose && eat(rest, ',')) {
        true => {
            Some(eat_while(rest, |it| it.is_ascii_digit())).filter(|digits| !digits.is_empty())?
        }
        false => "",
    };
    Time::new(
        hour,
        minute,
        second,
        format!("{fraction:0<FRACTION_DIGITS$.FRACTION_DIGITS$}")
            .parse()
            .ok()?,
    )
    .ok()
}

/// Reads all the rest. Whether hours and minutes may be out of range depends on the release.
fn read_offset(rest: &mut &str) -> Outcome<Option<i16>> {
    if *rest == "Z" {
        return Ok(Some(0));
    }
    let sign = if eat(rest, '+') {
        Some(1)
    } else {
        eat(rest, '-').then_some(-1)
    };
    let hours = read_number(rest, 2..=2).filter(|_| eat(rest, ':'));
    match (
        sign,
        hours,
        read_number(rest, 2..=2).filter(|_| rest.is_empty()),
    ) {
        (Some(sign), Some(hours @ ..24), Some(minutes @ ..60)) => {
            Ok(Some(sign * (hours * 60 + minutes)))
        }
        (Some(_), Some(_), Some(_)) => Err(CallError::Unknown),
        _ => Ok(None),
    }
}

fn read_field(rest: &mut &str, notation: Notation) -> Option<i8> {
    read_number(
        rest,
        if notation == Notation::Loose {
            1..=2
        } else {
            2..=2
        },
    )?
    .try_into()
    .ok()
}

fn read_number(rest: &mut &str, length: RangeInclusive<usize>) -> Option<i16> {
    Some(eat_while(rest, |it| it.is_ascii_digit()))
        .filter(|digits| length.contains(&digits.len()))?
        .parse()
        .ok()
}
