//! Reports made by hand, so that these tests do not follow the wording of any rule.

mod machines;
mod people;

use std::path::Path;
use std::sync::Arc;

use tflint_engine::{
    Check, Diagnostic, Edit, Fix, FixState, Label, Position, Range, Report, Rule, RunError,
};
use tflint_engine::{Safety, Severity, Source};
use tflint_parser::Span;

use super::{Format, Printing};

static RULE: Rule = Rule {
    name: "some_rule",
    page: "# some_rule\n\nFinds things. And more.\n",
    check: Check::UnusedIgnore,
};

fn source(path: &str, text: &str) -> Arc<Source> {
    Arc::new(Source {
        path: path.into(),
        text: text.to_owned(),
        secrets: Vec::new(),
    })
}

fn between(source: &Arc<Source>, start: usize, end: usize) -> Range {
    let position = |offset| {
        let mut lines = source.text[..offset]
            .trim_start_matches('\u{feff}')
            .split('\n');
        Position {
            line: lines.clone().count(),
            column: 1 + lines.next_back().unwrap().chars().count(),
        }
    };
    Range {
        source: source.clone(),
        span: Span::new(start, end),
        start: position(start),
        end: position(end),
    }
}

fn at(source: &Arc<Source>, code: &str) -> Range {
    let start = source.text.find(code).unwrap();
    between(source, start, start + code.len())
}

fn label(range: Range, text: &str) -> Label {
    Label {
        range,
        text: text.to_owned(),
    }
}

fn finding(severity: Severity, message: &str, primary: Label) -> Diagnostic {
    let (related, callers, notes) = Default::default();
    Diagnostic {
        rule: &RULE,
        severity,
        message: message.to_owned(),
        primary,
        related,
        callers,
        notes,
        help: None,
        fix: None,
    }
}

fn fix(range: Range, text: &str, safety: Safety, state: FixState) -> Option<Fix> {
    Some(Fix {
        title: format!("write {text}"),
        safety,
        edits: vec![Edit {
            range,
            text: text.to_owned(),
        }],
        state,
    })
}

fn report(diagnostics: Vec<Diagnostic>) -> Report {
    let mut report = Report {
        diagnostics,
        ..Report::default()
    };
    (report.summary.modules, report.summary.files) = (1, 2);
    report
}

/// A notice over two lines, an error with all that a finding can have, a fixed finding and a failure to run.
fn sample() -> Report {
    let main = source(
        "/repo/app/main.tf",
        "locals {\n  a = [\n  1]\n  b = var.x + 1\n  c = old\n}\n",
    );
    let caller = source("/repo/my env/main.tf", "x = \"one\"\n");
    let error = Diagnostic {
        related: vec![label(at(&main, "a ="), "set here")],
        callers: vec![at(&caller, "\"one\"")],
        notes: vec!["A note.".to_owned()],
        help: Some("convert it".to_owned()),
        fix: fix(
            at(&main, "var.x"),
            "f(var.x)",
            Safety::Unsafe,
            FixState::Offered,
        ),
        ..finding(
            Severity::Error,
            "not a number",
            label(at(&main, "var.x"), "string"),
        )
    };
    let fixed = Diagnostic {
        fix: fix(at(&main, "old"), "new", Safety::Safe, FixState::Applied),
        ..finding(Severity::Warning, "outdated", label(at(&main, "old"), ""))
    };
    let notice = finding(Severity::Notice, "a list", label(at(&main, "[\n  1]"), ""));
    Report {
        errors: vec![RunError::at("/repo/gone", "no such directory")],
        ..report(vec![notice, error, fixed])
    }
}

fn printing() -> Printing<'static> {
    static RULES: [&Rule; 1] = [&RULE];
    Printing {
        working_directory: Path::new("/repo/app"),
        root: Path::new("/repo"),
        rules: &RULES,
        color: false,
    }
}

fn printed(format: Format, report: &Report) -> String {
    let mut out = Vec::new();
    super::write(format, report, &printing(), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn complaints(format: Format, report: &Report) -> String {
    let mut out = Vec::new();
    super::write_errors(format, report, &printing(), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[track_caller]
fn assert_text(actual: &str, expected: &str) {
    let actual: Vec<&str> = actual.lines().map(str::trim_end).collect();
    let actual = actual.join("\n");
    assert!(actual.trim() == expected.trim(), "printed:\n{actual}");
}
