//! Findings in the files that Terragrunt adds to a module.

use tflint_infer::ModuleId;
use tflint_rule_api::{Check, Location};
use tflint_terragrunt::{GeneratedFile, MISSING_FILE};

use crate::finding::Finding;
use crate::group::Group;

impl Group<'_> {
    /// Moves each place in a generated file to the block that generates it.
    ///
    /// `None` if the finding rests on a text that is only like the real one, or if a unit may
    /// bring the file that it misses.
    pub(crate) fn in_written_files(&self, mut finding: Finding) -> Option<Finding> {
        let location = finding.draft.location;
        if finding.rule.style().is_some() && self.is_added(location) {
            return None;
        }
        let gains_data = |id: ModuleId| self.members[id.index()].added.has_data;
        if finding.rule.name == MISSING_FILE
            && (gains_data(finding.checked) || gains_data(location.module))
        {
            return None;
        }
        let draft = &mut finding.draft;
        if let Some(generated) = self.generated(location) {
            draft.location = self.written(location)?;
            draft.message += &format!(" (in the generated {})", generated.name.escape_debug());
            draft.label.clear();
        }
        let mut related = Vec::new();
        for (place, label) in std::mem::take(&mut draft.related) {
            match self.written(place) {
                Some(written) if written == draft.location => {}
                Some(written) => related.push((written, label)),
                // Both branches of a template may declare what only one does.
                None if matches!(finding.rule.check, Check::Loading(_)) => return None,
                None => {}
            }
        }
        draft.related = related;
        draft.repairs.retain(|repair| {
            let mut edits = repair.edits.iter();
            edits.all(|(place, _)| self.generated(*place).is_none())
        });
        let callers = finding.callers.iter().map(|caller| self.written(*caller));
        finding.callers = callers.collect::<Option<_>>()?;
        Some(finding)
    }

    fn generated(&self, location: Location) -> Option<&GeneratedFile> {
        let mut generated = self.members[location.module.index()].added.generated.iter();
        generated.find(|generated| generated.file == location.place.file)
    }

    fn written(&self, location: Location) -> Option<Location> {
        let Some(generated) = self.generated(location) else {
            return Some(location);
        };
        let place = generated.generator?;
        Some(Location { place, ..location })
    }

    /// Whether it lies in a file that is generated, or copied from another directory.
    fn is_added(&self, location: Location) -> bool {
        let module = self.program.module(location.module);
        let file = module.files.get(location.place.file.0 as usize);
        file.is_some_and(|file| file.path.parent() != Some(&module.directory))
    }
}
