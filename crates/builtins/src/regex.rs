//! `regex`, `regexall`, and `replace` with a pattern.

mod class;
mod translate;

use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use regex_automata::meta::{Config, Regex};
use regex_automata::util::captures::Captures;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use tflint_types::{Attribute, Field, Type, Value};

use crate::call::{Arguments, CallError, Outcome, list, string};
use crate::scan::{eat, eat_while};
use crate::text::check_size;
use translate::{Translation, translate};

const MAX_PATTERN_BYTES: usize = 16 << 10;
const MAX_COMPILED_BYTES: usize = 512 << 10;
const MAX_CACHED_PATTERNS: usize = 1024;
/// Bounds the worst case of all the searches of one call: bytes of the subject times bytes of the compiled pattern.
const MAX_SEARCH_WORK: usize = u32::MAX as usize;
/// The same for one search, which comes near its worst case more easily.
const MAX_SINGLE_SEARCH_WORK: usize = 1 << 28;

static PATTERNS: LazyLock<Mutex<FxHashMap<SmolStr, Outcome<Arc<Pattern>>>>> =
    LazyLock::new(Mutex::default);

/// The type of one match: a string, or a tuple or an object of the groups. A group that takes no part is null.
pub fn regex_result(pattern: &str) -> Result<Type, CallError> {
    Pattern::read(pattern)?.match_type.clone()
}

/// Whether a pattern in Go's syntax matches anywhere in the subject.
pub fn regex_matches(pattern: &str, subject: &str) -> Result<bool, CallError> {
    Ok(Pattern::read(pattern)?
        .matches(subject)?
        .next()
        .transpose()?
        .is_some())
}

pub fn regex(arguments: &[Value]) -> Outcome {
    let (pattern, subject) = (Pattern::read(arguments.text(0)?)?, arguments.text(1)?);
    let ty = pattern.match_type.clone()?;
    let first = pattern.matches(subject)?.next();
    pattern.value(
        &ty,
        subject,
        &first.ok_or_else(|| CallError::of_call("the pattern does not match the string"))??,
    )
}

pub fn regexall(arguments: &[Value]) -> Outcome {
    let (pattern, subject) = (Pattern::read(arguments.text(0)?)?, arguments.text(1)?);
    let ty = pattern.match_type.clone()?;
    list(
        ty.clone(),
        pattern
            .matches(subject)?
            .map(|found| pattern.value(&ty, subject, &found?)),
    )
}

pub fn replace(subject: &str, pattern: &str, replacement: &str) -> Outcome<String> {
    let pattern = Pattern::read(pattern)?;
    let (mut result, mut copied, mut expanded) = (String::new(), 0, 0);
    for found in pattern.matches(subject)? {
        let found = found?;
        let whole = found.get_match().ok_or(CallError::Unknown)?;
        result.push_str(&subject[copied..whole.start()]);
        copied = whole.end();
        expanded += replacement.len();
        check_size(expanded)?;
        pattern.expand(replacement, subject, &found, &mut result)?;
    }
    Ok(result + &subject[copied..])
}

struct Pattern {
    translation: Translation,
    match_type: Outcome<Type>,
    /// Compiling is the cost, and most patterns never meet a known subject.
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    fn read(text: &str) -> Outcome<Arc<Pattern>> {
        if text.len() > MAX_PATTERN_BYTES {
            return Err(CallError::Unknown);
        }
        let mut patterns = PATTERNS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = patterns.get(text) {
            return known.clone();
        }
        if patterns.len() == MAX_CACHED_PATTERNS {
            patterns.clear();
        }
        let pattern = translate(text).map(|translation| {
            Arc::new(Pattern {
                match_type: match_type(&translation.groups),
                translation,
                compiled: OnceLock::new(),
            })
        });
        patterns.insert(text.into(), pattern.clone());
        pattern
    }

    fn compile(&self) -> Option<Regex> {
        // Subjects are short, so the faster engines would not repay the time it takes to build them.
        let config = Config::new()
            .hybrid(false)
            .dfa(false)
            .onepass(false)
            .auto_prefilter(false);
        let config = config.nfa_size_limit(Some(MAX_COMPILED_BYTES));
        Regex::builder()
            .configure(config)
            .build(self.translation.pattern.as_ref()?)
            .ok()
    }

    fn matches<'a>(
        &'a self,
        subject: &'a str,
    ) -> Outcome<impl Iterator<Item = Outcome<Captures>> + 'a> {
        let regex = self
            .compiled
            .get_or_init(|| self.compile())
            .as_ref()
            .ok_or(CallError::Unknown)?;
        let cost_per_byte = regex
            .memory_usage()
            .saturating_mul(1 + self.translation.groups.len() / 8);
        let (mut searches, mut left, mut work) =
            (regex.captures_iter(subject), subject.len(), 0usize);
        Ok(std::iter::from_fn(move || {
            let cost = left.saturating_mul(cost_per_byte);
            work = work.saturating_add(cost);
            if cost > MAX_SINGLE_SEARCH_WORK || work >= MAX_SEARCH_WORK {
                return Some(Err(CallError::Unknown));
            }
            let found = searches.next()?;
            left = subject.len() - found.get_match()?.end();
            Some(Ok(found))
        }))
    }

    fn value(&self, ty: &Type, subject: &str, found: &Captures) -> Outcome {
        let group = |index| {
            found
                .get_group(index)
                .map_or(Ok(Value::null(Type::String)), |span| string(&subject[span]))
        };
        let groups = self.translation.groups.iter().zip(1..);
        match ty {
            Type::String => group(0),
            Type::Tuple(_) => groups
                .map(|(_, index)| group(index))
                .collect::<Outcome<_>>()
                .map(Value::tuple),
            _ => {
                let field =
                    |(name, index): (&SmolStr, usize)| Ok(Field::new(name.clone(), group(index)?));
                groups.map(field).collect::<Outcome<_>>().map(Value::object)
            }
        }
    }

    /// Fills in `$1`, `$name` and `${name}`. A name runs as far as it can, and an unknown one stands for nothing.
    fn expand(
        &self,
        mut template: &str,
        subject: &str,
        found: &Captures,
        result: &mut String,
    ) -> Outcome<()> {
        while let Some((text, after_dollar)) = template.split_once('$') {
            result.push_str(text);
            template = after_dollar;
            let braced = eat(&mut template, '{');
            let name = eat_while(&mut template, |it| it.is_alphanumeric() || it == '_');
            if !name.is_ascii() {
                return Err(CallError::Unknown);
            }
            if name.is_empty() || (braced && !eat(&mut template, '}')) {
                result.push('$');
                template = after_dollar.strip_prefix('$').unwrap_or(after_dollar);
                continue;
            }
            let span = match name.parse::<usize>() {
                Ok(index) if name == "0" || !name.starts_with('0') => (index
                    <= self.translation.groups.len())
                .then(|| found.get_group(index))
                .flatten(),
                _ => {
                    let groups = self.translation.groups.iter().zip(1..);
                    groups
                        .filter(|(it, _)| *it == name)
                        .find_map(|(_, index)| found.get_group(index))
                }
            };
            result.push_str(span.map_or("", |span| &subject[span]));
            check_size(result.len())?;
        }
        result.push_str(template);
        Ok(())
    }
}

fn match_type(groups: &[SmolStr]) -> Outcome<Type> {
    match groups.iter().filter(|name| name.is_empty()).count() {
        0 if groups.is_empty() => Ok(Type::String),
        0 => {
            let names: std::collections::BTreeSet<&SmolStr> = groups.iter().collect();
            Ok(Type::object(names.into_iter().map(|name| {
                Attribute::required(name.clone(), Type::String)
            })))
        }
        unnamed if unnamed == groups.len() => Ok(Type::tuple(vec![Type::String; unnamed])),
        _ => Err(CallError::at(
            0,
            "the pattern has both named and unnamed groups; `(?:...)` groups without capturing",
        )),
    }
}
