//! Learns what the old checks do with the new output, also where FileCheck gives up before them.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Guard;
use super::candidates::Candidates;
use super::cover::{Cover, Window};
use super::edits::{self, Edits};
use super::report::{Lines, Verdict, Verdicts};
use crate::syntax::align::Alignment;
use crate::syntax::check_line::Directive;
use crate::syntax::checks::Check;
use crate::syntax::pattern::{self, Mention};
use crate::syntax::scan::to_string;
use crate::syntax::test::Test;
use crate::{Draft, Error};

/// FileCheck gives up on a function at its first failure, so each call may get only one check further.
const MAX_CALLS: usize = 64;

/// The verdicts on the old checks of `run`, given those of the `first` call. Each check that fails
/// and `is_passed_over` is taken out, so that FileCheck reaches those behind it.
pub(super) fn past_failures(
    guard: &Guard<'_>,
    run: usize,
    first: Verdicts,
    is_passed_over: impl Fn(&Check<'_>) -> bool,
) -> Result<Verdicts, Error> {
    let old = guard.old;
    let (mut verdicts, mut edits) = (first, Edits::default());
    for _ in 0..MAX_CALLS {
        let (count, mut is_taken_out) = (edits.blanked.len(), false);
        for check in old.checks.for_run(&old.prefixes[run]) {
            let has_failed = verdicts.get(&check.index).is_some_and(Verdict::is_failure)
                && is_passed_over(check);
            // A `-NEXT` means nothing without the check before it.
            let is_stranded = is_taken_out && check.directive.follows_on();
            if check.directive != Directive::Not {
                is_taken_out = has_failed || is_stranded;
            }
            if has_failed || is_stranded {
                edits.blanked.insert(check.index);
            }
        }
        if edits.blanked.len() == count {
            break;
        }
        let Some(later) = guard.trace_text(&edits.apply(old), run)? else {
            break;
        };
        verdicts = later;
        verdicts.extend(edits.blanked.iter().map(|&index| (index, Verdict::Failed)));
    }
    Ok(verdicts)
}

/// The functions in which the old checks fail, or `None` if checks outside functions do too.
pub(super) fn failing_functions(
    guard: &Guard<'_>,
    draft: &Draft,
) -> Result<Option<Vec<String>>, Error> {
    let (old, names, runs) = (guard.old, draft.names(), draft.runs().collect_vec());
    let mut functions = Vec::new();
    for (&run, verdicts) in runs.iter().zip(guard.trace(old, &runs)?) {
        let Some(verdicts) = verdicts else {
            return Ok(None);
        };
        // A failure ends the checks up to the next label, but a label that fails ends them all.
        let has_labels = old
            .checks
            .for_run(&old.prefixes[run])
            .any(|check| check.directive == Directive::Label);
        let verdicts = past_failures(guard, run, verdicts, |check| {
            !has_labels || check.directive == Directive::Label
        })?;
        for (check, function) in old.subjects(run, &names) {
            if verdicts.get(&check.index).is_some_and(Verdict::is_failure) {
                functions.push(function);
            }
        }
    }
    Ok(functions
        .into_iter()
        .unique()
        .map(|name| name.map(to_string))
        .collect())
}

/// Tries the old checks that stand behind a stale generated one on the new text.
pub(super) struct Retrial<'r, 'a> {
    pub(super) guard: &'r Guard<'a>,
    pub(super) new: &'r Test<'r>,
    pub(super) run: usize,
    pub(super) cover: &'r Cover<'r>,
    pub(super) candidates: &'r Candidates,
}

/// An old check in the text that is tried.
struct Tried {
    old_index: usize,
    /// The line of the output at which its range ends, if it is a `-NOT`.
    limit: usize,
}

impl Retrial<'_, '_> {
    /// Adds the verdicts that `verdicts` lacks on the candidates, as far as they can be had.
    pub(super) fn complete(&self, verdicts: &mut Verdicts) -> Result<(), Error> {
        let Candidates {
            hand_written,
            generated,
        } = self.candidates;
        let mut pending: BTreeSet<usize> = hand_written | generated;
        pending.retain(|index| !verdicts.contains_key(index));
        if pending.is_empty() {
            return Ok(());
        }
        let alignment = Alignment::for_run(self.guard.old, self.new, self.run);
        for _ in 0..MAX_CALLS {
            let (edits, tried) = self.arrange(&alignment, verdicts);
            let later = self
                .guard
                .trace_text(&edits.apply(self.new), self.run)?
                .unwrap_or_default();
            let count = pending.len();
            for (shift, (check, (place, _))) in tried.iter().zip(&edits.inserted).enumerate() {
                if let Some(verdict) = later.get(&(place + shift))
                    && pending.remove(&check.old_index)
                {
                    verdicts.insert(check.old_index, within_limit(verdict, check.limit));
                }
            }
            if pending.is_empty() || pending.len() == count {
                break;
            }
        }
        Ok(())
    }

    /// The generated checks of the new text, with the old ones that have no verdict yet or may be needed by those.
    fn arrange(&self, alignment: &Alignment, verdicts: &Verdicts) -> (Edits, Vec<Tried>) {
        let (old, prefixes) = (self.guard.old, &self.new.prefixes[self.run]);
        let (mut edits, mut tried) = (Edits::only_generated(self.new), Vec::new());
        // The places from which the generated checks are blanked, and the home of the `-NOT` that asked for it.
        let mut cleared: Option<(std::ops::Range<usize>, Window)> = None;
        let (mut floor, mut follows_replaced) = (0, false);
        for check in old.checks.for_run(prefixes) {
            if !self.candidates.contains(check.index) {
                follows_replaced = alignment.new_index(check.index).is_none();
                continue;
            }
            let home = alignment.home(check.index);
            let is_cleared = cleared
                .as_ref()
                .is_some_and(|(places, own)| places.contains(&home.start) && *own != home);
            if is_cleared
                || verdicts.contains_key(&check.index) && !self.may_be_relied_on(check, verdicts)
            {
                continue;
            }
            let is_not = check.directive == Directive::Not;
            let is_late = if check.directive.follows_on() {
                follows_replaced
            } else {
                !is_not && self.ends_block(check)
            };
            floor = floor.max(if is_late { home.last } else { home.start });
            edits.inserted.push((
                floor,
                edits::moved(old, check, check.prefix, self.new, floor),
            ));
            tried.push(Tried {
                old_index: check.index,
                limit: self.cover.line_below(home.last),
            });

            // A `-NOT` cannot see the lines that generated checks match, and new lines must pass it.
            let below = self
                .new
                .checks
                .for_run(prefixes)
                .filter(|new| new.index >= floor && new.is_generated);
            if is_not
                && below
                    .clone()
                    .next()
                    .is_some_and(|new| new.index < home.last)
            {
                let hiding = below
                    .take_while(|new| new.index < home.last || new.directive != Directive::Label);
                let hiding = hiding.map(|new| new.index).collect_vec();
                cleared = hiding.last().map(|last| (floor..last + 2, home));
                edits.blanked.extend(hiding);
            }
        }
        (edits, tried)
    }

    /// Whether `check` stays, and a later one may follow on from it or use a variable of its.
    fn may_be_relied_on(&self, check: &Check<'_>, verdicts: &Verdicts) -> bool {
        let checks = &self.guard.old.checks;
        let mut block = checks.of(&checks.blocks[check.block]);
        let has_follower = block
            .find(|other| other.index > check.index)
            .is_some_and(|next| next.directive.follows_on());
        let defines = pattern::variables(check.pattern(), Mention::Definition)
            .next()
            .is_some();
        let mut matches = verdicts[&check.index].matches().iter();
        (has_follower || defines) && matches.any(|lines| !self.cover.covers(lines.start))
    }

    /// Whether no generated check follows `check` in its old block.
    fn ends_block(&self, check: &Check<'_>) -> bool {
        let checks = &self.guard.old.checks;
        let mut block = checks.of(&checks.blocks[check.block]);
        block.all(|other| other.index <= check.index || self.candidates.contains(other.index))
    }
}

/// The verdict on a check whose range, if it is a `-NOT`, ends at the line `limit`.
fn within_limit(verdict: &Verdict, limit: usize) -> Verdict {
    match *verdict {
        Verdict::Found { line, .. } if line < limit => verdict.clone(),
        Verdict::Absent(range) | Verdict::Found { range, .. } => Verdict::Absent(Lines {
            last: range.last.min(limit),
            ..range
        }),
        _ => verdict.clone(),
    }
}
