//! Tuples, lists and sets, of known or unknown length.

use std::sync::{Arc, OnceLock};

use crate::after_apply::{Bounds, Refinement};
use crate::facts::{Facts, Holds};
use crate::join::join_all;
use crate::marks::Marks;
use crate::order::sort_as_set;
use crate::ty::Type;
use crate::value::{Reason, Shape, Value};

bitflags::bitflags! {
    /// The kinds that a sequence may have. More than one means that it depends on the input.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct SequenceKinds: u8 {
        const TUPLE = 1;
        const LIST = 2;
        const SET = 4;
    }
}

impl SequenceKinds {
    /// Whether it is surely a list or surely a set, and so has an element type.
    pub(crate) fn is_collection(self) -> bool {
        self == SequenceKinds::LIST || self == SequenceKinds::SET
    }
}

/// The elements that are not known one by one.
#[derive(Clone, Debug)]
pub struct Rest {
    /// Stands for each of them.
    pub value: Value,
    pub at_least_one: bool,
}

impl Rest {
    pub fn any_number_of(value: Value) -> Rest {
        Rest {
            value,
            at_least_one: false,
        }
    }

    pub fn map(&self, change: impl FnOnce(&Value) -> Value) -> Rest {
        Rest {
            value: change(&self.value),
            at_least_one: self.at_least_one,
        }
    }
}

/// Known elements, followed by any number of others if there is a `rest`.
#[derive(Debug)]
pub struct Sequence {
    pub kinds: SequenceKinds,
    pub items: Vec<Value>,
    pub rest: Option<Rest>,
    /// The declared element type of a list or set. Unknown for any other kind.
    pub element_type: Type,
    pub(crate) facts: Facts,
    ty: OnceLock<Type>,
    element: OnceLock<Option<Value>>,
}

impl Sequence {
    /// Takes the parts as they are: a set's items must be sorted and distinct.
    pub fn shape(
        kinds: SequenceKinds,
        element_type: Type,
        items: Vec<Value>,
        rest: Option<Rest>,
    ) -> Shape {
        let is_collection = kinds.is_collection();
        let element_type = if is_collection {
            element_type
        } else {
            Type::Unknown
        };
        let parts = items.iter().chain(rest.iter().map(|rest| &rest.value));
        let mut facts = Facts::of_container(parts, is_collection.then_some(&element_type));
        if facts.is_past_limit() {
            return Shape::Unknown(Reason::Limit);
        }
        if rest.is_some() {
            facts.holds |= Holds::UNKNOWN_VALUE;
            facts.rely_only_on(sure_elements(&items, &rest));
        }
        if !is_collection && (rest.is_some() || kinds != SequenceKinds::TUPLE) {
            facts.holds |= Holds::UNCERTAIN_TYPE;
        }
        let (ty, element) = (OnceLock::new(), OnceLock::new());
        Shape::Sequence(Arc::new(Sequence {
            kinds,
            items,
            rest,
            element_type,
            facts,
            ty,
            element,
        }))
    }

    pub fn known_len(&self) -> Option<usize> {
        self.rest.is_none().then_some(self.items.len())
    }

    pub fn min_len(&self) -> usize {
        self.items.len() + usize::from(self.rest.as_ref().is_some_and(|rest| rest.at_least_one))
    }

    /// The known elements, then the value that stands for the others.
    pub fn parts(&self) -> impl Iterator<Item = &Value> + Clone {
        self.items
            .iter()
            .chain(self.rest.iter().map(|rest| &rest.value))
    }

    /// A value that stands for any one element. `None` when there surely is none.
    pub fn element(&self) -> Option<&Value> {
        match (&self.rest, self.items.as_slice()) {
            (Some(rest), []) => Some(&rest.value),
            (None, [only]) => Some(only),
            _ => self.element.get_or_init(|| join_all(self.parts())).as_ref(),
        }
    }

    /// All the elements, without their order and number.
    pub fn as_rest(&self) -> Option<Rest> {
        self.element().map(|value| Rest {
            value: value.clone(),
            at_least_one: self.min_len() > 0,
        })
    }

    pub fn ty(&self) -> &Type {
        self.ty.get_or_init(|| match self.kinds {
            SequenceKinds::LIST => Type::list(self.element_type.clone()),
            SequenceKinds::SET => Type::set(self.element_type.clone()),
            SequenceKinds::TUPLE if self.rest.is_none() => {
                Type::tuple(self.items.iter().map(Value::ty))
            }
            _ => Type::Unknown,
        })
    }

    /// A sequence of the same kind and element type.
    pub fn with_parts(&self, items: Vec<Value>, rest: Option<Rest>) -> Shape {
        Sequence::shape(self.kinds, self.element_type.clone(), items, rest)
    }

    pub(crate) fn map(&self, change: &mut impl FnMut(&Value) -> Value) -> Shape {
        let items = self.items.iter().map(&mut *change).collect();
        self.with_parts(items, self.rest.as_ref().map(|rest| rest.map(change)))
    }
}

impl Value {
    pub fn tuple(items: Vec<Value>) -> Value {
        Value::open_tuple(items, None)
    }

    pub fn open_tuple(items: Vec<Value>, rest: Option<Rest>) -> Value {
        thread_local! {
            static EMPTY: Shape = Sequence::shape(SequenceKinds::TUPLE, Type::Unknown, Vec::new(), None);
        }
        if items.is_empty() && rest.is_none() {
            return EMPTY.with(Shape::clone).into();
        }
        Value::from(Sequence::shape(
            SequenceKinds::TUPLE,
            Type::Unknown,
            items,
            rest,
        ))
        .not_null()
    }

    /// Every item must have the element type.
    pub fn list(element_type: Type, items: Vec<Value>) -> Value {
        Value::from(Sequence::shape(
            SequenceKinds::LIST,
            element_type,
            items,
            None,
        ))
        .not_null()
    }

    /// A list of unknown length.
    pub fn list_of(rest: Rest) -> Value {
        Value::from(Sequence::shape(
            SequenceKinds::LIST,
            rest.value.ty(),
            Vec::new(),
            Some(rest),
        ))
        .not_null()
    }

    /// Sorts the items and drops repeats. With an unknown among several, neither order nor number is known.
    pub fn set(element_type: Type, mut items: Vec<Value>, mut rest: Option<Rest>) -> Value {
        // A set cannot hold marked elements, so Terraform moves their marks to the set.
        let marks: Marks = sure_elements(&items, &rest)
            .map(Value::deep_marks)
            .collect();
        for item in items.iter_mut().filter(|item| item.holds_secret()) {
            *item = item.unmarked();
        }
        rest = rest.map(|rest| rest.map(Value::unmarked));
        let unknown = items
            .iter()
            .find(|item| item.holds_unknown_at_plan())
            .cloned();
        let refinement = match (sure_elements(&items, &rest).count(), &rest) {
            (0 | 1, _) => Refinement::Unsure,
            (count, None) => Refinement::Length(Bounds {
                min: 1,
                max: count as i64,
            }),
            _ => Refinement::Length(Bounds::at_least(1)),
        };
        if rest.is_none()
            && (items.len() == 1
                || items
                    .iter()
                    .all(|item| item.is_wholly_known() && item.has_exact_type()))
        {
            sort_as_set(&mut items);
        } else if !items.is_empty() {
            let value = join_all(items.iter().chain(rest.iter().map(|rest| &rest.value)));
            rest = value.map(|value| Rest {
                value,
                at_least_one: true,
            });
            items.clear();
        }
        let is_lone = items.len() == 1 && rest.is_none();
        let set = Value::from(Sequence::shape(
            SequenceKinds::SET,
            element_type,
            items,
            rest,
        ))
        .not_null()
        .with_marks(marks);
        match unknown.filter(|_| !is_lone) {
            Some(element) => set.with_unknown_element(&element, refinement),
            None => set,
        }
    }
}

/// The elements that are there for every input.
pub(crate) fn sure_elements<'a>(
    items: &'a [Value],
    rest: &'a Option<Rest>,
) -> impl Iterator<Item = &'a Value> {
    let filled = rest.iter().filter(|rest| rest.at_least_one);
    items.iter().chain(filled.map(|rest| &rest.value))
}
