//! Union-find over paths.

use std::path::Path;

use rustc_hash::FxHashMap;

/// Disjoint sets of paths.
#[derive(Default)]
pub struct Sets<'a> {
    numbers: FxHashMap<&'a Path, usize>,
    parents: Vec<usize>,
}

impl<'a> Sets<'a> {
    pub fn find(&mut self, directory: &'a Path) -> usize {
        let mut at = *self.numbers.entry(directory).or_insert_with(|| {
            self.parents.push(self.parents.len());
            self.parents.len() - 1
        });
        while self.parents[at] != at {
            self.parents[at] = self.parents[self.parents[at]];
            at = self.parents[at];
        }
        at
    }

    pub fn unite(&mut self, a: &'a Path, b: &'a Path) {
        let (a, b) = (self.find(a), self.find(b));
        self.parents[a.max(b)] = a.min(b);
    }
}
