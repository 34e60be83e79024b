//! The rule itself: from what an old check did, what the new text must do in its place.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use itertools::Itertools;

use super::cover::Stretch;
use super::evidence::Evidence;
use crate::Obstacle;
use crate::filecheck::{Lines, Verdict};
use crate::syntax::check_line::Directive;
use crate::syntax::checks::Check;
use crate::syntax::label;
use crate::syntax::test::Test;

/// A `-NOT` is repeated in each open stretch of its range, up to this many times.
const MAX_COPIES: usize = 4;

/// Output that a check must go on matching or, if it is a `-NOT`, guarding.
pub(super) struct Need<'a> {
    pub(super) run: usize,
    pub(super) lines: Lines,
    pub(super) stretch: &'a Stretch<'a>,
}

impl Need<'_> {
    /// Whether checks with these verdicts, which are in order, meet the need between them.
    pub(super) fn is_met_by<'v>(&self, verdicts: impl Iterator<Item = &'v Verdict>) -> bool {
        let mut start = self.lines.start;
        verdicts.flat_map(Verdict::reach).any(|lines| {
            let goes_on = lines.contains(&start);
            if goes_on {
                start = lines.last;
            }
            goes_on && self.lines.last <= lines.last
        })
    }
}

/// For each old check by the index of its line, what it needs. One that needs nothing may go.
pub(super) type Needs<'a> = BTreeMap<usize, Result<Vec<Need<'a>>, Obstacle>>;

pub(super) fn of<'a>(
    old: &Test<'_>,
    evidence: &'a [Evidence<'a>],
    settles_disagreements: bool,
) -> Needs<'a> {
    let mut needs = Needs::new();
    for one in evidence {
        let checks = old.checks_of(one.run).collect_vec();
        for (position, check) in checks
            .iter()
            .enumerate()
            .filter(|(_, check)| one.candidates.contains(check.index))
        {
            let passes = |other: &&Evidence<'_>| {
                other
                    .verdicts
                    .get(&check.index)
                    .is_some_and(|verdict| !verdict.is_failure())
            };
            let own = match one.verdicts.get(&check.index) {
                None => Err(Obstacle::Unknown),
                Some(Verdict::Absent(range)) => guarding(one, *range),
                Some(Verdict::Matched(_)) if only_names_function(one, &checks, position) => {
                    Ok(Vec::new())
                }
                Some(Verdict::Matched(matches)) => Ok(matching(one, matches)),
                Some(_) if one.candidates.generated.contains(&check.index) => Ok(Vec::new()),
                Some(_) => match evidence.iter().find(passes) {
                    Some(_) if settles_disagreements => Ok(Vec::new()),
                    Some(other) => Err(Obstacle::Disagreement {
                        passes: old.runs[other.run].line,
                        fails: old.runs[one.run].line,
                    }),
                    None => Err(Obstacle::Fails),
                },
            };
            match (needs.entry(check.index).or_insert(Ok(Vec::new())), own) {
                (Ok(all), Ok(own)) => all.extend(own),
                (all @ (Ok(_) | Err(Obstacle::Unknown)), Err(obstacle)) => *all = Err(obstacle),
                (Err(_), _) => {}
            }
        }
    }
    needs
}

fn matching<'a>(evidence: &'a Evidence<'a>, matches: &[Lines]) -> Vec<Need<'a>> {
    let Evidence { run, cover, .. } = evidence;
    let need = |&lines: &Lines| {
        let line = lines.iter().find(|&line| !cover.covers(line))?;
        Some(Need {
            run: *run,
            lines,
            stretch: cover.after(line),
        })
    };
    matches.iter().dedup().filter_map(need).collect()
}

fn guarding<'a>(evidence: &'a Evidence<'a>, range: Lines) -> Result<Vec<Need<'a>>, Obstacle> {
    let need = |stretch: &'a Stretch<'a>| Need {
        run: evidence.run,
        lines: Lines {
            start: range.start.max(stretch.lines.start),
            last: range.last.min(stretch.lines.last),
        },
        stretch,
    };
    let needs = evidence.cover.within(range).map(need).collect_vec();
    if needs.len() > MAX_COPIES {
        return Err(Obstacle::TooManyCopies(needs.len()));
    }
    Ok(needs)
}

/// `CHECK: f` first meets the name in `.globl f`. The generated label `f:` that follows implies it, unless
/// a neighbour depends on where it matched.
fn only_names_function(evidence: &Evidence<'_>, checks: &[&Check<'_>], position: usize) -> bool {
    let (check, cover) = (checks[position], &evidence.cover);
    let is_not = |check: &&Check<'_>| check.directive == Directive::Not;
    let is_relied_on = checks[..position].last().is_some_and(is_not)
        || checks
            .get(position + 1)
            .is_some_and(|next| is_not(next) || next.directive.follows_on());
    let is_implied = |lines: &Lines| {
        let stretch = cover.after(lines.start);
        let label = stretch.neighbours[1].filter(|next| next.directive == Directive::Label);
        label.is_some_and(|label| check.pattern().contains_str(label::name(label.pattern())))
            && cover
                .output
                .get(stretch.lines.last - 1)
                .is_some_and(|line| line.contains_str(check.pattern()))
    };
    matches!(check.directive, Directive::Plain | Directive::Label)
        && !is_relied_on
        && evidence.verdicts[&check.index]
            .matches()
            .iter()
            .all(is_implied)
}
