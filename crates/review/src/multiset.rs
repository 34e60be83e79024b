//! Compares two lists without regard to their order.

use std::hash::Hash;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// The items of each list that the other has no match for, in their order.
pub(crate) fn surplus<T: Copy, K: Hash + Eq>(
    [old, new]: [&[T]; 2],
    key: impl Fn(T) -> K,
) -> [Vec<T>; 2] {
    let is_match = |(old, new): &(&T, &T)| key(**old) == key(**new);
    let start = old.iter().zip(new).take_while(is_match).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old
        .iter()
        .rev()
        .zip(new.iter().rev())
        .take_while(is_match)
        .count();
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);

    let mut balance: FxHashMap<K, isize> =
        FxHashMap::with_capacity_and_hasher(old.len(), FxBuildHasher);
    let sides = [(old, 1), (new, -1)];
    for (items, sign) in sides {
        for &item in items {
            *balance.entry(key(item)).or_default() += sign;
        }
    }
    sides.map(|(items, sign)| {
        let mut unmatched = Vec::new();
        for &item in items {
            if let Some(count) = balance
                .get_mut(&key(item))
                .filter(|count| count.signum() == sign)
            {
                *count -= sign;
                unmatched.push(item);
            }
        }
        unmatched
    })
}
