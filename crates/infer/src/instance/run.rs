//! What is shared while one module is analysed, down through the modules that it calls.

use std::cell::Cell;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use tflint_module::Place;
use tflint_types::Origin;
use tflint_types::Value;

use super::{CallCache, Evaluation, Validity};
use crate::program::Program;
use crate::search::Probe;
use crate::site::ModuleId;
use crate::trace::Trace;

/// The steps that one module may take for one set of inputs, the modules it calls included. Past
/// it, loops run once for all their elements, calls use the callee's summary, and large values
/// widen to unknown.
const STEP_BUDGET: i64 = 2_000_000;

pub(crate) struct Run<'p> {
    pub program: &'p Program<'p>,
    pub root: ModuleId,
    pub fuel: i64,
    pub has_hit_limit: bool,
    /// How many calls deep we are.
    pub depth: u32,
    pub template_depth: u32,
    /// Present while the search runs.
    pub probe: Option<Probe>,
    /// A call gives its callee's outputs for any input.
    pub summarises_calls: bool,
    /// The `depends_on` of a call above, which puts off every data source until apply.
    pub postponed_by: Origin,
    pub checks_names: bool,
    /// `None` when it may be any.
    pub workspace: Option<SmolStr>,
    /// The content of each dynamic block that expanded while names were being checked.
    pub expanded: FxHashSet<Place>,
    pub trace: Option<Trace>,
    pub call_cache: CallCache,
    /// By callee.
    pub(super) last_evaluations: FxHashMap<ModuleId, Evaluation>,
    /// Of the result under way.
    validity: Cell<Validity>,
}

impl<'p> Run<'p> {
    pub fn new(program: &'p Program<'p>, root: ModuleId) -> Self {
        Run {
            program,
            root,
            fuel: STEP_BUDGET,
            has_hit_limit: false,
            depth: 0,
            template_depth: 0,
            probe: None,
            summarises_calls: false,
            postponed_by: Origin::NONE,
            checks_names: false,
            workspace: None,
            expanded: FxHashSet::default(),
            trace: None,
            call_cache: CallCache::default(),
            last_evaluations: FxHashMap::default(),
            validity: Cell::new(Validity::Always),
        }
    }

    /// Notes that the result under way depends on more than its operands.
    pub fn mark_uncacheable(&self) {
        self.limit_reuse(Validity::Never);
    }

    pub fn limit_reuse(&self, validity: Validity) {
        self.validity.update(|current| current.min(validity));
    }

    /// Also tells for how long the result holds.
    pub(super) fn with_validity<T>(
        &mut self,
        compute: impl FnOnce(&mut Self) -> T,
    ) -> (T, Validity) {
        let outer = self.validity.replace(Validity::Always);
        let result = compute(self);
        if !self.has_fuel() {
            self.mark_uncacheable();
        }
        let validity = self.validity.get();
        self.limit_reuse(outer);
        (result, validity)
    }

    pub fn working_directory(&self) -> Option<&'p Path> {
        self.mark_uncacheable();
        self.program.working_directory(self.root)
    }

    pub fn workspace_value(&self) -> Value {
        self.workspace
            .clone()
            .map_or_else(Value::some_string, Value::string)
    }

    pub fn has_fuel(&self) -> bool {
        self.fuel > 0
    }

    /// Starts the budget afresh, for the next set of inputs. A module that has spent it once gets
    /// little more.
    pub fn refuel(&mut self) {
        self.has_hit_limit |= !self.has_fuel();
        self.fuel = if self.has_fuel() { STEP_BUDGET } else { 0 };
    }
}
