//! The default format.

use tflint_engine::coverage::{Gap, GapReason, ModuleCoverage, Share, Shares};

use super::*;

/// The first finding, without its heading.
fn snippet(diagnostic: Diagnostic) -> String {
    let text = printed(Format::Default, &report(vec![diagnostic]));
    text.lines()
        .skip(1)
        .take_while(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

fn snippet_at(text: &str, code: &str) -> String {
    snippet(finding(
        Severity::Error,
        "wrong",
        label(at(&source("/repo/app/a.tf", text), code), "here"),
    ))
}

#[test]
fn findings_show_causes_and_advice() {
    let expected = r#"
notice[some_rule]: a list
  ┌─ main.tf:2:7
  │
2 │     a = [
  │ ╭───────^
3 │ │   1]
  │ ╰────^

error[some_rule]: not a number
  ┌─ main.tf:4:7
  │
2 │   a = [
  │   --- set here
3 │   1]
4 │   b = var.x + 1
  │       ^^^^^ string
  │
  ┌─ ../my env/main.tf:1:5
  │
1 │ x = "one"
  │     ----- passed here
  │
  = A note.
  = help: convert it
  = fix: write f(var.x) (--fix --unsafe-fixes)

fixed[some_rule]: main.tf:5:7: write new
Checked 1 module (2 files): 1 error and 1 notice left, 1 fixed.
1 finding can be fixed with --fix --unsafe-fixes, which may change a value or a type.
The check is incomplete: 1 failure occurred.
"#;
    assert_text(&printed(Format::Default, &sample()), expected);
    assert_eq!(
        complaints(Format::Default, &sample()),
        "error: ../gone: no such directory\n"
    );
}

#[test]
fn a_fix_does_not_repeat_the_help() {
    let range = at(&source("/repo/app/a.tf", "old"), "old");
    let diagnostic = Diagnostic {
        help: Some("to be current, write new".to_owned()),
        fix: fix(range.clone(), "new", Safety::Safe, FixState::Offered),
        ..finding(Severity::Error, "wrong", label(range, ""))
    };
    assert!(
        snippet(diagnostic).ends_with("= help: to be current, write new\n  = fix: --fix does this")
    );
}

#[test]
fn summary_says_what_was_not_checked() {
    let mut report = report(Vec::new());
    assert_eq!(
        printed(Format::Default, &report),
        "Checked 1 module (2 files): no findings.\n"
    );
    report.summary.baselined = 3;
    let share = |checked, total| Share { checked, total };
    report.summary.coverage.modules.push(ModuleCoverage {
        directory: "/repo/app".into(),
        roots: Vec::new(),
        shares: Shares {
            resources: share(999, 1000),
            calls: share(2, 5),
            ..Shares::default()
        },
        gaps: vec![Gap::new(GapReason::ModuleNotFetched, "acme/vpc/aws")],
    });
    report.summary.limited_modules = vec!["/repo/big".into()];
    let expected = "
Checked 1 module (2 files): no findings.
The baseline hides 3 findings.
Coverage: checked 99% of resources and 40% of module calls. `tflint-rs fetch` brings what is missing, and `tflint-rs coverage` lists it.
Partly checked: `../big`, where evaluation reached a limit.
";
    assert_text(&printed(Format::Default, &report), expected);
}

#[test]
fn a_run_that_checked_nothing_does_not_look_clean() {
    let report = Report {
        errors: vec![RunError::new("no such rule")],
        ..Report::default()
    };
    assert_eq!(printed(Format::Default, &report), "");
    assert_eq!(
        complaints(Format::Default, &report),
        "error: no such rule\n"
    );
}

#[test]
fn encoding_does_not_move_the_marks() {
    for text in ["\u{feff}a = bad\n", "a = bad\r\n", "a = bad"] {
        assert_eq!(snippet_at(text, "bad"), snippet_at("a = bad\n", "bad"));
    }
}

#[test]
fn tabs_wide_characters_and_escapes_line_up() {
    let expected = r"
  ┌─ a.tf:1:10
  │
1 │     日本 = \u001b, bad
  │                    ^^^ here
";
    assert_text(&snippet_at("\t日本 = \u{1b}, bad\n", "bad"), expected);
}

#[test]
fn a_range_over_many_lines_shows_its_ends() {
    let list = format!("[\n{}]", "  1,\n".repeat(1000));
    let expected = "
     ┌─ a.tf:1:5
     │
   1 │   a = [
     │ ╭─────^
   2 │ │   1,
     · │
1001 │ │   1,
1002 │ │ ]
     │ ╰─^ here
";
    assert_text(&snippet_at(&format!("a = {list}\n"), &list), expected);
}

#[test]
fn a_long_line_shows_what_is_near_the_marks() {
    let filler = "1, ".repeat(200_000);
    let expected = "
  ┌─ a.tf:1:600006
  │
1 │ a = [1, 1, 1, 1, 1, 1, 1, 1, 1…1, 1, 1, 1, 1, 1, 1, 1, 1, 1, bad, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1…
  │                                                              ^^^ here
";
    let text = format!("a = [{filler}bad, {filler}]\n");
    assert_text(&snippet_at(&text, "bad"), expected);
    assert!(snippet_at(&text, &text).len() < 300);
}

#[test]
fn a_file_that_does_not_exist_has_a_place() {
    assert!(snippet_at("", "").contains("a.tf:1:1"));
    let value = source("<--var x>", "1 +");
    assert!(
        snippet(finding(
            Severity::Error,
            "wrong",
            label(at(&value, "+"), "")
        ))
        .contains("┌─ <--var x>:1:3")
    );
}

#[test]
fn every_range_can_be_shown() {
    let text = format!(
        "\u{feff}a\r\n\n\té\u{1b}##[\r\r\n\n\n{}\n\n\n日\n",
        "é".repeat(101)
    );
    let file = source("/repo/app/a.tf", &text);
    let is_inside_filler = |at: usize| (30..210).contains(&at) && !at.is_multiple_of(21);
    let offsets: Vec<usize> = (0..=text.len())
        .filter(|at| text.is_char_boundary(*at) && !is_inside_filler(*at))
        .collect();
    for (index, &start) in offsets.iter().enumerate() {
        for &end in &offsets[index..] {
            let range = between(&file, start, end);
            let place = format!("a.tf:{}:{}\n", range.start.line, range.start.column);
            let related = vec![label(at(&file, "日"), "there")];
            let shown = snippet(Diagnostic {
                related,
                ..finding(Severity::Error, "wrong", label(range, "marked"))
            });
            assert!(
                shown.contains(&place) && shown.contains("marked") && shown.contains("there"),
                "{start}..{end}:\n{shown}"
            );
        }
    }
}

#[test]
fn colour_adds_nothing_but_escapes() {
    let mut out = Vec::new();
    crate::output::write(
        Format::Default,
        &sample(),
        &Printing {
            color: true,
            ..printing()
        },
        &mut out,
    )
    .unwrap();
    let coloured = String::from_utf8(out).unwrap();
    assert!(coloured.starts_with('\u{1b}'));
    let stripped: String = coloured
        .split('\u{1b}')
        .skip(1)
        .map(|part| part.split_once('m').unwrap().1)
        .collect();
    assert_eq!(stripped, printed(Format::Default, &sample()));
}
