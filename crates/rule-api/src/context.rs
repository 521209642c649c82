//! What a rule can see.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use tflint_infer::{Analysis, Callee, ModuleId, Ownership, Program, Site, StateRead, Unresolved};
use tflint_module::{
    Call, ExprRef, MAX_FILE_BYTES, Module, Place, Resource, VariableId, relative_path,
};
use tflint_types::Type;

use crate::draft::Location;
use crate::options::{OptionsByRule, RuleOptions};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    #[deprecated = "use `in_module`, `analysis`, `callees` and the other methods"]
    pub program: &'a Program<'a>,
    /// The module being checked or, for an event, the one that holds its site.
    pub id: ModuleId,
    pub module: &'a Module,
    options: &'a OptionsByRule,
    working_directory: &'a Path,
}

impl<'a> Context<'a> {
    /// Paths are shown from `working_directory`.
    #[expect(deprecated)]
    pub fn new(
        program: &'a Program<'a>,
        id: ModuleId,
        options: &'a OptionsByRule,
        working_directory: &'a Path,
    ) -> Self {
        Context {
            program,
            id,
            module: program.module(id),
            options,
            working_directory,
        }
    }

    /// The same view, from another module.
    pub fn in_module(&self, id: ModuleId) -> Context<'a> {
        Context::new(self.program(), id, self.options, self.working_directory)
    }

    /// Whether a module of the repository calls this one.
    pub fn is_called(&self) -> bool {
        !self.program().calls_to(self.id).is_empty()
    }

    pub fn analysis(&self) -> Option<&'a Analysis> {
        self.program().analysis(self.id)
    }

    /// Whether a module is someone else's, so that no advice may say to edit it.
    pub fn is_remote(&self, id: ModuleId) -> bool {
        self.program().unit(id).ownership == Ownership::Remote
    }

    /// Whether the call that holds `place` leads to someone else's module.
    pub fn calls_remote_at(&self, place: Place) -> bool {
        let mut calls = self.module.calls.iter().zip(self.callees());
        let holder = calls.find(|(call, _)| {
            call.arguments
                .iter()
                .any(|argument| argument.name_place() == place)
        });
        let callee = holder.and_then(|(_, callee)| callee.module());
        callee.is_some_and(|callee| self.is_remote(callee))
    }

    /// The resource whose block holds `place`.
    pub fn resource_at(&self, place: Place) -> Option<&'a Resource> {
        self.module.resources.iter().find(|resource| {
            let declaration = &resource.declaration;
            declaration.file == place.file && declaration.block.span.contains(place.span)
        })
    }

    /// The source and version of the schema for the resource that holds `place`.
    pub fn schema_release_at(&self, place: Place) -> Option<String> {
        let resource = self.resource_at(place)?;
        let schema = &self
            .program()
            .schema_choice(self.id, &resource.provider)?
            .schema;
        let (major, minor, patch) = schema.version?;
        Some(format!("{} {major}.{minor}.{patch}", schema.source))
    }

    /// What each of the module's calls leads to.
    pub fn callees(&self) -> &'a [Callee] {
        &self.program().unit(self.id).callees
    }

    /// The calls whose module was not read, and why.
    pub fn unresolved_calls(&self) -> impl Iterator<Item = (&'a Call, &'a Unresolved)> + use<'a> {
        let module = self.module;
        let unresolved = self.program().context(self.id).unresolved.iter();
        unresolved.filter_map(move |(name, reason)| Some((&module[module.call_id(name)?], reason)))
    }

    /// The reader of remote state that made this object of outputs.
    pub fn state_read_of(&self, outputs: Site) -> Option<&'a StateRead> {
        let program = self.program();
        let mut readers = program.module(outputs.module).resources.iter();
        let first = |reader: &Resource| reader.arguments.first().map(|argument| argument.value);
        let reader = readers
            .find(|reader| first(reader).is_some() && first(reader) == outputs.anchor.expr())?;
        program.state_read(outputs.module, reader)
    }

    /// The texts of the wanted files that lie in a folder of the module and were not loaded with it.
    pub fn unloaded_files(&self, folder: &str, is_wanted: impl Fn(&OsStr) -> bool) -> Vec<String> {
        let files = self.program().environment.files;
        let directory = tflint_module::normalize(&self.module.directory.join(folder));
        let mut texts = Vec::new();
        for entry in files.list(&directory).unwrap_or_default() {
            let path = directory.join(&entry.name);
            let is_loaded = || self.module.files.iter().any(|file| file.path == path);
            if is_wanted(&entry.name)
                && !is_loaded()
                && let Ok(bytes) = files.read(&path, MAX_FILE_BYTES)
            {
                texts.push(String::from_utf8_lossy(&bytes).into_owned());
            }
        }
        texts
    }

    /// A more precise type for a variable that has `any` or no type, from its uses and its values.
    pub fn suggested_type(&self, variable: VariableId) -> Option<Type> {
        self.program().suggested_type(self.id, variable)
    }

    pub fn options(&self, rule: &str) -> &'a RuleOptions {
        self.options.of(rule)
    }

    pub fn at(&self, place: Place) -> Location {
        Location {
            module: self.id,
            place,
        }
    }

    pub fn at_expr(&self, expr: ExprRef) -> Location {
        self.at(self.module.place(expr))
    }

    pub fn at_site(&self, site: Site) -> Location {
        Location {
            module: site.module,
            place: site.anchor.place(self.program().module(site.module)),
        }
    }

    /// As written. The engine takes sensitive values out of whatever a rule makes of it.
    pub fn text(&self, location: Location) -> &'a str {
        self.program().module(location.module).text(location.place)
    }

    /// A path as findings print it.
    pub fn shown_path(&self, path: &Path) -> PathBuf {
        relative_path(path, self.working_directory)
    }

    #[expect(deprecated)]
    fn program(&self) -> &'a Program<'a> {
        self.program
    }
}
