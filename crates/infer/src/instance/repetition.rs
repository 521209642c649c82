//! `count`, `for_each` and `enabled`: how many instances there are, and what each one sees.

use smallvec::smallvec;
use smol_str::SmolStr;
use tflint_module::Repetition;
use tflint_parser::ExprId;
use tflint_types::{
    Certainty, Class, Field, MAX_VALUE_WEIGHT, Mapping, MappingKinds, Marks, Nullness, Presence,
    Reason, Rest, Sequence, SequenceKinds, Shape, Type, Value, join, join_all,
};

use crate::eval::{Element, Elements, Evaluator, Reach};
use crate::problem::{Expected, Fault, Problem, Role, Sink};
use crate::search::key_origin;

/// The steps that are set aside for each instance. Where the budget has too few left, one
/// evaluation stands for all instances.
const STEPS_PER_INSTANCE: i64 = 100;
/// This many are told apart whatever is left, and no more than this while the search runs.
const FEW_INSTANCES: usize = 64;

/// An instance's value, and the round that made it.
pub(super) type Made = (Element, Value);

impl Evaluator<'_, '_> {
    /// Evaluates and checks the argument.
    pub(crate) fn repetition(&mut self, repetition: Repetition) -> Option<Value> {
        Some(match repetition {
            Repetition::Single => return None,
            Repetition::Count(expr) => {
                self.enter_file(expr.file);
                let count = self.eval_as(expr.id, &Type::Number, || Role::Count);
                self.require_known(expr.id, &count, Sink::Count);
                self.refuse_ephemeral(expr.id, &count, || Sink::Count);
                match count.as_number().map(|number| number.to_i64()) {
                    Some(None | Some(..0)) => {
                        let fault = Fault::Value("it must be a whole number, zero or more".into());
                        self.fail(
                            expr.id,
                            Problem::Unfit {
                                role: Role::Count,
                                value: count,
                                fault,
                            },
                        )
                    }
                    _ => count,
                }
            }
            Repetition::ForEach(expr) => {
                let value = self.evaluate(expr);
                let value = self.check_for_each(expr.id, value);
                self.check_keys(expr.id, &value);
                value
            }
            Repetition::Enabled(expr) => {
                let flag = self.condition(expr);
                self.require_known(expr.id, &flag, Sink::Enabled);
                self.refuse_ephemeral(expr.id, &flag, || Sink::Enabled);
                flag
            }
        })
    }

    /// Only a mark on the whole bears on the keys.
    pub(super) fn check_keys(&mut self, id: ExprId, collection: &Value) {
        if collection.marks.contains(Marks::EPHEMERAL) {
            self.refuse_ephemeral(id, collection, || Sink::ForEach);
        }
        self.require_known(id, collection, Sink::ForEach);
    }

    /// The most instances that are evaluated one by one. Notes it if there are more than that.
    pub(super) fn instance_limit(&mut self, count: usize) -> usize {
        if self.run.probe.is_some() {
            return FEW_INSTANCES;
        }
        let limit = usize::try_from(self.run.fuel / STEPS_PER_INSTANCE)
            .unwrap_or(0)
            .max(FEW_INSTANCES);
        if count > limit {
            self.run.has_hit_limit = true;
            self.run.mark_uncacheable();
        } else {
            self.run.fuel -= (count / 4) as i64;
        }
        limit
    }

    /// The rounds of a block that is repeated for each element of `collection`.
    pub(super) fn instances(
        &mut self,
        id: ExprId,
        collection: &Value,
        role: Role,
    ) -> Option<Elements> {
        let count = match &collection.shape {
            Shape::Sequence(sequence) => sequence.items.len(),
            Shape::Mapping(mapping) => mapping.fields.len(),
            _ => 0,
        };
        let limit = self.instance_limit(count);
        self.elements(id, collection, limit, role)
    }

    /// Whether each of `count` instances gets a round with its own index.
    fn tells_indexes_apart(&mut self, count: i64) -> bool {
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        self.graph.reads_instance(self.node)
            && count <= self.instance_limit(count)
            && self.run.has_fuel()
    }

    fn check_for_each(&mut self, id: ExprId, value: Value) -> Value {
        let wrong_kind = Fault::Kind(Expected::MapOrSetOfStrings);
        let may_be_set = |it: &Value| {
            it.as_sequence()
                .is_some_and(|it| it.kinds.contains(SequenceKinds::SET))
        };
        let (fault, certainty) = match &value.shape {
            Shape::Failed(_) => return value,
            _ if value.marks.contains(Marks::SENSITIVE) => (Fault::Sensitive, Certainty::Always),
            Shape::Null(_) => (Fault::Null, Certainty::Always),
            _ if value.is_unknown()
                || value.members().iter().any(|it| it.as_mapping().is_some()) =>
            {
                return value;
            }
            _ => match value
                .members()
                .iter()
                .find(|it| may_be_set(it))
                .and_then(Value::as_sequence)
            {
                None => (wrong_kind, Certainty::Always),
                Some(set) => {
                    let certainty = if set.min_len() > 0 {
                        Certainty::Always
                    } else {
                        Certainty::UnlessEmpty
                    };
                    let may_be_text = |it: &Value| {
                        it.members()
                            .iter()
                            .any(|it| it.class().is_none_or(|class| class == Class::String))
                    };
                    if set.items.iter().any(Value::is_null) {
                        (Fault::Value("the set holds a null".into()), certainty)
                    } else if set.element().is_some_and(|element| !may_be_text(element)) {
                        (wrong_kind, certainty)
                    } else {
                        return value.reshaped(Sequence::shape(
                            SequenceKinds::SET,
                            set.element_type.clone(),
                            set.items.clone(),
                            set.rest.clone(),
                        ));
                    }
                }
            },
        };
        self.fail_unless(
            id,
            Problem::Unfit {
                role: Role::ForEach,
                value,
                fault,
            },
            certainty,
        )
    }

    /// One round for each instance, given the argument's value. After a failure, one round that knows nothing.
    pub(super) fn rounds(&mut self, repetition: Repetition, value: Option<&Value>) -> Elements {
        let unknown = Value::unknown(Reason::Computed);
        let value = value
            .filter(|value| !value.holds_failure())
            .unwrap_or(&unknown);
        let round = |key: Value, reach: Reach, is_many: bool| {
            smallvec![Element {
                key,
                value: unknown.clone(),
                reach,
                is_many
            }]
        };
        match repetition {
            Repetition::Single => round(Value::bare_null(), Reach::Sure, false),
            Repetition::Enabled(_) => match value.as_bool() {
                Some(false) => Elements::new(),
                known => round(
                    Value::bare_null(),
                    if known.is_some() {
                        Reach::Sure
                    } else {
                        Reach::Guarded
                    },
                    false,
                ),
            },
            Repetition::Count(_) => match value.as_number().and_then(|count| count.to_i64()) {
                Some(0) => Elements::new(),
                Some(1) => round(Value::number(0), Reach::Sure, false),
                Some(count) if self.tells_indexes_apart(count) => (0..count)
                    .flat_map(|index| -> Elements {
                        round(Value::number(index), Reach::Sure, false)
                    })
                    .collect(),
                known => round(
                    Value::some_number().made_at(key_origin(value)),
                    if known.is_some() {
                        Reach::Sure
                    } else {
                        Reach::Guarded
                    },
                    true,
                ),
            },
            Repetition::ForEach(expr) => {
                self.enter_file(expr.file);
                let mut elements = self
                    .instances(expr.id, value, Role::ForEach)
                    .unwrap_or_default();
                for element in elements.iter_mut().filter(|it| it.key.as_str().is_none()) {
                    element.key = Value::some_string()
                        .marked_like(&element.key)
                        .made_at(element.key.origin);
                }
                elements
            }
        }
    }

    /// The round that is surest to run, for code that does not read `each` or `count`.
    pub(super) fn any_round(
        &mut self,
        repetition: Repetition,
        value: Option<&Value>,
    ) -> Option<Element> {
        let is_filled = value.is_some_and(|value| match &value.shape {
            Shape::Sequence(set) => set.min_len() > 0,
            Shape::Mapping(map) => map.is_surely_filled(),
            _ => false,
        });
        let repetition = if is_filled {
            Repetition::Single
        } else {
            repetition
        };
        let rounds = self.rounds(repetition, value);
        rounds.into_iter().min_by_key(|round| round.reach)
    }

    pub(crate) fn enter_instance(&mut self, repetition: Repetition, element: &Element) {
        let (name, fields) = match repetition {
            Repetition::Count(_) => ("count", vec![Field::declared("index", element.key.clone())]),
            Repetition::ForEach(_) => (
                "each",
                vec![
                    Field::declared("key", element.key.clone()),
                    Field::declared("value", element.value.clone()),
                ],
            ),
            Repetition::Single | Repetition::Enabled(_) => return,
        };
        self.scope
            .push((SmolStr::new_inline(name), Value::object(fields)));
    }
}

/// What an expression sees of a repeated resource or module. Releases differ on tuple or list, and object or map.
pub(super) fn gather(repetition: Repetition, argument: Option<&Value>, made: &[Made]) -> Value {
    let any = || join_all(made.iter().map(|(_, value)| value));
    let is_sure = |element: &Element| element.reach == Reach::Sure;
    // Of instances that would not fit in one value, one stands for all.
    let heaviest = made
        .iter()
        .map(|(_, value)| value.weight() as usize)
        .max()
        .unwrap_or(0);
    let fits = |count: usize| {
        count <= FEW_INSTANCES || count.saturating_mul(heaviest) < MAX_VALUE_WEIGHT as usize / 2
    };
    match repetition {
        Repetition::Single => any().unwrap_or_else(|| Value::unknown(Reason::Computed)),
        Repetition::Enabled(_) => match made.first() {
            Some((element, value)) if is_sure(element) => value.clone(),
            Some((_, value)) => value.clone().with_nullness(Nullness::Untyped),
            None => Value::null(Type::Unknown),
        },
        Repetition::Count(_) => {
            let count = argument
                .and_then(Value::as_number)
                .and_then(|count| usize::try_from(count.to_i64()?).ok());
            let (items, rest) = match count {
                Some(count) if fits(count) && count == made.len() => {
                    (made.iter().map(|(_, value)| value.clone()).collect(), None)
                }
                Some(count) if fits(count) => (
                    any().map(|value| vec![value; count]).unwrap_or_default(),
                    None,
                ),
                _ => (
                    Vec::new(),
                    any().map(|value| Rest {
                        value,
                        at_least_one: count.is_some(),
                    }),
                ),
            };
            Sequence::shape(
                SequenceKinds::TUPLE | SequenceKinds::LIST,
                Type::Unknown,
                items,
                rest,
            )
            .into()
        }
        Repetition::ForEach(_) => {
            let (named, unnamed): (Vec<&Made>, Vec<&Made>) = made.iter().partition(|(round, _)| {
                round.key.as_str().is_some() && !round.is_many && fits(made.len())
            });
            let rest = join_all(unnamed.iter().map(|(_, value)| value)).map(|value| Rest {
                value,
                at_least_one: made.iter().any(|(element, _)| is_sure(element)),
            });
            let field = |(element, value): &Made| {
                let presence = if is_sure(element) {
                    Presence::Written
                } else {
                    Presence::Maybe
                };
                let value = rest
                    .as_ref()
                    .filter(|_| !is_sure(element))
                    .map_or_else(|| value.clone(), |rest| join(value, &rest.value));
                Some(Field {
                    presence,
                    ..Field::new(element.key.as_str()?.clone(), value)
                })
            };
            let mut fields: Vec<Field> = named.into_iter().filter_map(field).collect();
            fields.sort_by(|a, b| a.name.cmp(&b.name));
            Mapping::shape(MappingKinds::all(), Type::Unknown, fields, rest).into()
        }
    }
}

/// The instance that `round` made, in what [`gather`] gave.
pub(super) fn instance_in<'v>(
    all: &'v Value,
    repetition: Repetition,
    round: &Element,
) -> Option<&'v Value> {
    match repetition {
        Repetition::Single | Repetition::Enabled(_) => Some(all).filter(|all| !all.may_be_null()),
        Repetition::Count(_) => {
            let sequence = all.as_sequence()?;
            match round.key.as_number() {
                Some(index) => sequence.items.get(usize::try_from(index.to_i64()?).ok()?),
                None => sequence.element(),
            }
        }
        Repetition::ForEach(_) => {
            let mapping = all.as_mapping()?;
            match round.key.as_str() {
                Some(key) => Some(&mapping.field(key)?.value),
                None => mapping.element(),
            }
        }
    }
}
