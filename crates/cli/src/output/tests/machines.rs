//! The formats that programs read, and what holds for every format.

use clap::ValueEnum;
use serde_json::{Value, json};

use super::*;

fn parsed(format: Format, report: &Report) -> Value {
    serde_json::from_str(&printed(format, report)).unwrap()
}

#[test]
fn compact() {
    let expected = "
2 issue(s) found:

main.tf:2:7: Notice - a list (some_rule)
main.tf:4:7: Error - not a number (some_rule)
";
    assert_text(&printed(Format::Compact, &sample()), expected);
    assert_eq!(printed(Format::Compact, &report(Vec::new())), "");
}

#[test]
fn json() {
    let nothing = json!({"checked": 0, "total": 0, "percent": 100});
    let range = |file: &str, line: usize, start: usize, end: usize| json!({ "filename": file, "start": { "line": line, "column": start }, "end": { "line": line, "column": end } });
    let document = parsed(Format::Json, &sample());
    let expected = json!({
        "rule": { "name": "some_rule", "severity": "error", "link": "rules/src/some_rule.md" },
        "message": "not a number", "label": "string", "help": "convert it", "notes": ["A note."],
        "range": range("main.tf", 4, 7, 12),
        "related": [{ "message": "set here", "range": range("main.tf", 2, 3, 6) }],
        "callers": [range("../my env/main.tf", 1, 5, 10)],
        "fixable": true, "fixed": false,
        "fix": { "title": "write f(var.x)", "safety": "unsafe", "edits": [{ "range": range("main.tf", 4, 7, 12), "text": "f(var.x)" }] },
    });
    assert_eq!(document["issues"][1], expected);
    assert_eq!(document["issues"][0]["rule"]["severity"], "info");
    assert_eq!(document["issues"][2]["fixed"], true);
    assert_eq!(
        document["errors"],
        json!([{ "message": "../gone: no such directory", "severity": "error" }])
    );
    let summary = json!({
        "modules": 1, "files": 2, "errors": 1, "warnings": 0, "notices": 1, "fixed": 1, "safe_fixes": 0, "unsafe_fixes": 1,
        "baselined": 0,
            "coverage": {"resources": nothing, "calls": nothing, "inputs": nothing, "files": nothing}, "unchecked_calls": 0, "unchecked_providers": [], "limited_modules": [],
    });
    assert_eq!(document["summary"], summary);
    assert_eq!(complaints(Format::Json, &sample()), "");
}

#[test]
fn junit() {
    let expected = r#"
<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite tests="3" failures="3" time="0" name="">
    <properties/>
    <testcase classname="main.tf" name="some_rule main.tf:2,7-3,5" time="0">
      <failure message="main.tf:2,7-3,5: a list" type="Notice">Notice: a list
Rule: some_rule
Range: main.tf:2,7-3,5</failure>
    </testcase>
    <testcase classname="main.tf" name="some_rule main.tf:4,7-12" time="0">
      <failure message="main.tf:4,7-12: not a number" type="Error">Error: not a number
Rule: some_rule
Range: main.tf:4,7-12
main.tf:4:7: string
main.tf:2:3: set here
../my env/main.tf:1:5: passed here
A note.
help: convert it
fix: write f(var.x) (--fix --unsafe-fixes)</failure>
    </testcase>
    <testcase classname="../gone" name="application_error" time="0">
      <failure message="../gone: no such directory" type="error">Error: ../gone: no such directory</failure>
    </testcase>
  </testsuite>
</testsuites>
"#;
    assert_text(&printed(Format::Junit, &sample()), expected);
}

#[test]
fn checkstyle() {
    let expected = r#"
<?xml version="1.0" encoding="UTF-8"?>
<checkstyle>
  <file name="../gone">
    <error source="(application)" line="0" column="0" severity="error" message="no such directory" link="" rule="(application)"/>
  </file>
  <file name="main.tf">
    <error source="some_rule" line="2" column="7" severity="info" message="a list" link="rules/src/some_rule.md" rule="some_rule"/>
    <error source="some_rule" line="4" column="7" severity="error" message="not a number" link="rules/src/some_rule.md" rule="some_rule"/>
  </file>
</checkstyle>
"#;
    assert_text(&printed(Format::Checkstyle, &sample()), expected);
}

#[test]
fn github_puts_errors_first_and_paths_from_the_root() {
    let expected = "
::error file=gone,title=tflint-rs::gone: no such directory
::error file=app/main.tf,line=4,endLine=4,col=7,endColumn=12,title=some_rule::app/main.tf:4:7: not a number (some_rule)\
%0Aapp/main.tf:4:7: string%0Aapp/main.tf:2:3: set here%0Amy env/main.tf:1:5: passed here%0AA note.%0Ahelp: convert it\
%0Afix: write f(var.x) (--fix --unsafe-fixes)
::notice file=app/main.tf,line=2,endLine=3,title=some_rule::app/main.tf:2:7: a list (some_rule)
";
    assert_text(
        printed(Format::Github, &sample())
            .split("Checked")
            .next()
            .unwrap(),
        expected,
    );
}

#[test]
fn github_escapes_properties_and_names_no_file_for_a_flag() {
    let in_file = |path| {
        finding(
            Severity::Warning,
            "%0A",
            label(at(&source(path, "x"), "x"), ""),
        )
    };
    let expected = "
::warning file=a%2Cb%3A%25.tf,line=1,endLine=1,col=1,endColumn=2,title=some_rule::a,b:%25.tf:1:1: %250A (some_rule)
::warning title=some_rule::<--var x>:1:1: %250A (some_rule)
Checked 1 module (2 files): 2 warnings.
";
    assert_text(
        &printed(
            Format::Github,
            &report(vec![in_file("/repo/a,b:%.tf"), in_file("<--var x>")]),
        ),
        expected,
    );
}

#[test]
fn gitlab() {
    let issues = parsed(Format::Gitlab, &sample());
    let expected = json!({
        "description": "a list", "check_name": "some_rule", "fingerprint": issues[0]["fingerprint"], "severity": "info",
        "location": { "path": "app/main.tf", "lines": { "begin": 2, "end": 3 } },
    });
    assert_eq!(
        (&issues[0], issues.as_array().unwrap().len()),
        (&expected, 2)
    );
    assert_ne!(issues[0]["fingerprint"], issues[1]["fingerprint"]);
}

#[test]
fn sarif() {
    let place = |uri: &str, line: usize, start: usize, end: usize| {
        let region =
            json!({ "startLine": line, "startColumn": start, "endLine": line, "endColumn": end });
        json!({ "artifactLocation": { "uri": uri, "uriBaseId": "%SRCROOT%" }, "region": region })
    };
    let primary = place("app/main.tf", 4, 7, 12);
    let expected = json!({
        "ruleId": "some_rule", "level": "error",
        "message": { "text": "not a number\n[set here](1)\n[passed here](2)\nA note.\nhelp: convert it\n\
                              fix: write f(var.x) (--fix --unsafe-fixes)" },
        "locations": [{ "physicalLocation": primary }],
        "relatedLocations": [
            { "id": 1, "physicalLocation": place("app/main.tf", 2, 3, 6), "message": { "text": "set here" } },
            { "id": 2, "physicalLocation": place("my%20env/main.tf", 1, 5, 10), "message": { "text": "passed here" } },
        ],
        "fixes": [{
            "description": { "text": "write f(var.x)" },
            "artifactChanges": [{
                "artifactLocation": primary["artifactLocation"],
                "replacements": [{ "deletedRegion": primary["region"], "insertedContent": { "text": "f(var.x)" } }],
            }],
            "properties": { "safety": "unsafe" },
        }],
        "partialFingerprints": { "tflint-rs/v1": parsed(Format::Gitlab, &sample())[1]["fingerprint"] },
    });
    let run = &parsed(Format::Sarif, &sample())["runs"][0];
    assert_eq!(run["results"].as_array().unwrap()[1..], [expected]);
    assert_eq!(run["results"][0]["level"], "note");
    assert_eq!(
        run["tool"]["driver"]["rules"][0]["shortDescription"]["text"],
        "Finds things."
    );
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert_eq!(
        run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"],
        "gone: no such directory"
    );
}

#[test]
fn sarif_messages_hold_no_link_or_placeholder() {
    for (message, expected) in [
        ("[a](b) {0}", "[a] (b) {{0}}"),
        ("{ a = x[0] }", "{ a = x[0] }"),
    ] {
        let report = report(vec![finding(
            Severity::Error,
            message,
            label(at(&source("/repo/a.tf", "x"), "x"), ""),
        )]);
        assert_eq!(
            parsed(Format::Sarif, &report)["runs"][0]["results"][0]["message"]["text"],
            expected
        );
    }
}

const HOSTILE: &str = "::error::a\n ::error::b\r<x y=\"]]>&\0\u{1b}[2J\u{9b}\u{202e}\u{2028}\u{ffff}##[error] ###VSO[task] ##teamcity[c]";

fn hostile_report() -> Report {
    let path = format!("/repo/app/{HOSTILE}");
    let range = at(&source(&path, HOSTILE), HOSTILE);
    let with_fix = |state| Diagnostic {
        related: vec![label(range.clone(), HOSTILE)],
        notes: vec![HOSTILE.to_owned()],
        help: Some(HOSTILE.to_owned()),
        fix: fix(range.clone(), HOSTILE, Safety::Safe, state),
        ..finding(Severity::Error, HOSTILE, label(range.clone(), HOSTILE))
    };
    let mut report = report(vec![
        with_fix(FixState::Offered),
        with_fix(FixState::Applied),
    ]);
    report.errors = vec![RunError::at(&path, HOSTILE), RunError::new(HOSTILE)];
    report
        .summary
        .unchecked_providers
        .insert(HOSTILE.to_owned());
    report.summary.limited_modules.push(path.into());
    report
}

#[test]
fn text_stays_text() {
    for &format in Format::value_variants() {
        let text = printed(format, &hostile_report()) + &complaints(format, &hostile_report());
        for active in [
            "\0",
            "\r",
            "\u{1b}",
            "\u{9b}",
            "\u{202e}",
            "\u{2028}",
            "\u{ffff}",
            "##[",
            "##VSO[",
            "##teamcity[",
        ] {
            assert!(!text.contains(active), "{format:?} printed {active:?}");
        }
        let commands = text
            .lines()
            .filter(|line| line.trim_start().starts_with("::"))
            .count();
        assert_eq!(
            commands,
            if format == Format::Github { 3 } else { 0 },
            "{format:?}"
        );
    }
    for format in [Format::Junit, Format::Checkstyle] {
        let text = printed(format, &hostile_report());
        assert!(
            text.contains("&lt;x y=&quot;]]&gt;&amp;") && !text.contains("<x"),
            "{text}"
        );
    }
}

#[test]
fn json_reads_back_unchanged() {
    assert_eq!(
        parsed(Format::Json, &hostile_report())["issues"][0]["message"],
        HOSTILE
    );
}

#[test]
fn an_unknown_format_lists_the_known() {
    assert_eq!("sarif".parse(), Ok(Format::Sarif));
    let expected = "unknown format \"xml\"; the formats are default, compact, json, sarif, junit, checkstyle, github, gitlab";
    assert_eq!("xml".parse::<Format>(), Err(expected.to_owned()));
}

#[test]
fn no_two_junit_tests_have_one_name() {
    let mut report = sample();
    report.diagnostics.push(report.diagnostics[0].clone());
    report.errors.push(report.errors[0].clone());
    let text = printed(Format::Junit, &report);
    assert!(
        text.contains(r#"name="some_rule main.tf:2,7-3,5 (2)""#),
        "{text}"
    );
    assert!(text.contains(r#"name="application_error (2)""#), "{text}");
}

#[test]
fn every_format_tells_of_a_limit() {
    let mut report = sample();
    report.summary.limited_modules.push("/repo/app/big".into());
    for &format in <Format as clap::ValueEnum>::value_variants() {
        let text = printed(format, &report) + &complaints(format, &report);
        assert!(text.contains("big") && text.contains("limit"), "{format:?}");
    }
}

#[test]
fn sarif_has_results_unless_the_run_could_not_start() {
    let results = |report: &Report| {
        parsed(Format::Sarif, report)["runs"][0]
            .get("results")
            .cloned()
    };
    let failure = Report {
        errors: sample().errors,
        ..Report::default()
    };
    assert_eq!(results(&failure), None);
    assert_eq!(results(&report(Vec::new())), Some(json!([])));
}
