//! Finds, without FileCheck, the old checks that may have to stay.
//!
//! Every hand-written check may. One in the generator's layout may only if it can match output outside
//! the regenerated bodies, as `CHECK-NEXT:  .Lfunc_end0:` at the end of a block does. A purely generated
//! test has no such check, so FileCheck is not asked about it.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Guard;
use crate::generate::draft::{Emitted, Fate};
use crate::syntax::checks::{Block, Check};
use crate::syntax::pattern::literals;
use crate::syntax::scan::{push_squeezed, squeezed};
use crate::syntax::test::Test;
use crate::{Draft, Error};

/// The old checks of one run that FileCheck must be asked about, by the index of their lines.
#[derive(Default)]
pub(super) struct Candidates {
    pub(super) hand_written: BTreeSet<usize>,
    /// Those in the generator's layout. If they fail, they are replaced.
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

/// Checks at one end of a block, from the outermost inwards. Each can match outside the function's
/// body only if those before it do.
type Edge<'c, 'a> = Vec<&'c Check<'a>>;

pub(super) fn find(
    guard: &Guard<'_>,
    draft: &Draft,
    new: &Test<'_>,
    run: usize,
) -> Result<Candidates, Error> {
    let (old, functions, names) = (guard.old, draft.functions_of(run), draft.names());
    let checks = old.checks.for_run(&old.prefixes[run]);
    let mut candidates = Candidates::default();
    candidates.hand_written.extend(
        checks
            .filter(|check| !check.is_generated)
            .map(|check| check.index),
    );

    let fates: FxHashMap<_, _> = functions
        .iter()
        .map(|it| (&it.unit.name[..], it.fate))
        .collect();
    let new_blocks = blocks(new, run).into_group_map_by(|block| new.subject_of(block, &names));
    let (mut edges, mut orphans): (Vec<Edge<'_, '_>>, Vec<Edge<'_, '_>>) = Default::default();
    for (about, old_blocks) in
        blocks(old, run).into_group_map_by(|block| old.subject_of(block, &names))
    {
        let successors = new_blocks.get(&about).into_iter().flatten();
        let successors = successors.flat_map(|block| new.checks.of(block));
        let texts =
            LazyCell::new(|| -> FxHashSet<_> { successors.clone().map(literal_text).collect() });
        let ends = [
            successors.clone().next(),
            successors.clone().nth(1),
            successors.clone().last(),
        ];
        let is_gone = |check: &&Check<'_>| {
            !ends
                .iter()
                .flatten()
                .any(|end| end.pattern() == check.pattern())
                && !texts.contains(&literal_text(check))
        };
        for block in old_blocks {
            let generated = old
                .checks
                .of(block)
                .filter(|check| check.is_generated)
                .collect_vec();
            match (block.label, about.and_then(|name| fates.get(name))) {
                // A new filter is meant to drop checks that still pass.
                (None, _) if draft.is_filtered => {}
                (None, _) => edges.extend(
                    generated
                        .into_iter()
                        .filter(is_gone)
                        .map(|check| vec![check]),
                ),
                (_, Some(Fate::Listed)) => {
                    let body = generated
                        .iter()
                        .copied()
                        .skip_while(|check| check.is_heading());
                    edges.push(body.take_while(is_gone).collect());
                    edges.push(generated.into_iter().rev().take_while(is_gone).collect());
                }
                (_, Some(Fate::Disputed)) => {}
                // The generator writes no block for a function that the compiler made up.
                (_, Some(Fate::Unplaced | Fate::LeftOut)) => {
                    candidates.hand_written.extend(
                        generated
                            .iter()
                            .filter(|check| is_gone(check))
                            .map(|check| check.index),
                    );
                }
                // The block of a renamed or deleted function goes, unless all of it may still match.
                (_, None) => orphans.push(generated.into_iter().filter(is_gone).collect()),
            }
        }
    }

    let suspects = edges
        .iter()
        .chain(&orphans)
        .flatten()
        .copied()
        .collect_vec();
    if !suspects.is_empty() {
        let output = guard.outputs.outputs(&[run])?.pop().unwrap_or_default();
        let found = may_match(&suspects, outside_bodies(&output, functions));
        let is_found = |check: &&&Check<'_>| found.contains(&check.index);
        orphans.retain(|block| block.iter().all(|check| is_found(&check)));
        for edge in edges.iter().chain(&orphans) {
            candidates
                .generated
                .extend(edge.iter().take_while(is_found).map(|check| check.index));
        }
    }
    Ok(candidates)
}

fn blocks<'t, 'a>(test: &'t Test<'a>, run: usize) -> impl Iterator<Item = &'t Block<'a>> {
    let is_read = move |block: &&Block<'_>| test.reads(run, block.prefix);
    test.checks.blocks.iter().filter(is_read)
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
    let mut start = 0;
    let pieces = bodies
        .chain(std::iter::once(output.len()..output.len()))
        .map(|body| {
            let piece = output.get(start..body.start).unwrap_or_default();
            start = start.max(body.end);
            piece
        });
    pieces.collect_vec().into_iter().flat_map(ByteSlice::lines)
}

/// The indices of the `checks` whose literal text all occurs in one of `lines`.
pub(super) fn may_match<'l>(
    checks: &[&Check<'_>],
    lines: impl Iterator<Item = &'l [u8]>,
) -> FxHashSet<usize> {
    let texts = checks
        .iter()
        .map(|check| literals(check.pattern()).map(squeezed).collect_vec())
        .collect_vec();
    let longest = |(check, texts): (usize, &Vec<Vec<u8>>)| {
        Some((texts.iter().max_by_key(|text| text.len())?.clone(), check))
    };
    let by_needle = texts
        .iter()
        .enumerate()
        .filter_map(longest)
        .into_group_map();
    let (needles, mut owners): (Vec<_>, Vec<_>) = by_needle.into_iter().unzip();
    let Ok(searcher) = AhoCorasick::new(needles) else {
        return checks.iter().map(|check| check.index).collect();
    };

    let (mut found, mut line) = (FxHashSet::default(), Vec::new());
    for raw in lines {
        line.clear();
        push_squeezed(&mut line, raw);
        for hit in searcher.find_overlapping_iter(&line) {
            let is_there =
                |check: &mut usize| texts[*check].iter().all(|text| line.contains_str(text));
            found.extend(
                owners[hit.pattern()]
                    .extract_if(.., is_there)
                    .map(|check| checks[check].index),
            );
        }
    }
    found
}
