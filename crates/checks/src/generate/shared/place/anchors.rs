//! Places for blocks that stand above their functions.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::generate::generator::{Found, Reading};

/// A place for one function's checks.
pub(crate) struct Anchor {
    pub(crate) line: usize,
    /// Orders the anchors of a line.
    pub(crate) rank: (usize, usize),
    /// The function's name in the output, or nothing for a declaration that only looks like a definition.
    pub(crate) name: Vec<u8>,
    pub(crate) found: Found,
}

pub(crate) fn in_order(mut anchors: Vec<Anchor>) -> Vec<Anchor> {
    anchors.sort_by_key(|anchor| (anchor.line, anchor.rank));
    anchors
}

/// Moves each block that FileCheck would look for too early, to just after the one emitted before it.
pub(crate) fn follow_emission_order(anchors: &mut [Anchor], readings: &[Reading<'_>]) {
    let indices: FxHashMap<Vec<u8>, Vec<usize>> = anchors
        .iter()
        .zip(0..)
        .map(|(anchor, index)| (anchor.name.clone(), index))
        .into_group_map()
        .into_iter()
        .collect();
    for reading in readings {
        let own_anchor = |name| {
            indices
                .get(name)
                .and_then(|anchors| anchors.iter().exactly_one().ok())
        };
        for (&before, &after) in reading
            .units
            .iter()
            .filter_map(|function| own_anchor(&function.name))
            .tuple_windows()
        {
            let Anchor { line, rank, .. } = anchors[before];
            if (anchors[after].line, anchors[after].rank) < (line, rank) {
                (anchors[after].line, anchors[after].rank) = (line, (rank.0, rank.1 + 1));
            }
        }
    }
}
