use std::fs;
use std::path::Path;

use tflint_parser::Span;

use crate::splice::{Splice, apply_to_text};
use crate::{FileChange, Secret, diff, write, write_all};

fn change(path: &Path, before: &str, after: &str) -> FileChange {
    let places = before
        .match_indices("hunter2")
        .zip(after.rmatch_indices("hunter2"));
    let secrets = places
        .map(|((at, it), (start_after, _))| Secret {
            before: Span::new(at, at + it.len()),
            start_after,
        })
        .collect();
    FileChange {
        path: path.to_owned(),
        before: before.into(),
        after: after.into(),
        secrets,
        set: 0,
    }
}

fn patch(name: &str, before: &str, after: &str) -> String {
    String::from_utf8(diff(
        &[change(&Path::new("/base").join(name), before, after)],
        Path::new("/base"),
    ))
    .unwrap()
}

/// Each piece as `old>new`.
fn trimmed(old: &str, new: &str) -> Vec<String> {
    let whole = Span::new(0, old.len());
    let comments: Vec<Span> = old
        .match_indices("/*?*/")
        .map(|(at, it)| Span::new(at, at + it.len()))
        .collect();
    let pieces = Splice {
        span: whole,
        text: new.to_owned(),
    }
    .trimmed(old, &comments);
    assert_eq!(apply_to_text(old, whole, &pieces), new);
    pieces
        .iter()
        .map(|it| format!("{}>{}", &old[it.span.range()], it.text))
        .collect()
}

#[test]
fn edits_hold_only_what_changes() {
    assert_eq!(trimmed("var.nmae", "var.name"), ["nmae>name"]);
    assert_eq!(trimmed("var.é", "var.è"), ["é>è"]);
    assert_eq!(trimmed("[a, b]", "toset([a, b])"), [">toset(", ">)"]);
    assert_eq!(trimmed("\"${a}\"", "a"), ["\"${>", "}\">"]);
    assert_eq!(trimmed("f(a /*?*/, b)", "g(a /*?*/, c)"), ["f>g", "b>c"]);
    assert_eq!(trimmed("a\r\n", "a\n"), ["\r\n>\n"]);
    assert_eq!(trimmed("same", "same"), [""; 0]);
}

#[test]
fn a_patch_has_three_lines_of_context() {
    let expected = "--- a/m/main.tf\n+++ b/m/main.tf\n@@ -2,5 +2,5 @@\n 2\n 3\n 4\n-5\n+five\n 6\n\\ No newline at end of file\n";
    assert_eq!(
        patch("m/main.tf", "1\n2\n3\n4\n5\n6", "1\n2\n3\n4\nfive\n6"),
        expected
    );
    assert_eq!(
        patch("a b.tf", "1\n", ""),
        "--- a/a b.tf\t\n+++ b/a b.tf\t\n@@ -1,1 +0,0 @@\n-1\n"
    );
}

#[test]
fn context_stops_short_of_a_secret() {
    let found = patch(
        "a.tf",
        "0\n1\n2\n3\nhunter2\n5\n6\n7\n",
        "0\n1\ntwo\n3\nhunter2\nfive\n6\n7\n",
    );
    assert_eq!(
        found,
        "--- a/a.tf\n+++ b/a.tf\n@@ -2,3 +2,3 @@\n 1\n-2\n+two\n 3\n@@ -6,2 +6,2 @@\n-5\n+five\n 6\n"
    );
    // The shortest diff would move the secret.
    assert!(!patch("a.tf", "1\n2\n3\nhunter2\n", "hunter2\n1\n2\n3\n").contains("hunter2"));
}

#[test]
fn a_file_that_changed_meanwhile_is_kept() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("main.tf");
    fs::write(&path, "old, and more").unwrap();
    let error = write(&change(&path, "old", "new")).unwrap_err();
    assert_eq!(
        error.message,
        "cannot fix this file: it changed while it was being checked; run the command again"
    );
    assert_eq!(fs::read_to_string(&path).unwrap(), "old, and more");
    fs::remove_file(&path).unwrap();
    let error = write(&change(&path, "old", "new")).unwrap_err();
    assert_eq!(
        error.message,
        "cannot fix this file: it was removed while it was being checked"
    );
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
}

#[test]
fn files_that_share_a_fix_are_written_together() {
    let directory = tempfile::tempdir().unwrap();
    let paths = ["a.tf", "b.tf", "c.tf"].map(|name| directory.path().join(name));
    paths
        .iter()
        .zip(["old", "other", "old"])
        .for_each(|(path, text)| fs::write(path, text).unwrap());
    let mut changes = paths.each_ref().map(|path| change(path, "old", "new"));
    changes[2].set = 1;
    let errors = write_all(&changes);
    assert_eq!(
        errors
            .iter()
            .map(|it| it.path.clone().unwrap())
            .collect::<Vec<_>>(),
        paths[..2]
    );
    assert_eq!(
        errors[0].message,
        "cannot fix this file: it shares a fix with a file that cannot be written"
    );
    assert_eq!(
        paths.map(|path| fs::read_to_string(path).unwrap()),
        ["old", "other", "new"]
    );
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 3);
}
