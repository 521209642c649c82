//! Analyses one module: for any input, then for its defaults, for the values that its roots are
//! given, and for the inputs that the search finds.

mod any_input;
mod defaults;
mod early;
mod failing_inputs;
mod given;
mod omissions;
mod workspaces;

use std::sync::Arc;

use smallvec::smallvec;
use smol_str::SmolStr;
use tflint_module::{Module, ModuleSource};

use crate::analysis::{Analysis, Gaps};
use crate::causes::{Caused, for_particular_inputs, narrow_causes};
use crate::environment::InputSearch;
use crate::eval::Raised;
use crate::event::{Circumstance, Event, Evidence, InputSource};
use crate::graph::{Counterpart, Node};
use crate::instance::{Bindings, Evaluation, Instance, PreviousEvaluation, Run, evaluate};
use crate::program::{Callee, Ownership, Program};
use crate::repeats::RepeatKey;
use crate::severity::{self, is_assertion};
use crate::site::ModuleId;
use crate::static_checks;
use crate::trace::Trace;

pub use early::{EarlyCall, EarlyInputs, early_calls};

/// The first stage, which is all that the evaluation of a caller needs.
pub(crate) fn evaluate_module(program: &Program, id: ModuleId) -> Analysis {
    let mut analyser = Analyser::for_any_input(Run::new(program, id), id, program.earlier(id));
    analyser.try_defaults();
    analyser.try_given_inputs();
    analyser.analysis.is_exhausted = !analyser.run.has_fuel();
    analyser.analysis.call_cache = std::mem::take(&mut analyser.run.call_cache).into();
    analyser.finish()
}

/// The second stage, which only adds findings.
pub(crate) fn analyse(program: &Program, id: ModuleId, evaluated: &Arc<Analysis>) -> Arc<Analysis> {
    let context = program.context(id);
    let is_shown = may_be_shown(program, id);
    if !is_shown && context.driver.is_none() {
        return evaluated.clone();
    }
    let mut analyser = Analyser::resume(program, id, evaluated);
    if is_shown {
        let events = static_checks::check(program, id, &analyser.analysis);
        analyser.analysis.events.extend(events);
        if program.environment.input_search == InputSearch::On {
            analyser.try_failing_inputs();
        }
    }
    if let Some(driver) = &context.driver {
        let (events, flows) = driver.drive(program, id).settle();
        analyser.analysis.events.extend(events);
        analyser.analysis.flows = flows;
    }
    Arc::new(analyser.finish())
}

/// Whether the module's own findings can reach the user. Any other is analysed for its callers.
fn may_be_shown(program: &Program, id: ModuleId) -> bool {
    program.unit(id).ownership == Ownership::Local && !program.context(id).is_background
}

pub(crate) fn trace(program: &Program, id: ModuleId) -> Trace {
    let mut run = Run::new(program, id);
    run.trace = Some(Trace::default());
    let analyser = Analyser::for_any_input(run, id, None);
    analyser.run.trace.unwrap_or_default()
}

struct Analyser<'p> {
    run: Run<'p>,
    id: ModuleId,
    module: &'p Module,
    analysis: Analysis,
    /// The analysis from before an edit, and what each node was in it.
    earlier: Option<(&'p Analysis, Vec<Counterpart>)>,
    /// What converting the defaults changed. It matters only if something can tell once they are
    /// in use.
    default_losses: Vec<Raised>,
}

impl<'p> Analyser<'p> {
    fn resume(program: &'p Program, id: ModuleId, evaluated: &Analysis) -> Self {
        let mut run = Run::new(program, id);
        run.has_hit_limit = evaluated.gaps.has_hit_limit;
        if evaluated.is_exhausted {
            run.fuel = 0;
        }
        Analyser {
            run,
            id,
            module: program.module(id),
            analysis: evaluated.clone(),
            earlier: None,
            default_losses: Vec::new(),
        }
    }

    /// Every other variable keeps its default.
    fn evaluate(&mut self, bindings: &Bindings) -> Instance {
        let graph = &self.analysis.graph;
        let variables = self.analysis.bind(bindings);
        // Where every variable is bound, most are left open.
        let nearest = match bindings.len() == self.module.variables.len() {
            true => &self.analysis.for_any_input,
            false => &self.analysis.with_defaults,
        };
        let previous = smallvec![PreviousEvaluation::new(nearest)];
        self.run.refuel();
        evaluate(
            &mut self.run,
            self.id,
            graph,
            variables,
            &graph.order,
            previous,
        )
    }

    /// The events of an evaluation that may say more than those already found.
    fn events_of(&self, evaluation: &Evaluation, raised: Vec<Raised>) -> Vec<Caused> {
        for_particular_inputs(self.id, &self.analysis, evaluation, raised).0
    }

    /// Only a finding names its causes.
    fn narrow_causes(&mut self, evaluation: &Evaluation, caused: &mut Caused) {
        if may_be_shown(self.run.program, self.id) {
            narrow_causes(&mut self.run, self.id, &self.analysis, evaluation, caused);
        }
    }

    fn is_new(&self, event: &Event) -> bool {
        !self.analysis.evidence_at.contains_key(&event.key())
    }

    /// Keeps an event that holds for legal inputs which nobody has asked for.
    fn add_possible(&mut self, caused: Caused) {
        let mut event = caused.event;
        event.evidence = severity::for_legal_inputs(event.evidence);
        let graph = &self.analysis.graph;
        let declaration = match graph.node(caused.node) {
            Node::ResourceArgument(resource, _) => graph.body(resource),
            _ => caused.node,
        };
        if let Some(key) = RepeatKey::of(&event, declaration) {
            self.analysis.repeat_keys.insert(event.key(), key);
        }
        self.add(event);
    }

    /// Keeps an event that a caller need not be told of again.
    fn add(&mut self, event: Event) {
        self.analysis
            .evidence_at
            .insert(event.key(), event.evidence);
        self.analysis.events.push(event);
    }

    fn finish(mut self) -> Analysis {
        let mut events = std::mem::take(&mut self.analysis.events);
        events.retain(|event| !self.is_working_assertion(event));
        self.analysis.events = events;
        self.analysis.gaps = self.gaps();
        self.analysis
    }

    /// An assertion is worth a word only if inputs in the repository trip it.
    fn is_working_assertion(&self, event: &Event) -> bool {
        let is_given = || {
            !event.callers.is_empty()
                || event
                    .inputs
                    .iter()
                    .any(|input| input.source == InputSource::Given)
        };
        let is_tripped =
            event.evidence == Evidence::FailsSometimes(Circumstance::FileAbsent) && is_given();
        if is_tripped || !matches!(event.evidence, Evidence::FailsSometimes(_)) {
            return false;
        }
        let holder = self.analysis_of(event.site.module);
        holder.is_some_and(|holder| is_assertion(holder, event))
    }

    fn analysis_of(&self, module: ModuleId) -> Option<&Analysis> {
        if module == self.id {
            Some(&self.analysis)
        } else {
            self.run.program.evaluated(module)
        }
    }

    fn gaps(&self) -> Gaps {
        let program = self.run.program;
        let calls = self.module.calls.iter().zip(&program.unit(self.id).callees);
        let unavailable = calls.filter(|(call, callee)| {
            **callee == Callee::Unavailable && !matches!(call.source, ModuleSource::Local(_))
        });
        let resources = self.module.resources.iter();
        let mut providers: Vec<&SmolStr> = resources.map(|resource| &resource.provider).collect();
        providers.sort_unstable();
        providers.dedup();
        Gaps {
            unavailable_calls: unavailable.count(),
            providers: providers
                .into_iter()
                .filter_map(|name| program.provider(self.id, name).err())
                .collect(),
            has_hit_limit: self.run.has_hit_limit || !self.run.has_fuel(),
        }
    }
}
