//! Which modules an edit can affect, and which findings can therefore be tried side by side.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashSet;
use tflint_check::Group;
use tflint_infer::{ModuleId, Ownership};
use tflint_load::Sets;

use crate::editable::EditableFileId;
use crate::verifier::{FindingId, FixVerifier};

/// Findings whose repairs may affect one another, and no module of another region.
pub(crate) struct Region {
    pub findings: Vec<FindingId>,
    /// Those that hold a file to edit, and all their callers. Callees come first.
    modules: Vec<ModuleId>,
}

pub(crate) const STAGES: usize = 2;

/// The modules to look at after some edits. Most repairs that fail do so in the first stage, which costs least.
pub(crate) struct Reach {
    /// Those that hold an edited file and call no other that is affected, then all the others.
    pub stages: [Vec<ModuleId>; STAGES],
}

pub(crate) fn regions(verifier: &FixVerifier, findings: &[FindingId]) -> Vec<Region> {
    let mut sets = Sets::default();
    let mut anchors: Vec<(FindingId, &Path)> = Vec::new();
    let mut edited = Vec::new();
    for &finding in findings {
        let files = verifier.files_edited_for(finding);
        let Some(first) = files.first() else { continue };
        let anchor = &verifier.editables[*first].path;
        for file in &files {
            sets.unite(anchor, &verifier.editables[*file].path);
        }
        anchors.push((finding, anchor));
        edited.extend(files);
    }
    edited.sort();
    edited.dedup();

    let group = verifier.group;
    let mut is_affected = vec![false; group.members.len()];
    for file in edited.iter().map(|id| &verifier.editables[*id]) {
        for holder in &file.holders {
            is_affected[holder.module.index()] = true;
            sets.unite(&file.path, directory(group, holder.module));
        }
    }
    for id in group.program.ids() {
        for callee in group.program.dependencies(id) {
            if is_affected[callee.index()] {
                is_affected[id.index()] = true;
                sets.unite(directory(group, id), directory(group, callee));
            }
        }
    }

    let mut regions: BTreeMap<usize, Region> = BTreeMap::new();
    for (finding, anchor) in anchors {
        let region = regions.entry(sets.find(anchor)).or_insert_with(|| Region {
            findings: Vec::new(),
            modules: Vec::new(),
        });
        region.findings.push(finding);
    }
    for id in group.program.ids().filter(|id| is_affected[id.index()]) {
        if let Some(region) = regions.get_mut(&sets.find(directory(group, id))) {
            region.modules.push(id);
        }
    }
    regions.into_values().collect()
}

fn directory<'g>(group: &'g Group, id: ModuleId) -> &'g Path {
    &group.program.module(id).directory
}

impl Region {
    pub fn bytes(&self, group: &Group) -> usize {
        bytes_in(group, &self.modules)
    }

    pub fn reach(
        &self,
        verifier: &FixVerifier,
        edited: impl Iterator<Item = EditableFileId>,
    ) -> Reach {
        let holders = edited.flat_map(|id| &verifier.editables[id].holders);
        let mut affected: FxHashSet<ModuleId> = holders.map(|holder| holder.module).collect();
        let mut innermost = Vec::new();
        let mut callers = Vec::new();
        for &id in &self.modules {
            let unit = verifier.group.program.unit(id);
            let is_caller = verifier
                .group
                .program
                .dependencies(id)
                .any(|used| affected.contains(&used));
            if is_caller {
                affected.insert(id);
            }
            if unit.ownership != Ownership::Local {
                continue;
            }
            if is_caller {
                callers.push(id);
            } else if affected.contains(&id) {
                innermost.push(id);
            }
        }
        Reach {
            stages: [innermost, callers],
        }
    }
}

/// The size of their files, which stands for the cost of analysing them.
pub(crate) fn bytes_in(group: &Group, modules: &[ModuleId]) -> usize {
    let files = modules
        .iter()
        .flat_map(|id| &group.program.module(*id).files);
    files.map(|file| file.text.len()).sum()
}
