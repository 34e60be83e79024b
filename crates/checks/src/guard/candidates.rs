//! Finds, without FileCheck, the old checks that may have to stay.
//!
//! Every hand-written check may. One in the generator's layout may only if it can match output outside
//! the regenerated bodies, as `CHECK-NEXT:  .Lfunc_end0:` at the end of a block does. A purely generated
//! test has no such check, so FileCheck is not asked about it.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::scan::outside;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Guard;
use crate::generate::draft::{Emitted, Fate};
use crate::syntax::checks::{Check, may_match};
use crate::syntax::pattern::literals;
use crate::syntax::test::Test;
use crate::{Draft, Error};

/// The old checks of one run that FileCheck must be asked about, by the index of their lines.
pub(super) struct Candidates {
    pub(super) hand_written: BTreeSet<usize>,
    /// The checks in the generator's layout. If they fail, they are replaced.
    pub(super) generated: BTreeSet<usize>,
}

impl Candidates {
    pub(super) fn is_empty(&self) -> bool {
        self.hand_written.is_empty() && self.generated.is_empty()
    }

    pub(super) fn contains(&self, index: usize) -> bool {
        self.hand_written.contains(&index) || self.generated.contains(&index)
    }
}

pub(super) fn find(
    guard: &Guard<'_>,
    draft: &Draft,
    new: &Test<'_>,
    run: usize,
) -> Result<Candidates, Error> {
    let (old, functions, names) = (guard.old, draft.functions_of(run), draft.names());
    let mut hand_written = old
        .checks_of(run)
        .filter(|check| !check.is_generated)
        .collect_vec();

    let fates: FxHashMap<_, _> = functions
        .iter()
        .map(|function| (&function.unit.name[..], function.fate))
        .collect();
    let [old_blocks, new_blocks] = [old, new].map(|test| {
        test.blocks_of(run)
            .into_group_map_by(|block| test.subject_of(block, &names))
    });
    let (mut suspects, mut orphans) = (Vec::new(), Vec::new());
    for (about, old_blocks) in old_blocks {
        let successors = new_blocks.get(&about).into_iter().flatten();
        let successors = successors.flat_map(|block| new.checks.of(block));
        let end = successors.clone().last().map(literal_text);
        let is_gone = is_absent_from(successors);
        for block in old_blocks {
            let generated = old.checks.of(block).filter(|check| check.is_generated);
            match (block.label, about.and_then(|name| fates.get(name))) {
                // A new filter is meant to drop checks that still pass.
                (None, _) if draft.is_filtered => {}
                (None, _) => suspects.extend(generated.filter(&is_gone)),
                // Only the two ends of a block can match outside the function's body.
                (_, Some(Fate::Listed)) => {
                    let body = generated
                        .skip_while(|check| check.is_heading())
                        .collect_vec();
                    let tail = body
                        .iter()
                        .rev()
                        .take_while(|check| Some(literal_text(check)) != end);
                    suspects.extend(tail.copied().filter(&is_gone));
                    suspects.extend(body.into_iter().take_while(&is_gone));
                }
                (_, Some(Fate::Disputed)) => {}
                // The generator writes no block for a function that the compiler made up.
                (_, Some(Fate::Unplaced | Fate::LeftOut)) => {
                    hand_written.extend(generated.filter(&is_gone))
                }
                (_, None) => orphans.push(generated.filter(&is_gone).collect_vec()),
            }
        }
    }

    Ok(Candidates {
        hand_written: hand_written.iter().map(|check| check.index).collect(),
        generated: may_match_outside(guard, draft, run, suspects, &orphans)?,
    })
}

/// The indices of the `suspects` that may match output outside the bodies that `draft` lists. `orphans`
/// are the blocks of renamed or deleted functions, which count only if all of a block may.
fn may_match_outside<'c>(
    guard: &Guard<'_>,
    draft: &Draft,
    run: usize,
    mut suspects: Vec<&'c Check<'c>>,
    orphans: &[Vec<&'c Check<'c>>],
) -> Result<BTreeSet<usize>, Error> {
    suspects.extend(orphans.concat());
    if suspects.is_empty() {
        return Ok(BTreeSet::new());
    }
    let output = guard.outputs.outputs(&[run])?.pop().unwrap_or_default();
    let mut found = may_match(&suspects, outside_bodies(&output, draft.functions_of(run)));
    for block in orphans {
        if !block.iter().all(|check| found.contains(&check.index)) {
            for check in block {
                found.remove(&check.index);
            }
        }
    }
    Ok(found.into_iter().collect())
}

/// Tells whether none of the `new` checks has the literal text of an old one.
fn is_absent_from<'c>(
    new: impl Iterator<Item = &'c Check<'c>> + Clone,
) -> impl Fn(&&Check<'_>) -> bool {
    // Most questions are about the first checks of a block, and need no set.
    let first = new.clone().take(2).collect_vec();
    let texts = LazyCell::new(|| FxHashSet::from_iter(new.map(literal_text)));
    move |old| {
        first.iter().all(|new| new.pattern() != old.pattern())
            && !texts.contains(&literal_text(old))
    }
}

/// What is left of a pattern without its variables, whose names change more often.
fn literal_text(check: &Check<'_>) -> Vec<u8> {
    bstr::join("\n", literals(check.pattern()))
}

/// The lines of `output` outside the bodies of the functions that get a block.
fn outside_bodies<'o>(output: &'o [u8], functions: &[Emitted]) -> impl Iterator<Item = &'o [u8]> {
    let listed = functions
        .iter()
        .filter(|function| function.fate == Fate::Listed);
    let bodies = listed.map(|function| function.unit.body_range.clone());
    outside(output, bodies)
        .collect_vec()
        .into_iter()
        .flat_map(ByteSlice::lines)
}
