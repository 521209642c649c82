//! What is wrong with the form of a test file.

use rustc_hash::FxHashMap;

use super::conditions::check_conditions;
use crate::context::Context;
use crate::model::{BlockRef, Dialect, FileId};
use crate::problem::{StructureProblem, quoted};
use crate::structure::check_test_layout;

pub(super) fn check_test_file(cx: &mut Context, file: FileId) {
    check_test_layout(cx, file);
    let mut first_runs = FxHashMap::default();
    for block in cx.file(file).tree.body.blocks_named("run") {
        let block = block.clone();
        let run = BlockRef { file, block };
        check_conditions(cx, "assertion", &run.conditions("assert"));
        let first = *first_runs.entry(run.label(0)).or_insert(run.header());
        if first != run.header() && cx.dialect == Dialect::Terraform {
            let message = format!("run {} is declared twice", quoted(&run.label(0)));
            let problem = StructureProblem::new(run.header(), message);
            cx.report_unless_opentofu(problem.with_related(first, "first declared here"));
        }
    }
}
