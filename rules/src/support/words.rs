//! Types, roles and mismatches in the user's words.

use std::mem::discriminant;

use tflint_infer::{Event, Expected, Fault, Giver, Role};
use tflint_module::closest;
use tflint_rule_api::{Context, Draft};
use tflint_types::{Conflict, Mismatch, MismatchKind, Origin, Path, Presence, Step, Type, Value};

use super::code::{Code, origin_of};
use super::parts::label_at;

pub(crate) fn did_you_mean(name: &str) -> String {
    format!("did you mean `{name}`?")
}

/// "`a`, `b` and `c`", cut short after a few.
pub(crate) fn and_list<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    const MAX_NAMED: usize = 8;
    let mut names: Vec<String> = names
        .into_iter()
        .map(|name| format!("`{}`", name.as_ref()))
        .collect();
    if names.len() > MAX_NAMED {
        let more = names.split_off(MAX_NAMED - 1).len();
        names.push(format!("{more} more"));
    }
    match names.pop() {
        Some(last) if !names.is_empty() => format!("{} and {last}", names.join(", ")),
        last => last.unwrap_or_default(),
    }
}

pub(crate) fn name_role(role: &Role) -> String {
    match role {
        Role::Argument {
            function,
            parameter,
        } => format!("the `{parameter}` argument of {function}()"),
        Role::Arguments { function } => format!("the arguments of {function}()"),
        Role::Expansion => "the argument before `...`".to_owned(),
        Role::Operand(operator) => format!("an operand of `{operator}`"),
        Role::Condition => "a condition".to_owned(),
        Role::TemplatePart => "a value inside a string".to_owned(),
        Role::Key => "a key".to_owned(),
        Role::Collection => "what `for` goes through".to_owned(),
        Role::Splat => "the list before `[*]`".to_owned(),
        Role::Container => "what is read from".to_owned(),
        Role::Count => "`count`".to_owned(),
        Role::ForEach | Role::DynamicForEach => "`for_each`".to_owned(),
        Role::Input {
            variable,
            giver: Giver::Default,
        } => format!("the default of `{}`", variable.name),
        Role::Input { variable, .. } => format!("the input `{}`", variable.name),
        Role::AttributeDefault { attribute } => {
            format!("the default of the attribute `{attribute}`")
        }
        Role::Output { name } => format!("the output `{name}`"),
        Role::ResourceArgument { owner, name } => format!("`{name}` of {owner}"),
    }
}

/// "a list of strings" where that is short, else as [`Type::noun`].
fn name_type(ty: &Type) -> String {
    match ty.element() {
        Some(element) if element.is_primitive() => format!("{} of {element}s", ty.noun()),
        Some(Type::Object(_)) => format!("{} of objects", ty.noun()),
        _ if matches!(ty, Type::Tuple(_)) => "a tuple".to_owned(),
        _ => ty.noun().to_owned(),
    }
}

/// Keys are data, so those of a sensitive value are left out.
fn shown(path: &Path, whole: &Value) -> Path {
    if whole.marks.contains(tflint_types::Marks::SECRET) {
        path.without_keys()
    } else {
        path.clone()
    }
}

/// "`.a` is a list and `.b` is a string", or without paths "one is a list and another is a string".
pub(crate) fn describe_conflict(
    conflict: &Conflict,
    whole: &Value,
    one: &str,
    other: &str,
) -> String {
    let ((first_path, first), (second_path, second)) = (&conflict.first, &conflict.second);
    let (first_path, second_path) = (shown(first_path, whole), shown(second_path, whole));
    let describe = |ty: &Type| {
        if is_same_kind(first, second) && !whole.holds_secret() {
            ty.brief()
        } else {
            ty.noun().to_owned()
        }
    };
    let (first, second) = (describe(first), describe(second));
    match (first_path.is_empty(), first_path == second_path) {
        (true, _) => format!("{one} is {first} and {other} is {second}"),
        (false, true) => format!("`{first_path}` is {first} in {one} and {second} in {other}"),
        (false, false) => format!("`{first_path}` is {first} and `{second_path}` is {second}"),
    }
}

/// A tuple is a list to most people.
fn is_same_kind(first: &Type, second: &Type) -> bool {
    let is_list = |ty: &Type| matches!(ty, Type::List(_) | Type::Tuple(_));
    discriminant(first) == discriminant(second) || is_list(first) && is_list(second)
}

fn describe_mismatch(subject: &str, mismatch: &Mismatch, whole: &Value) -> String {
    let path = shown(&mismatch.path, whole);
    let subject = if path.is_empty() {
        subject.to_owned()
    } else {
        format!("`{path}` in {subject}")
    };
    match &mismatch.kind {
        MismatchKind::Type { found, wanted } => {
            format!(
                "{subject} must be {}, but this is {}",
                name_type(wanted),
                found.noun()
            )
        }
        MismatchKind::Spelling { found, wanted } => {
            let text = found
                .brief_literal()
                .filter(|_| !whole.holds_secret())
                .unwrap_or_else(|| "this string".to_owned());
            format!(
                "{subject} must be {}, and {text} does not spell one",
                wanted.noun()
            )
        }
        MismatchKind::MissingAttribute { name, .. } => {
            format!("{subject} lacks the required attribute `{name}`")
        }
        MismatchKind::TupleLength { found, wanted } => {
            format!("{subject} must have exactly {wanted} elements, but has {found}")
        }
        MismatchKind::NoCommonType(conflict) => {
            format!(
                "{subject} must have elements of one type, but {}",
                describe_conflict(conflict, whole, "one", "another")
            )
        }
    }
}

fn describe_fault(role: &Role, value: &Value, fault: &Fault) -> String {
    let subject = name_role(role);
    match fault {
        Fault::Null => format!("{subject} must not be null"),
        Fault::Kind(expected) => {
            let wanted = match expected {
                Expected::ListOrTuple => "a list",
                Expected::Sequence => "a list or a set",
                Expected::Mapping => "a map or an object",
                Expected::Collection => "a list, a set or a map",
                Expected::CollectionOrString => "a list, a set, a map or a string",
                Expected::MapOrSetOfStrings => "a map or a set of strings",
            };
            let found = match (expected, value.ty()) {
                (Expected::MapOrSetOfStrings, ty @ Type::Set(_)) => name_type(&ty),
                _ => value.noun(),
            };
            format!("{subject} must be {wanted}, but this is {found}")
        }
        Fault::Mismatch(mismatch) => match (&mismatch.kind, role) {
            (MismatchKind::NoCommonType(conflict), Role::Arguments { .. }) => {
                format!(
                    "{subject} must have one type, but {}",
                    describe_conflict(conflict, value, "one", "another")
                )
            }
            _ => describe_mismatch(&subject, mismatch, value),
        },
        Fault::Value(reason) => format!("{subject} cannot be used: {reason}"),
        Fault::Sensitive => {
            format!("{subject} must not be sensitive, since its keys become visible addresses")
        }
    }
}

/// A finding for a value that does not fit, pointing at the part at fault and at where that came from.
pub(crate) fn unfit(
    cx: &Context,
    event: &Event,
    role: &Role,
    value: &Value,
    fault: &Fault,
) -> Draft {
    let whole = cx.at_site(event.site);
    let mismatch = match fault {
        Fault::Mismatch(mismatch) => Some(mismatch),
        _ => None,
    };
    let part = Code::of(cx, event)
        .zip(mismatch)
        .map(|(code, mismatch)| code.part_at(&mismatch.path).location());
    let location = part.unwrap_or(whole);
    let culprit = event.problem.culprit().unwrap_or(value);
    let label = match (role, fault) {
        (Role::Arguments { .. }, _) => "in this call".to_owned(),
        (_, Fault::Value(_)) => value.brief_literal().unwrap_or_else(|| value.brief()),
        (_, Fault::Mismatch(mismatch)) if location == whole => label_at(value, &mismatch.path),
        _ if location == whole => value.brief(),
        _ => culprit.brief(),
    };
    let mut draft = Draft::new(location, describe_fault(role, value, fault)).label(label);
    if event.inputs.is_empty() && !culprit.holds_secret() {
        draft = draft.related(
            origin_of(cx, culprit.origin, whole),
            format!("it is {} from here", culprit.noun()),
        );
    }
    if let Some(key) = mismatch.and_then(|mismatch| key_at(value, &mismatch.path))
        && !value.holds_secret()
        && location == whole
    {
        draft = draft.related(origin_of(cx, key, whole), "this makes the entry");
    }
    let mut start = whole;
    start.place.span.end = location.place.span.start;
    if cx.text(start).contains('\n') {
        start.place.span.end = start.place.span.start + 1;
        draft = draft.related(start, "in this value");
    }
    match mismatch.and_then(|mismatch| advice_for(mismatch)) {
        Some(advice) => draft.help(advice),
        None => draft,
    }
}

/// Where the key at the end of `path` is written or computed, unless a type declares it.
fn key_at(value: &Value, path: &Path) -> Option<Origin> {
    let [Step::Key(name)] = &path.0[..] else {
        return None;
    };
    let field = value.as_mapping()?.field(name)?;
    (field.presence != Presence::Declared).then_some(field.origin)
}

fn advice_for(mismatch: &Mismatch) -> Option<String> {
    let MismatchKind::MissingAttribute { name, found } = &mismatch.kind else {
        return None;
    };
    let written = found
        .as_mapping()
        .and_then(|it| closest(name, it.fields.iter().map(|field| field.name.as_str())));
    Some(match written {
        Some(written) => format!("rename `{written}` to `{name}`"),
        None => format!("add {name} = ..., which may be null"),
    })
}
