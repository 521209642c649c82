use tflint_infer::{AddressFault, AddressUse, Event, KnownKeys, Problem};
use tflint_module::{AddressError, InstanceKey, StateAddress};
use tflint_parser::FileKind;
use tflint_rule_api::{Check, Context, Draft, Location, Repair, Rule, Safety};

use crate::support::did_you_mean;

pub(crate) static RULE: Rule = Rule {
    name: "invalid_address",
    page: include_str!("invalid_address.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::Address { usage, fault } = &event.problem else {
        return None;
    };
    let usage = *usage;
    let location = cx.at_site(event.site);
    let argument = argument_name(usage);
    let draft = |message: String| Draft::new(location, message);
    let rewrite = |safety, text: &str| rewrite(cx, location, safety, text);
    Some(match fault {
        AddressFault::Malformed(error) => {
            let complaint = match error {
                AddressError::NotTraversal => "takes an address, not an expression",
                AddressError::Incomplete => "has an incomplete address",
                AddressError::Attribute => "takes a whole resource, not one of its attributes",
            };
            draft(format!("{argument} {complaint}")).help(example(usage))
        }
        AddressFault::Wrapped { address } => draft(format!(
            "{argument} takes a bare address, with no quotes or parentheses"
        ))
        .help(format!("write {address}"))
        .repair(rewrite(Safety::Safe, address)),
        AddressFault::Attribute { object } => {
            draft(format!("{argument} takes a whole object, not a part of it"))
                .help(format!("write {object}"))
                .repair(rewrite(Safety::Unsafe, object))
        }
        AddressFault::ComputedKey => {
            let allowed = match usage {
                AddressUse::ReplaceTriggeredBy => {
                    "written out, or be the resource's own `count.index` or `each.key`"
                }
                AddressUse::Import => "written out, or come from the block's `for_each`",
                _ => "written out, as a string or a whole number",
            };
            let draft = draft(format!("a key in {argument} must be {allowed}"));
            match usage {
                AddressUse::DependsOn => {
                    draft.help("leave the key out: Terraform waits for all instances anyway")
                }
                _ => draft,
            }
        }
        AddressFault::WrongKind => wrong_kind(location, usage),
        AddressFault::InstanceKey => {
            draft("`removed` takes a whole resource or module, not one instance".into())
                .help("move the instance to a name of its own with `moved`, and remove that name")
        }
        AddressFault::KindsDiffer => {
            draft("`from` and `to` must both be resources, or both be modules".into())
        }
        AddressFault::Wildcard => draft("`ignore_changes` no longer takes \"*\"".into())
            .help("write `ignore_changes = all`"),
        AddressFault::NoSuchArgument {
            owner,
            name,
            suggestion,
        } => {
            let draft = draft(format!(
                "`{owner}` has no argument `{name}` whose changes could be ignored"
            ));
            match suggestion {
                _ if name == "all" => draft.help("write `ignore_changes = all`, without brackets"),
                Some(meant) => {
                    let corrected = cx.text(location).replacen(name.as_str(), meant, 1);
                    draft
                        .help(did_you_mean(meant))
                        .repair(rewrite(Safety::Unsafe, &corrected))
                }
                None => draft,
            }
        }
        AddressFault::Undeclared {
            address,
            suggestion,
        } => {
            let draft = missing(location, usage, format!("`{address}` is not declared"));
            match suggestion {
                Some(meant) => {
                    let is_whole = meant.is_static() && usage != AddressUse::ReplaceTriggeredBy;
                    let meant = meant.to_string();
                    let repair = rewrite(Safety::Unsafe, &meant).filter(|_| is_whole);
                    draft.help(did_you_mean(&meant)).repair(repair)
                }
                None => match usage {
                    AddressUse::MovedTo => draft.help("name the block that took its place; if it is meant to go, delete this `moved` block"),
                    AddressUse::Import => draft.help("declare it, or have `terraform plan -generate-config-out=FILE` write the block"),
                    _ => draft,
                },
            }
        }
        AddressFault::NoInstance {
            address,
            block,
            keys,
        } => {
            let draft = missing(location, usage, format!("there is no `{address}`"));
            let draft = draft.related(cx.at_site(*block), describe_keys(keys));
            match key_advice(address, keys) {
                Some(help) => draft.help(help),
                None => draft,
            }
        }
        AddressFault::StillDeclared { address, block } => {
            let (verb, help) = match usage {
                AddressUse::Removed => {
                    ("removed", "delete the declaration, or this `removed` block")
                }
                _ => (
                    "moved away",
                    "rename the declaration to match `to`, or delete this `moved` block",
                ),
            };
            draft(format!("`{address}` is {verb}, but it is still declared"))
                .related(cx.at_site(*block), "declared here")
                .help(help)
        }
        AddressFault::SameAddress => draft("this moves an object to where it already is".into())
            .help("delete the `moved` block"),
        AddressFault::Repeated { address, first } => {
            let message = match usage {
                AddressUse::MovedFrom => format!("`{address}` is moved to two different addresses"),
                AddressUse::MovedTo => format!("two different objects are moved to `{address}`"),
                _ => format!("`{address}` is imported twice"),
            };
            draft(message).related(cx.at_site(*first), "first named here")
        }
        AddressFault::Circular => {
            draft("these `moved` blocks lead back to where they start".into())
                .help("to undo a move, replace its block rather than add the reverse")
        }
        AddressFault::ProviderForCallee => {
            draft("an import into a called module cannot choose a `provider`".into())
                .help("remove it: the import uses the provider of the resource")
        }
        AddressFault::InCallee { import } => {
            draft("this calls a module that has an `import` block".into())
                .related(cx.at_site(*import), "only a root module can import")
                .help("move the block to the root module, and start its address with the call")
        }
    })
}

fn argument_name(usage: AddressUse) -> &'static str {
    match usage {
        AddressUse::DependsOn => "`depends_on`",
        AddressUse::IgnoreChanges => "`ignore_changes`",
        AddressUse::ReplaceTriggeredBy => "`replace_triggered_by`",
        AddressUse::MovedFrom | AddressUse::Removed => "`from`",
        AddressUse::MovedTo | AddressUse::Import => "`to`",
    }
}

fn example(usage: AddressUse) -> &'static str {
    match usage {
        AddressUse::IgnoreChanges => "write an argument's name, as in `tags` or `tags[\"Owner\"]`",
        AddressUse::ReplaceTriggeredBy => {
            "write `type.name`, `type.name[key]` or `type.name.attribute`"
        }
        AddressUse::Import => "write `type.name`, `type.name[key]` or `module.name.type.name`",
        AddressUse::DependsOn => {
            "write `type.name` or `module.name`, which waits for all instances"
        }
        _ => "write `type.name`, `module.name` or `module.name.type.name`",
    }
}

fn wrong_kind(location: Location, usage: AddressUse) -> Draft {
    let draft = |message: &str| Draft::new(location, message);
    match usage {
        AddressUse::IgnoreChanges => {
            draft("`ignore_changes` takes the resource's own arguments, not references")
                .help(example(usage))
        }
        AddressUse::ReplaceTriggeredBy => draft("`replace_triggered_by` can only name resources")
            .help("put the value in the `input` of a `terraform_data` resource, and name that"),
        AddressUse::Import => draft("only a managed resource can be imported").help(example(usage)),
        AddressUse::Removed => {
            draft("a data source needs no `removed` block").help("delete the block")
        }
        _ => draft("only a resource or a module can be moved").help(example(usage)),
    }
}

/// Terraform takes a move to nowhere without a word.
fn missing(location: Location, usage: AddressUse, fact: String) -> Draft {
    match usage {
        AddressUse::MovedTo => Draft::new(
            location,
            format!("{fact}, so what is moved here is destroyed"),
        )
        .note(
            "Terraform does not check `to`. If the state has the object, it plans to destroy it.",
        ),
        AddressUse::Import => Draft::new(
            location,
            format!("{fact}, so nothing can be imported there"),
        ),
        _ => Draft::new(location, fact),
    }
}

fn describe_keys(keys: &KnownKeys) -> String {
    match keys {
        KnownKeys::Single => "this has no `count` or `for_each`".to_owned(),
        KnownKeys::Indexes => "this has `count`, so each instance has a number".to_owned(),
        KnownKeys::Names => {
            "this has `for_each`, so each instance has a string as its key".to_owned()
        }
        KnownKeys::Disabled => "this is not enabled".to_owned(),
        KnownKeys::Count(count) => format!("its `count` is {count}"),
        KnownKeys::Listed { count: 0, .. } => "its `for_each` is empty".to_owned(),
        KnownKeys::Listed { first, count, .. } => {
            let mut shown: Vec<String> = first.iter().map(|key| format!("{key:?}")).collect();
            if *count > first.len() {
                shown.push(format!("and {} more", count - first.len()));
            }
            format!("its keys are {}", shown.join(", "))
        }
    }
}

fn key_advice(address: &StateAddress, keys: &KnownKeys) -> Option<String> {
    let key = match keys {
        KnownKeys::Single => None,
        KnownKeys::Indexes if address.last_key().is_none() => Some(InstanceKey::Index(0)),
        KnownKeys::Listed { similar, .. } => Some(InstanceKey::Name(similar.clone()?)),
        _ => return None,
    };
    let mut meant = address.clone();
    meant.segments.last_mut()?.key = key;
    Some(did_you_mean(&meant.to_string()))
}

/// In JSON an address is part of a string, whose quotes would need escaping.
fn rewrite(cx: &Context, location: Location, safety: Safety, text: &str) -> Option<Repair> {
    let is_native = cx.module.file(location.place.file).kind == FileKind::Native;
    is_native.then(|| Repair::replace(safety, format!("write {text}"), location, text))
}
