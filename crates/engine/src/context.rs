//! What a rule can see.

use std::path::{Path, PathBuf};

use tflint_infer::{Analysis, ModuleId, Program, Site};
use tflint_module::{ExprRef, Module, Place};

use crate::draft::Location;
use crate::settings::{ModuleSettings, RuleOptions, Settings};
use crate::walk::relative_path;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub program: &'a Program<'a>,
    /// The module being checked or, for an event, the one that holds its site.
    pub id: ModuleId,
    pub module: &'a Module,
    pub(crate) settings: &'a Settings,
    pub(crate) module_settings: &'a ModuleSettings,
}

impl<'a> Context<'a> {
    /// The same view, from another module.
    pub fn in_module(&self, id: ModuleId) -> Context<'a> {
        Context {
            id,
            module: self.program.module(id),
            ..*self
        }
    }

    pub fn analysis(&self) -> Option<&'a Analysis> {
        self.program.analysis(self.id)
    }

    pub fn options(&self, rule: &str) -> &'a RuleOptions {
        self.module_settings.options(rule)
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
            place: site.anchor.place(self.program.module(site.module)),
        }
    }

    /// As written. The engine takes sensitive values out of whatever a rule makes of it.
    pub fn text(&self, location: Location) -> &'a str {
        self.program.module(location.module).text(location.place)
    }

    /// A path as findings print it.
    pub fn shown_path(&self, path: &Path) -> PathBuf {
        relative_path(path, self.settings.working_directory())
    }
}
