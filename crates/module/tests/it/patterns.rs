use tflint_module::TextPattern;

/// In a pattern, `?` is a name and `*` is anything.
fn pattern(text: &str) -> TextPattern {
    let part = |c: char| match c {
        '?' => TextPattern::name(),
        '*' => TextPattern::anything(),
        _ => TextPattern::literal(&c.to_string()),
    };
    TextPattern::concat(&text.chars().map(part).collect::<Vec<_>>())
}

fn fits(pattern: &str, text: &str) -> bool {
    let Some(first) = pattern.chars().next() else {
        return text.is_empty();
    };
    let rest = &pattern[1..];
    let reach = match first {
        '?' => text.find('/').unwrap_or(text.len()),
        '*' => text.len(),
        _ => return text.starts_with(first) && fits(rest, &text[1..]),
    };
    (0..=reach).any(|taken| fits(rest, &text[taken..]))
}

/// Every text of these letters up to a length.
fn texts(letters: &str, length: usize) -> Vec<String> {
    let mut all = vec![String::new()];
    if length > 0 {
        for shorter in texts(letters, length - 1) {
            all.extend(letters.chars().map(|letter| format!("{letter}{shorter}")));
        }
    }
    all
}

#[test]
fn two_patterns_overlap_if_some_text_fits_both() {
    let patterns = texts("a/?*", 3);
    let witnesses = texts("a/", 6);
    let fitting = |pattern: &String| witnesses.iter().map(|text| fits(pattern, text)).collect();
    let fitting: Vec<Vec<bool>> = patterns.iter().map(fitting).collect();
    for (left, fits_left) in patterns.iter().zip(&fitting) {
        for (right, fits_right) in patterns.iter().zip(&fitting) {
            let expected = fits_left.iter().zip(fits_right).any(|(a, b)| *a && *b);
            assert_eq!(
                pattern(left).overlaps(&pattern(right)),
                expected,
                "{left} {right}"
            );
        }
    }
}
