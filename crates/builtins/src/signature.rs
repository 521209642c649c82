//! What a function takes and gives.

use tflint_types::{Type, Value};

use crate::call::CallError;

/// Takes wholly known arguments of the right number and types, null only where a parameter is nullable.
pub type Evaluate = fn(&[Value]) -> Result<Value, CallError>;

#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    pub name: &'static str,
    pub parameters: &'static [Parameter],
    pub variadic: Option<Parameter>,
    pub result: ResultKind,
    /// Whether it fails for some arguments of the right types.
    pub can_fail: bool,
    /// `None` when the result does not follow from the arguments alone, or is not worth computing.
    pub evaluate: Option<Evaluate>,
    pub availability: Availability,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: ParameterKind,
    pub nullable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Any,
    Bool,
    Number,
    String,
    /// `list(string)`.
    Strings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultKind {
    Bool,
    Number,
    String,
    /// `list(string)`.
    Strings,
    /// `list(number)`.
    Numbers,
    /// The type depends on the values of the arguments.
    Any,
}

/// The first major and minor version that has a function. `None` when that tool lacks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Availability {
    pub terraform: Option<(u64, u64)>,
    pub opentofu: Option<(u64, u64)>,
}

impl Parameter {
    pub fn ty(&self) -> Type {
        self.kind.ty()
    }
}

impl ParameterKind {
    pub fn ty(self) -> Type {
        match self {
            ParameterKind::Any => Type::Dynamic,
            ParameterKind::Bool => Type::Bool,
            ParameterKind::Number => Type::Number,
            ParameterKind::String => Type::String,
            ParameterKind::Strings => Type::list(Type::String),
        }
    }
}
