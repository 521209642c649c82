//! The blocks of Terraform 1.15 and OpenTofu 1.11, with those that OpenTofu 1.12 adds.

use super::layout::Others::{Any, Arguments, Rejected};
use super::layout::{ArgumentRule, BlockRule, Layout, argument, block, layout};
use super::shape::Shape;
use crate::model::Dialect::{OpenTofu, Terraform};

const NAME: &[&str] = &["name"];
const TYPE: &[&str] = &["type"];
const TYPE_AND_NAME: &[&str] = &["type", "name"];

const COUNT: ArgumentRule = argument("count");
const FOR_EACH: ArgumentRule = argument("for_each");
const PROVIDER_ARGUMENT: ArgumentRule = argument("provider").shaped(Shape::Provider);
const DEPENDS_ON: ArgumentRule = argument("depends_on").shaped(Shape::References);
const ENABLED: ArgumentRule = argument("enabled").only_in(OpenTofu);

/// `_ { ... }` holds arguments whose names the language would otherwise take for itself.
const ESCAPE: BlockRule = block("_", &FREE).single();
const PRECONDITION: BlockRule = block("precondition", &CONDITION)
    .not_in_overrides()
    .since(1, 2);
const POSTCONDITION: BlockRule = block("postcondition", &CONDITION)
    .not_in_overrides()
    .since(1, 2);
const CONNECTION: BlockRule = block("connection", &FREE).single();
const PROVISIONER_BLOCK: BlockRule = block("provisioner", &PROVISIONER).labelled(TYPE);

const fn flag(name: &'static str) -> ArgumentRule {
    argument(name).shaped(Shape::Flag)
}

const fn text(name: &'static str) -> ArgumentRule {
    argument(name).shaped(Shape::Text)
}

pub(super) static FREE: Layout = layout(&[], &[], Any);
pub(super) static ONLY_ARGUMENTS: Layout = layout(&[], &[], Arguments);

pub(crate) static FILE: Layout = layout(
    &[],
    &[
        block("resource", &RESOURCE).declaring(TYPE_AND_NAME),
        block("data", &DATA).declaring(TYPE_AND_NAME),
        block("module", &MODULE).declaring(NAME),
        block("variable", &VARIABLE).declaring(NAME),
        block("locals", &ONLY_ARGUMENTS),
        block("output", &OUTPUT).declaring(NAME),
        block("provider", &PROVIDER).labelled(NAME),
        block("terraform", &SETTINGS),
        block("ephemeral", &DATA)
            .declaring(TYPE_AND_NAME)
            .since(1, 10),
        block("action", &ACTION)
            .declaring(TYPE_AND_NAME)
            .only_in(Terraform)
            .since(1, 14),
        block("check", &CHECK)
            .declaring(NAME)
            .not_in_overrides()
            .since(1, 5),
        block("import", &IMPORT).not_in_overrides().since(1, 5),
        block("moved", &MOVED).not_in_overrides().since(1, 1),
        block("removed", &REMOVED).since(1, 7),
        block("language", &FREE).only_in(OpenTofu),
    ],
    Rejected,
);

static SETTINGS: Layout = layout(
    &[
        argument("required_version").shaped(Shape::Constant),
        argument("experiments"),
        argument("language"),
    ],
    &[
        block("required_providers", &ONLY_ARGUMENTS),
        block("backend", &FREE).labelled(TYPE),
        block("cloud", &FREE).since(1, 1),
        block("provider_meta", &FREE).labelled(NAME),
        block("encryption", &FREE).only_in(OpenTofu),
    ],
    Rejected,
);

static VARIABLE: Layout = layout(
    &[
        argument("type"),
        argument("default"),
        text("description"),
        flag("nullable").since(1, 1),
        flag("sensitive").since(0, 14),
        flag("ephemeral").since(1, 10),
        flag("const").since(1, 12),
        text("deprecated").since(1, 10),
    ],
    &[block("validation", &CONDITION).not_in_overrides()],
    Rejected,
);

static OUTPUT: Layout = layout(
    &[
        argument("value").required(),
        argument("type").only_in(Terraform).since(1, 15),
        text("description"),
        flag("sensitive"),
        flag("ephemeral").since(1, 10),
        text("deprecated").since(1, 10),
        DEPENDS_ON,
    ],
    &[PRECONDITION],
    Rejected,
);

pub(super) static CONDITION: Layout = layout(
    &[
        argument("condition").required(),
        argument("error_message").required(),
    ],
    &[],
    Rejected,
);

pub(crate) static MODULE: Layout = Layout {
    reserved_blocks: &["locals", "provider"],
    ..layout(
        &[
            argument("source").required(),
            argument("version"),
            argument("providers").shaped(Shape::ProviderMap),
            argument("ignore_nested_deprecations"),
            COUNT.since(0, 13),
            FOR_EACH.since(0, 13),
            DEPENDS_ON.since(0, 13),
        ],
        &[
            block("_", &ONLY_ARGUMENTS).single(),
            block("lifecycle", &MODULE_LIFECYCLE)
                .single()
                .only_in(OpenTofu),
        ],
        Arguments,
    )
};

static MODULE_LIFECYCLE: Layout = layout(&[ENABLED], &[], Rejected);

pub(crate) static PROVIDER: Layout = Layout {
    reserved_arguments: &["count", "depends_on", "source"],
    reserved_blocks: &["lifecycle", "locals"],
    ..layout(
        &[
            text("alias"),
            argument("version").shaped(Shape::Constant),
            FOR_EACH.only_in(OpenTofu),
        ],
        &[ESCAPE],
        Any,
    )
};

const RESOURCE_ARGUMENTS: &[ArgumentRule] = &[COUNT, FOR_EACH, PROVIDER_ARGUMENT, DEPENDS_ON];

pub(crate) static RESOURCE: Layout = Layout {
    reserved_arguments: &["lifecycle"],
    reserved_blocks: &["locals"],
    ..layout(
        RESOURCE_ARGUMENTS,
        &[
            block("lifecycle", &LIFECYCLE).single(),
            CONNECTION,
            PROVISIONER_BLOCK,
            ESCAPE,
        ],
        Any,
    )
};

static LIFECYCLE: Layout = layout(
    &[
        flag("create_before_destroy"),
        argument("prevent_destroy").shaped(Shape::FlagInTerraform),
        argument("ignore_changes").shaped(Shape::ReferencesOrAll),
        argument("replace_triggered_by")
            .shaped(Shape::References)
            .since(1, 2),
        argument("destroy").only_in(OpenTofu),
        ENABLED,
    ],
    &[
        PRECONDITION,
        POSTCONDITION,
        block("action_trigger", &ACTION_TRIGGER).only_in(Terraform),
    ],
    Rejected,
);

static ACTION_TRIGGER: Layout = layout(
    &[
        argument("events").required(),
        argument("actions").required(),
        argument("condition"),
    ],
    &[],
    Rejected,
);

static PROVISIONER: Layout = Layout {
    reserved_blocks: &["lifecycle"],
    ..layout(
        &[
            argument("when").shaped(Shape::Keyword(&["create", "destroy"])),
            argument("on_failure").shaped(Shape::Keyword(&["continue", "fail"])),
        ],
        &[CONNECTION, ESCAPE],
        Any,
    )
};

/// An `ephemeral` block has the same layout.
pub(crate) static DATA: Layout = Layout {
    reserved_blocks: &["locals"],
    ..layout(
        RESOURCE_ARGUMENTS,
        &[block("lifecycle", &READ_LIFECYCLE).single(), ESCAPE],
        Any,
    )
};

/// For what is read or opened, and never created or destroyed.
static READ_LIFECYCLE: Layout = Layout {
    reserved_arguments: &[
        "create_before_destroy",
        "prevent_destroy",
        "ignore_changes",
        "replace_triggered_by",
    ],
    ..layout(&[ENABLED], &[PRECONDITION, POSTCONDITION], Rejected)
};

static ACTION: Layout = layout(
    &[COUNT, FOR_EACH, PROVIDER_ARGUMENT],
    &[block("config", &FREE).single()],
    Rejected,
);

static CHECK: Layout = layout(
    &[],
    &[
        block("assert", &CONDITION).required(),
        block("data", &CHECK_DATA).declaring(TYPE_AND_NAME).single(),
    ],
    Rejected,
);

static CHECK_DATA: Layout = Layout {
    reserved_arguments: &["count", "for_each"],
    reserved_blocks: &["lifecycle", "locals"],
    ..layout(&[PROVIDER_ARGUMENT, DEPENDS_ON], &[ESCAPE], Any)
};

static IMPORT: Layout = layout(
    &[
        argument("to").required(),
        argument("id"),
        argument("identity").since(1, 12),
        FOR_EACH.since(1, 7),
        PROVIDER_ARGUMENT,
    ],
    &[],
    Rejected,
);

static MOVED: Layout = layout(
    &[argument("from").required(), argument("to").required()],
    &[],
    Rejected,
);

static REMOVED: Layout = layout(
    &[argument("from").required()],
    &[
        block("lifecycle", &REMOVED_LIFECYCLE),
        PROVISIONER_BLOCK,
        CONNECTION.only_in(Terraform),
    ],
    Rejected,
);

static REMOVED_LIFECYCLE: Layout = layout(&[flag("destroy")], &[], Rejected);

pub(super) static DYNAMIC_BLOCK: BlockRule = block("dynamic", &DYNAMIC).labelled(TYPE);

static DYNAMIC: Layout = layout(
    &[
        FOR_EACH.required(),
        argument("iterator").shaped(Shape::Name),
        argument("labels"),
    ],
    &[block("content", &FREE).required().single()],
    Rejected,
);
