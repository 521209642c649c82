//! The order of attribute names.

use std::cmp::Ordering;

/// Among this many names, most are ruled out fastest by their length.
const MAX_SCANNED: usize = 16;

/// As `str::cmp`. Most names differ in their first byte, which spares a call to `memcmp`.
#[inline]
pub fn compare_names(a: &str, b: &str) -> Ordering {
    a.as_bytes()
        .first()
        .cmp(&b.as_bytes().first())
        .then_with(|| a.cmp(b))
}

/// The items must be sorted by name.
#[inline]
pub fn find_named<'a, T>(
    items: &'a [T],
    name: &str,
    name_of: impl Fn(&T) -> &str,
) -> Option<&'a T> {
    let mut candidates = items;
    while candidates.len() > MAX_SCANNED {
        let (earlier, later) = candidates.split_at(candidates.len() / 2);
        candidates = match compare_names(name, name_of(&later[0])) {
            Ordering::Less => earlier,
            _ => later,
        };
    }
    candidates.iter().find(|item| name_of(item) == name)
}

#[cfg(test)]
mod tests {
    use super::find_named;

    #[test]
    fn each_name_is_found_among_any_number() {
        for count in 0..70 {
            let mut names: Vec<String> = (0..count).map(|it| format!("{}_a", 2 * it)).collect();
            names.sort();
            for number in 0..2 * count + 2 {
                let name = format!("{number}_a");
                let found = find_named(&names, &name, String::as_str);
                assert_eq!(found, names.iter().find(|other| **other == name));
            }
        }
    }
}
