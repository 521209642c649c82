//! What each loaded module means to the run, and how much of it is evaluated.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use tflint_infer::{Focus, ModuleId, Ownership, Program, UnitContext, Usage};
use tflint_module::{CallId, FileId};
use tflint_settings::ModuleSettings;
use tflint_terragrunt::Added;

use crate::batch::{Batch, Interest};
use crate::directories::Directories;
use crate::resolver::CachedModule;
use crate::roots::lent_files;
use crate::terragrunt::LoadedUnit;
use crate::units::Units;

/// What the run knows of a module, beside what the evaluator does.
#[derive(Clone)]
pub struct Member {
    pub interest: Interest,
    /// The highest interest in its own directory or in one that it calls, directly or not.
    /// Callers do not count.
    pub leads_to: Interest,
    /// Whether it is analysed. The others are read only for what they say of their roots.
    pub is_needed: bool,
    /// The files that others link to, if nothing else says that the directory is a module.
    pub lent_files: Vec<FileId>,
    /// The data files that were asked for. What it finds in them is shown.
    pub named_data: Arc<[PathBuf]>,
    /// What Terragrunt adds to it.
    pub added: Added,
    /// Set if its files are those of a Terragrunt unit.
    pub unit: Option<LoadedUnit>,
    pub settings: Arc<ModuleSettings>,
    /// The calls whose module is the cache's to supply.
    pub cached_calls: Vec<(CallId, Arc<CachedModule>)>,
}

impl Member {
    /// Whether checking it may find something that is shown.
    pub fn is_involved(&self) -> bool {
        self.leads_to >= Interest::Sharer
    }
}

/// By module.
pub(crate) fn members(batch: &Batch, directories: &Directories, built: &Units) -> Vec<Member> {
    let mut members: Vec<Member> = Vec::new();
    for (index, unit) in built.units.iter().enumerate() {
        let directory = &directories[built.directories[index]];
        let own = match directory.interest {
            Interest::Caller => Interest::Callee,
            other => other,
        };
        let below = unit
            .called_modules()
            .chain(built.contexts[index].producers())
            .map(|callee| members[callee.index()].leads_to);
        members.push(Member {
            interest: match unit.ownership {
                Ownership::Local => directory.interest,
                Ownership::Remote => Interest::Callee,
            },
            leads_to: below.fold(own, Interest::max),
            is_needed: false,
            lent_files: Vec::new(),
            named_data: batch.named_data.clone(),
            added: directory
                .copy
                .as_ref()
                .map_or_else(Added::default, |copy| copy.added.clone()),
            unit: directory.unit.clone(),
            settings: directory.settings.clone(),
            cached_calls: built.cached_calls[index].clone(),
        });
    }
    members
}

/// Marks the modules that are loaded only because a caller needs their outputs.
pub(crate) fn mark_background(built: &mut Units, members: &[Member]) {
    let mut is_below_shown = vec![false; members.len()];
    for (index, unit) in built.units.iter().enumerate().rev() {
        is_below_shown[index] |= members[index].interest >= Interest::Sharer;
        for callee in unit.called_modules() {
            is_below_shown[callee.index()] |= is_below_shown[index];
        }
        built.contexts[index].is_background =
            !is_below_shown[index] && !members[index].is_involved();
    }
}

/// Of an outermost caller, only the calls that lead to what is shown are evaluated.
pub(crate) fn narrow_callers(built: &mut Units, members: &[Member]) {
    let mut is_called = vec![false; members.len()];
    let producers = built.contexts.iter().flat_map(UnitContext::producers);
    for callee in built
        .units
        .iter()
        .flat_map(|unit| unit.called_modules())
        .chain(producers)
    {
        is_called[callee.index()] = true;
    }
    for (index, unit) in built.units.iter_mut().enumerate() {
        let is_driven = built.contexts[index].driver.is_some();
        let reads_involved = built.contexts[index]
            .producers()
            .any(|id| members[id.index()].is_involved());
        if members[index].interest == Interest::Caller
            && !reads_involved
            && !is_called[index]
            && !is_driven
        {
            let callees = unit.called_modules();
            let mut involved: Vec<_> = callees
                .filter(|id| members[id.index()].is_involved())
                .collect();
            involved.sort_unstable();
            involved.dedup();
            unit.focus = Focus::CallsTo(involved);
        }
    }
}

/// Marks the modules that are involved, and those whose outputs they need.
pub fn mark_needed(program: &Program, members: &mut [Member]) {
    let needed_callees = |id: &ModuleId| -> Vec<ModuleId> {
        let unit = program.unit(*id);
        let calls_others = || {
            unit.called_modules()
                .any(|id| !members[id.index()].is_involved())
        };
        match unit.focus {
            Focus::CallsTo(_) if !members[id.index()].is_involved() => Vec::new(),
            Focus::CallsTo(_) if calls_others() => program.callees_in_focus(*id),
            _ => unit.called_modules().collect(),
        }
    };
    let ids: Vec<ModuleId> = program.ids().collect();
    let callees: Vec<_> = ids.par_iter().map(needed_callees).collect();
    for id in program.ids().rev() {
        let member = &mut members[id.index()];
        member.is_needed |= member.is_involved();
        if member.is_needed {
            for callee in callees[id.index()]
                .iter()
                .copied()
                .chain(program.context(id).producers())
            {
                members[callee.index()].is_needed = true;
            }
        }
    }
}

pub(crate) fn mark_lent_files(program: &Program, batch: &Batch, members: &mut [Member]) {
    for id in program
        .ids()
        .filter(|id| program.usage(*id) == Usage::Uncalled)
    {
        members[id.index()].lent_files = lent_files(program.module(id), batch);
    }
}
