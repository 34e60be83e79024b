//! Finds generated blocks whose prefix no RUN line lists.

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::pattern;
use rustc_hash::FxHashSet;

use crate::syntax::check_line::{CheckLine, Directive, Prefixes, is_any_separator};
use crate::syntax::checks::Checks;
use crate::syntax::layout::Layout;
use crate::syntax::source::Line;
use crate::syntax::test::Test;

/// The lines of generated blocks that FileCheck never reads, with the separators that they bring along.
///
/// A RUN line may be commented out, or hidden by a `%if`. So a prefix counts as listed if any line that
/// is not a check has it as a word.
pub(super) fn orphan_blocks<'t>(test: &Test<'t>, layout: Layout) -> Vec<Line<'t>> {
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
        if !orphans.is_empty() && check.is_none_or(|orphan| !labelled.contains(orphan.prefix)) {
            for word in pattern!(r"[\w-]+").find_iter(line.text) {
                orphans.remove(word.as_bytes());
            }
        }
    }
    // A call of FileCheck need not name the default prefix.
    if test.text.find_iter("FileCheck").count() > test.runs.len() {
        orphans.remove(&b"CHECK"[..]);
    }

    let mut checks = Checks::parse(
        &test.lines,
        &test.functions,
        &Prefixes(orphans),
        test.marker(),
    );
    layout.mark(&mut checks, |_| true);
    let is_separator = |index: &usize| {
        test.lines
            .get(*index)
            .is_some_and(|line| is_any_separator(line.text))
    };
    let mut doomed = Vec::new();
    for block in checks
        .blocks
        .iter()
        .filter(|block| checks.is_generated(block))
    {
        let lines = checks.of(block).map(|check| check.index).collect_vec();
        let around = [lines[lines.len() - 1] + 1, lines[0].wrapping_sub(1)];
        doomed.extend(lines);
        doomed.extend(around.into_iter().find(is_separator));
    }
    let doomed = doomed.into_iter().unique();
    doomed.map(|index| test.lines[index]).collect()
}
