//! A file that a function needs, that is not there, and that nothing is going to create.

use std::path::Path;

use tflint_module::{ExprRef, Module, Resource};
use tflint_parser::{Expr, TemplatePart};
use tflint_types::{Shape, Text};

use super::Call;
use crate::eval::Evaluator;
use crate::event::{Circumstance, Evidence};
use crate::graph::Node;
use crate::instance::Validity;
use crate::problem::Problem;
use crate::site::Site;

impl Evaluator<'_, '_> {
    /// The call's first argument is the path. Its result stays unknown, since a step before
    /// Terraform may still supply the file.
    pub(super) fn check_file_exists(&mut self, call: &Call) {
        // A provisioner reads its files during apply, after any other resource may have written them.
        if matches!(
            self.graph.nodes.get(self.node.index()),
            Some(Node::ResourceBody(_))
        ) {
            return;
        }
        let Some(argument) = call.arguments.first().filter(|path| !path.holds_secret()) else {
            return;
        };
        let Some(path) = self.file_path(argument) else {
            return;
        };
        let program = self.run.program;
        let Some(absence) = program.environment.absence(&path) else {
            return;
        };
        self.run.fuel -= 1_000;
        self.run.limit_reuse(Validity::UntilEdit);
        let author = Site::of_origin(argument.origin).map(|site| site.module);
        let ids = [self.id, self.run.root].into_iter().chain(author);
        let involved: Vec<&Module> = ids.map(|id| program.module(id)).collect();
        let is_own = involved
            .iter()
            .any(|module| path.starts_with(&module.directory));
        // Roots hand results on to one another in files that they write beside themselves.
        let may_come_from_other_root = !is_own && absence.is_in_module && absence.similar.is_none();
        if may_come_from_other_root || involved.iter().any(|module| may_write(module, &path)) {
            return;
        }
        let problem = Problem::MissingFile {
            function: call.name.into(),
            path,
            is_anchored: matches!(argument.shape, Shape::String(Text::Path(_))),
            absent: absence.name,
            similar: absence.similar,
        };
        self.raise(
            call.written_at(0),
            problem,
            Evidence::FailsSometimes(Circumstance::FileAbsent),
        );
    }
}

fn may_write(module: &Module, path: &Path) -> bool {
    module.resources.iter().any(|resource| {
        let destination = match resource.type_name.as_str() {
            "local_file" | "local_sensitive_file"
                if resource.mode == tflint_module::ResourceMode::Managed =>
            {
                "filename"
            }
            "archive_file" => "output_path",
            "template_dir" | "external" => return true,
            _ => return runs_command(resource),
        };
        let mut arguments = resource.arguments.iter();
        arguments
            .any(|argument| argument.name == destination && may_name(module, argument.value, path))
    })
}

fn runs_command(resource: &Resource) -> bool {
    let mut labels = resource
        .provisioning
        .iter()
        .flat_map(|provisioner| &provisioner.block.labels);
    labels.any(|label| label.text == "local-exec")
}

/// Goes by the end of the file's name, where that is written out.
fn may_name(module: &Module, expr: ExprRef, path: &Path) -> bool {
    let ending: &str = match module.expr(expr) {
        Expr::String(text) => text,
        Expr::Template(parts) => match parts.last() {
            Some(TemplatePart::Text(text)) => text,
            _ => "",
        },
        _ => "",
    };
    let name = ending.rsplit('/').next().unwrap_or(ending);
    path.to_string_lossy().ends_with(name)
}
