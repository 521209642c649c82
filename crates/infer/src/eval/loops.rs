//! Going through a collection: `for`, and the elements that `for_each` and `dynamic` share with it.

use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;
use tflint_parser::{ExprId, For, Loop};
use tflint_types::{
    AfterApply, Field, Marks, Presence, Reason, Refinement, Rest, SequenceKinds, Shape, Type,
    Value, join, join_all,
};

use super::{Evaluator, Raised, Reach};
use crate::problem::{Expected, Fault, Problem, Role};
use crate::search::{element_origin, key_origin};

/// One round of a loop.
#[derive(Clone)]
pub(crate) struct Element {
    pub key: Value,
    pub value: Value,
    pub reach: Reach,
    /// It stands for any number of elements.
    pub is_many: bool,
}

pub(crate) type Elements = SmallVec<[Element; 1]>;

impl Element {
    fn one(key: Value, value: &Value) -> Element {
        Element {
            key,
            value: value.clone(),
            reach: Reach::Sure,
            is_many: false,
        }
    }

    fn many(key: Value, rest: &Rest) -> Element {
        let reach = if rest.at_least_one {
            Reach::Sure
        } else {
            Reach::PerElement
        };
        Element {
            key,
            value: rest.value.clone(),
            reach,
            is_many: true,
        }
    }
}

/// The rounds for a collection: one for each known element if there are at most `limit`, else one for all.
fn elements_of(collection: &Value, limit: usize) -> Option<Elements> {
    match &collection.shape {
        Shape::Unknown(reason) => Some(smallvec![Element::many(
            Value::unknown(*reason).not_null(),
            &Rest::any_number_of(Value::unknown(*reason))
        )]),
        Shape::Sequence(sequence) => {
            let key = |index: Value, value: &Value| match sequence.kinds {
                SequenceKinds::SET => value.clone(),
                kinds if kinds.contains(SequenceKinds::SET) => join(&Value::some_number(), value),
                _ => index,
            };
            let many = |rest: &Rest| Element::many(key(Value::some_number(), &rest.value), rest);
            if sequence.items.len() > limit {
                return Some(sequence.as_rest().iter().map(many).collect());
            }
            let items = sequence.items.iter().enumerate();
            let items = items
                .map(|(index, item)| Element::one(key(Value::number(index as i64), item), item));
            Some(items.chain(sequence.rest.iter().map(many)).collect())
        }
        Shape::Mapping(mapping) => {
            if mapping.fields.len() > limit {
                return Some(
                    mapping
                        .as_rest()
                        .iter()
                        .map(|rest| Element::many(Value::some_string(), rest))
                        .collect(),
                );
            }
            let fields = mapping.fields.iter().map(|field| Element {
                reach: if field.is_sure() {
                    Reach::Sure
                } else {
                    Reach::Guarded
                },
                ..Element::one(
                    Value::string(field.name.clone()).made_at(field.origin),
                    &field.value,
                )
            });
            let rest = mapping.rest.iter().map(|rest| {
                let at_least_one = rest.at_least_one && mapping.fields.is_empty();
                Element::many(
                    Value::some_string(),
                    &Rest {
                        at_least_one,
                        ..rest.clone()
                    },
                )
            });
            Some(fields.chain(rest).collect())
        }
        Shape::Union(members) => {
            let rounds: Vec<Elements> = members
                .iter()
                .filter_map(|member| elements_of(member, 0))
                .collect();
            let all = || rounds.iter().flatten();
            let joined = join_all(all().map(|it| &it.key)).zip(join_all(all().map(|it| &it.value)));
            let many = joined.map(|(key, value)| Element::many(key, &Rest::any_number_of(value)));
            (!rounds.is_empty()).then(|| many.into_iter().collect())
        }
        _ => None,
    }
}

/// What one round of a `for` adds to its result.
struct Yield {
    key: Option<Value>,
    value: Value,
    is_sure: bool,
    is_many: bool,
}

/// What the rounds of a `for` have made so far.
struct Output {
    yields: SmallVec<[Yield; 2]>,
    marks: Marks,
    has_failure: bool,
    /// Of a key or a filter, which leaves the whole result open.
    unknown: Option<AfterApply>,
}

impl Output {
    /// Notes a key or a filter. `is_sure` says whether it is evaluated for every input.
    fn shape_by(&mut self, value: &Value, is_sure: bool) {
        self.has_failure |= value.holds_failure();
        self.marks |= value.marks & Marks::SECRET;
        if !is_sure {
            return;
        }
        self.marks |= value.marks.inherited();
        if let Some(unknown) = value.unknown_at_plan() {
            self.unknown
                .get_or_insert_with(|| unknown.result(Refinement::Dynamic));
        }
    }
}

impl Yield {
    fn name(&self) -> Option<&SmolStr> {
        self.key.as_ref().and_then(Value::as_str)
    }
}

impl Evaluator<'_, '_> {
    /// The rounds of a loop over `collection`, or `None` after a failure.
    pub fn elements(
        &mut self,
        id: ExprId,
        collection: &Value,
        limit: usize,
        role: Role,
    ) -> Option<Elements> {
        if collection.holds_failure() {
            return None;
        }
        self.risk_if(collection.may_be_null() || collection.class().is_none());
        let limit = if self.run.has_fuel() { limit } else { 1 };
        let Some(mut elements) = elements_of(collection, limit) else {
            let fault = if collection.is_null() {
                Fault::Null
            } else {
                Fault::Kind(Expected::Collection)
            };
            self.fail(
                id,
                Problem::Unfit {
                    role,
                    value: collection.clone(),
                    fault,
                },
            );
            return None;
        };
        for element in &mut elements {
            // The result is marked as a whole, not its elements.
            element.key.marks |= collection.marks & Marks::SECRET;
            element.value.marks |= collection.marks & Marks::SECRET;
            element.value.origin = element.value.origin.or(element_origin(collection));
            if element.is_many {
                element.key.origin = element.key.origin.or(key_origin(collection));
            }
        }
        Some(elements)
    }

    /// Runs `round` for each element.
    pub fn for_each_round(
        &mut self,
        elements: Elements,
        mut round: impl FnMut(&mut Self, Element),
    ) {
        let mut starts: SmallVec<[usize; 8]> = SmallVec::with_capacity(elements.len());
        for element in elements {
            let (start, scope, reach) = (self.raised.len(), self.scope.len(), element.reach);
            starts.push(start);
            round(self, element);
            self.scope.truncate(scope);
            self.weaken(start, reach);
            if self.raised.len() > MAX_PENDING
                && self.raised[start..].iter().any(Raised::surely_fails)
            {
                break;
            }
        }
        self.settle_rounds(&starts);
    }

    pub(super) fn bind_loop(&mut self, head: &Loop, element: Element) {
        if let Some(key) = &head.key {
            self.bind(&key.text, key.span, element.key);
        }
        self.bind(&head.value.text, head.value.span, element.value);
    }

    pub(super) fn for_expression(&mut self, id: ExprId, syntax: &For) -> Value {
        let collection = self.eval(syntax.head.collection);
        let start = self.checkpoint();
        let mut output = Output {
            yields: SmallVec::new(),
            marks: collection.marks.inherited(),
            has_failure: false,
            unknown: None,
        };
        let result = self
            .run_loop(syntax, &collection, &mut output)
            .with_marks(output.marks);
        let result = self.follow_unknown_element(syntax, &collection, &mut output, result);
        let unknown = match (collection.unknown_at_plan(), output.unknown) {
            (Some(unknown), _) => unknown.result(Refinement::Dynamic),
            (None, Some(unknown)) => unknown.widened_at(self.origin(id)),
            (None, None) => return result,
        };
        self.postpone_risks(start);
        result.with_after_apply(unknown)
    }

    fn run_loop(&mut self, syntax: &For, collection: &Value, output: &mut Output) -> Value {
        let head = &syntax.head;
        let Some(elements) =
            self.elements(head.collection, collection, usize::MAX, Role::Collection)
        else {
            return Value::failed();
        };
        if elements.is_empty()
            && syntax
                .filter
                .is_some_and(|filter| self.filter_fails_without_elements(head, filter))
        {
            return Value::failed();
        }
        let start = self.raised.len();
        output.yields.reserve(elements.len());
        self.for_each_round(elements, |this, element| {
            this.loop_round(syntax, element, output)
        });
        if output.has_failure {
            let is_certain = self.raised[start..]
                .iter()
                .any(|raised| raised.surely_fails());
            return if is_certain {
                Value::failed()
            } else {
                Value::unknown(Reason::Computed)
            };
        }
        match syntax.key {
            None => collect_tuple(&output.yields),
            Some(_) if syntax.groups => collect_groups(&mut output.yields),
            Some(key) => self.collect_object(key, &mut output.yields),
        }
    }

    fn loop_round(&mut self, syntax: &For, element: Element, output: &mut Output) {
        let Element { reach, is_many, .. } = element;
        self.bind_loop(&syntax.head, element);
        let mut verdict = Some(true);
        if let Some(filter) = syntax.filter {
            let passes = self.eval_as(filter, &Type::Bool, || Role::Condition);
            output.shape_by(&passes, reach == Reach::Sure);
            verdict = passes.as_bool();
            if verdict == Some(false) || passes.holds_failure() {
                return;
            }
        }
        let body_start = self.raised.len();
        let key = syntax
            .key
            .map(|key| self.eval_as(key, &Type::String, || Role::Key));
        let value = self.eval(syntax.value);
        if verdict.is_none() {
            self.weaken(body_start, Reach::Guarded);
        }
        let is_sure = verdict.is_some() && reach == Reach::Sure;
        if let Some(key) = &key {
            output.shape_by(key, is_sure);
        }
        output.has_failure |= value.holds_failure();
        output.yields.push(Yield {
            key,
            value,
            is_sure,
            is_many,
        });
    }

    /// Runs one more round for an element that the plan does not know, since the round that stands
    /// for all the elements cannot tell.
    fn follow_unknown_element(
        &mut self,
        syntax: &For,
        collection: &Value,
        output: &mut Output,
        result: Value,
    ) -> Value {
        let Some(value) = collection
            .unknown_element()
            .filter(|_| output.unknown.is_none() && self.run.has_fuel())
        else {
            return result;
        };
        let is_set = collection
            .as_sequence()
            .is_some_and(|sequence| sequence.kinds == SequenceKinds::SET);
        let key = if is_set {
            value.clone()
        } else {
            Value::unknown(Reason::Computed).not_null()
        };
        let scope = self.scope.len();
        output.yields.clear();
        self.attempt(|this| {
            this.loop_round(syntax, Element::one(key, value), output);
            Value::bare_null()
        });
        self.scope.truncate(scope);
        match output.yields.first() {
            Some(only) if only.is_sure && syntax.key.is_none() => {
                result.with_unknown_element(&only.value, Refinement::Unsure)
            }
            _ => result,
        }
    }

    /// Terraform tries the filter once with unknown loop variables, even if there is no element.
    fn filter_fails_without_elements(&mut self, head: &Loop, filter: ExprId) -> bool {
        let scope = self.scope.len();
        let unknown = Value::unknown(Reason::Computed);
        self.scope.extend(
            head.key
                .iter()
                .chain([&head.value])
                .map(|name| (name.text.clone(), unknown.clone())),
        );
        let mut attempt = self.attempt(|it| it.eval_as(filter, &Type::Bool, || Role::Condition));
        self.scope.truncate(scope);
        attempt.raised.retain(|raised| raised.surely_fails());
        attempt.surely_fails() && self.accept(attempt, Reach::Sure).holds_failure()
    }

    fn collect_object(&mut self, key_id: ExprId, yields: &mut [Yield]) -> Value {
        let mut fields = Vec::with_capacity(yields.iter().filter(|it| it.name().is_some()).count());
        let (named, rest) = split_by_key(yields);
        self.risk_if(rest.is_some());
        for (name, group) in named {
            let sure: SmallVec<[&Yield; 2]> = group.iter().filter(|it| it.is_sure).collect();
            if let [_, second, ..] = sure[..] {
                let key = second.key.clone().unwrap_or_else(Value::bare_null);
                return self.fail(key_id, Problem::DuplicateKey { key });
            }
            self.risk_if(group.len() > 1 || group[0].is_many);
            let presence = if sure.is_empty() {
                Presence::Maybe
            } else {
                Presence::Written
            };
            let others = rest
                .iter()
                .map(|rest| &rest.value)
                .filter(|_| sure.is_empty());
            let value = join_all(group.iter().map(|it| &it.value).chain(others))
                .unwrap_or_else(Value::bare_null);
            let origin = group[0]
                .key
                .as_ref()
                .map(|key| key.origin)
                .unwrap_or_default();
            fields.push(Field {
                name,
                value,
                presence,
                origin,
            });
        }
        Value::open_object(fields, rest)
    }
}

/// A loop that keeps failing stops once this many problems wait.
const MAX_PENDING: usize = 64;

fn collect_tuple(yields: &[Yield]) -> Value {
    let (certain, uncertain) = yields.split_at(
        yields
            .iter()
            .position(|it| !it.is_sure || it.is_many)
            .unwrap_or(yields.len()),
    );
    Value::open_tuple(
        certain.iter().map(|it| it.value.clone()).collect(),
        rest_of(uncertain),
    )
}

fn rest_of(yields: &[Yield]) -> Option<Rest> {
    join_all(yields.iter().map(|it| &it.value)).map(|value| Rest {
        value,
        at_least_one: yields.iter().any(|it| it.is_sure),
    })
}

/// The yields with a known key, grouped and sorted by it, and all others together.
fn split_by_key(yields: &mut [Yield]) -> (impl Iterator<Item = (SmolStr, &[Yield])>, Option<Rest>) {
    yields.sort_by(|a, b| a.name().cmp(&b.name()));
    let (unnamed, named) = yields.split_at(yields.partition_point(|it| it.name().is_none()));
    let groups = named.chunk_by(|a, b| a.name() == b.name());
    (
        groups.filter_map(|group| Some((group[0].name()?.clone(), group))),
        rest_of(unnamed),
    )
}

fn collect_groups(yields: &mut [Yield]) -> Value {
    let (named, rest) = split_by_key(yields);
    let filled = |value: Value| {
        Value::open_tuple(
            Vec::new(),
            Some(Rest {
                value,
                at_least_one: true,
            }),
        )
    };
    let fields = named.map(|(name, group)| {
        let presence = if group.iter().any(|it| it.is_sure) {
            Presence::Written
        } else {
            Presence::Maybe
        };
        let value = match &rest {
            Some(rest) => filled(
                group
                    .iter()
                    .fold(rest.value.clone(), |all, it| join(&all, &it.value)),
            ),
            None => collect_tuple(group),
        };
        Field {
            presence,
            ..Field::new(name, value)
        }
    });
    Value::open_object(
        fields.collect(),
        rest.clone()
            .map(|rest| rest.map(|value| filled(value.clone()))),
    )
}
