//! `provisioner` and `connection` blocks.

use tflint_parser::Expr;

use crate::closest::closest;
use crate::context::Context;
use crate::free_names::{FreeName, free_names};
use crate::model::{Argument, BlockRef, Place, TypeExpr};
use crate::problem::{StructureProblem, alternatives, quoted};
use crate::version::Version;

const DESTROY_REFERENCES_REJECTED: Version = Version::new(0, 13, 0);
const VENDOR_PROVISIONERS_REMOVED: Version = Version::new(0, 15, 0);
const VENDOR_PROVISIONERS: [&str; 4] = ["chef", "habitat", "puppet", "salt-masterless"];
const META_ARGUMENTS: [&str; 2] = ["when", "on_failure"];

/// The arguments of a built-in provisioner or of a connection, by type.
struct Schema {
    name: &'static str,
    strings: &'static [&'static str],
    numbers: &'static [&'static str],
    bools: &'static [&'static str],
    lists: &'static [&'static str],
    maps: &'static [&'static str],
    required: &'static [&'static str],
    exactly_one_of: &'static [&'static str],
}

const EMPTY: Schema = Schema {
    name: "",
    strings: &[],
    numbers: &[],
    bools: &[],
    lists: &[],
    maps: &[],
    required: &[],
    exactly_one_of: &[],
};

static PROVISIONERS: [Schema; 3] = [
    Schema {
        name: "file",
        strings: &["source", "content", "destination"],
        required: &["destination"],
        exactly_one_of: &["source", "content"],
        ..EMPTY
    },
    Schema {
        name: "local-exec",
        strings: &["command", "working_dir"],
        bools: &["quiet"],
        lists: &["interpreter"],
        maps: &["environment"],
        required: &["command"],
        ..EMPTY
    },
    Schema {
        name: "remote-exec",
        strings: &["script"],
        lists: &["inline", "scripts"],
        exactly_one_of: &["inline", "script", "scripts"],
        ..EMPTY
    },
];

static CONNECTION: Schema = Schema {
    name: "connection",
    strings: &[
        "agent_identity",
        "bastion_certificate",
        "bastion_host",
        "bastion_host_key",
        "bastion_password",
        "bastion_private_key",
        "bastion_user",
        "cacert",
        "certificate",
        "host",
        "host_key",
        "password",
        "private_key",
        "proxy_host",
        "proxy_scheme",
        "proxy_user_name",
        "proxy_user_password",
        "script_path",
        "target_platform",
        "timeout",
        "type",
        "user",
    ],
    numbers: &["bastion_port", "port", "proxy_port"],
    bools: &["agent", "https", "insecure", "use_ntlm"],
    ..EMPTY
};

impl Schema {
    fn of(block: &BlockRef) -> Option<&'static Schema> {
        if block.block.kind.text == CONNECTION.name {
            return Some(&CONNECTION);
        }
        let name = block.label(0);
        PROVISIONERS.iter().find(|schema| schema.name == name)
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        [
            self.strings,
            self.numbers,
            self.bools,
            self.lists,
            self.maps,
        ]
        .into_iter()
        .flatten()
        .copied()
    }

    fn type_of(&self, argument: &str) -> Option<TypeExpr> {
        let string = || Box::new(TypeExpr::String);
        match &argument {
            name if self.strings.contains(name) => Some(TypeExpr::String),
            name if self.numbers.contains(name) => Some(TypeExpr::Number),
            name if self.bools.contains(name) => Some(TypeExpr::Bool),
            name if self.lists.contains(name) => Some(TypeExpr::List(string())),
            name if self.maps.contains(name) => Some(TypeExpr::Map(string())),
            _ => None,
        }
    }
}

/// The type of an argument of a `connection` block or of a built-in provisioner.
pub fn provisioning_argument_type(block: &BlockRef, argument: &str) -> Option<TypeExpr> {
    Schema::of(block)?.type_of(argument)
}

/// `blocks` are the `connection` and `provisioner` blocks of one resource.
pub(super) fn check_provisioning(cx: &mut Context, blocks: &[BlockRef]) {
    let is_connection = |block: &&BlockRef| block.block.kind.text == CONNECTION.name;
    let shared = blocks.iter().find(is_connection);
    let provisioners: Vec<&BlockRef> = blocks
        .iter()
        .filter(|block| !is_connection(block) && block.block.labels.len() == 1)
        .collect();
    // Terraform never looks into a connection that no provisioner uses.
    if let Some(shared) = shared.filter(|_| !provisioners.is_empty()) {
        check_names(cx, shared, &CONNECTION);
        if provisioners.iter().any(|block| runs_on_destroy(cx, block)) {
            check_destroy_references(cx, shared);
        }
    }
    let mut without_host = Vec::new();
    for provisioner in provisioners {
        check_provisioner(cx, provisioner);
        let own = provisioner.nested(CONNECTION.name).next();
        if let Some(own) = &own {
            check_names(cx, own, &CONNECTION);
        }
        if runs_on_destroy(cx, provisioner) {
            check_destroy_references(cx, provisioner);
        }
        let connections = || own.iter().chain(shared);
        if !connections().any(|connection| may_set(cx, connection, &CONNECTION, "host")) {
            without_host.extend(connections().next().map(BlockRef::header));
        }
    }
    without_host.sort_unstable();
    without_host.dedup();
    for place in without_host {
        let message = "this `connection` block has no `host` argument";
        cx.report_unknown(StructureProblem::new(place, message));
    }
}

/// A `removed` block can only have the provisioners that run when a resource is destroyed.
pub(super) fn check_removed_provisioning(cx: &mut Context, removed: &BlockRef) {
    for provisioner in removed.nested("provisioner") {
        if !runs_on_destroy(cx, &provisioner) {
            let message = "a provisioner in a `removed` block must have `when = destroy`";
            cx.report_unknown(StructureProblem::new(provisioner.header(), message));
        }
    }
    let connections = removed.nested(CONNECTION.name);
    let blocks: Vec<BlockRef> = connections.chain(removed.nested("provisioner")).collect();
    check_provisioning(cx, &blocks);
}

fn check_provisioner(cx: &mut Context, provisioner: &BlockRef) {
    let Some(schema) = Schema::of(provisioner) else {
        return check_type(cx, provisioner);
    };
    check_names(cx, provisioner, schema);
    let header = provisioner.header();
    for required in schema.required {
        if !may_set(cx, provisioner, schema, required) {
            let message = format!("this `{}` provisioner has no `{required}`", schema.name);
            cx.report_unknown(StructureProblem::new(header, message));
        }
    }
    let choices = schema.exactly_one_of;
    let is_surely_set = |argument: &Argument| {
        let is_written_out = matches!(
            cx.value(argument.value),
            Expr::String(_) | Expr::Template(_) | Expr::Tuple(_)
        );
        is_written_out && choices.contains(&argument.name.as_str())
    };
    let has_several = provisioner.arguments().filter(is_surely_set).count() > 1;
    let may_have_one = choices
        .iter()
        .any(|choice| may_set(cx, provisioner, schema, choice));
    if has_several || !choices.is_empty() && !may_have_one {
        let choices = alternatives(choices.iter().copied());
        let message = format!(
            "a `{}` provisioner needs exactly one of {choices}",
            schema.name
        );
        cx.report_unknown(StructureProblem::new(header, message));
    }
}

/// Any other name may be a plugin.
fn check_type(cx: &mut Context, provisioner: &BlockRef) {
    let Some(label) = provisioner.block.labels.first() else {
        return;
    };
    let place = Place {
        file: provisioner.file,
        span: label.span,
    };
    let name = label.text.as_str();
    if VENDOR_PROVISIONERS.contains(&name) {
        let message = format!("the `{name}` provisioner was removed in Terraform 0.15");
        let problem = StructureProblem::new(place, message);
        let problem = problem.with_help("run the tool with `remote-exec`");
        cx.report_since(VENDOR_PROVISIONERS_REMOVED, problem);
    } else if let Some(meant) = closest(name, PROVISIONERS.iter().map(|schema| schema.name)) {
        let problem = StructureProblem::new(place, format!("unknown provisioner {}", quoted(name)));
        cx.report_unknown(cx.suggest(problem, name, meant));
    }
}

fn check_names(cx: &mut Context, block: &BlockRef, schema: &Schema) {
    let is_provisioner = schema.name != CONNECTION.name;
    for argument in block.arguments() {
        let name = argument.name.as_str();
        let is_meta = is_provisioner && META_ARGUMENTS.contains(&name);
        if is_meta || schema.type_of(name).is_some() {
            continue;
        }
        let message = format!("unknown argument {} for `{}`", quoted(name), schema.name);
        let problem = StructureProblem::new(argument.name_place(), message);
        let meta_arguments = META_ARGUMENTS.into_iter().filter(|_| is_provisioner);
        let unset = schema.names().chain(meta_arguments);
        let unset = unset.filter(|name| block.argument(name).is_none());
        let problem = match closest(name, unset) {
            Some(meant) => cx.suggest(problem, name, meant),
            None if is_provisioner && name == CONNECTION.name => {
                problem.with_help("it is a block: write `connection { ... }`")
            }
            None => problem.with_help(format!("expected {}", alternatives(schema.names()))),
        };
        cx.report_unknown(problem);
    }
    for nested in block.all_nested() {
        let kind = nested.block.kind.text.as_str();
        // The layout of a provisioner has rules for these.
        if is_provisioner && matches!(kind, "connection" | "lifecycle" | "_") {
            continue;
        }
        let message = format!("unknown block {} for `{}`", quoted(kind), schema.name);
        let mut problem = StructureProblem::new(nested.header(), message);
        if schema.type_of(kind).is_some() {
            problem = problem.with_help(format!("to set an argument, write `{kind} = ...`"));
        }
        cx.report_unknown(problem);
    }
}

/// True too for a name that was misspelt, escaped or lost to a syntax error.
fn may_set(cx: &Context, block: &BlockRef, schema: &Schema, name: &str) -> bool {
    let is_misspelt =
        |written: &str| schema.type_of(written).is_none() && closest(written, [name]).is_some();
    let is_nested = |nested: BlockRef| [name, "_"].contains(&nested.block.kind.text.as_str());
    block
        .arguments()
        .any(|argument| argument.name == name || is_misspelt(&argument.name))
        || block.all_nested().any(is_nested)
        || !cx.file(block.file).tree.errors.is_empty()
}

fn runs_on_destroy(cx: &Context, provisioner: &BlockRef) -> bool {
    provisioner.argument("when").is_some_and(
        |when| matches!(cx.value(when), Expr::Name(word) | Expr::String(word) if word == "destroy"),
    )
}

/// The rest of the module may be gone by the time it runs.
fn check_destroy_references(cx: &mut Context, block: &BlockRef) {
    let is_allowed = |name: &FreeName| {
        matches!(name.root.as_str(), "self" | "path" | "terraform" | "tofu")
            || name.is("count", "index")
            || name.is("each", "key")
    };
    for argument in block.arguments() {
        let value = argument.value;
        let names = free_names(&cx.file(value.file).tree, value.id);
        // A bare word is a keyword, or is reported as an incomplete reference.
        let references = names.iter().filter(|name| name.attribute.is_some());
        for name in references.filter(|name| !is_allowed(name)) {
            let message = "a provisioner that runs on destroy, and its connection, \
                           can only read `self`, `count.index` and `each.key`";
            let help = "keep the value in the resource, such as in `input` or `triggers`, \
                        and read it through `self`";
            let problem = StructureProblem::new(cx.place(value.with(name.id)), message);
            if cx.knows_language() {
                cx.report_since(DESTROY_REFERENCES_REJECTED, problem.with_help(help));
            }
        }
    }
    for connection in block.nested(CONNECTION.name) {
        check_destroy_references(cx, &connection);
    }
}
