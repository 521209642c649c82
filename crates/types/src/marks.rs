//! Sensitive and ephemeral values, and how they pass their marks on.

use crate::facts::Holds;
use crate::value::Value;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Marks: u8 {
        /// May hold or derive from a secret, so it is never printed.
        const SECRET = 1;
        /// Terraform surely treats the value as a whole as sensitive.
        const SENSITIVE = 2;
        /// The null of an optional attribute that was left out.
        const OMITTED = 4;
        /// Terraform surely treats the value as a whole as ephemeral.
        const EPHEMERAL = 8;
    }
}

impl Marks {
    /// Those that Terraform acts on.
    const RESTRICTING: Marks = Marks::SENSITIVE.union(Marks::EPHEMERAL);

    /// Those that a result takes from its operands.
    pub fn inherited(self) -> Marks {
        self & (Marks::SECRET | Marks::RESTRICTING)
    }
}

impl Value {
    /// Takes on the sensitivity of a value that this one is part of, or was computed from.
    pub fn marked_like(self, source: &Value) -> Value {
        self.with_marks(source.marks.inherited())
    }

    /// As [`Value::marked_like`], for a result that may reveal any part of `source`.
    pub fn derived_from(self, source: &Value) -> Value {
        self.revealing(source).marked_like(source)
    }

    /// For a result that may reveal some part of `source`, and that Terraform does not surely mark.
    pub fn revealing(mut self, source: &Value) -> Value {
        if source.holds_secret() {
            self.marks |= Marks::SECRET;
        }
        self
    }

    pub fn with_marks(mut self, marks: Marks) -> Value {
        self.marks |= marks;
        self
    }

    /// Terraform marks the whole. Every part is a secret as well, so that none is printed on its own.
    pub fn sensitive(&self) -> Value {
        self.secret().with_marks(Marks::SENSITIVE)
    }

    /// As [`Value::sensitive`], for a value that must not be stored.
    pub fn ephemeral(&self) -> Value {
        self.secret().with_marks(Marks::EPHEMERAL)
    }

    fn secret(&self) -> Value {
        self.map_parts(Value::secret).with_marks(Marks::SECRET)
    }

    /// After `nonsensitive`, which leaves the marks of the parts alone.
    pub fn declassified(&self) -> Value {
        let mut value = self.clone();
        value.marks -= Marks::SENSITIVE;
        if !value.marks.contains(Marks::EPHEMERAL) {
            value.marks -= Marks::SECRET;
        }
        value
    }

    /// The marks that Terraform surely finds at some depth, as a result would take them.
    pub fn deep_marks(&self) -> Marks {
        let holds = self.holds(Holds::SENSITIVE | Holds::EPHEMERAL);
        let mut marks = Marks::empty();
        marks.set(Marks::SENSITIVE, holds.contains(Holds::SENSITIVE));
        marks.set(Marks::EPHEMERAL, holds.contains(Holds::EPHEMERAL));
        marks.set(Marks::SECRET, !holds.is_empty());
        marks
    }

    /// The outermost part that is surely there and has `mark`.
    pub fn part_with(&self, mark: Marks) -> Option<&Value> {
        if self.marks.contains(mark) {
            return Some(self);
        }
        let holder = self.find_sure_part(|part| part.deep_marks().contains(mark))?;
        holder.part_with(mark)
    }

    /// What is left where Terraform moves the marks of all parts elsewhere. Secrets stay secret.
    pub fn unmarked(&self) -> Value {
        if !self.holds_secret() {
            return self.clone();
        }
        let mut value = self.map_parts(Value::unmarked);
        value.marks -= Marks::RESTRICTING;
        value
    }
}
