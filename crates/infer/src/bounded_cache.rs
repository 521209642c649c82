//! Results that threads share, and that are forgotten before they fill the memory.

use std::hash::Hash;
use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;

/// Each cache keeps results that take about this much memory.
const MAX_BYTES: usize = 48 << 20;

pub(crate) struct BoundedCache<K, V>(RwLock<Kept<K, V>>);

struct Kept<K, V> {
    values: FxHashMap<K, V>,
    bytes: usize,
}

impl<K, V> Default for BoundedCache<K, V> {
    fn default() -> Self {
        BoundedCache(RwLock::new(Kept {
            values: FxHashMap::default(),
            bytes: 0,
        }))
    }
}

impl<K: Eq + Hash, V: Clone> BoundedCache<K, V> {
    /// `bytes` tells roughly how much memory a result takes. No lock is held during `compute`.
    pub fn get_or(
        &self,
        key: K,
        compute: impl FnOnce() -> V,
        bytes: impl FnOnce(&V) -> usize,
    ) -> V {
        let kept = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = kept.values.get(&key) {
            return known.clone();
        }
        drop(kept);
        let value = compute();
        let mut kept = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if kept.bytes >= MAX_BYTES {
            kept.values.clear();
            kept.bytes = 0;
        }
        kept.bytes += bytes(&value);
        kept.values.insert(key, value.clone());
        value
    }
}

#[cfg(test)]
mod tests {
    use super::{BoundedCache, MAX_BYTES};

    #[test]
    fn a_result_is_kept_until_the_room_is_used_up() {
        let bounded_cache = BoundedCache::default();
        let ask =
            |key: &'static str, answer: u8| bounded_cache.get_or(key, || answer, |_| MAX_BYTES / 2);
        assert_eq!(
            [
                ask("a", 1),
                ask("b", 2),
                ask("a", 3),
                ask("c", 4),
                ask("a", 5)
            ],
            [1, 2, 1, 4, 5]
        );
    }
}
