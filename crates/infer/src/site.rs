//! Places in a program of several modules.

use tflint_module::{ExprRef, FileId, Module, Place};
use tflint_parser::ExprId;
use tflint_types::Origin;

use crate::data_files::is_data;
use crate::search::Tag;

/// A module's place in its [`Program`](crate::Program).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(pub u32);

impl ModuleId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Anchor {
    Expr(ExprRef),
    /// Something that is not an expression, such as a block's header or an argument's name.
    Place(Place),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    pub module: ModuleId,
    pub anchor: Anchor,
}

impl Anchor {
    pub fn place(self, module: &Module) -> Place {
        match self {
            Anchor::Expr(expr) => module.place(expr),
            Anchor::Place(place) => place,
        }
    }

    pub fn expr(self) -> Option<ExprRef> {
        match self {
            Anchor::Expr(expr) => Some(expr),
            Anchor::Place(_) => None,
        }
    }
}

impl From<ExprRef> for Anchor {
    fn from(expr: ExprRef) -> Anchor {
        Anchor::Expr(expr)
    }
}

impl From<Place> for Anchor {
    fn from(place: Place) -> Anchor {
        Anchor::Place(place)
    }
}

// A file is too small to hold more expressions than this leaves room for.
const EXPR_BITS: u32 = 24;
const FILE_BITS: u32 = 20;

/// Packs an expression's address into a value's origin, which saves a side table.
pub(crate) fn origin_of(module: ModuleId, expr: ExprRef) -> Origin {
    if expr.id.0 >> EXPR_BITS != 0 || expr.file.0 >> FILE_BITS != 0 {
        return Origin::NONE;
    }
    Origin(
        (u64::from(module.0 + 1) << FILE_BITS | u64::from(expr.file.0)) << EXPR_BITS
            | u64::from(expr.id.0),
    )
}

impl Site {
    pub fn of_origin(origin: Origin) -> Option<Site> {
        if Tag::of(origin).is_some() || is_data(origin) {
            return None;
        }
        let module = ModuleId(((origin.0 >> (FILE_BITS + EXPR_BITS)) as u32).checked_sub(1)?);
        let file = FileId((origin.0 >> EXPR_BITS) as u32 & ((1 << FILE_BITS) - 1));
        let id = ExprId(origin.0 as u32 & ((1 << EXPR_BITS) - 1));
        Some(Site {
            module,
            anchor: Anchor::Expr(ExprRef { file, id }),
        })
    }
}
