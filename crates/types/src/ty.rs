//! Terraform's types, and type constraints.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::name::{compare_names, find_named};
use crate::value::{Class, Origin, Value};

#[derive(Clone, Debug)]
pub enum Type {
    /// We do not know. Terraform has no such type, so it never counts for or against anything.
    Unknown,
    /// Terraform's own: `any` in a constraint, the type of a bare `null`, the element of `tolist([])`.
    Dynamic,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<Members<Type>>),
    /// Sorted by name.
    Object(Arc<Members<Attribute>>),
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: SmolStr,
    pub ty: Type,
    pub requirement: Requirement,
    /// Where a constraint declares it.
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Requirement {
    Required,
    Optional,
    Defaulted(Value),
}

/// The parts of a tuple or object type, with what is asked of them often worked out once.
#[derive(Debug)]
pub struct Members<T> {
    items: Box<[T]>,
    summary: Summary,
    plain: OnceLock<Type>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    struct Contents: u8 {
        const UNKNOWN = 1;
        const DYNAMIC = 2;
        const OPTIONAL = 4;
        const DEFAULT = 8;
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Summary {
    weight: u32,
    depth: u16,
    contents: Contents,
}

impl Summary {
    fn around(parts: impl IntoIterator<Item = Summary>) -> Summary {
        parts.into_iter().fold(
            Summary {
                weight: 1,
                depth: 1,
                contents: Contents::empty(),
            },
            |all, part| Summary {
                weight: all.weight.saturating_add(part.weight),
                depth: all.depth.max(part.depth.saturating_add(1)),
                contents: all.contents | part.contents,
            },
        )
    }
}

impl Type {
    pub fn list(element: Type) -> Type {
        Type::List(Arc::new(element))
    }

    pub fn set(element: Type) -> Type {
        Type::Set(Arc::new(element))
    }

    pub fn map(element: Type) -> Type {
        Type::Map(Arc::new(element))
    }

    pub fn tuple(elements: impl IntoIterator<Item = Type>) -> Type {
        let items: Box<[Type]> = elements.into_iter().collect();
        let summary = Summary::around(items.iter().map(Type::summary));
        Type::Tuple(Arc::new(Members {
            items,
            summary,
            plain: OnceLock::new(),
        }))
    }

    /// The names must differ.
    pub fn object(attributes: impl IntoIterator<Item = Attribute>) -> Type {
        let mut items: Box<[Attribute]> = attributes.into_iter().collect();
        items.sort_by(|a, b| compare_names(&a.name, &b.name));
        let summary = Summary::around(items.iter().map(Attribute::summary));
        Type::Object(Arc::new(Members {
            items,
            summary,
            plain: OnceLock::new(),
        }))
    }

    pub fn class(&self) -> Option<Class> {
        match self {
            Type::Unknown | Type::Dynamic => None,
            Type::Bool => Some(Class::Bool),
            Type::Number => Some(Class::Number),
            Type::String => Some(Class::String),
            Type::List(_) | Type::Set(_) | Type::Tuple(_) => Some(Class::Sequence),
            Type::Map(_) | Type::Object(_) => Some(Class::Mapping),
        }
    }

    /// The element type of a list, set or map.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => Some(element),
            _ => None,
        }
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Type::Bool | Type::Number | Type::String)
    }

    pub fn has_unknown(&self) -> bool {
        self.summary().contents.contains(Contents::UNKNOWN)
    }

    pub fn has_dynamic(&self) -> bool {
        self.summary().contents.contains(Contents::DYNAMIC)
    }

    pub fn has_optional(&self) -> bool {
        self.summary().contents.contains(Contents::OPTIONAL)
    }

    pub fn has_default(&self) -> bool {
        self.summary().contents.contains(Contents::DEFAULT)
    }

    pub(crate) fn weight_and_depth(&self) -> (u32, u16) {
        let summary = self.summary();
        (summary.weight, summary.depth)
    }

    /// The type that values of this constraint have: every attribute is there.
    pub fn without_optional(&self) -> Type {
        if !self.has_optional() {
            return self.clone();
        }
        match self {
            Type::List(element) => Type::list(element.without_optional()),
            Type::Set(element) => Type::set(element.without_optional()),
            Type::Map(element) => Type::map(element.without_optional()),
            Type::Tuple(members) => members
                .plain
                .get_or_init(|| Type::tuple(members.iter().map(Type::without_optional)))
                .clone(),
            Type::Object(members) => {
                let required = |it: &Attribute| Attribute {
                    origin: it.origin,
                    ..Attribute::required(it.name.clone(), it.ty.without_optional())
                };
                members
                    .plain
                    .get_or_init(|| Type::object(members.iter().map(required)))
                    .clone()
            }
            _ => self.clone(),
        }
    }

    /// Rebuilds a type with `change` applied to each of its direct parts.
    pub(crate) fn map_parts(&self, change: impl Fn(&Type) -> Type) -> Type {
        match self {
            Type::List(element) => Type::list(change(element)),
            Type::Set(element) => Type::set(change(element)),
            Type::Map(element) => Type::map(change(element)),
            Type::Tuple(members) => Type::tuple(members.iter().map(change)),
            Type::Object(members) => Type::object(members.iter().map(|it| Attribute {
                ty: change(&it.ty),
                ..it.clone()
            })),
            _ => self.clone(),
        }
    }

    /// The types of the elements or attributes.
    pub(crate) fn parts(&self) -> SmallVec<[&Type; 8]> {
        match self {
            Type::Tuple(members) => members.iter().collect(),
            Type::Object(members) => members.iter().map(|it| &it.ty).collect(),
            other => other.element().into_iter().collect(),
        }
    }

    #[inline]
    fn summary(&self) -> Summary {
        let (mut inner, mut levels) = (self, 0_u16);
        while let Some(element) = inner.element() {
            (inner, levels) = (element, levels.saturating_add(1));
        }
        let leaf = |contents| Summary {
            weight: 1,
            depth: 0,
            contents,
        };
        let Summary {
            weight,
            depth,
            contents,
        } = match inner {
            Type::Unknown => leaf(Contents::UNKNOWN),
            Type::Dynamic => leaf(Contents::DYNAMIC),
            Type::Tuple(members) => members.summary,
            Type::Object(members) => members.summary,
            _ => leaf(Contents::empty()),
        };
        Summary {
            weight: weight.saturating_add(levels.into()),
            depth: depth.saturating_add(levels),
            contents,
        }
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::List(a), Type::List(b))
            | (Type::Set(a), Type::Set(b))
            | (Type::Map(a), Type::Map(b)) => a == b,
            (Type::Tuple(a), Type::Tuple(b)) => Members::same(a, b),
            (Type::Object(a), Type::Object(b)) => Members::same(a, b),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Eq for Type {}

impl Attribute {
    pub fn required(name: impl Into<SmolStr>, ty: Type) -> Attribute {
        Attribute {
            name: name.into(),
            ty,
            requirement: Requirement::Required,
            origin: Origin::NONE,
        }
    }

    pub fn is_optional(&self) -> bool {
        !matches!(self.requirement, Requirement::Required)
    }

    fn summary(&self) -> Summary {
        let mut summary = self.ty.summary();
        summary.contents |= match self.requirement {
            Requirement::Required => Contents::empty(),
            Requirement::Optional => Contents::OPTIONAL,
            Requirement::Defaulted(_) => Contents::OPTIONAL | Contents::DEFAULT,
        };
        summary
    }
}

/// Defaults and origins are not part of a type.
impl PartialEq for Attribute {
    fn eq(&self, other: &Attribute) -> bool {
        self.name == other.name && self.is_optional() == other.is_optional() && self.ty == other.ty
    }
}

impl<T: PartialEq> Members<T> {
    fn same(a: &Arc<Self>, b: &Arc<Self>) -> bool {
        Arc::ptr_eq(a, b) || (a.summary.weight == b.summary.weight && a.items == b.items)
    }
}

impl Members<Attribute> {
    pub fn named(&self, name: &str) -> Option<&Attribute> {
        find_named(&self.items, name, |it| &it.name)
    }
}

impl<T> Deref for Members<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}
