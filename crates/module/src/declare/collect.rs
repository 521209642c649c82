//! Sorts the top-level blocks by what they declare, and pairs each override with its base.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::layers::Layers;
use crate::context::Context;
use crate::ids::ResourceId;
use crate::literal;
use crate::model::{Argument, BlockRef, Dialect, FileRole, Place};
use crate::problem::{StructureProblem, quoted};
use crate::structure::{FILE, NAME_HELP};

#[derive(Default)]
pub(super) struct Collected {
    pub variables: Vec<Layers>,
    pub outputs: Vec<Layers>,
    pub resources: Vec<Layers>,
    pub calls: Vec<Layers>,
    pub providers: Vec<Layers>,
    checks: Vec<Layers>,
    pub locals: Vec<Argument>,
    pub local_names: FxHashMap<SmolStr, usize>,
    pub other_blocks: Vec<BlockRef>,
    /// By data source of a `check`, the place of that in `other_blocks`.
    pub scoped_data_sources: FxHashMap<ResourceId, usize>,
    /// The `terraform` blocks, those of override files last.
    pub settings: Vec<BlockRef>,
    /// Where each declaration is in the list for its kind.
    positions: FxHashMap<Identity, usize>,
}

/// What makes two blocks the same declaration.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    kind: SmolStr,
    first_label: SmolStr,
    /// A resource's name or a provider's alias.
    qualifier: Option<SmolStr>,
}

impl Identity {
    fn describe(&self) -> String {
        let name = match &self.qualifier {
            Some(qualifier) => format!("{}.{qualifier}", self.first_label),
            None => self.first_label.to_string(),
        };
        format!("{} {}", self.kind, quoted(&name))
    }
}

pub(super) fn collect(cx: &mut Context) -> Collected {
    let mut found = Collected::default();
    for role in [FileRole::Primary, FileRole::Override] {
        for (file, source) in cx.files_with_role(role) {
            for block in source
                .tree
                .body
                .blocks
                .iter()
                .filter(|block| FILE.accepts(block))
            {
                found.add(
                    cx,
                    role,
                    BlockRef {
                        file,
                        block: block.clone(),
                    },
                );
            }
        }
    }
    found
}

impl Collected {
    fn add(&mut self, cx: &mut Context, role: FileRole, at: BlockRef) {
        match (at.block.kind.text.as_str(), role) {
            ("terraform", _) => self.settings.push(at),
            ("locals", _) => at
                .arguments()
                .for_each(|local| self.add_local(cx, role, local)),
            ("language", _) | ("check" | "import" | "moved" | "removed", FileRole::Override) => {}
            // Terraform reads these and then drops them.
            ("ephemeral", FileRole::Override) if cx.dialect == Dialect::Terraform => {}
            ("import", _) => {
                check_import(cx, &at);
                self.other_blocks.push(at);
            }
            ("moved" | "removed", _) => self.other_blocks.push(at),
            ("check", _) => {
                let first = self.resources.len();
                for data in at.nested("data").filter(|data| FILE.accepts(&data.block)) {
                    self.add_labelled(cx, role, data);
                }
                if self.add_labelled(cx, role, at.clone()) {
                    let check = self.other_blocks.len();
                    let scoped = (first..self.resources.len()).map(ResourceId::new);
                    self.scoped_data_sources
                        .extend(scoped.map(|data| (data, check)));
                    self.other_blocks.push(at);
                }
            }
            _ => {
                self.add_labelled(cx, role, at);
            }
        }
    }

    /// Returns whether the block is a new declaration.
    fn add_labelled(&mut self, cx: &mut Context, role: FileRole, at: BlockRef) -> bool {
        let kind = at.block.kind.text.clone();
        let mut qualifier = at.block.labels.get(1).map(|label| label.text.clone());
        let list = match kind.as_str() {
            "variable" => &mut self.variables,
            "output" => &mut self.outputs,
            "module" => &mut self.calls,
            "check" => &mut self.checks,
            "provider" => {
                if let Some(alias) = at.argument("alias") {
                    qualifier = literal::text(cx.value(alias)).cloned();
                    // A computed alias cannot be told from any other.
                    if qualifier.is_none() {
                        self.providers.push(Layers::new(at));
                        return true;
                    }
                }
                &mut self.providers
            }
            _ => &mut self.resources,
        };
        let identity = Identity {
            kind,
            first_label: at.label(0),
            qualifier,
        };
        // A provider has a default configuration even when no block declares it.
        let needs_base = role == FileRole::Override
            && (identity.kind != "provider" || identity.qualifier.is_some());
        match self.positions.entry(identity) {
            Entry::Occupied(entry) if role == FileRole::Override => {
                list[*entry.get()].push_override(at)
            }
            Entry::Occupied(entry) => {
                cx.report_duplicate(
                    &entry.key().describe(),
                    at.header(),
                    list[*entry.get()].base().header(),
                );
            }
            Entry::Vacant(entry) if needs_base => {
                report_missing_base(cx, &entry.key().describe(), at.header())
            }
            Entry::Vacant(entry) => {
                entry.insert(list.len());
                list.push(Layers::new(at));
                return true;
            }
        }
        false
    }

    fn add_local(&mut self, cx: &mut Context, role: FileRole, local: Argument) {
        let place = local.name_place();
        if !cx.is_native(place.file) && !literal::is_identifier(&local.name) {
            cx.report(
                StructureProblem::new(place, "this is not a valid name for a local value")
                    .with_help(NAME_HELP),
            );
        }
        let describe = |name: &str| format!("local value {}", quoted(name));
        match self.local_names.entry(local.name.clone()) {
            Entry::Occupied(entry) if role == FileRole::Override => {
                self.locals[*entry.get()] = local
            }
            Entry::Occupied(entry) => {
                cx.report_duplicate(
                    &describe(&local.name),
                    place,
                    self.locals[*entry.get()].name_place(),
                );
            }
            Entry::Vacant(_) if role == FileRole::Override => {
                report_missing_base(cx, &describe(&local.name), place)
            }
            Entry::Vacant(entry) => {
                entry.insert(self.locals.len());
                self.locals.push(local);
            }
        }
    }
}

fn report_missing_base(cx: &mut Context, what: &str, place: Place) {
    if !cx.has_unread_declarations {
        let problem = StructureProblem::new(place, format!("there is no {what} to override"));
        cx.report(problem.with_help(
            "a file named override.tf or *_override.tf can only change what another file declares",
        ));
    }
}

fn check_import(cx: &mut Context, at: &BlockRef) {
    let message = match (at.argument("id"), at.argument("identity")) {
        (Some(_), Some(_)) => "this `import` block has both `id` and `identity`",
        (None, None) if cx.file(at.file).tree.errors.is_empty() => {
            "this `import` block has neither `id` nor `identity`"
        }
        _ => return,
    };
    cx.report_unknown(
        StructureProblem::new(at.header(), message).with_help("give exactly one of them"),
    );
}
