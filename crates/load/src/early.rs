//! Evaluates the sources and versions that are not literals, for the inputs that each module is given.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use tflint_infer::{EarlyCall, EarlyInputs, InputLayer, early_calls};
use tflint_report::guarded;
use tflint_types::Value;

use crate::Loader;
use crate::directories::{Directories, DirectoryId};

/// For one batch. Past it, a computed source counts as unknown.
const MAX_EVALUATIONS: usize = 1_000;

/// A module with one set of inputs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct EarlyId(usize);

#[derive(Default)]
pub(crate) struct EarlyEvaluations {
    all: Vec<Evaluation>,
    leads_to_computed: FxHashMap<DirectoryId, bool>,
}

struct Evaluation {
    directory: DirectoryId,
    inputs: EarlyInputs,
    calls: Vec<EarlyCall>,
}

impl EarlyEvaluations {
    /// `None` where no source needs it, as in most modules.
    pub fn of_root(
        &mut self,
        loader: &Loader,
        directories: &Directories,
        id: DirectoryId,
        inputs: &[InputLayer],
    ) -> Option<EarlyId> {
        if !self.is_needed(directories, id) {
            return None;
        }
        self.evaluate(
            loader,
            directories,
            id,
            EarlyInputs::OfRoot(inputs.to_vec()),
        )
    }

    /// For the module `id`, as the call with this index in `caller` calls it.
    pub fn of_callee(
        &mut self,
        loader: &Loader,
        directories: &Directories,
        id: DirectoryId,
        caller: EarlyId,
        call: usize,
    ) -> Option<EarlyId> {
        if !self.is_needed(directories, id) {
            return None;
        }
        let arguments = &self.calls(caller).get(call)?.arguments;
        let is_same = |known: &Evaluation| {
            known.directory == id
                && matches!(&known.inputs, EarlyInputs::Arguments(other) if are_identical(arguments, other))
        };
        if let Some(known) = self.all.iter().position(is_same) {
            return Some(EarlyId(known));
        }
        self.evaluate(
            loader,
            directories,
            id,
            EarlyInputs::Arguments(arguments.clone()),
        )
    }

    /// By call.
    pub fn calls(&self, id: EarlyId) -> &[EarlyCall] {
        &self.all[id.0].calls
    }

    fn evaluate(
        &mut self,
        loader: &Loader,
        directories: &Directories,
        directory: DirectoryId,
        inputs: EarlyInputs,
    ) -> Option<EarlyId> {
        if self.all.len() >= MAX_EVALUATIONS {
            return None;
        }
        let module = &directories[directory].module;
        let evaluate = || early_calls(loader.environment(), module.clone(), &inputs);
        let calls = guarded(&module.directory, evaluate).ok()?;
        self.all.push(Evaluation {
            directory,
            inputs,
            calls,
        });
        Some(EarlyId(self.all.len() - 1))
    }

    /// Whether the module, or one below it, has a source or a version that is no literal.
    fn is_needed(&mut self, directories: &Directories, start: DirectoryId) -> bool {
        if !directories.has_computed_calls() {
            return false;
        }
        *self.leads_to_computed.entry(start).or_insert_with(|| {
            let mut seen = FxHashSet::default();
            let mut pending = vec![start];
            while let Some(id) = pending.pop() {
                if directories[id].has_computed_calls() {
                    return true;
                }
                let callees = directories[id]
                    .called_paths()
                    .filter_map(|path| directories.find(path));
                pending.extend(callees.filter(|callee| seen.insert(*callee)));
            }
            false
        })
    }
}

fn are_identical(left: &[(SmolStr, Value)], right: &[(SmolStr, Value)]) -> bool {
    let is_identical = |(left, right): (&(SmolStr, Value), &(SmolStr, Value))| {
        left.0 == right.0 && left.1.is_identical_to(&right.1)
    };
    left.len() == right.len() && left.iter().zip(right).all(is_identical)
}
