//! Checks a unit against its module and its dependencies.

mod inputs;
mod overrides;
mod secrets;
mod text;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_infer::{Driver, Effects, Evidence, ModuleId, Program, Site};
use tflint_module::{FileRole, ModuleSource, Place};
use tflint_parser::Span;
use tflint_types::Field;

use crate::completion::{IfExists, is_signed};
use crate::host::Host;
use crate::layout::{STACK, UNIT};
use crate::problems;
use crate::read::{Producer, Reader, Reading, STACK_DIRECTORY, STACK_FILE};
use crate::unit::{Unit, UnitKind};

pub(crate) use text::as_written_out;

/// A unit, with the places that its modules have in a program.
pub struct UnitCheck {
    pub unit: Arc<Unit>,
    pub repository: PathBuf,
    /// The module that it runs, completed.
    pub module: Option<ModuleId>,
    /// By a directory of [`Unit::producers`], the module that is run there.
    pub producers: FxHashMap<PathBuf, ModuleId>,
}

impl Driver for UnitCheck {
    fn drive(&self, program: &Program, id: ModuleId) -> Effects {
        if self.unit.kind == UnitKind::Template {
            return check_layout(program, id);
        }
        let producer_at = |directory: &Path| producer(program, *self.producers.get(directory)?);
        let host = Host::Checking { program, id };
        let mut reader = Reader::new(host, &self.repository, &producer_at);
        if let Some(reading) = reader.read_entry(&self.unit.entry) {
            self.check_dependencies(&mut reader, &reading);
            self.check_source(&mut reader, &reading);
            let overrides = overrides::read(&mut reader, &reading);
            // In an editor, the source may have changed since the module was loaded.
            let is_current = reading.config.spellings() == self.unit.spellings;
            if let Some(module) = self.module.filter(|_| is_current) {
                note_use_of(&mut reader, module);
                self.check_copy(&mut reader, &reading, module);
                self.check_generated_names(&mut reader, &reading, module);
                inputs::check(&mut reader, &self.unit, &reading, overrides, module);
            }
        }
        let mut effects = reader.effects;
        effects.flows.uses.append(reader.output_reads.get_mut());
        effects
    }
}

/// Whatever is found in a unit's files involves its module.
fn note_use_of(reader: &mut Reader, module: ModuleId) {
    let files = reader.host.module();
    let whole = |file| Place {
        file,
        span: Span::new(0, files.file(file).text.len()),
    };
    let uses: Vec<_> = files.file_ids().map(|file| (whole(file), module)).collect();
    reader.effects.flows.uses.extend(uses);
}

pub(crate) fn read_variable_files(reader: &mut Reader, reading: &Reading) {
    overrides::read(reader, reading);
}

impl UnitCheck {
    fn check_dependencies(&self, reader: &mut Reader, reading: &Reading) {
        let mut seen = FxHashSet::default();
        for (expr, directory) in &reading.dependencies {
            if !seen.insert(directory) {
                continue;
            }
            let shown = reader.shown(directory);
            let mut parts = directory.components();
            let is_generated = !self.unit.entry.blocks.is_empty()
                || parts.any(|part| part.as_os_str() == STACK_DIRECTORY);
            if self.unit.cycle.contains(directory) {
                reader.report(problems::unit_cycle(*expr, &shown));
            } else if !is_generated
                && !self.unit.known_dependencies.contains(directory)
                && reader.is_missing(directory)
            {
                reader.report(problems::missing_directory(*expr, "unit", &shown));
            }
        }
    }

    fn check_source(&self, reader: &mut Reader, reading: &Reading) {
        let Some(source) = &reading.config.source else {
            return;
        };
        if let [local] = &source.local_sources(&self.unit.directory)[..]
            && source.spellings.len() == 1
            && reader.is_missing(&local.directory)
        {
            let shown = reader.shown(&local.directory);
            reader.report(problems::missing_directory(source.expr, "module", &shown));
        }
    }

    /// Terragrunt runs a copy of part of the repository, which must hold every local callee.
    fn check_copy(&self, reader: &mut Reader, reading: &Reading, module: ModuleId) {
        let Some(source) = &reading.config.source else {
            return;
        };
        let [local] = &source.local_sources(&self.unit.directory)[..] else {
            return;
        };
        let program = reader.host.program();
        let copied = reader.host.files().resolve(&reader.locate(&local.copied));
        let stray = copied.and_then(|copied| call_out_of(program, module, &copied));
        if let Some((directory, call)) = stray {
            let mut problem = problems::not_copied(source.expr, &reader.shown(&directory), call);
            if source.spellings.len() > 1 {
                problem.evidence = Evidence::NeverWorks;
            }
            reader.report(problem);
        }
    }

    fn check_generated_names(&self, reader: &mut Reader, reading: &Reading, module: ModuleId) {
        let files = reader.host.files();
        let module_directory = &reader.host.program().module(module).directory;
        let directories = [
            reader.locate(&self.unit.directory),
            module_directory.clone(),
        ];
        for generate in reading.config.generated_files() {
            let (Some(name), Some(_)) = (&generate.path, &generate.content) else {
                continue;
            };
            let paths = directories
                .iter()
                .map(|directory| directory.join(name.as_str()));
            let Some(existing) = paths.into_iter().find(|path| files.resolve(path).is_some())
            else {
                continue;
            };
            // What an earlier run left behind is not in a fresh checkout.
            let clashes = matches!(generate.if_exists, IfExists::Fail | IfExists::OverwriteOwn)
                && !is_signed(files, &existing)
                && !self.unit.completion.excludes(OsStr::new(name.as_str()));
            if clashes {
                reader.report(problems::generated_file_exists(generate.header, name));
            }
        }
    }
}

/// A local call at or below `module` that leaves the directory `copied`.
fn call_out_of(program: &Program, module: ModuleId, copied: &Path) -> Option<(PathBuf, Site)> {
    let mut seen = FxHashSet::default();
    let mut pending = vec![module];
    while let Some(id) = pending.pop() {
        let unit = program.unit(id);
        // Behind a link, the path in the copy is another.
        if !seen.insert(id) || !unit.module.directory.starts_with(copied) {
            continue;
        }
        for (call, callee) in unit.module.calls.iter().zip(&unit.callees) {
            let (ModuleSource::Local(directory), Some(callee)) = (&call.source, callee.module())
            else {
                continue;
            };
            if !directory.starts_with(copied) {
                let anchor = call.source_argument?.into();
                return Some((directory.clone(), Site { module: id, anchor }));
            }
            pending.push(callee);
        }
    }
    None
}

/// `None` when a file that may declare outputs was not read.
fn producer(program: &Program, id: ModuleId) -> Option<Producer> {
    let module = program.module(id);
    if module.has_unread_files() {
        return None;
    }
    let outputs = program.outputs(id)?.as_mapping()?.fields.iter();
    let stored = |output: &Field| Field::new(output.name.clone(), text::as_stored(&output.value));
    Some(Producer {
        module: id,
        outputs: outputs.map(stored).collect(),
        may_generate_more: module.has_unread_declarations,
    })
}

/// All that can be said of a file whose place is not known.
fn check_layout(program: &Program, id: ModuleId) -> Effects {
    let mut effects = Effects::default();
    let module = program.module(id);
    for file in module.file_ids() {
        let source = module.file(file);
        let layout = match source.path.ends_with(STACK_FILE) {
            true => &STACK,
            false => &UNIT,
        };
        if source.role == FileRole::External {
            for problem in layout.check(file, source).0 {
                effects.report(id, problem);
            }
        }
    }
    effects
}

/// Where a finding about a whole unit is shown: at its inputs, else at its first block.
fn heading(reader: &Reader, reading: &Reading) -> Place {
    let body = &reader.host.module().file(reading.file).tree.body;
    let inputs = body.attribute("inputs").map(|inputs| inputs.name.span);
    let first_block = body.blocks.first().map(|block| block.header());
    Place {
        file: reading.file,
        span: inputs.or(first_block).unwrap_or_default(),
    }
}
