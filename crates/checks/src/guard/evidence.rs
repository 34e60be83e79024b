//! Learns what the old checks do with the new output, also where FileCheck gives up before them.

use itertools::Itertools;

use super::candidates::Candidates;
use super::cover::{Cover, Window};
use super::{Guard, Leniency};
use crate::Error;
use crate::filecheck::{Lines, Verdict, Verdicts};
use crate::syntax::align::Alignment;
use crate::syntax::check_line::Directive;
use crate::syntax::checks::{Check, may_match};
use crate::syntax::edits::{self, Edits};
use crate::syntax::pattern::{self, Mention};
use crate::syntax::test::Test;

/// FileCheck gives up on a function at its first failure, so each call may get only one check further.
const MAX_CALLS: usize = 64;

impl Guard<'_> {
    /// Completes the `verdicts` on the old checks of `run`. Each check that fails and `is_passed_over`
    /// is taken out, so that FileCheck reaches those behind it.
    pub(crate) fn pass_failures(
        &self,
        run: usize,
        verdicts: &mut Verdicts,
        is_passed_over: impl Fn(&Check<'_>) -> bool,
    ) -> Result<(), Error> {
        let mut edits = Edits::default();
        for _ in 0..MAX_CALLS {
            let (count, mut is_taken_out) = (edits.blanked.len(), false);
            for check in self.old.checks_of(run) {
                let has_failed = verdicts.get(&check.index).is_some_and(Verdict::is_failure);
                // A `-NEXT` means nothing without the check before it.
                let goes = has_failed && is_passed_over(check)
                    || is_taken_out && check.directive.follows_on();
                if check.directive != Directive::Not {
                    is_taken_out = goes;
                }
                if goes {
                    edits.blanked.insert(check.index);
                }
            }
            if edits.blanked.len() == count {
                break;
            }
            let Some(later) = self.trace_text(&edits.apply(self.old), run)? else {
                break;
            };
            *verdicts = later;
            verdicts.extend(edits.blanked.iter().map(|&index| (index, Verdict::Failed)));
        }
        Ok(())
    }

    fn trace_text(&self, text: &[u8], run: usize) -> Result<Option<Verdicts>, Error> {
        Ok(self.trace(&self.parse(text), &[run])?.pop().flatten())
    }
}

/// What is known of one run.
pub(super) struct Evidence<'a> {
    pub(super) run: usize,
    pub(super) candidates: Candidates,
    /// The verdicts on the old checks. A candidate has none if FileCheck's report could not be read.
    pub(super) verdicts: Verdicts,
    pub(super) cover: Cover<'a>,
}

/// An old check in the text that is tried.
struct Inserted {
    old_index: usize,
    /// The line of the output at which its range ends, if it is a `-NOT`.
    limit: usize,
}

impl Evidence<'_> {
    /// Adds the verdicts on the candidates that FileCheck did not reach, as far as they can be had.
    pub(super) fn complete(&mut self, guard: &Guard<'_>, new: &Test<'_>) -> Result<(), Error> {
        let Candidates {
            hand_written,
            generated,
        } = &mut self.candidates;
        let suspects = generated
            .iter()
            .filter_map(|&index| guard.old.checks.at(index));
        *generated = may_match(&suspects.collect_vec(), self.cover.uncovered())
            .into_iter()
            .collect();

        // Unless the caller is lenient, the first hand-written check that fails is reason enough to refuse.
        let goes_on = guard.leniency != Leniency::default() || guard.is_partial();
        let mut failures = self
            .verdicts
            .iter()
            .filter(|(_, verdict)| verdict.is_failure());
        if !goes_on && failures.any(|(index, _)| hand_written.contains(index)) {
            return Ok(());
        }
        guard.pass_failures(self.run, &mut self.verdicts, |check| {
            hand_written.contains(&check.index)
        })?;
        self.try_on_new_text(guard, new)
    }

    /// Tries the old checks that stand behind a stale generated one among the new checks.
    fn try_on_new_text(&mut self, guard: &Guard<'_>, new: &Test<'_>) -> Result<(), Error> {
        let mut pending = &self.candidates.hand_written | &self.candidates.generated;
        pending.retain(|index| !self.verdicts.contains_key(index));
        if pending.is_empty() {
            return Ok(());
        }
        let alignment = Alignment::for_run(guard.old, new, self.run);
        for _ in 0..MAX_CALLS {
            let (edits, tried) = self.arrange(guard.old, new, &alignment);
            let later = guard
                .trace_text(&edits.apply(new), self.run)?
                .unwrap_or_default();
            let count = pending.len();
            for (shift, (check, (place, _))) in tried.iter().zip(&edits.inserted).enumerate() {
                if let Some(verdict) = later.get(&(place + shift))
                    && pending.remove(&check.old_index)
                {
                    self.verdicts
                        .insert(check.old_index, within_limit(verdict, check.limit));
                }
            }
            if pending.is_empty() || pending.len() == count {
                break;
            }
        }
        Ok(())
    }

    /// The generated checks of the new text, with the old ones that have no verdict yet or may be needed by those.
    fn arrange(
        &self,
        old: &Test<'_>,
        new: &Test<'_>,
        alignment: &Alignment,
    ) -> (Edits, Vec<Inserted>) {
        let (mut edits, mut tried) = (Edits::only_generated(new), Vec::new());
        // The places from which the generated checks are blanked, and the home of the `-NOT` that asked for it.
        let mut cleared: Option<(std::ops::Range<usize>, Window)> = None;
        let (mut floor, mut follows_replaced) = (0, false);
        for check in old.checks_of(self.run) {
            if !self.candidates.contains(check.index) {
                follows_replaced = alignment.new_index(check.index).is_none();
                continue;
            }
            let home = alignment.home(check.index);
            let is_cleared = cleared
                .as_ref()
                .is_some_and(|(places, own)| places.contains(&home.start) && *own != home);
            if is_cleared
                || self.verdicts.contains_key(&check.index) && !self.may_be_relied_on(check, old)
            {
                continue;
            }
            let is_not = check.directive == Directive::Not;
            let is_late = if check.directive.follows_on() {
                follows_replaced
            } else {
                !is_not && self.ends_block(check, old)
            };
            floor = floor.max(if is_late { home.last } else { home.start });
            edits
                .inserted
                .push((floor, edits::moved(old, check, check.prefix, new, floor)));
            tried.push(Inserted {
                old_index: check.index,
                limit: self.cover.line_below(home.last),
            });

            // A `-NOT` cannot see the lines that generated checks match, and new lines must pass it.
            let below = new
                .checks_of(self.run)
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
    fn may_be_relied_on(&self, check: &Check<'_>, old: &Test<'_>) -> bool {
        let mut block = old.checks.of(&old.checks.blocks[check.block]);
        let has_follower = block
            .find(|other| other.index > check.index)
            .is_some_and(|next| next.directive.follows_on());
        let defines = pattern::variables(check.pattern(), Mention::Definition)
            .next()
            .is_some();
        let mut matches = self.verdicts[&check.index].matches().iter();
        (has_follower || defines) && matches.any(|lines| !self.cover.covers(lines.start))
    }

    /// Whether no generated check follows `check` in its old block.
    fn ends_block(&self, check: &Check<'_>, old: &Test<'_>) -> bool {
        let mut block = old.checks.of(&old.checks.blocks[check.block]);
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
