//! The state of one load: the files, the releases that may read them, and the problems so far.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::{SmolStr, format_smolstr};
use tflint_parser::{Block, Expr, FileKind};

use crate::model::{Dialect, ExprRef, FileId, FileRole, Module, Place, SourceFile};
use crate::problem::{StructureProblem, quoted};
use crate::version::{Version, VersionConstraint};

/// OpenTofu evaluates variables and locals in a backend and a module's source from this release on.
const EARLY_EVALUATION_ADDED: Version = Version::new(1, 8, 0);

pub(crate) struct Context<'a> {
    files: &'a [Arc<SourceFile>],
    pub dialect: Dialect,
    dialect_is_chosen: bool,
    pub required_version: VersionConstraint,
    pub has_unread_declarations: bool,
    /// An override that was not read may replace any argument.
    pub has_unread_override: bool,
    /// The names in the blocks that are misspelt or have the wrong labels. `None` once any name may be declared.
    pub unread_names: Option<FxHashSet<SmolStr>>,
    pub problems: Vec<StructureProblem>,
    pub terraform_only_problems: Vec<StructureProblem>,
}

impl<'a> Context<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut unread: Vec<FileRole> = module
            .unread_files()
            .map(|id| module.file(id).role)
            .collect();
        unread.extend(
            module
                .files
                .iter()
                .filter(|file| !file.tree.errors.is_empty())
                .map(|file| file.role),
        );
        let has_unread_declarations =
            module.has_unknown_files || unread.iter().any(|role| role.is_configuration());
        Self {
            files: &module.files,
            dialect: module.dialect,
            dialect_is_chosen: module.dialect_is_chosen,
            required_version: VersionConstraint::default(),
            has_unread_declarations,
            unread_names: (!has_unread_declarations).then(FxHashSet::default),
            terraform_only_problems: Vec::new(),
            has_unread_override: unread.contains(&FileRole::Override),
            problems: Vec::new(),
        }
    }

    pub fn file(&self, id: FileId) -> &'a SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn files_with_role(
        &self,
        role: FileRole,
    ) -> impl Iterator<Item = (FileId, &'a SourceFile)> + use<'a> {
        (0..)
            .map(FileId)
            .zip(self.files.iter().map(Arc::as_ref))
            .filter(move |(_, file)| file.role == role)
    }

    pub fn is_native(&self, file: FileId) -> bool {
        self.file(file).kind == FileKind::Native
    }

    /// Exactly as written.
    pub fn expr(&self, at: ExprRef) -> &'a Expr {
        self.file(at.file).tree.expr(at.id)
    }

    /// Looks through parentheses and `"${...}"`.
    pub fn value(&self, at: ExprRef) -> &'a Expr {
        self.expr(at.with(self.file(at.file).tree.unwrap(at.id)))
    }

    pub fn place(&self, at: ExprRef) -> Place {
        Place {
            file: at.file,
            span: self.file(at.file).tree.span(at.id),
        }
    }

    /// Whether the module may be meant for this tool.
    pub fn may_run_on(&self, dialect: Dialect) -> bool {
        self.dialect == dialect || !self.dialect_is_chosen
    }

    /// False when only releases newer than this checker are allowed: they may have blocks and arguments of their own.
    pub fn knows_language(&self) -> bool {
        self.required_version
            .allows_below(self.dialect.first_unseen_release())
    }

    /// Whether the newest allowed release is `release` or later. An unread `required_version` could say otherwise.
    pub fn surely_reaches(&self, release: Version) -> bool {
        self.required_version.allows_from(release)
            && !(self.has_unread_declarations && self.required_version.is_any())
    }

    pub fn report(&mut self, problem: StructureProblem) {
        self.problems.push(problem);
    }

    /// Reports what older releases accepted. Where the exact `release` is not known, a later one is given.
    pub fn report_since(&mut self, release: Version, problem: StructureProblem) {
        if self.surely_reaches(release) {
            self.report(problem);
        }
    }

    /// Reports what a newer release may accept.
    pub fn report_unknown(&mut self, problem: StructureProblem) {
        if self.knows_language() {
            self.report(problem);
        }
    }

    /// Reports what only OpenTofu's early evaluation accepts.
    pub fn report_unless_opentofu(&mut self, problem: StructureProblem) {
        let may_work = self.may_run_on(Dialect::OpenTofu)
            && self.required_version.allows_from(EARLY_EVALUATION_ADDED);
        if !may_work {
            self.report_unknown(problem);
        } else if self.knows_language() {
            self.terraform_only_problems.push(problem);
        }
    }

    /// Notes that what a block declares is missing from the module. `None` stands for something that is no block.
    pub fn skip_declaration(&mut self, block: Option<&Block>) {
        self.has_unread_declarations = true;
        let Some((block, names)) = block.zip(self.unread_names.as_mut()) else {
            self.unread_names = None;
            return;
        };
        let words = block
            .labels
            .iter()
            .flat_map(|label| label.text.split(['.', ' ']));
        names.extend(words.map(SmolStr::new));
        if block.labels.is_empty() {
            let arguments = block.body.attributes.iter();
            names.extend(arguments.map(|argument| argument.name.text.clone()));
        }
        for data in block.body.blocks_named("data") {
            self.skip_declaration(Some(data));
        }
    }

    pub fn report_duplicate(&mut self, what: &str, place: Place, first: Place) {
        let problem = StructureProblem::new(place, format!("{what} is declared twice"));
        self.report(problem.with_related(first, "first declared here"));
    }

    /// Adds "did you mean", and the edit if the problem's place holds just the name, bare or quoted.
    pub fn suggest(
        &self,
        problem: StructureProblem,
        written: &str,
        meant: &str,
    ) -> StructureProblem {
        let problem = problem.with_help(format!("did you mean {}?", quoted(meant)));
        match self
            .file(problem.place.file)
            .text
            .get(problem.place.span.range())
        {
            Some(text) if text == written => problem.with_replacement(meant),
            Some(text) if text.trim_matches('"') == written => {
                problem.with_replacement(format_smolstr!("\"{meant}\""))
            }
            _ => problem,
        }
    }
}
