use std::hash::{BuildHasher, RandomState};

use super::*;

/// A literal; `#3` is a count and `~3` a 53-bit float.
fn operand(text: &str) -> Result<Number, NumberError> {
    match text.split_at(1) {
        ("#", count) => Ok(count.parse::<i64>().unwrap().into()),
        ("~", float) => Number::from_f64(float.parse().unwrap()),
        _ => Number::parse(text),
    }
}

/// Applies the operators from left to right.
fn calculate(text: &str) -> Result<Number, NumberError> {
    let words: Vec<&str> = text.split(' ').collect();
    words[1..]
        .chunks(2)
        .try_fold(operand(words[0])?, |left, step| {
            let right = operand(step[1])?;
            match step[0] {
                "+" => left.plus(&right),
                "-" => left.minus(&right),
                "*" => left.times(&right),
                "/" => left.divided_by(&right),
                _ => left.modulo(&right),
            }
        })
}

#[test]
fn prints_what_terraform_prints() {
    let third = format!("0.{}5", "3".repeat(154));
    let huge = format!("1{}", "0".repeat(400));
    for (text, expected) in [
        ("0.1 + 0.2", "0.3"),
        ("1 / 3", &third),
        ("1e400", &huge),
        ("0.12345678901234567890123", "0.12345678901234567890123"),
        ("18446744073709551616 + 1", "18446744073709551617"),
        ("9223372036854775807 + 1", "9223372036854775808"),
        ("-9223372036854775808 / -1", "9223372036854775808"),
        ("#9223372036854775807 * #3", "27670116110564327421"),
        ("~4611686018427387904", "4611686018427388000"),
        ("~9007199254740992 + ~1", "9007199254740992"),
        ("#1 / #4", "0.25"),
        ("2.5 % 2", "0.5"),
        ("-7 % 2", "-1"),
        ("7 % 0", "7"),
        ("-0", "-0"),
        ("0 * -1", "-0"),
        ("0 / -1", "-0"),
        ("-0 + 0", "0"),
        ("-1 / 0", "-Inf"),
        ("1 / inf", "0"),
        ("+.50", "0.5"),
        ("007.", "7"),
        ("1.5p3", "12"),
        ("0e999999999", "0"),
        ("0 / 0", "Invalid"),
        ("Inf - Inf", "Invalid"),
        ("Inf * 0", "Invalid"),
        ("#1 / #3", "Inexact"),
        ("~0.1", "Inexact"),
        ("1e999999999", "Inexact"),
        ("1e19000 * 1e19000", "Inexact"),
    ] {
        let found =
            calculate(text).map_or_else(|error| format!("{error:?}"), |number| number.to_string());
        assert_eq!(found, expected, "{text}");
    }
}

#[test]
fn rejects_what_tonumber_rejects() {
    for text in [
        "", ".", "-", "--1", " 1", "1 ", "1e", "e1", "1.2.3", "1_000", "0x10", "INF", "NaN",
        "1e1.5", "１",
    ] {
        assert_eq!(Number::parse(text), Err(NumberError::Invalid), "{text}");
    }
}

#[test]
fn orders_and_hashes_by_value() {
    let rising: &[&[&str]] = &[
        &["-Inf"],
        &["-1e400"],
        &["-2.5", "~-2.5"],
        &["0", "-0", "#0"],
        &["1e-400"],
        &["0.3", "0.1 + 0.2"],
        &["1", "#1", "1.0", "0.5 * 2"],
        &["1e400"],
        &["Inf", "1 / 0"],
    ];
    let ranked = || {
        rising
            .iter()
            .enumerate()
            .flat_map(|(rank, all)| all.iter().map(move |text| (rank, text)))
    };
    let hasher = RandomState::new();
    for ((i, a), (j, b)) in ranked().flat_map(|a| ranked().map(move |b| (a, b))) {
        let (a, b) = (calculate(a).unwrap(), calculate(b).unwrap());
        assert_eq!(a.cmp(&b), i.cmp(&j), "{a} against {b}");
        assert!(
            i != j || hasher.hash_one(&a) == hasher.hash_one(&b),
            "{a} against {b}"
        );
    }
}

#[test]
fn stays_small() {
    assert_eq!(size_of::<Option<Number>>(), 16);
}
