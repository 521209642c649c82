//! What Terraform checks from the way that blocks name one another, with no need to evaluate them:
//! addresses, the wiring of providers, and version constraints.

mod imports;
mod meta_arguments;
mod moves;
mod problem;
mod providers;
mod versions;

use tflint_module::{AddressError, ExprRef, Module, ObjectName, StateAddress, Traversal, closest};
use tflint_parser::Expr;

pub use problem::{AddressFault, AddressUse, ProviderFault};

use crate::analysis::Analysis;
use crate::event::{Event, Evidence};
use crate::expansion::{Absence, Expansion};
use crate::problem::Problem;
use crate::program::Program;
use crate::root::Usage;
use crate::site::{Anchor, ModuleId, Site};

/// Past this many findings in one module, no more names are suggested, since that takes long.
const MAX_SUGGESTIONS: usize = 200;

pub(crate) fn check(program: &Program, id: ModuleId, analysis: &Analysis) -> Vec<Event> {
    let mut checker = Checker {
        program,
        id,
        module: program.module(id),
        analysis,
        events: Vec::new(),
    };
    checker.check_meta_arguments();
    checker.check_providers();
    checker.check_versions();
    checker.check_imports_of_callees();
    if !checker.module.other_blocks.is_empty() {
        let mut expansion = Expansion::new(program, id, analysis, &analysis.for_any_input.values);
        checker.check_moves(&mut expansion);
        checker.check_removals(&mut expansion);
        // Terraform does not carry out the imports of a called module.
        if program.usage(id) != Usage::OnlyCalled {
            checker.check_imports(&mut expansion);
        }
    }
    checker.events
}

struct Checker<'a> {
    program: &'a Program<'a>,
    id: ModuleId,
    module: &'a Module,
    analysis: &'a Analysis,
    events: Vec<Event>,
}

impl Checker<'_> {
    fn site(&self, anchor: impl Into<Anchor>) -> Site {
        site_in(self.id, anchor)
    }

    fn raise(&mut self, anchor: impl Into<Anchor>, problem: Problem, evidence: Evidence) {
        self.events
            .push(Event::new(self.site(anchor), problem, evidence));
    }

    fn reject_address(&mut self, at: impl Into<Anchor>, usage: AddressUse, fault: AddressFault) {
        self.raise(at, Problem::Address { usage, fault }, Evidence::AlwaysFails);
    }

    /// Reports what keeps `at` from being an address.
    fn read_address(&mut self, at: ExprRef, usage: AddressUse) -> Option<StateAddress> {
        match StateAddress::read(self.module, at) {
            Ok(address) => return Some(address),
            Err(AddressError::NotTraversal) => self.reject_expression(at, usage),
            Err(error) => self.reject_address(at, usage, AddressFault::Malformed(error)),
        }
        None
    }

    /// `at` is not a traversal.
    fn reject_expression(&mut self, at: ExprRef, usage: AddressUse) {
        let tree = &self.module.file(at.file).tree;
        if *tree.expr(at.id) == Expr::Missing {
            return;
        }
        let inner = Traversal::read_maybe_quoted(tree, tree.unwrap(at.id));
        let fault = match inner.filter(Traversal::is_static) {
            Some(inner) => AddressFault::Wrapped {
                address: inner.to_string(),
            },
            None => AddressFault::Malformed(AddressError::NotTraversal),
        };
        self.reject_address(at, usage, fault);
    }

    /// The fault of an address whose segment at `index` names nothing.
    fn missing(&self, address: &StateAddress, index: usize, absence: Absence) -> AddressFault {
        let mut start = StateAddress {
            segments: address.segments[..=index].to_vec(),
        };
        match absence {
            Absence::NoInstance { block, keys } => AddressFault::NoInstance {
                address: start,
                block,
                keys,
            },
            Absence::Undeclared(holder) => {
                start.segments[index].key = None;
                let meant = self.similar_object(holder, &address.segments[index].object);
                let suggestion = meant.map(|object| {
                    let mut corrected = address.clone();
                    corrected.segments[index].object = object;
                    corrected
                });
                AddressFault::Undeclared {
                    address: start,
                    suggestion,
                }
            }
        }
    }

    fn similar_object(&self, holder: ModuleId, object: &ObjectName) -> Option<ObjectName> {
        if self.events.len() >= MAX_SUGGESTIONS {
            return None;
        }
        let module = self.program.module(holder);
        let ObjectName::Resource {
            mode,
            type_name,
            name,
        } = object
        else {
            let names = module.calls.iter().map(|call| call.name.as_str());
            return closest(object.name(), names).map(|name| ObjectName::Call(name.into()));
        };
        let resources = module.resources.iter();
        let resources = resources.filter(|resource| resource.mode == *mode);
        let of_type = resources
            .clone()
            .filter(|other| other.type_name == *type_name);
        let of_name = resources.filter(|other| other.name == *name);
        let similar_name = closest(name, of_type.map(|other| other.name.as_str()));
        let (type_name, name) = match similar_name {
            Some(similar) => (type_name.as_str(), similar),
            None => {
                let types = of_name.map(|other| other.type_name.as_str());
                (closest(type_name, types)?, name.as_str())
            }
        };
        Some(ObjectName::Resource {
            mode: *mode,
            type_name: type_name.into(),
            name: name.into(),
        })
    }
}

fn site_in(module: ModuleId, anchor: impl Into<Anchor>) -> Site {
    Site {
        module,
        anchor: anchor.into(),
    }
}
