//! The things that can be wrong, as data.

mod blame;

use std::path::PathBuf;

use smol_str::SmolStr;
use tflint_module::{Dialect, Place, ResourceMode};
use tflint_parser::BinaryOperator;
use tflint_types::{Loss, Mismatch, Origin, Path, Type, Value};

use crate::demand::Misuse;
use crate::event::ObserverKind;
use crate::site::{ModuleId, Site};
use crate::static_checks::{AddressFault, AddressUse, ProviderFault};

#[derive(Clone, Debug)]
pub enum Problem {
    Reference(ReferenceProblem),
    /// The names on a cycle, starting with the one that holds the reference.
    Cycle(Vec<String>),
    /// As `Cycle`, where something other than a value's use closes it.
    IndirectCycle {
        names: Vec<String>,
        link: CycleLink,
    },
    Address {
        usage: AddressUse,
        fault: AddressFault,
    },
    Provider(ProviderFault),
    /// The call leads back to the module that holds it.
    ModuleCycle {
        call: SmolStr,
    },
    MissingModule {
        directory: PathBuf,
    },
    InstanceKey {
        address: String,
        fault: InstanceKeyFault,
    },
    /// A default or a tfvars value refers to something or calls a function.
    NotConstant,
    UnknownFunction {
        name: SmolStr,
        reason: UnknownFunctionReason,
    },
    Branches {
        branches: Branches,
        mismatch: Box<Mismatch>,
    },
    /// A value is not what its place needs.
    Unfit {
        role: Role,
        value: Value,
        fault: Fault,
    },
    ArgumentCount {
        function: SmolStr,
        given: usize,
        min: usize,
        max: Option<usize>,
    },
    Attribute {
        base: Value,
        name: SmolStr,
    },
    Index {
        base: Value,
        key: Value,
        fault: IndexFault,
    },
    DuplicateKey {
        key: Value,
    },
    /// An object key such as `a.b`, which Terraform wants in parentheses or quotes.
    AmbiguousKey,
    TemplateSyntax {
        message: String,
    },
    TemplateVariable {
        name: SmolStr,
        suggestion: Option<SmolStr>,
    },
    Validation {
        variable: SmolStr,
        value: Value,
        message: Option<SmolStr>,
    },
    MissingInputs {
        callee: ModuleId,
        variables: Vec<usize>,
    },
    UnknownInput {
        name: SmolStr,
        suggestion: Option<SmolStr>,
        giver: Giver,
    },
    Schema {
        owner: SmolStr,
        name: SmolStr,
        fault: SchemaFault,
    },
    /// `&&` or `||` guards a failure, which older releases do not allow.
    NoShortCircuit {
        operator: BinaryOperator,
        dialect: Dialect,
    },

    /// A plan needs `value`, and does not know it.
    UnknownAtPlan {
        sink: Sink,
        value: Value,
    },
    Sensitive {
        sink: Sink,
        value: Value,
    },
    Ephemeral {
        sink: Sink,
        value: Value,
    },
    /// An output is declared ephemeral, which only that of a called module may be.
    EphemeralOutput {
        name: SmolStr,
    },
    FailedCondition {
        kind: ConditionKind,
        message: Option<SmolStr>,
    },
    MissingFile {
        function: SmolStr,
        path: PathBuf,
        /// Whether the path starts at a module's directory, and not where Terraform runs.
        is_anchored: bool,
        /// The first part of the path that does not exist.
        absent: SmolStr,
        similar: Option<SmolStr>,
    },

    /// A conversion changed data.
    Loss {
        cause: Cause,
        losses: Vec<Loss>,
    },
    /// Terraform 0.12 and 0.13 drop this attribute in `concat`.
    OldConcatDrop {
        path: Path,
        arguments: Vec<Value>,
    },
    /// `map(string)` has made text of what the maps in a list hold, and an encoder shows it.
    StringifiedRecords {
        variable: VariableRef,
        losses: Vec<Loss>,
    },
    /// A literal that is spelt in a way that its conversion does not keep: `"007"`, `2.10`, `false`.
    Respelt {
        before: String,
        after: Value,
        role: Role,
    },
    /// A reader's default for an output that the producer of the state does not declare.
    StateDefault {
        name: SmolStr,
        producer: ModuleId,
        suggestion: Option<SmolStr>,
    },
    DroppedAttribute {
        name: SmolStr,
        path: Path,
        suggestion: Option<SmolStr>,
        variable: VariableRef,
        given: Site,
    },
    /// As `DroppedAttribute`, for a key that is written in a data file.
    DroppedDataKey {
        name: SmolStr,
        key: Origin,
        path: Path,
        suggestion: Option<SmolStr>,
        variable: VariableRef,
    },
    Misuse(Misuse),
    NeverEqual {
        left: Value,
        right: Value,
        test: Test,
    },
    NeverNull {
        operand: Value,
        is_variable: bool,
    },
    /// `try`, `can` or `lookup` hides a failure that no input avoids.
    Masked {
        function: SmolStr,
        hidden: Box<Problem>,
    },
    /// The null of an omitted attribute comes out of `try` or `lookup` in place of the default.
    BypassedDefault {
        function: SmolStr,
        null: Value,
        is_default_empty: bool,
    },
    Fallback(FallbackFault),
    /// The null of an omitted attribute replaces a value in `merge`.
    ErasedDefault {
        key: SmolStr,
        default: Value,
        null: Value,
    },
    NullSkipsDefault {
        variable: VariableRef,
        default: Value,
    },
    OutputChangesType {
        result: Value,
    },
    ShallowMerge {
        key: SmolStr,
        lost: Vec<SmolStr>,
        earlier: Origin,
    },
    LiteralKey {
        name: SmolStr,
    },
    /// Internal: the operation fails for some value of the open `input`. Without one, it hands a
    /// called module a value that may fail there.
    #[doc(hidden)]
    Hazard {
        input: Origin,
    },
    /// Raised in another tool's file.
    Worded(Box<crate::external::Worded>),
    /// Internal: a value that `conversion` changed reached something that can tell.
    #[doc(hidden)]
    Observed {
        conversion: Origin,
        kind: ObserverKind,
    },
}

/// What makes one thing on a cycle wait for another that it does not read.
#[derive(Clone, Debug)]
pub enum CycleLink {
    /// A reference to the call of this name that picks no single output.
    WholeCall(SmolStr),
    /// A call's `count`, `for_each` or `depends_on`.
    CallStart,
    Validation,
    Provider,
}

/// A fallback that is not used when it is needed, or is used when it is not.
#[derive(Clone, Debug)]
pub enum FallbackFault {
    /// The first argument of `coalesce` is a collection that is never null.
    NeverSkipped { first: Value },
    /// `lookup` reads an attribute that its type requires.
    DeclaredAttribute { name: SmolStr, declared: Origin },
    /// `try` catches the read of an absent instance in `coalesce`, whose first argument is set.
    DiscardedValue,
}

/// The two results of a conditional, the true one first.
#[derive(Clone, Debug)]
pub struct Branches {
    pub values: [Value; 2],
    /// Whether evaluating it may fail, which the conditional hides as long as it is not taken.
    pub may_fail: [bool; 2],
}

/// A variable of some module.
#[derive(Clone, Debug)]
pub struct VariableRef {
    pub module: ModuleId,
    pub index: usize,
    pub name: SmolStr,
}

#[derive(Clone, Debug)]
pub enum ReferenceProblem {
    Undeclared {
        kind: NameKind,
        name: String,
        suggestion: Option<String>,
        name_place: Place,
    },
    /// `each`, `count` or `self` where it is not defined.
    OutOfScope {
        root: SmolStr,
        iterator: Option<SmolStr>,
    },
    /// The data source of a `check` block, read outside it.
    InCheck { name: String, check: SmolStr },
    /// `each.name`, `path.name` and the like.
    NoSuchMember {
        root: SmolStr,
        name: SmolStr,
        members: &'static [&'static str],
    },
    /// `var` on its own, or a bare word.
    Incomplete {
        root: SmolStr,
        suggestion: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Variable,
    Local,
    Module,
    Resource(ResourceMode),
    /// `name.value` or `name.key`, where no such iterator or resource exists.
    Iterator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstanceKeyFault {
    MissingIndex,
    MissingKey,
    Unexpected,
}

#[derive(Clone, Debug)]
pub enum UnknownFunctionReason {
    NoSuchName {
        suggestion: Option<SmolStr>,
    },
    Removed,
    /// It arrived in this release, and `required_version` allows older ones.
    TooNew {
        dialect: Dialect,
        major: u64,
        minor: u64,
    },
    OnlyIn(Dialect),
    ProviderNotRequired {
        provider: SmolStr,
    },
}

/// What a value is used as.
#[derive(Clone, Debug)]
pub enum Role {
    Argument {
        function: SmolStr,
        parameter: SmolStr,
    },
    /// The arguments of a function, taken together.
    Arguments {
        function: SmolStr,
    },
    Expansion,
    Operand(&'static str),
    Condition,
    TemplatePart,
    Key,
    Collection,
    Splat,
    /// The base of `.name` or `[key]`.
    Container,
    Count,
    ForEach,
    DynamicForEach,
    Input {
        variable: VariableRef,
        giver: Giver,
    },
    AttributeDefault {
        attribute: SmolStr,
    },
    Output {
        name: SmolStr,
    },
    ResourceArgument {
        owner: SmolStr,
        name: SmolStr,
    },
}

/// A place that refuses a value for being unknown, sensitive or ephemeral.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sink {
    Count,
    ForEach,
    Enabled,
    ImportId,
    Input { variable: SmolStr },
    Output { name: SmolStr },
    ResourceArgument { name: SmolStr },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConditionKind {
    Precondition,
    Postcondition,
}

/// Who gives a variable its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Giver {
    Default,
    ValuesFile,
    Caller,
}

#[derive(Clone, Debug)]
pub enum Fault {
    Null,
    /// It is none of the kinds that are accepted.
    Kind(Expected),
    Mismatch(Box<Mismatch>),
    /// The type is right and the value is not. The reason never quotes the value.
    Value(String),
    Sensitive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    ListOrTuple,
    Sequence,
    Mapping,
    Collection,
    CollectionOrString,
    MapOrSetOfStrings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexFault {
    Set,
    NotIndexable,
    KeyType,
    OutOfRange,
    NoSuchKey,
}

#[derive(Clone, Debug)]
pub enum SchemaFault {
    UnknownType { suggestion: Option<SmolStr> },
    UnknownArgument { suggestion: Option<SmolStr> },
    UnknownBlock { suggestion: Option<SmolStr> },
    MissingArgument,
    MissingBlock,
    TooManyBlocks { max: u32 },
    ReadOnly,
    BlockAsArgument,
    ArgumentAsBlock,
}

impl SchemaFault {
    pub(crate) fn suggestion(&self) -> Option<&SmolStr> {
        match self {
            SchemaFault::UnknownType { suggestion }
            | SchemaFault::UnknownArgument { suggestion }
            | SchemaFault::UnknownBlock { suggestion } => suggestion.as_ref(),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Cause {
    Conditional(Branches),
    Function {
        name: SmolStr,
        arguments: Vec<Value>,
    },
    /// `value`, written at `given`, was converted to the variable's type.
    Variable {
        variable: VariableRef,
        value: Value,
        given: Site,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Operator(BinaryOperator),
    Contains,
}

/// The type that a constraint has at `path`. Under an `any`, that is `any`.
pub(crate) fn type_at<'a>(constraint: &'a Type, path: &Path) -> &'a Type {
    use tflint_types::Step;
    path.0.iter().fold(constraint, |ty, step| match (ty, step) {
        (Type::Object(attributes), Step::Key(name)) => {
            attributes.named(name).map_or(&Type::Unknown, |it| &it.ty)
        }
        (Type::Tuple(elements), Step::Index(index)) => {
            elements.get(*index).unwrap_or(&Type::Unknown)
        }
        _ => ty.element().unwrap_or(ty),
    })
}
