//! Reuse of calls: a module is evaluated once for identical arguments.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHasher};
use smol_str::SmolStr;
use tflint_types::{Origin, Value};

use super::{Bindings, Run, Validity};
use crate::analysis::Version;
use crate::causes::Caused;
use crate::environment::Reuse;

pub(crate) type CallCache = FxHashMap<CallKey, Arc<CallResult>>;

pub(crate) struct CallKey {
    /// Of the other fields, which are slow to hash.
    hash: u64,
    callee: Version,
    /// Only if the callee reads it.
    workspace: Option<SmolStr>,
    postponed_by: Origin,
    pub(super) arguments: Bindings,
}

/// A called module, evaluated for particular arguments.
pub(crate) struct CallResult {
    pub outputs: Value,
    pub events: Vec<Caused>,
    pub validity: Validity,
}

impl CallKey {
    pub fn new(
        callee: Version,
        workspace: Option<SmolStr>,
        postponed_by: Origin,
        arguments: Bindings,
    ) -> CallKey {
        let mut hasher = FxHasher::default();
        (callee, &workspace).hash(&mut hasher);
        for (variable, value) in &arguments {
            (variable, value).hash(&mut hasher);
            value.origin.hash(&mut hasher);
            value.for_each_part(|part| part.origin.hash(&mut hasher));
        }
        CallKey {
            hash: hasher.finish(),
            callee,
            workspace,
            postponed_by,
            arguments,
        }
    }
}

/// Equal values are not enough: a result says where they were written.
impl PartialEq for CallKey {
    fn eq(&self, other: &CallKey) -> bool {
        let mut pairs = self.arguments.iter().zip(&other.arguments);
        self.hash == other.hash
            && self.callee == other.callee
            && self.workspace == other.workspace
            && self.postponed_by == other.postponed_by
            && self.arguments.len() == other.arguments.len()
            && pairs.all(|(a, b)| a.0 == b.0 && a.1.is_identical_to(&b.1))
    }
}

impl Eq for CallKey {}

impl Hash for CallKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl Run<'_> {
    /// The result of an identical call in this run, in the first stage, or before the last edit.
    pub(super) fn cached_call(&self, key: &CallKey) -> Option<Arc<CallResult>> {
        if self.program.environment.reuse == Reuse::Off {
            return None;
        }
        let in_first_stage = || self.program.evaluated(self.root)?.call_cache.get(key);
        if let Some(result) = self.call_cache.get(key).or_else(in_first_stage) {
            return Some(result.clone());
        }
        let result = self.program.earlier(self.root)?.call_cache.get(key)?;
        (result.validity == Validity::Always).then(|| result.clone())
    }
}
