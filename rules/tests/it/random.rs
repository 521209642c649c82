//! A seeded source of choices, so that a failure can be run again.

pub(crate) struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound.max(1)
    }

    pub fn pick<'a, T>(&mut self, options: &'a [T]) -> &'a T {
        &options[self.below(options.len())]
    }
}

/// How many rounds to run: `MUTATIONS` if it is set.
pub(crate) fn rounds(quick: usize) -> usize {
    std::env::var("MUTATIONS").map_or(quick, |count| count.parse().unwrap())
}
