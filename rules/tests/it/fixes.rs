//! `testdata/fixes.md`: each fence is a project, written as a patch of what the fixes do to it.
//!
//! A line that starts with `-` is there only before, and one with `+` only after. A fence marked `safe` is changed by the
//! safe fixes. One marked `unsafe` is left alone by those, and changed by the unsafe ones. `# says: text` must be part of
//! the words of some finding.

use tflint_engine::settings::Flags;
use tflint_engine::{Diagnostic, Safety};

use crate::{Project, split_files};

const PAGE: &str = include_str!("../../../testdata/fixes.md");

fn side(patch: &str, dropped: char) -> String {
    let kept = patch.lines().filter(|line| !line.starts_with(dropped));
    kept.flat_map(|line| [line.get(1..).unwrap_or_default(), "\n"])
        .collect()
}

fn words(finding: &Diagnostic) -> String {
    let help = finding.help.as_deref().unwrap_or_default();
    format!("{}; {}; {help}\n", finding.message, finding.primary.text)
}

#[test]
fn every_example_is_fixed_as_shown() {
    let mut misses = Vec::new();
    for fence in PAGE.split("```").skip(1).step_by(2) {
        let (kind, patch) = fence.split_once('\n').unwrap();
        let project = Project::new(&side(patch, '+'), "");
        let after = split_files(&side(patch, '-'));
        let expected = match kind {
            "diff safe" => vec![(Safety::Safe, &after)],
            "diff unsafe" => vec![(Safety::Safe, &project.files), (Safety::Unsafe, &after)],
            _ => panic!("unknown fence: {kind}"),
        };
        for (safety, files) in expected {
            let fixed = project.fixed(Flags::default(), safety);
            if fixed != *files {
                let text: String = fixed.into_values().collect();
                misses.push(format!("{patch}becomes, with {safety:?} fixes:\n{text}"));
            }
        }
        let report = project.check(Flags::default());
        assert!(!report.diagnostics.is_empty(), "no finding in:\n{patch}");
        let said: String = report.diagnostics.iter().map(words).collect();
        for (_, wanted) in patch.lines().filter_map(|line| line.split_once("# says: ")) {
            if !said.contains(wanted) {
                misses.push(format!("nothing says \"{wanted}\" in:\n{said}"));
            }
        }
    }
    assert!(misses.is_empty(), "\n{}", misses.join("\n\n"));
}
