use tflint_module::{Version, VersionConstraint};

fn version(text: &str) -> Version {
    Version::parse(text).unwrap()
}

fn constraint(text: &str) -> VersionConstraint {
    VersionConstraint::parse(text).unwrap()
}

#[test]
fn versions_print_with_three_numbers() {
    assert_eq!(
        ["1", "v1.2", "1.2.3-rc.1+x"].map(|text| version(text).to_string()),
        ["1.0.0", "1.2.0", "1.2.3"]
    );
}

#[test]
fn operators() {
    for (text, allowed, refused) in [
        ("1.2", "1.2.0", "1.2.1 1.1.9"),
        ("=v1.2.3", "1.2.3", "1.2.4"),
        ("> 1.2, <= 1.4", "1.2.1 1.4.0", "1.2.0 1.4.1"),
        (
            ">=1.2,<1.4,!=1.3.1",
            "1.2.0 1.3.0 1.3.99",
            "1.1.9 1.3.1 1.4.0",
        ),
        ("~> 1", "1.0.0 2.0.0", "0.9.0"),
        ("~> 1.2", "1.2.0 1.99.0", "1.1.0 2.0.0"),
        ("~> 1.2.3", "1.2.3 1.2.99", "1.2.2 1.3.0"),
        ("> 1.2.0-beta", "1.2.0", "1.1.9"),
        ("<= 1.2.0-beta", "1.1.9", "1.2.0"),
        ("!= 1.2.0-beta", "1.2.0", ""),
    ] {
        for (releases, expected) in [(allowed, true), (refused, false)] {
            for release in releases.split_whitespace() {
                assert_eq!(
                    constraint(text).allows(version(release)),
                    expected,
                    "{text} {release}"
                );
            }
        }
    }
}

#[test]
fn invalid_constraints() {
    for text in [
        "",
        ">= 1,",
        ">= 1 < 2",
        "=> 1",
        "== 1",
        "^1.0",
        "1.x",
        "1.",
        "1.*",
        "latest",
        "1+",
        "99999999999999999999",
    ] {
        assert_eq!(VersionConstraint::parse(text), None, "{text}");
    }
}

#[test]
fn questions_about_the_range() {
    let range = constraint(">= 1.2, != 1.2.0").and(&constraint("< 1.4"));
    assert!(!range.allows_below(version("1.2.1")) && range.allows_below(version("1.2.2")));
    assert!(range.allows_from(version("1.3.9")) && !range.allows_from(version("1.4")));
    assert_eq!(range.exact(), None);
    assert_eq!(
        constraint(">= 1.2.3, <= 1.2.4, != 1.2.3").exact(),
        Some(version("1.2.4"))
    );
    assert!(
        VersionConstraint::default().is_any() && constraint(">= 0").is_any() && !range.is_any()
    );

    let empty = constraint("> 2, < 1");
    assert!(!empty.allows_below(version("9")) && !empty.allows_from(version("0")));
}

#[test]
fn exclusions_past_the_limit_are_ignored() {
    let terms: Vec<_> = (0..1000).map(|patch| format!("!= 1.0.{patch}")).collect();
    let many = constraint(&terms.join(","));
    assert!(!many.allows(version("1.0.63")) && many.allows(version("1.0.64")));
}
