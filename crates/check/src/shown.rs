//! Which findings the paths of a request select. A path never changes what is found.

use std::path::PathBuf;

use rustc_hash::FxHashSet;
use tflint_infer::{ModuleId, Ownership, Problem, ReferenceProblem};
use tflint_load::Interest;
use tflint_module::{Call, Place};
use tflint_rule_api::{Check, Location};

use crate::finding::Finding;
use crate::group::Group;

pub(crate) struct Shown<'g> {
    group: &'g Group<'g>,
    /// The real paths of the asked modules' files, if another module may hold one of them.
    asked_files: FxHashSet<PathBuf>,
    /// Folders that only hold files for others to link to.
    fragments: FxHashSet<ModuleId>,
}

impl<'g> Shown<'g> {
    pub fn new(group: &'g Group<'g>) -> Self {
        let ids = || group.program.ids();
        let mut asked_files = FxHashSet::default();
        if ids().any(|id| group.interest(id) == Interest::Sharer) {
            for id in ids().filter(|id| group.interest(*id) == Interest::Asked) {
                let files = group.program.module(id).files.iter();
                asked_files.extend(files.filter_map(|file| group.linter.files.resolve(&file.path)));
            }
        }
        Shown {
            group,
            asked_files,
            fragments: ids().filter(|id| is_fragment(group, *id)).collect(),
        }
    }

    /// A finding is shown if it, or an argument that causes it, lies in an asked module or uses one.
    pub fn includes(&self, finding: &Finding) -> bool {
        if self.fragments.contains(&finding.checked) && !self.holds_in_fragment(finding) {
            return false;
        }
        if finding
            .faulty_data()
            .is_some_and(|data| self.group.linter.settings.is_excluded(&data.path))
        {
            return false;
        }
        let named_data = &self.group.members[finding.checked.index()].named_data;
        if finding
            .data
            .as_ref()
            .is_some_and(|data| named_data.contains(&data.path))
        {
            return true;
        }
        let is_about_types = finding.rule.style().is_none();
        let mut locations = finding.callers.iter().chain([&finding.draft.location]);
        locations.any(|location| {
            (self.is_asked(*location) || is_about_types && self.uses_asked_module(*location))
                && !self
                    .group
                    .linter
                    .settings
                    .is_excluded(&self.group.path(*location))
        })
    }

    fn is_asked(&self, location: Location) -> bool {
        match self.group.interest(location.module) {
            Interest::Asked => true,
            Interest::Sharer => self.asked_files.contains(&self.group.real_path(location)),
            Interest::Caller | Interest::Callee => false,
        }
    }

    /// Whether it lies in a call to an asked module, or reads outputs that may come from one.
    fn uses_asked_module(&self, location: Location) -> bool {
        let Group {
            program, members, ..
        } = self.group;
        if self.group.interest(location.module) == Interest::Callee {
            return false;
        }
        if program.context(location.module).driver.is_some() {
            let analysis = program.analysis(location.module).into_iter();
            let mut uses = analysis.flat_map(|analysis| &analysis.flows.uses);
            return uses.any(|(place, module)| {
                members[module.index()].leads_to == Interest::Asked
                    && overlap(*place, location.place)
            });
        }
        let producers = program.producers_behind(location.module, location.place);
        if producers
            .iter()
            .any(|id| members[id.index()].leads_to == Interest::Asked)
        {
            return true;
        }
        let unit = program.unit(location.module);
        let calls = program.calls_behind(location.module, location.place);
        calls.into_iter().any(|index| {
            let Some(callee) = unit.callees[index].module() else {
                return false;
            };
            let member = &members[callee.index()];
            let is_direct = member.interest == Interest::Asked
                || program.unit(callee).ownership == Ownership::Remote;
            member.leads_to == Interest::Asked
                && (is_direct || !holds(&unit.module.calls[index], location.place))
        })
    }

    /// The linked files are checked where they are used. Of the others only the form can be.
    fn holds_in_fragment(&self, finding: &Finding) -> bool {
        let lent = &self.group.members[finding.checked.index()].lent_files;
        match finding.rule.check {
            Check::Event(_) => false,
            Check::Loading(_) => !lent.contains(&finding.draft.location.place.file),
            Check::Style(_) | Check::UnusedIgnore => true,
        }
    }
}

fn overlap(left: Place, right: Place) -> bool {
    left.file == right.file
        && left.span.start <= right.span.end
        && right.span.start <= left.span.end
}

fn holds(call: &Call, place: Place) -> bool {
    call.declaration.file == place.file && call.declaration.block.span.contains(place.span)
}

/// Whether all its files are linked to, or those that are need declarations that it lacks.
fn is_fragment(group: &Group, id: ModuleId) -> bool {
    let lent = &group.members[id.index()].lent_files;
    if lent.is_empty() {
        return false;
    }
    let module = group.program.module(id);
    let mut configuration = module
        .file_ids()
        .filter(|file| module.file(*file).role.is_configuration());
    let mut events = group
        .program
        .analysis(id)
        .into_iter()
        .flat_map(|analysis| &analysis.events);
    configuration.all(|file| lent.contains(&file))
        || events.any(|event| {
            matches!(
                event.problem,
                Problem::Reference(ReferenceProblem::Undeclared { .. })
            ) && event.site.module == id
                && lent.contains(&event.site.anchor.place(module).file)
        })
}
