//! The blocks of a test file, in Terraform 1.15 and OpenTofu 1.11.

use super::language::{CONDITION, FREE, ONLY_ARGUMENTS};
use super::layout::Others::{Any, Rejected};
use super::layout::{ArgumentRule, BlockRule, Layout, argument, block, layout};
use super::shape::Shape;
use crate::model::Dialect::{OpenTofu, Terraform};

const NAME: &[&str] = &["name"];
const TYPE: &[&str] = &["type"];

const VARIABLES: BlockRule = block("variables", &ONLY_ARGUMENTS).single();
const OVERRIDE_RESOURCE: BlockRule = block("override_resource", &RESOURCE_OVERRIDE);
const OVERRIDE_DATA: BlockRule = block("override_data", &RESOURCE_OVERRIDE);
const OVERRIDE_MODULE: BlockRule = block("override_module", &MODULE_OVERRIDE);

const COMMANDS: Shape = Shape::Keyword(&["plan", "apply"]);
const DURING: ArgumentRule = argument("override_during")
    .shaped(COMMANDS)
    .only_in(Terraform);
const PARALLEL: ArgumentRule = argument("parallel").shaped(Shape::Flag).only_in(Terraform);
const SKIP_CLEANUP: ArgumentRule = argument("skip_cleanup").only_in(Terraform);
const TARGET: ArgumentRule = argument("target").required();

pub(super) static TEST_FILE: Layout = layout(
    &[],
    &[
        block("run", &RUN).declaring(NAME),
        VARIABLES,
        block("provider", &PROVIDER).labelled(NAME),
        block("mock_provider", &MOCK_PROVIDER).labelled(NAME),
        OVERRIDE_RESOURCE,
        OVERRIDE_DATA,
        OVERRIDE_MODULE,
        block("test", &SETTINGS).single().only_in(Terraform),
        block("variable", &FREE).declaring(NAME).only_in(Terraform),
    ],
    Rejected,
);

static SETTINGS: Layout = layout(&[PARALLEL, SKIP_CLEANUP], &[], Rejected);

static RUN: Layout = layout(
    &[
        argument("command").shaped(COMMANDS),
        argument("providers").shaped(Shape::ProviderMap),
        argument("expect_failures").shaped(Shape::References),
        argument("state_key").only_in(Terraform),
        PARALLEL,
        SKIP_CLEANUP,
    ],
    &[
        VARIABLES,
        block("assert", &CONDITION),
        block("module", &MODULE).single(),
        block("plan_options", &PLAN_OPTIONS).single(),
        OVERRIDE_RESOURCE,
        OVERRIDE_DATA,
        OVERRIDE_MODULE,
        block("backend", &FREE).labelled(TYPE).only_in(Terraform),
    ],
    Rejected,
);

static MODULE: Layout = layout(
    &[argument("source").required(), argument("version")],
    &[],
    Rejected,
);

static PLAN_OPTIONS: Layout = layout(
    &[
        argument("mode").shaped(Shape::Keyword(&["normal", "refresh-only"])),
        argument("refresh").shaped(Shape::Flag),
        argument("replace").shaped(Shape::References),
        argument("target").shaped(Shape::References),
    ],
    &[],
    Rejected,
);

static PROVIDER: Layout = layout(&[argument("alias").shaped(Shape::Text)], &[], Any);

static MOCK_PROVIDER: Layout = layout(
    &[
        argument("alias").shaped(Shape::Text),
        argument("source"),
        argument("for_each").only_in(OpenTofu),
        DURING,
    ],
    &[
        block("mock_resource", &MOCK).labelled(TYPE),
        block("mock_data", &MOCK).labelled(TYPE),
        OVERRIDE_RESOURCE,
        OVERRIDE_DATA,
    ],
    Rejected,
);

static MOCK: Layout = layout(&[argument("defaults"), DURING], &[], Rejected);

static RESOURCE_OVERRIDE: Layout = layout(&[TARGET, argument("values"), DURING], &[], Rejected);

static MODULE_OVERRIDE: Layout = layout(&[TARGET, argument("outputs"), DURING], &[], Rejected);
