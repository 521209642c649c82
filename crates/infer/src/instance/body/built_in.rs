//! The arguments whose types Terraform itself defines: those of provisioners, connections and imports.

use smol_str::SmolStr;
use tflint_module::{BlockRef, ExprRef, provisioning_argument_type};
use tflint_types::{Type, convert};

use crate::eval::Evaluator;
use crate::event::ObserverKind;
use crate::problem::{Fault, Problem, Role};

impl<'a, 'p: 'a> Evaluator<'a, 'p> {
    /// A `provisioner` or a `connection` block.
    pub(super) fn provisioning(&mut self, block: &BlockRef) {
        for argument in block.arguments() {
            let id = argument.value.id;
            let value = self.evaluate(argument.value);
            self.observe(id, &value, ObserverKind::Argument);
            let Some(ty) = provisioning_argument_type(block, &argument.name) else {
                continue;
            };
            let ty = self.constraint(&ty);
            if value.is_unknown() || value.holds_failure() {
                continue;
            }
            if let Err(mismatch) = convert(&value, &ty) {
                let label = block.block.labels.first().unwrap_or(&block.block.kind);
                let role = Role::ResourceArgument {
                    owner: label.text.clone(),
                    name: argument.name,
                };
                let certainty = mismatch.certainty;
                let fault = Fault::Mismatch(mismatch);
                self.fail_unless(id, Problem::Unfit { role, value, fault }, certainty);
            }
        }
        for nested in block
            .all_nested()
            .filter(|nested| nested.block.kind.text != "dynamic")
        {
            self.provisioning(&nested);
        }
    }

    pub(super) fn import_id(&mut self, id: ExprRef) {
        self.enter_file(id.file);
        let value = self.eval_as(id.id, &Type::String, || Role::ResourceArgument {
            owner: SmolStr::new_inline("import"),
            name: SmolStr::new_inline("id"),
        });
        self.check_import_id(id.id, &value);
    }
}
