//! What a rule hands back: words, places and repairs.

use tflint_infer::ModuleId;
use tflint_module::Place;

/// A range in one of the modules being checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub module: ModuleId,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct Draft {
    pub location: Location,
    /// Lower case, no full stop.
    pub message: String,
    /// Shown under the location.
    pub label: String,
    pub related: Vec<(Location, String)>,
    /// Whole sentences.
    pub notes: Vec<String>,
    /// What to type.
    pub help: Option<String>,
    /// The best first. The first that passes verification is offered.
    pub repairs: Vec<Repair>,
    /// Reports it at the top of this file of the module, which need not exist, in place of the location.
    pub file_name: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Repair {
    /// An imperative: "wrap it in toset()".
    pub title: String,
    pub safety: Safety,
    /// Each range with its new text, whose line breaks are `\n`. The ranges do not overlap.
    pub edits: Vec<(Location, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Safety {
    /// Value and type stay the same for every input that worked before.
    Safe,
    /// It changes a value or a type on purpose.
    Unsafe,
}

impl Draft {
    pub fn new(location: Location, message: impl Into<String>) -> Draft {
        let (related, notes, repairs) = (Vec::new(), Vec::new(), Vec::new());
        Draft {
            location,
            message: message.into(),
            label: String::new(),
            related,
            notes,
            help: None,
            repairs,
            file_name: None,
        }
    }

    pub fn label(self, label: impl Into<String>) -> Draft {
        Draft {
            label: label.into(),
            ..self
        }
    }

    /// Points at another place, unless the finding already does.
    pub fn related(
        mut self,
        location: impl Into<Option<Location>>,
        label: impl Into<String>,
    ) -> Draft {
        let is_new = |it: &Location| {
            *it != self.location && self.related.iter().all(|(known, _)| known != it)
        };
        if let Some(location) = location.into().filter(is_new) {
            self.related.push((location, label.into()));
        }
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Draft {
        self.notes.push(note.into());
        self
    }

    pub fn help(self, help: impl Into<String>) -> Draft {
        Draft {
            help: Some(help.into()),
            ..self
        }
    }

    pub fn repair(mut self, repair: impl Into<Option<Repair>>) -> Draft {
        self.repairs.extend(repair.into());
        self
    }
}

impl Repair {
    pub fn replace(
        safety: Safety,
        title: impl Into<String>,
        location: Location,
        text: impl Into<String>,
    ) -> Repair {
        Repair {
            title: title.into(),
            safety,
            edits: vec![(location, text.into())],
        }
    }
}
