//! A file's `inputs`, and how those of an included file merge with them.

use std::collections::BTreeMap;

use smol_str::SmolStr;
use tflint_infer::{ModuleId, Site};
use tflint_module::{ExprRef, Module};
use tflint_parser::Expr;
use tflint_types::{Class, Field, Reason, Rest, Value};

#[derive(Clone, Default)]
pub(crate) struct Inputs {
    pub entries: BTreeMap<SmolStr, Input>,
    /// Whether there may be others.
    pub is_open: bool,
}

#[derive(Clone)]
pub(crate) struct Input {
    pub value: Value,
    pub written: Written,
}

#[derive(Clone, Copy)]
pub(crate) enum Written {
    /// As `key = value` in an object.
    Item { key: ExprRef, value: ExprRef },
    /// As a local or a variable, which became a key.
    Value(ExprRef),
    /// Nowhere, as it comes out of this expression with the others.
    Within(ExprRef),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    Shallow,
    Deep,
}

impl Written {
    pub fn expr(self) -> ExprRef {
        match self {
            Written::Item { value, .. } | Written::Value(value) | Written::Within(value) => value,
        }
    }
}

impl Inputs {
    pub fn unknown() -> Inputs {
        Inputs {
            entries: BTreeMap::new(),
            is_open: true,
        }
    }

    /// `value` is that of `whole`, in the module `id`.
    pub fn of(id: ModuleId, module: &Module, whole: ExprRef, value: &Value) -> Inputs {
        if value.is_null() {
            return Inputs::default();
        }
        let Some(mapping) = value.as_mapping() else {
            return Inputs::unknown();
        };
        let mut items = ItemIndex::default();
        let mut entries = BTreeMap::new();
        for field in &mapping.fields {
            let site = Site::of_origin(field.origin).filter(|site| site.module == id);
            let written = site.and_then(|site| items.written_at(module, site.anchor.expr()?));
            let input = Input {
                value: match field.is_sure() {
                    true => field.value.clone().marked_like(value),
                    false => unknown(),
                },
                written: written.unwrap_or(Written::Within(whole)),
            };
            entries.insert(field.name.clone(), input);
        }
        Inputs {
            entries,
            is_open: !mapping.has_known_keys(),
        }
    }

    /// Lays `later` over these.
    pub fn merge(&mut self, later: Inputs, depth: Depth) {
        if later.is_open {
            for input in self.entries.values_mut() {
                input.value = unknown();
            }
        }
        for (name, mut input) in later.entries {
            if depth == Depth::Deep {
                let earlier = self.entries.get(&name).map(|earlier| earlier.value.clone());
                if let Some(earlier) = earlier.or_else(|| self.is_open.then(unknown)) {
                    input.value = merge_deeply(&earlier, &input.value);
                }
            }
            self.entries.insert(name, input);
        }
        self.is_open |= later.is_open;
    }

    /// As another file reads them.
    pub fn to_value(&self, module: ModuleId) -> Value {
        let mut fields = Vec::new();
        for (name, input) in &self.entries {
            let mut field = Field::new(name.clone(), input.value.clone());
            if let Written::Item { key: expr, .. } | Written::Value(expr) = input.written {
                let anchor = expr.into();
                field.origin = Site { module, anchor }.origin();
            }
            fields.push(field);
        }
        object_of(fields, self.is_open)
    }
}

/// The value beside each key of the objects seen so far.
#[derive(Default)]
struct ItemIndex {
    values: BTreeMap<ExprRef, ExprRef>,
}

impl ItemIndex {
    fn written_at(&mut self, module: &Module, expr: ExprRef) -> Option<Written> {
        let Some(parent) = module.file(expr.file).tree.parent(expr.id) else {
            return Some(Written::Value(expr));
        };
        if !self.values.contains_key(&expr)
            && let Expr::Object(items) = module.expr(expr.with(parent))
        {
            for item in items {
                let value = expr.with(item.value);
                self.values.insert(expr.with(item.key), value);
            }
        }
        let value = *self.values.get(&expr)?;
        Some(Written::Item { key: expr, value })
    }
}

pub(crate) fn unknown() -> Value {
    Value::unknown(Reason::Computed)
}

/// One that `is_open` may have other attributes too.
pub(crate) fn object_of(fields: Vec<Field>, is_open: bool) -> Value {
    Value::open_object(fields, is_open.then(|| Rest::any_number_of(unknown())))
}

/// Mappings are merged and sequences appended. Of anything else, the later wins.
pub(crate) fn merge_deeply(earlier: &Value, later: &Value) -> Value {
    let is_primitive = |value: &Value| value.class().is_some_and(Class::is_primitive);
    if later.is_null() || is_primitive(later) || earlier.is_null() || is_primitive(earlier) {
        return later.clone();
    }
    if let Some((first, second)) = earlier.as_mapping().zip(later.as_mapping())
        && first.has_known_keys()
        && second.has_known_keys()
    {
        let mut fields = first.fields.clone();
        for field in &second.fields {
            fields.push(match first.field(&field.name) {
                Some(twin) => field.with_value(merge_deeply(&twin.value, &field.value)),
                None => field.clone(),
            });
        }
        return Value::object(fields).made_at(later.origin);
    }
    if let Some((first, second)) = earlier.as_sequence().zip(later.as_sequence())
        && first.rest.is_none()
    {
        let items = [&first.items[..], &second.items[..]].concat();
        return Value::open_tuple(items, second.rest.clone()).made_at(later.origin);
    }
    unknown()
}
