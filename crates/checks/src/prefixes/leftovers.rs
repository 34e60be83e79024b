//! Finds prefixes without checks, and checks without a prefix that any RUN line lists.

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::syntax::check_line::{CheckLine, Directive, is_any_separator, look_generated};
use crate::syntax::scan::pattern;
use crate::syntax::source::{self, Line};
use crate::syntax::test::Test;

/// The prefixes that only the footer has a check for.
pub(super) fn idle_prefixes<'t>(test: &Test<'t>) -> FxHashSet<&'t [u8]> {
    let (prefixes, footer) = (test.all_prefixes(), source::footer(&test.lines));
    let prefix_of = |line: &Line<'t>| Some(prefixes.find(line.text)?.1.prefix);
    let stubs = &test.lines[footer.clone()];
    let mut idle: FxHashSet<_> = stubs.iter().filter_map(prefix_of).collect();
    let others = test.lines[..footer.start].iter();
    for used in others
        .chain(&test.lines[footer.end..])
        .filter_map(prefix_of)
    {
        idle.remove(used);
    }
    idle
}

/// The lines of generated blocks that FileCheck never reads, with the separators that they bring along.
///
/// A RUN line may be commented out, or hidden by a `%if`. So a prefix counts as listed if any line that
/// is not a check has it as a word.
pub(super) fn orphan_blocks<'t>(test: &Test<'t>) -> Vec<Line<'t>> {
    if test.is_conversion() {
        return Vec::new();
    }
    let checks = test.lines.iter().map(|line| CheckLine::parse(line.text));
    let checks = checks.collect_vec();
    let labels = checks.iter().flatten();
    let mut orphans: FxHashSet<&[u8]> = labels
        .filter(|check| check.directive == Directive::Label)
        .map(|check| check.prefix)
        .collect();

    let (listed, labelled) = (test.all_prefixes(), orphans.clone());
    orphans.retain(|prefix| !listed.contains(prefix));
    for (line, check) in test.lines.iter().zip(&checks) {
        if !orphans.is_empty() && check.is_none_or(|it| !labelled.contains(it.prefix)) {
            for word in pattern!(r"[\w-]+").find_iter(line.text) {
                orphans.remove(word.as_bytes());
            }
        }
    }
    // A call of FileCheck need not name the default prefix.
    if test.text.find_iter("FileCheck").count() > test.runs.len() {
        orphans.remove(&b"CHECK"[..]);
    }

    let orphan = |index: usize| checks[index].filter(|it| orphans.contains(it.prefix));
    let is_separator =
        |index| (test.lines.get(index)).is_some_and(|it: &Line<'_>| is_any_separator(it.text));
    let mut doomed = Vec::new();
    for (prefix, block) in &(0..checks.len()).chunk_by(|&it| Some(orphan(it)?.prefix)) {
        let block = block.collect_vec();
        if prefix.is_some() && look_generated(block.iter().filter_map(|&it| orphan(it))) {
            let (above, below) = (block[0].wrapping_sub(1), block[0] + block.len());
            doomed.extend(block);
            doomed.extend([below, above].into_iter().find(|&it| is_separator(it)));
        }
    }
    let doomed = doomed.into_iter().unique();
    doomed.map(|index| test.lines[index]).collect()
}
