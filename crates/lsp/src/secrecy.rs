//! A literal carries no mark until it reaches something sensitive, so where a value is written counts as well.

use std::collections::HashMap;

use tflint_engine::session::Inspection;
use tflint_infer::{ModuleId, Site};
use tflint_module::{BlockRef, FileId, Place};
use tflint_parser::Span;
use tflint_types::Value;

pub struct Secrecy<'a> {
    inspection: &'a Inspection<'a>,
    secrets: HashMap<(ModuleId, FileId), Vec<Span>>,
}

impl<'a> Secrecy<'a> {
    pub fn new(inspection: &'a Inspection<'a>) -> Self {
        Secrecy {
            inspection,
            secrets: HashMap::new(),
        }
    }

    /// The value at a place of the open module, marked as sensitive if it may give a secret away.
    pub fn guard(&mut self, value: &Value, place: Place) -> Value {
        let is_secret =
            self.is_secret(self.inspection.module, place) || self.comes_from_secret(value);
        if is_secret {
            value.clone().sensitive()
        } else {
            value.clone()
        }
    }

    fn comes_from_secret(&mut self, value: &Value) -> bool {
        let (program, mut parts) = (self.inspection.program, Vec::new());
        value.for_each_part(|part| parts.push(part));
        let origin =
            Site::of_origin(value.origin).filter(|_| parts.is_empty() && value.is_wholly_known());
        origin.is_some_and(|site| {
            self.is_secret(site.module, site.anchor.place(program.module(site.module)))
        }) || parts.into_iter().any(|part| self.comes_from_secret(part))
    }

    fn is_secret(&mut self, id: ModuleId, Place { file, span }: Place) -> bool {
        let secrets = self.secrets.entry((id, file)).or_insert_with(|| {
            let module = self.inspection.program.module(id);
            let variables = module
                .variables
                .iter()
                .filter(|it| it.sensitive)
                .map(|it| &it.declaration);
            let outputs = module
                .outputs
                .iter()
                .filter(|it| it.sensitive)
                .map(|it| &it.declaration);
            let blocks = variables
                .chain(outputs)
                .filter(|it: &&BlockRef| it.file == file)
                .map(|it| it.block.span);
            blocks.chain(self.inspection.secrets(id, file)).collect()
        });
        secrets
            .iter()
            .any(|secret| secret.start < span.end && span.start < secret.end)
    }
}
