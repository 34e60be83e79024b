//! Moves the equal blocks of different reports to equal positions, by putting empty blocks before them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Reports whose blocks come in opposite orders would push each other along for ever.
const MAX_MOVES: usize = 1000;

pub(super) fn align(reports: impl Iterator<Item = Vec<Vec<u8>>>) -> Vec<Vec<Vec<u8>>> {
    let mut lists: Vec<Vec<Vec<u8>>> = Vec::new();
    let mut positions: FxHashMap<Vec<u8>, usize> = FxHashMap::default();
    let mut longest = 0;
    for report in reports {
        longest = longest.max(report.len());
        lists.push(report);
        for _ in 0..MAX_MOVES {
            for (position, block) in lists
                .iter()
                .flat_map(|list| list.iter().enumerate().unique_by(|(_, block)| *block))
            {
                match positions.get_mut(block) {
                    Some(known) => *known = position.max(*known),
                    None => drop(positions.insert(block.clone(), position)),
                }
            }
            let too_early = lists.iter_mut().find_map(|list| {
                let is_movable = |at: &usize| {
                    !list[*at].is_empty() && !list[at - 1].is_empty() && *at < positions[&list[*at]]
                };
                (1..list.len()).find(is_movable).map(|at| (list, at))
            });
            let Some((list, at)) = too_early else { break };
            list.splice(at..at, vec![Vec::new(); positions[&list[at]] - at]);
        }
    }
    // Parity: a report is padded only to the length of the longest as printed, so aligning can push
    // parts past the end of another.
    lists
        .iter_mut()
        .for_each(|list| list.resize(longest.max(list.len()), Vec::new()));
    lists
}
