//! What the demands on a module's variables show to be wrong.

use smol_str::SmolStr;
use tflint_types::{Class, Path};

use crate::problem::VariableRef;
use crate::site::Site;

#[derive(Clone, Debug)]
pub enum Misuse {
    /// A key of the value of an untyped variable, whose module reads other keys only.
    UnreadKey {
        name: SmolStr,
        suggestion: Option<SmolStr>,
        variable: VariableRef,
    },
    /// The attribute at `path` is used for nothing but an argument, and the type of `receiver` drops it.
    ForwardedInVain {
        variable: VariableRef,
        path: Path,
        receiver: VariableRef,
        suggestion: Option<SmolStr>,
    },
    /// No value of the untyped variable suits both.
    ConflictingUses {
        variable: VariableRef,
        path: Path,
        uses: Box<[Use; 2]>,
    },
}

/// A place that takes only values of these classes, where a string stands for every primitive.
#[derive(Clone, Debug)]
pub struct Use {
    pub site: Site,
    pub classes: Vec<Class>,
}
