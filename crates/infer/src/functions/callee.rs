//! Which function a name means, and whether the module's releases have it.

use smol_str::SmolStr;
use tflint_builtins::{Availability, Builtin};
use tflint_module::{Dialect, closest};
use tflint_parser::ExprId;

use super::table::{self, Function, Parameter};
use crate::eval::Evaluator;
use crate::event::Evidence;
use crate::problem::{Problem, UnknownFunctionReason};
use crate::providers::Trust;
use crate::release::{Support, has_list_and_map_functions, needs_unseen_release, support};

#[derive(Clone, Copy)]
pub(super) enum Callee<'a> {
    Own(&'static Function),
    Builtin(&'static Builtin),
    Provider(&'a tflint_schemas::Function),
}

impl<'a> Callee<'a> {
    pub fn arity(self) -> (usize, Option<usize>) {
        let open = |count: usize, is_variadic: bool| (count, (!is_variadic).then_some(count));
        match self {
            Callee::Own(it) => (it.required, it.max_arguments()),
            Callee::Builtin(it) => open(it.parameters.len(), it.variadic.is_some()),
            Callee::Provider(it) => open(it.parameters.len(), it.variadic.is_some()),
        }
    }

    pub fn parameter(self, index: usize) -> Option<Parameter<'a>> {
        match self {
            Callee::Own(it) => it
                .parameters
                .get(index)
                .or(it.parameters.last().filter(|_| it.is_variadic))
                .cloned(),
            Callee::Builtin(it) => it
                .parameters
                .get(index)
                .or(it.variadic.as_ref())
                .map(Parameter::of_builtin),
            Callee::Provider(it) => it
                .parameters
                .get(index)
                .or(it.variadic.as_ref())
                .map(Parameter::of_provider),
        }
    }
}

impl<'p> Evaluator<'_, 'p> {
    pub(super) fn find_function(
        &mut self,
        id: ExprId,
        name: &str,
    ) -> Result<Option<Callee<'p>>, UnknownFunctionReason> {
        let provider_function = name
            .strip_prefix("provider::")
            .and_then(|it| it.split_once("::"));
        if let Some((provider, _)) = provider_function
            && !self
                .module
                .settings
                .required_providers
                .iter()
                .any(|it| it.local_name == provider)
            && !self.module.has_unread_declarations
            && self.module.dialect == Dialect::Terraform
        {
            return Err(UnknownFunctionReason::ProviderNotRequired {
                provider: provider.into(),
            });
        }
        let found = table::find(name).map(|it| (Callee::Own(it), it.availability));
        let found = found.or_else(|| {
            tflint_builtins::find(name).map(|it| (Callee::Builtin(it), it.availability))
        });
        match (found, provider_function) {
            (Some((callee, availability)), _) => self
                .check_availability(id, name, availability)
                .map(|()| Some(callee)),
            (None, Some((provider, function))) => {
                match self.run.program.provider(self.id, provider) {
                    Ok((provider, trust)) => match provider.function(function) {
                        None if trust == Trust::Exact => {
                            let suggestion =
                                closest(function, provider.function_names()).map(SmolStr::new);
                            Err(UnknownFunctionReason::NoSuchName { suggestion })
                        }
                        found => Ok(found.map(Callee::Provider)),
                    },
                    Err(_) => Ok(None),
                }
            }
            _ if matches!(name, "list" | "map") => {
                if has_list_and_map_functions(self.module) {
                    Ok(None)
                } else {
                    Err(UnknownFunctionReason::Removed)
                }
            }
            _ if needs_unseen_release(self.module) => Ok(None),
            _ => {
                let names = table::names()
                    .chain(tflint_builtins::all().map(|it| it.name))
                    .chain(["try", "can"]);
                self.run.fuel -= 200;
                let suggestion = self
                    .run
                    .has_fuel()
                    .then(|| closest(name, names))
                    .flatten()
                    .map(SmolStr::new);
                Err(UnknownFunctionReason::NoSuchName { suggestion })
            }
        }
    }

    fn check_availability(
        &mut self,
        id: ExprId,
        name: &str,
        availability: Availability,
    ) -> Result<(), UnknownFunctionReason> {
        let dialect = self.module.dialect;
        let too_new = |since: tflint_module::Version| UnknownFunctionReason::TooNew {
            dialect,
            major: since.major,
            minor: since.minor,
        };
        match support(self.module, availability) {
            Support::Everywhere => Ok(()),
            Support::NewestOnly(since) => {
                let problem = Problem::UnknownFunction {
                    name: name.into(),
                    reason: too_new(since),
                };
                self.raise(id, problem, Evidence::FailsOnOlderRelease);
                Ok(())
            }
            Support::TooNew(since) => Err(too_new(since)),
            Support::OtherDialect if needs_unseen_release(self.module) => Ok(()),
            Support::OtherDialect if dialect == Dialect::Terraform => {
                Err(UnknownFunctionReason::OnlyIn(Dialect::OpenTofu))
            }
            Support::OtherDialect => Err(UnknownFunctionReason::OnlyIn(Dialect::Terraform)),
        }
    }
}
