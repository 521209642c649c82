//! How each module of a program is used: the roots that run it, and the calls to it.

use std::path::Path;

use tflint_module::CallId;

use crate::program::{Program, Unit, UnitContext};
use crate::root::{Root, RootCertainty, Usage};
use crate::site::ModuleId;

/// By module.
#[derive(Default)]
pub(crate) struct Uses {
    /// Places in the program's roots.
    roots: Vec<Vec<usize>>,
    /// The first unit of a directory has the calls to all its units.
    calls: Vec<Vec<(ModuleId, CallId)>>,
    /// Likewise.
    is_sure_root: Vec<bool>,
}

impl Uses {
    pub fn new(units: &[Unit], contexts: &[UnitContext], roots: &[Root]) -> Uses {
        let first = |id: ModuleId| contexts[id.index()].first_unit.index();
        let mut uses = Uses {
            roots: vec![Vec::new(); units.len()],
            calls: vec![Vec::new(); units.len()],
            is_sure_root: vec![false; units.len()],
        };
        for (index, root) in roots.iter().enumerate() {
            uses.roots[root.module.index()].push(index);
            uses.is_sure_root[first(root.module)] |= root.certainty == RootCertainty::Sure;
        }
        for (caller, unit) in (0..).map(ModuleId).zip(units) {
            for (call, callee) in unit.module.call_ids().zip(&unit.callees) {
                if let Some(callee) = callee.module() {
                    uses.calls[first(callee)].push((caller, call));
                }
            }
        }
        uses
    }
}

impl Program<'_> {
    pub fn roots_of(&self, id: ModuleId) -> impl Iterator<Item = &Root> {
        let places = self.uses().roots[id.index()].iter();
        places.map(|place| &self.roots()[*place])
    }

    /// Every call to the module's directory, once for each unit of the caller.
    ///
    /// For a module that is being checked, these are all in the repository.
    pub fn calls_to(&self, id: ModuleId) -> &[(ModuleId, CallId)] {
        &self.uses().calls[self.context(id).first_unit.index()]
    }

    pub fn usage(&self, id: ModuleId) -> Usage {
        if self.uses().is_sure_root[self.context(id).first_unit.index()] {
            Usage::SureRoot
        } else if self.calls_to(id).is_empty() {
            Usage::Uncalled
        } else {
            Usage::OnlyCalled
        }
    }

    /// The directory in which Terraform runs the module, if that is always the same.
    pub(crate) fn working_directory(&self, id: ModuleId) -> Option<&Path> {
        let mut directories = self
            .roots_of(id)
            .map(|root| root.working_directory.as_path());
        let first = directories.next()?;
        let is_only = self.calls_to(id).is_empty() && directories.all(|other| other == first);
        is_only.then_some(first)
    }
}
