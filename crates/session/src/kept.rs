//! An open module with its callees and callers, parsed and analysed as far as they have been needed.

use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflint_check::{Group, Linter};
use tflint_infer::{Callee, DetachedProgram, ModuleId, Trace, Unit};
use tflint_load::{Batch, Interest, Member, mark_needed};
use tflint_module::{FileId, MAX_FILE_BYTES, SourceFile};
use tflint_report::RunError;

use crate::Scope;
use crate::calls::callees_after_edit;

#[derive(Default)]
pub(crate) struct Kept {
    program: DetachedProgram,
    members: Vec<Member>,
    /// By module, as it was before any edit.
    loaded: Vec<Unit>,
    /// The open module, unless it could not be read.
    pub subject: Option<ModuleId>,
    /// By real path.
    pub files: FxHashMap<PathBuf, Held>,
    pub errors: Vec<RunError>,
    /// How far it has been checked since it last changed.
    pub checked: Option<Scope>,
    pub trace: Option<Trace>,
}

pub(crate) struct Held {
    pub file: Arc<SourceFile>,
    pub holders: Vec<(ModuleId, FileId)>,
}

/// An edit that cannot be made in place, such as a call to a module that is not loaded.
pub(crate) struct NeedsLoading;

impl Kept {
    pub fn load(linter: &Linter, batch: &Batch) -> Kept {
        let (group, errors) = linter.load(batch);
        let mut files: FxHashMap<PathBuf, Held> = FxHashMap::default();
        for id in group.program.ids() {
            let module = group.program.module(id);
            for (file_id, file) in module.file_ids().zip(&module.files) {
                let real = linter
                    .files
                    .resolve(&file.path)
                    .unwrap_or_else(|| file.path.clone());
                let held = files.entry(real).or_insert_with(|| Held {
                    file: file.clone(),
                    holders: Vec::new(),
                });
                held.holders.push((id, file_id));
            }
        }
        let subject = group
            .program
            .ids()
            .find(|id| group.interest(*id) == Interest::Asked);
        let loaded = group
            .program
            .ids()
            .map(|id| group.program.unit(id).clone())
            .collect();
        Kept {
            program: group.program.detach(),
            members: group.members,
            loaded,
            subject,
            files,
            errors,
            checked: None,
            trace: None,
        }
    }

    /// Stands in after an internal error, so that the check is not tried again before the next edit.
    pub fn failed() -> Kept {
        Kept {
            checked: Some(Scope::WithCallers),
            ..Kept::default()
        }
    }

    /// A `Kept` whose `work` panics is left empty, and must be dropped.
    pub fn with_group<T>(
        &mut self,
        linter: &Linter,
        work: impl FnOnce(&mut Group, &mut Kept) -> T,
    ) -> T {
        let mut group = self.take_group(linter);
        let result = work(&mut group, self);
        self.put_back(group);
        result
    }

    /// Reads a file again, if one of the modules holds it.
    pub fn update(&mut self, linter: &Linter, real: &Path) -> Result<(), NeedsLoading> {
        let Some(held) = self.files.get(real) else {
            return Ok(());
        };
        let bytes = linter
            .files
            .read(real, MAX_FILE_BYTES)
            .map_err(|_| NeedsLoading)?;
        if bytes == held.file.text.as_bytes() {
            return Ok(());
        }
        let (holders, mut latest) = (held.holders.clone(), held.file.clone());
        let mut group = self.take_group(linter);
        for (id, file_id) in holders {
            let unit = group.program.unit(id);
            let old = unit.module.file(file_id);
            latest = Arc::new(SourceFile::new(
                old.path.clone(),
                old.kind,
                old.role,
                bytes.clone(),
            ));
            let module = unit
                .module
                .with_replaced_files(&[(file_id, latest.clone())]);
            let is_involved = |callee: &Callee| {
                callee
                    .module()
                    .is_some_and(|id| group.members[id.index()].is_involved())
            };
            let callees = match group.program.context(id).driver {
                Some(_) => unit.callees.clone(),
                None => callees_after_edit(&self.loaded[id.index()], &module, is_involved)
                    .ok_or(NeedsLoading)?,
            };
            let unit = Unit {
                module: Arc::new(module),
                callees,
                ..unit.clone()
            };
            group.program = group
                .program
                .with_units(linter.environment(), vec![(id, unit)]);
        }
        mark_needed(&group.program, &mut group.members);
        self.put_back(group);
        self.files
            .entry(real.to_owned())
            .and_modify(|held| held.file = latest);
        (self.checked, self.trace) = (None, None);
        Ok(())
    }

    fn take_group<'a>(&mut self, linter: &'a Linter<'a>) -> Group<'a> {
        let program = take(&mut self.program).attach(linter.environment());
        Group {
            linter,
            program,
            members: take(&mut self.members),
        }
    }

    fn put_back(&mut self, group: Group) {
        (self.program, self.members) = (group.program.detach(), group.members);
    }
}
