//! Replays whole configurations whose verdicts Terraform gave.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tflint_engine::{Checker, FixSearch, Settings, Severity};
use tflint_module::MemoryFiles;

#[derive(Default)]
struct Score {
    failing: usize,
    /// The ids of failing configurations with no error or warning.
    missed: Vec<String>,
    /// The errors and warnings on valid ones, by id.
    false_findings: BTreeMap<String, Vec<String>>,
}

impl Score {
    fn assert_at_least(&self, percent: usize) {
        let found = self.failing - self.missed.len();
        println!("{found} of {} failures found", self.failing);
        assert!(self.false_findings.is_empty(), "{:#?}", self.false_findings);
        assert!(
            100 * found >= percent * self.failing,
            "missed: {:?}",
            self.missed
        );
    }
}

/// Findings of the rules `beside_the_point` count neither way.
fn replay(recording: &str, beside_the_point: &[&str]) -> Score {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../testdata/recorded")
        .join(recording);
    let mut score = Score::default();
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let id = case["id"].as_str().unwrap().to_owned();
        let findings = errors_and_warnings(&case["files"], beside_the_point);
        if case["verdict"] == "fails" {
            score.failing += 1;
            score.missed.extend(findings.is_empty().then_some(id));
        } else if case["verdict"] == "valid" && !findings.is_empty() {
            score.false_findings.insert(id, findings);
        }
    }
    assert!(score.failing > 0);
    score
}

fn errors_and_warnings(texts: &Value, beside_the_point: &[&str]) -> Vec<String> {
    let root = PathBuf::from("/project");
    let mut files = MemoryFiles::default();
    let mut directories = Vec::new();
    for (name, text) in texts.as_object().unwrap() {
        let path = root.join(name);
        directories.push(path.parent().unwrap().to_owned());
        files.insert(path, text.as_str().unwrap());
    }
    directories.sort();
    directories.dedup();
    let settings = Settings::plain(&root);
    let checker = Checker::new(&settings, &files, tflint_rules::all());
    let report = checker.check_modules(&directories, FixSearch::Skipped);
    assert!(report.errors.is_empty(), "{:?}", report.errors);
    let diagnostics = report.diagnostics.into_iter();
    diagnostics
        .filter(|finding| finding.severity > Severity::Notice)
        .filter(|finding| !beside_the_point.contains(&finding.rule.name))
        .map(|finding| finding.message)
        .collect()
}

#[test]
fn a_read_under_the_wrong_guard_is_found() {
    replay("guards.jsonl", &[]).assert_at_least(97);
}

#[test]
fn what_stops_a_first_plan_is_found() {
    // A random `try` can really be dead.
    replay("plans.jsonl", &["dead_fallback"]).assert_at_least(97);
}
