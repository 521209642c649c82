//! What a directory declares, after override files are merged.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use tflint_parser::{Block, Expr, ExprId, FileKind, Span, Tree};

use crate::ids::{ResourceId, VariableId};
use crate::problem::{Problem, StructureProblem};
use crate::version::{Version, VersionConstraint};

/// A file's place in [`Module::files`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

#[derive(Debug)]
pub struct SourceFile {
    /// The module's directory joined with the file's name; links are not resolved.
    pub path: PathBuf,
    pub kind: FileKind,
    pub role: FileRole,
    pub text: String,
    pub tree: Arc<Tree>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    Primary,
    Override,
    /// Values for variables: a tfvars file, or a value given on the command line.
    Values,
    /// Another tool's file, which declares nothing.
    External,
}

impl FileRole {
    pub fn is_configuration(self) -> bool {
        matches!(self, FileRole::Primary | FileRole::Override)
    }
}

/// A range in one of the module's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub file: FileId,
    pub span: Span,
}

/// An expression in one of the module's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ExprRef {
    pub file: FileId,
    pub id: ExprId,
}

/// `name = value`.
#[derive(Clone, Debug)]
pub struct Argument {
    pub name: SmolStr,
    /// In the same file as the value.
    pub name_span: Span,
    pub value: ExprRef,
}

/// A block with the file that holds it.
#[derive(Clone, Debug)]
pub struct BlockRef {
    pub file: FileId,
    pub block: Arc<Block>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dialect {
    #[default]
    Terraform,
    OpenTofu,
}

/// Declarations are in file order, then source order. A duplicate is a [`Problem`] and is left out.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub directory: PathBuf,
    pub dialect: Dialect,
    pub files: Vec<Arc<SourceFile>>,
    pub variables: Vec<Variable>,
    pub locals: Vec<Argument>,
    pub outputs: Vec<Output>,
    pub resources: Vec<Resource>,
    pub calls: Vec<Call>,
    pub providers: Vec<ProviderConfig>,
    /// `check`, `import`, `moved` and `removed` blocks. A check's data source is in `resources`.
    pub other_blocks: Vec<BlockRef>,
    pub settings: Settings,
    /// `terraform.tfvars` and `*.auto.tfvars`, also as JSON, from the lowest priority to the highest.
    pub automatic_values: Vec<FileId>,
    pub problems: Vec<Problem>,
    /// What Terraform rejects and OpenTofu accepts, in a module whose dialect is only a guess.
    pub terraform_only_problems: Vec<StructureProblem>,
    /// Part of the configuration could not be read, so a name that is not found may be declared there.
    /// That includes a declaration with a misspelt block type or the wrong number of labels.
    pub has_unread_declarations: bool,
    /// The caller chose `dialect`. Otherwise it is a guess, and syntax that either tool accepts is not a problem.
    pub(crate) dialect_is_chosen: bool,
    /// Another tool adds files before Terraform runs, and what they hold is not known.
    pub(crate) has_unknown_files: bool,
    /// What a caller's `required_version` adds to its own.
    pub(crate) inherited_release: VersionConstraint,
    pub(crate) names: Names,
    /// Set when all that was not read is some blocks: the names that those may declare.
    pub(crate) unread_names: Option<FxHashSet<SmolStr>>,
    /// By data source of a `check`, the place of that in `other_blocks`.
    pub(crate) scoped_data_sources: FxHashMap<ResourceId, usize>,
    /// By variable, the types that its default goes through before it meets the type of a later override.
    pub(crate) earlier_types: FxHashMap<VariableId, Vec<TypeExpr>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    pub variables: FxHashMap<SmolStr, usize>,
    pub locals: FxHashMap<SmolStr, usize>,
    pub outputs: FxHashMap<SmolStr, usize>,
    pub calls: FxHashMap<SmolStr, usize>,
    pub resources: FxHashMap<(ResourceMode, SmolStr, SmolStr), usize>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: SmolStr,
    pub declaration: BlockRef,
    pub constraint: Option<TypeAnnotation>,
    pub default: Option<ExprRef>,
    pub description: Option<ExprRef>,
    pub nullable: bool,
    pub sensitive: bool,
    pub ephemeral: bool,
    pub validations: Vec<Condition>,
}

/// A `type` argument. Whatever in it is invalid reads as [`TypeExpr::Invalid`].
#[derive(Clone, Debug)]
pub struct TypeAnnotation {
    pub expr: ExprRef,
    pub ty: TypeExpr,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeExpr {
    Invalid,
    Any,
    Bool,
    Number,
    String,
    List(Box<TypeExpr>),
    Set(Box<TypeExpr>),
    Map(Box<TypeExpr>),
    Tuple(Vec<TypeExpr>),
    /// Sorted by name, without repeats.
    Object(Vec<AttributeType>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct AttributeType {
    pub name: SmolStr,
    /// The attribute's key in the `object({...})`.
    pub key: ExprRef,
    pub ty: TypeExpr,
    pub optional: bool,
    pub default: Option<ExprRef>,
}

/// A `validation`, `precondition` or `postcondition` block.
#[derive(Clone, Debug)]
pub struct Condition {
    pub condition: ExprRef,
    pub error_message: Option<ExprRef>,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub name: SmolStr,
    pub declaration: BlockRef,
    pub value: Option<ExprRef>,
    pub constraint: Option<TypeAnnotation>,
    pub description: Option<ExprRef>,
    pub sensitive: bool,
    /// The `ephemeral` argument, if it is set.
    pub ephemeral: Option<ExprRef>,
    pub preconditions: Vec<Condition>,
    pub depends_on: Option<ExprRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ResourceMode {
    Managed,
    Data,
    Ephemeral,
    Action,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Repetition {
    #[default]
    Single,
    Count(ExprRef),
    ForEach(ExprRef),
    /// OpenTofu's `lifecycle { enabled = ... }`: one instance, or null.
    Enabled(ExprRef),
}

impl Repetition {
    /// The argument that decides how many instances there are.
    pub fn expr(self) -> Option<ExprRef> {
        match self {
            Repetition::Single => None,
            Repetition::Count(expr) | Repetition::ForEach(expr) | Repetition::Enabled(expr) => {
                Some(expr)
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub mode: ResourceMode,
    pub type_name: SmolStr,
    pub name: SmolStr,
    pub declaration: BlockRef,
    pub repetition: Repetition,
    /// The provider's local name: from the `provider` argument, else the type's prefix.
    pub provider: SmolStr,
    pub provider_argument: Option<ExprRef>,
    pub depends_on: Option<ExprRef>,
    /// What the provider's schema describes: no meta-arguments. An action's are those of its `config` block.
    pub arguments: Vec<Argument>,
    /// Nested and `dynamic` blocks, without `lifecycle`, `provisioner` and `connection`.
    pub blocks: Vec<BlockRef>,
    pub preconditions: Vec<Condition>,
    pub postconditions: Vec<Condition>,
    /// `provisioner` and `connection` blocks, in which `self` is defined.
    pub provisioning: Vec<BlockRef>,
}

/// A `module` block.
#[derive(Clone, Debug)]
pub struct Call {
    pub name: SmolStr,
    pub declaration: BlockRef,
    pub source: ModuleSource,
    pub source_argument: Option<ExprRef>,
    pub version: Option<ExprRef>,
    pub repetition: Repetition,
    pub providers: Option<ExprRef>,
    pub depends_on: Option<ExprRef>,
    /// Without meta-arguments.
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModuleSource {
    /// Starts with `./` or `../`. Holds the module's directory joined with it, `.` and `..` folded away.
    Local(PathBuf),
    /// Any other literal address, as written.
    Remote(SmolStr),
    /// Computed, missing or invalid.
    Unknown,
}

/// A `provider` block.
#[derive(Clone, Debug)]
pub struct ProviderConfig {
    pub name: SmolStr,
    pub alias: Option<SmolStr>,
    pub declaration: BlockRef,
    /// OpenTofu's `for_each`.
    pub repetition: Repetition,
    /// Without `alias`, `version` and `for_each`.
    pub arguments: Vec<Argument>,
    pub blocks: Vec<BlockRef>,
}

/// The `terraform` blocks and the dependency lock file.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub blocks: Vec<BlockRef>,
    /// Every `required_version`, combined; empty allows any release.
    pub required_version: VersionConstraint,
    pub required_providers: Vec<RequiredProvider>,
    /// Versions in `.terraform.lock.hcl`, by `namespace/type` in lower case.
    pub locked_providers: Vec<(SmolStr, Version)>,
}

#[derive(Clone, Debug)]
pub struct RequiredProvider {
    pub local_name: SmolStr,
    pub declaration: Argument,
    /// `namespace/type` in lower case. The host stays in front only when it is not a public registry.
    pub source: Option<SmolStr>,
    pub version: Option<VersionConstraint>,
}

impl Module {
    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn file_ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    pub fn expr(&self, at: ExprRef) -> &Expr {
        self.file(at.file).tree.expr(at.id)
    }

    pub fn place(&self, at: ExprRef) -> Place {
        Place {
            file: at.file,
            span: self.file(at.file).tree.span(at.id),
        }
    }

    pub fn text(&self, place: Place) -> &str {
        self.file(place.file)
            .text
            .get(place.span.range())
            .unwrap_or_default()
    }

    /// Whether something that could not be read may declare `name`, which may also be a resource's type.
    pub fn may_declare_unread(&self, name: &str) -> bool {
        let names = self.unread_names.as_ref();
        self.has_unread_declarations && names.is_none_or(|names| names.contains(name))
    }

    /// With override files, the types to which a variable's default is converted before its final one.
    pub fn earlier_types(&self, variable: VariableId) -> &[TypeExpr] {
        self.earlier_types.get(&variable).map_or(&[], Vec::as_slice)
    }

    /// An argument of a resource's `lifecycle` block, unless an override file may replace it.
    pub fn lifecycle_argument(&self, resource: &Resource, name: &str) -> Option<ExprRef> {
        let mut lifecycles = resource.declaration.nested("lifecycle");
        let argument = lifecycles.find_map(|lifecycle| lifecycle.argument(name))?;
        let has_overrides = self.files.iter().any(|file| {
            file.role == FileRole::Override
                && file.tree.body.blocks_named("resource").next().is_some()
        });
        (!has_overrides).then_some(argument)
    }

    pub fn variable_index(&self, name: &str) -> Option<usize> {
        self.names.variables.get(name).copied()
    }

    pub fn local_index(&self, name: &str) -> Option<usize> {
        self.names.locals.get(name).copied()
    }

    pub fn output_index(&self, name: &str) -> Option<usize> {
        self.names.outputs.get(name).copied()
    }

    pub fn call_index(&self, name: &str) -> Option<usize> {
        self.names.calls.get(name).copied()
    }

    pub fn resource_index(
        &self,
        mode: ResourceMode,
        type_name: &SmolStr,
        name: &SmolStr,
    ) -> Option<usize> {
        self.names
            .resources
            .get(&(mode, type_name.clone(), name.clone()))
            .copied()
    }
}

impl ExprRef {
    /// Another expression of the same file.
    pub fn with(self, id: ExprId) -> ExprRef {
        ExprRef {
            file: self.file,
            id,
        }
    }
}

impl Argument {
    pub fn name_place(&self) -> Place {
        Place {
            file: self.value.file,
            span: self.name_span,
        }
    }
}

impl BlockRef {
    /// The block's type and labels.
    pub fn header(&self) -> Place {
        Place {
            file: self.file,
            span: self.block.header(),
        }
    }
}
