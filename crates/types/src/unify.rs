//! Terraform's rules on types alone: which conversions exist, and which one type several must share.

use std::cmp::Ordering;

use smallvec::SmallVec;

use crate::loss::{Path, Step};
use crate::mismatch::{Mismatch, MismatchKind, labelled_parts};
use crate::ty::{Attribute, Type};
use crate::value::{Class, Value};

/// Nearly every unification is of a few types.
pub(crate) type Few<T> = SmallVec<[T; 4]>;

/// The type to which Terraform converts all of `types`. It takes them at once: the result is not a fold.
pub fn unify(types: &[Type]) -> Option<Type> {
    let first = types.first()?;
    if types.iter().all(|ty| ty == first) {
        return Some(first.clone());
    }
    if types.iter().any(|ty| matches!(ty, Type::Unknown)) {
        return unify_around_unknown(types);
    }
    let has = |test: fn(&Type) -> bool| types.iter().any(test);
    let typed: Few<&Type> = types
        .iter()
        .filter(|ty| !matches!(ty, Type::Dynamic))
        .collect();
    let has_dynamic = typed.len() < types.len();
    let one_kind = typed
        .iter()
        .all(|ty| std::mem::discriminant(*ty) == std::mem::discriminant(typed[0]));
    if one_kind && !typed[0].is_primitive() {
        return if has_dynamic {
            Some(Type::Dynamic)
        } else {
            unify_one_kind(types)
        };
    }
    let promoted = if has_dynamic {
        None
    } else if types
        .iter()
        .all(|ty| matches!(ty, Type::List(_) | Type::Tuple(_)))
    {
        unify_promoted(types, Type::list)
    } else if types.iter().all(|ty| ty.class() == Some(Class::Mapping)) {
        unify_promoted(types, Type::map)
    } else {
        None
    };
    if has(|ty| matches!(ty, Type::Tuple(_))) && has(|ty| matches!(ty, Type::Object(_))) {
        return None;
    }
    promoted.or_else(|| first_that_fits_all(types))
}

/// An unknown type may be the string that reconciles a number and a bool, but cannot reconcile two classes.
fn unify_around_unknown(types: &[Type]) -> Option<Type> {
    let mut families = types
        .iter()
        .filter_map(Type::class)
        .map(|class| class.max(Class::String));
    let first = families.next();
    if families.any(|family| Some(family) != first) {
        return types.contains(&Type::Dynamic).then_some(Type::Unknown);
    }
    Some(if types.contains(&Type::String) {
        Type::String
    } else {
        Type::Unknown
    })
}

fn unify_one_kind(types: &[Type]) -> Option<Type> {
    let rows: SmallVec<[_; 2]> = types.iter().map(Type::parts).collect();
    let column = |index: usize| {
        unify(
            &rows
                .iter()
                .map(|row| row[index].clone())
                .collect::<Few<_>>(),
        )
    };
    let same_shape = rows.iter().all(|row| row.len() == rows[0].len())
        && types.iter().all(|ty| match (ty, &types[0]) {
            (Type::Object(a), Type::Object(b)) => {
                a.iter().zip(b.iter()).all(|(a, b)| a.name == b.name)
            }
            _ => true,
        });
    if same_shape {
        let unified = match &types[0] {
            Type::Tuple(elements) => Type::tuple(
                (0..elements.len())
                    .map(column)
                    .collect::<Option<Vec<_>>>()?,
            ),
            Type::Object(attributes) => {
                let attribute = |(index, it): (usize, &Attribute)| {
                    Some(Attribute::required(it.name.clone(), column(index)?))
                };
                Type::object(
                    attributes
                        .iter()
                        .enumerate()
                        .map(attribute)
                        .collect::<Option<Vec<_>>>()?,
                )
            }
            collection => {
                let element = column(0)?;
                collection.map_parts(|_| element.clone())
            }
        };
        if fits_all(types, &unified) {
            return Some(unified);
        }
    }
    match types[0] {
        Type::Tuple(_) => as_collection(types, Type::list),
        Type::Object(_) => as_collection(types, Type::map),
        _ => None,
    }
}

/// One list for tuples, or one map for objects.
fn as_collection(structures: &[Type], collection: fn(Type) -> Type) -> Option<Type> {
    let parts: Few<Type> = structures.iter().flat_map(Type::parts).cloned().collect();
    Some(collection(unify(&parts)?)).filter(|unified| fits_all(structures, unified))
}

/// Tuples beside lists first become a list of their own; likewise objects beside maps.
fn unify_promoted(types: &[Type], collection: fn(Type) -> Type) -> Option<Type> {
    let structures: Few<Type> = types
        .iter()
        .filter(|ty| ty.element().is_none())
        .cloned()
        .collect();
    let promoted = as_collection(&structures, collection)?;
    unify(
        &types
            .iter()
            .map(|ty| {
                if ty.element().is_some() {
                    ty
                } else {
                    &promoted
                }
                .clone()
            })
            .collect::<Few<_>>(),
    )
}

fn fits_all(types: &[Type], target: &Type) -> bool {
    types.iter().all(|ty| check_conversion(ty, target).is_ok())
}

/// The last resort, and the one that drops attributes: one operand's own type, the most general first.
fn first_that_fits_all(types: &[Type]) -> Option<Type> {
    /// Ranking is quadratic, and no real unification has this many different types.
    const MAX_RANKED_TYPES: usize = 64;

    let mut distinct: Few<Type> = Few::new();
    for ty in types {
        if !distinct.contains(ty) {
            if distinct.len() == MAX_RANKED_TYPES {
                return Some(Type::Unknown);
            }
            distinct.push(ty.clone());
        }
    }
    let mut waiting: Few<&Type> = distinct.iter().collect();
    while !waiting.is_empty() {
        let (best, later): (Few<&Type>, Few<&Type>) = waiting.iter().copied().partition(|ty| {
            !waiting
                .iter()
                .any(|other| generality(other, ty) == Ordering::Greater)
        });
        if let Some(found) = best.iter().find(|candidate| fits_all(&distinct, candidate)) {
            return Some((*found).clone());
        }
        if best.is_empty() {
            break;
        }
        waiting = later;
    }
    None
}

/// `Greater` when Terraform prefers `a` as the common type; `Equal` when it prefers neither.
fn generality(a: &Type, b: &Type) -> Ordering {
    let rank = |ty: &Type| match ty {
        Type::String | Type::List(_) | Type::Map(_) => 2,
        Type::Set(_) => 0,
        _ => 1,
    };
    let family = |ty: &Type| ty.class().map(|class| class.max(Class::String));
    match (a, b) {
        _ if a == b => Ordering::Equal,
        (Type::Dynamic, _) | (_, Type::Dynamic) => {
            (*a != Type::Dynamic).cmp(&(*b != Type::Dynamic))
        }
        _ if family(a) != family(b) => Ordering::Equal,
        _ if rank(a) != rank(b) => rank(a).cmp(&rank(b)),
        (Type::Object(x), Type::Object(y))
            if !x.iter().map(|it| &it.name).eq(y.iter().map(|it| &it.name)) =>
        {
            Ordering::Equal
        }
        _ if a.parts().len() != b.parts().len() => Ordering::Equal,
        _ => {
            let votes: SmallVec<[Ordering; 16]> = a
                .parts()
                .into_iter()
                .zip(b.parts())
                .map(|(a, b)| generality(a, b))
                .collect();
            votes
                .contains(&Ordering::Greater)
                .cmp(&votes.contains(&Ordering::Less))
        }
    }
}

/// Whether Terraform would try to convert a value of type `from`. The value itself may still fail.
pub(crate) fn check_conversion(from: &Type, to: &Type) -> Result<(), Box<Mismatch>> {
    let refuse = || {
        Err(Mismatch::new(MismatchKind::Type {
            found: Value::null(from.clone()),
            wanted: to.clone(),
        }))
    };
    let check_part = |from: &Type, to: &Type, step: Step| {
        check_conversion(from, to).map_err(|it| it.under(step))
    };
    match (from, to) {
        (Type::Unknown | Type::Dynamic, _) | (_, Type::Unknown | Type::Dynamic) => Ok(()),
        _ if from == to => Ok(()),
        (Type::Bool | Type::Number, Type::String) | (Type::String, Type::Bool | Type::Number) => {
            Ok(())
        }
        (Type::List(a) | Type::Set(a), Type::List(b) | Type::Set(b))
        | (Type::Map(a), Type::Map(b)) => check_part(a, b, Step::Each),
        (Type::Tuple(a), Type::Tuple(b)) if a.len() != b.len() => {
            Err(Mismatch::new(MismatchKind::TupleLength {
                found: a.len(),
                wanted: b.len(),
            }))
        }
        (Type::Tuple(a), Type::Tuple(b)) => a
            .iter()
            .zip(b.iter())
            .enumerate()
            .try_for_each(|(index, (a, b))| check_part(a, b, Step::Index(index))),
        (Type::Tuple(_), Type::List(element) | Type::Set(element))
        | (Type::Object(_), Type::Map(element)) => {
            let element = element_for(from, element)?;
            if from
                .parts()
                .into_iter()
                .all(|part| check_conversion(part, &element).is_ok())
            {
                return Ok(());
            }
            labelled_parts(&Path::default(), from)
                .into_iter()
                .try_for_each(|(mut path, part)| check_part(&part, &element, path.0.remove(0)))
        }
        (Type::Object(have), Type::Object(want)) => {
            want.iter()
                .try_for_each(|wanted| match have.named(&wanted.name) {
                    Some(found) => {
                        check_part(&found.ty, &wanted.ty, Step::Key(wanted.name.clone()))
                    }
                    None if wanted.is_optional() => Ok(()),
                    None => {
                        let found = Value::null(from.clone());
                        Err(Mismatch::new(MismatchKind::MissingAttribute {
                            name: wanted.name.clone(),
                            found,
                        }))
                    }
                })
        }
        (Type::Map(element), Type::Object(want)) => want
            .iter()
            .filter(|wanted| !wanted.is_optional())
            .try_for_each(|wanted| check_part(element, &wanted.ty, Step::Key(wanted.name.clone()))),
        _ => refuse(),
    }
}

/// The element type that a tuple or object takes in a collection of `wanted`: a plain `any` is its parts unified.
pub(crate) fn element_for(structure: &Type, wanted: &Type) -> Result<Type, Box<Mismatch>> {
    if !matches!(wanted, Type::Dynamic) {
        return Ok(wanted.clone());
    }
    let parts: Few<Type> = structure.parts().into_iter().cloned().collect();
    match unify(&parts) {
        _ if parts.is_empty() => Ok(Type::Dynamic),
        // A map lets a bare null leave the type open; a list or set does not.
        Some(Type::Dynamic)
            if matches!(structure, Type::Tuple(_))
                && parts.iter().any(|ty| *ty != Type::Dynamic) =>
        {
            Err(Mismatch::between(labelled_parts(
                &Path::default(),
                structure,
            )))
        }
        Some(element) => Ok(element),
        None => Err(Mismatch::between(labelled_parts(
            &Path::default(),
            structure,
        ))),
    }
}

/// The type of a null after conversion to `to`: each `any` takes what `from` has in its place.
pub(crate) fn fill_dynamic(from: &Type, to: &Type) -> Type {
    if !to.has_dynamic() || matches!(from, Type::Dynamic) {
        return to.without_optional();
    }
    match (from, to) {
        (_, Type::Dynamic) => from.clone(),
        (Type::Unknown, _) => to
            .without_optional()
            .map_parts(|part| fill_dynamic(from, part)),
        (Type::Tuple(a), Type::Tuple(b)) => {
            Type::tuple(a.iter().zip(b.iter()).map(|(a, b)| fill_dynamic(a, b)))
        }
        (_, Type::Object(attributes)) => Type::object(attributes.iter().map(|wanted| {
            let source = match from {
                Type::Object(have) => have.named(&wanted.name).map(|it| &it.ty),
                other => other.element(),
            };
            Attribute::required(
                wanted.name.clone(),
                fill_dynamic(source.unwrap_or(&Type::Dynamic), &wanted.ty),
            )
        })),
        _ => {
            let source = unify(&from.parts().into_iter().cloned().collect::<Vec<_>>())
                .unwrap_or(Type::Dynamic);
            to.map_parts(|element| fill_dynamic(&source, element))
        }
    }
}
