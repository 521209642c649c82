use tflint_infer::{Event, Problem, ProviderFault};
use tflint_module::ProviderName;
use tflint_rule_api::{Check, Context, Draft, Rule};

use crate::support::did_you_mean;

pub(crate) static RULE: Rule = Rule {
    name: "provider_configuration",
    page: include_str!("provider_configuration.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::Provider(fault) = &event.problem else {
        return None;
    };
    let draft = |message: String| Draft::new(cx.at_site(event.site), message);
    let suggest =
        |name: &ProviderName, alias: &str| did_you_mean(&format!("{}.{alias}", name.local_name));
    Some(match fault {
        ProviderFault::UndeclaredAlias { name, suggestion } => {
            let help = match suggestion {
                Some(alias) => suggest(name, alias),
                None => format!(
                    "add a `provider` block with this `alias`; \
                     if a caller is to pass it, add `configuration_aliases = [{name}]` to `required_providers`"
                ),
            };
            draft(format!("the provider configuration `{name}` is not declared")).help(help)
        }
        ProviderFault::NotPassed { name, needed } => {
            draft(format!("this call does not pass the provider configuration `{name}`"))
                .related(cx.at_site(*needed), "the module needs it")
                .note("A configuration with an alias is never inherited.")
                .help(format!("add `{name} = ...` to the call's `providers`"))
        }
        ProviderFault::NotAccepted { name, suggestion } => {
            let help = match suggestion {
                Some(alias) => suggest(name, alias),
                None => "pass only what the module lists in `configuration_aliases`".to_owned(),
            };
            draft(format!("the called module does not declare the provider configuration `{name}`")).help(help)
        }
        ProviderFault::AlreadyConfigured { name, block } => {
            draft(format!("`{name}` cannot be passed to a module that configures it"))
                .related(cx.at_site(*block), "configured here")
                .help("leave it out of `providers`")
        }
        ProviderFault::OtherProvider { wanted, given } => {
            draft(format!("the called module expects the provider `{wanted}` here, but gets `{given}`"))
                .note("A provider that has no `source` in `required_providers` is taken from the `hashicorp` namespace.")
                .help("give the provider the same `source` in both modules")
        }
        ProviderFault::OwnProvider { meta_argument, block } => {
            draft(format!("`{meta_argument}` cannot be used on a module that configures its own provider"))
                .related(cx.at_site(*block), "configured here")
                .help(format!("remove `{meta_argument}`, or use a module that takes its providers from the caller"))
        }
        ProviderFault::InstanceKey { name, is_needed: true } => {
            draft(format!("`{name}` has `for_each`, so it needs a key")).help(format!("write {name}[key]"))
        }
        ProviderFault::InstanceKey { name, .. } => {
            draft(format!("`{name}` has no `for_each`, so it takes no key")).help(format!("write {name}"))
        }
        ProviderFault::NoVersion { provider, other } => {
            let subject = match provider {
                Some(provider) => format!("`{provider}`"),
                None => "Terraform".to_owned(),
            };
            match other {
                Some(other) => draft(format!("no release of {subject} fits both of these constraints"))
                    .related(cx.at_site(*other), "this has to hold too")
                    .note("One release serves a root module and all the modules that it calls.")
                    .help("widen one of them"),
                None => draft(format!("no release of {subject} fits this module's constraints")),
            }
        }
        ProviderFault::Locked { provider, version, directory } => {
            let lock_file = cx.shown_path(&directory.join(".terraform.lock.hcl"));
            draft(format!("{} selects `{provider}` {version}, which this constraint excludes", lock_file.display()))
                .help("run `terraform init -upgrade`, and commit the lock file")
        }
    })
}
