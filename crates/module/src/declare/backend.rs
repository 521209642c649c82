//! `backend` and `cloud` blocks, which Terraform reads before it knows any variable.

use crate::closest::closest;
use crate::context::Context;
use crate::model::{BlockRef, Dialect, Place};
use crate::problem::{StructureProblem, alternatives, quoted};
use crate::structure::first_non_constant;
use crate::version::Version;

const BACKENDS: [&str; 13] = [
    "azurerm",
    "consul",
    "cos",
    "gcs",
    "http",
    "inmem",
    "kubernetes",
    "local",
    "oci",
    "oss",
    "pg",
    "remote",
    "s3",
];
const OLD_BACKENDS_REMOVED: Version = Version::new(1, 3, 0);
const OLD_BACKENDS: [&str; 7] = [
    "artifactory",
    "atlas",
    "azure",
    "etcd",
    "etcdv3",
    "manta",
    "swift",
];

pub(super) fn check_backend(cx: &mut Context, settings: &[BlockRef]) {
    let blocks = settings.iter().flat_map(BlockRef::all_nested);
    let backends = blocks.filter(|at| matches!(at.block.kind.text.as_str(), "backend" | "cloud"));
    // An override replaces the whole block.
    if let Some(backend) = backends.last().filter(|_| !cx.has_unread_override) {
        check_type(cx, &backend);
        check_constants(cx, &backend);
    }
}

fn check_type(cx: &mut Context, backend: &BlockRef) {
    let [label] = &backend.block.labels[..] else {
        return;
    };
    let name = label.text.as_str();
    let place = Place {
        file: backend.file,
        span: label.span,
    };
    if OLD_BACKENDS.contains(&name) {
        let message = format!("the `{name}` backend has been removed");
        let help = match name {
            "azure" => "it is now called `azurerm`",
            _ => "move the state to another backend with Terraform 1.2 or older",
        };
        let problem = StructureProblem::new(place, message).with_help(help);
        cx.report_since(OLD_BACKENDS_REMOVED, problem);
    } else if !BACKENDS.contains(&name) && backend.block.kind.text == "backend" {
        let problem = StructureProblem::new(place, format!("unknown backend {}", quoted(name)));
        let problem = match closest(name, BACKENDS) {
            Some(meant) => cx.suggest(problem, name, meant),
            None if name == "cloud" => problem.with_help("write `cloud { ... }`"),
            None => problem.with_help(format!("expected {}", alternatives(BACKENDS))),
        };
        cx.report_unknown(problem);
    }
}

fn check_constants(cx: &mut Context, block: &BlockRef) {
    if cx.dialect == Dialect::OpenTofu {
        return;
    }
    for argument in block.arguments() {
        if let Some(part) = first_non_constant(cx, argument.value) {
            let message = "Terraform allows no reference or function in a backend's settings";
            let help = "write the value out, or pass it to `terraform init` with `-backend-config`";
            let problem = StructureProblem::new(cx.place(part), message).with_help(help);
            cx.report_unless_opentofu(problem);
        }
    }
    for nested in block.all_nested() {
        check_constants(cx, &nested);
    }
}
