//! Why a conversion or a unification fails.

use smol_str::SmolStr;

use crate::loss::{Path, Step};
use crate::ty::Type;
use crate::value::{Class, Value};

/// For which inputs something fails, from all to the fewest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Certainty {
    Always,
    UnlessNull,
    UnlessEmpty,
}

#[derive(Clone, Debug)]
pub struct Mismatch {
    pub kind: MismatchKind,
    /// From the converted value to the part that does not fit.
    pub path: Path,
    pub certainty: Certainty,
}

#[derive(Clone, Debug)]
pub enum MismatchKind {
    /// No value of this type converts. Where only the type is at hand, `found` is a null of it.
    Type {
        found: Value,
        wanted: Type,
    },
    /// This string does not spell a number or a bool.
    Spelling {
        found: Value,
        wanted: Type,
    },
    MissingAttribute {
        name: SmolStr,
        found: Value,
    },
    TupleLength {
        found: usize,
        wanted: usize,
    },
    NoCommonType(Conflict),
}

/// Two parts that would need one type. Each path starts at the operand that holds the part.
#[derive(Clone, Debug)]
pub struct Conflict {
    pub first: (Path, Type),
    pub second: (Path, Type),
}

impl Mismatch {
    pub(crate) fn new(kind: MismatchKind) -> Box<Mismatch> {
        Box::new(Mismatch {
            kind,
            path: Path::default(),
            certainty: Certainty::Always,
        })
    }

    pub(crate) fn under(mut self: Box<Self>, step: Step) -> Box<Mismatch> {
        self.path.0.insert(0, step);
        self
    }

    pub fn at_most(mut self: Box<Self>, certainty: Certainty) -> Box<Mismatch> {
        self.certainty = self.certainty.max(certainty);
        self
    }

    /// Explains why types that failed to unify have nothing in common.
    pub(crate) fn between(parts: Vec<(Path, Type)>) -> Box<Mismatch> {
        // An unknown beside them may be a bare null, with which anything unifies.
        // Inside a collection, one may also make Terraform settle for a narrower type.
        let may_narrow = parts.iter().any(|(_, ty)| ty.has_unknown())
            && parts.iter().any(|(_, ty)| ty.element().is_some());
        let depth = parts.first().map_or(0, |(path, _)| path.0.len());
        let (conflict, certainty) = find_conflict(parts);
        let certainty = if may_narrow && conflict.first.0.0.len() > depth {
            Certainty::UnlessNull
        } else {
            certainty
        };
        Mismatch::new(MismatchKind::NoCommonType(conflict)).at_most(certainty)
    }
}

fn find_conflict(parts: Vec<(Path, Type)>) -> (Conflict, Certainty) {
    let certainty = if parts.iter().any(|(_, ty)| matches!(ty, Type::Unknown)) {
        Certainty::UnlessNull
    } else {
        Certainty::Always
    };
    let conflict = |first: &(Path, Type), second: &(Path, Type)| {
        (
            Conflict {
                first: first.clone(),
                second: second.clone(),
            },
            certainty,
        )
    };
    let typed: Vec<&(Path, Type)> = parts
        .iter()
        .filter(|(_, ty)| ty.class().is_some())
        .collect();
    let Some(&first) = typed.first() else {
        let nothing = (Path::default(), Type::Dynamic);
        return conflict(&nothing, &nothing);
    };
    let family = |ty: &Type| ty.class().map(|class| class.max(Class::String));
    if let Some(other) = typed.iter().find(|(_, ty)| family(ty) != family(&first.1)) {
        return conflict(first, other);
    }
    if !first.1.is_primitive() {
        for group in groups_to_unify(&typed) {
            let types: Vec<Type> = group.iter().map(|(_, ty)| ty.clone()).collect();
            if !types.is_empty() && crate::unify(&types).is_none() {
                return find_conflict(group);
            }
        }
    }
    conflict(
        first,
        parts.iter().find(|(_, ty)| *ty != first.1).unwrap_or(first),
    )
}

/// Parts at the same position when the shapes agree, else all parts together.
fn groups_to_unify(containers: &[&(Path, Type)]) -> Vec<Vec<(Path, Type)>> {
    let rows: Vec<Vec<(Path, Type)>> = containers
        .iter()
        .map(|(path, ty)| labelled_parts(path, ty))
        .collect();
    let steps = |row: &Vec<(Path, Type)>| {
        row.iter()
            .map(|(path, _)| path.0.last().cloned())
            .collect::<Vec<_>>()
    };
    if rows.iter().all(|row| steps(row) == steps(&rows[0])) {
        (0..rows[0].len())
            .map(|column| rows.iter().map(|row| row[column].clone()).collect())
            .collect()
    } else {
        vec![rows.concat()]
    }
}

pub(crate) fn labelled_parts(path: &Path, ty: &Type) -> Vec<(Path, Type)> {
    let part = |step: Step, ty: &Type| {
        (
            Path(path.0.iter().cloned().chain([step]).collect()),
            ty.clone(),
        )
    };
    match ty {
        Type::Tuple(elements) => elements
            .iter()
            .enumerate()
            .map(|(index, ty)| part(Step::Index(index), ty))
            .collect(),
        Type::Object(attributes) => attributes
            .iter()
            .map(|it| part(crate::sample::step_for(&it.name), &it.ty))
            .collect(),
        other => other
            .element()
            .map(|element| part(Step::Each, element))
            .into_iter()
            .collect(),
    }
}
