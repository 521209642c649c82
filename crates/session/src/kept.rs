//! An open module with its callees and callers, parsed and analysed as far as they have been needed.

use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflint_check::{Group, Linter};
use tflint_infer::{Callee, DetachedProgram, ModuleId, Ownership, Trace, Unit};
use tflint_load::{Batch, CallTarget, Interest, Member, target_in};
use tflint_module::{Call, FileId, MAX_FILE_BYTES, Module, ModuleSource, SourceFile};
use tflint_report::RunError;

use crate::Scope;
use crate::stages::environment;

#[derive(Default)]
pub(crate) struct Kept {
    program: DetachedProgram,
    members: Vec<Member>,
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
        let (program, members) = (group.program.detach(), group.members);
        Kept {
            program,
            members,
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
            let callees = module
                .calls
                .iter()
                .map(|call| callee_of(&group, id, &module, call));
            let callees = callees.collect::<Result<_, _>>()?;
            let unit = Unit {
                module: Arc::new(module),
                callees,
                ..unit.clone()
            };
            group.program = group
                .program
                .with_units(environment(linter), vec![(id, unit)]);
        }
        self.put_back(group);
        self.files
            .entry(real.to_owned())
            .and_modify(|held| held.file = latest);
        (self.checked, self.trace) = (None, None);
        Ok(())
    }

    fn take_group<'a>(&mut self, linter: &'a Linter<'a>) -> Group<'a> {
        let program = take(&mut self.program).attach(environment(linter));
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

/// What a call in the edited `module` leads to, among the modules that are loaded.
fn callee_of(
    group: &Group,
    id: ModuleId,
    module: &Module,
    call: &Call,
) -> Result<Callee, NeedsLoading> {
    let unit = group.program.unit(id);
    let before = unit
        .module
        .call_index(&call.name)
        .filter(|index| unit.module.calls[*index].source == call.source);
    if let Some(index) = before.filter(|_| matches!(call.source, ModuleSource::Local(_))) {
        return Ok(unit.callees[index]);
    }
    if unit.ownership == Ownership::Remote {
        return Err(NeedsLoading);
    }
    let directory = match target_in(
        &group.linter.loader(),
        module,
        call,
        &group.members[id.index()].settings,
    ) {
        CallTarget::Directory(directory, _) => directory,
        CallTarget::Missing => return Ok(Callee::Missing),
        CallTarget::Unavailable => return Ok(Callee::Unavailable),
    };
    match group.find(&directory) {
        Some(callee) if !group.program.module(callee).has_configuration() => {
            Ok(Callee::Unavailable)
        }
        Some(callee) if callee < id => Ok(Callee::Module(callee)),
        None if group.interest(id) == Interest::Caller => Ok(Callee::Unavailable),
        _ => Err(NeedsLoading),
    }
}
