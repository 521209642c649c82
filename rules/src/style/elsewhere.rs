//! What the files around a module's configuration need of it: tfvars, tests, and what only the other tool loads.

use std::ffi::OsStr;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use tflint_module::{FileRole, classify};
use tflint_parser::{Body, Expr, FileKind, Tree, parse};
use tflint_rule_api::Context;

#[derive(Default)]
pub(super) struct Elsewhere {
    /// Those that are set or read there.
    pub variables: FxHashSet<SmolStr>,
    pub locals: FxHashSet<SmolStr>,
}

impl Elsewhere {
    pub fn of(cx: &Context) -> Elsewhere {
        let mut found = Elsewhere::default();
        for file in cx
            .module
            .files
            .iter()
            .filter(|file| file.role == FileRole::Values)
        {
            found.add_assignments(&file.tree.body);
        }
        for folder in [".", "tests"] {
            for kind in [FileKind::Native, FileKind::JsonValues, FileKind::JsonConfig] {
                for text in cx.unloaded_files(folder, |name| kind_of(name) == Some(kind)) {
                    found.add(&parse(text.into_bytes(), kind).tree);
                }
            }
        }
        found
    }

    fn add(&mut self, tree: &Tree) {
        self.add_assignments(&tree.body);
        let runs = tree.body.blocks_named("run").map(|run| &run.body);
        for body in runs.chain([&tree.body]) {
            for block in body.blocks_named("variables") {
                self.add_assignments(&block.body);
            }
        }
        for (_, expr) in tree.exprs() {
            if let Expr::Attribute { base, name } = expr
                && let Expr::Name(root) = tree.expr(*base)
            {
                match root.as_str() {
                    "var" => self.variables.insert(name.text.clone()),
                    "local" => self.locals.insert(name.text.clone()),
                    _ => false,
                };
            }
        }
    }

    fn add_assignments(&mut self, body: &Body) {
        let names = body
            .attributes
            .iter()
            .map(|attribute| attribute.name.text.clone());
        self.variables.extend(names);
    }
}

fn kind_of(name: &OsStr) -> Option<FileKind> {
    let bytes = name.as_encoded_bytes();
    if bytes.ends_with(b"test.hcl") {
        Some(FileKind::Native)
    } else if bytes.ends_with(b"test.json") {
        Some(FileKind::JsonConfig)
    } else {
        classify(name).map(|(kind, _)| kind)
    }
}
