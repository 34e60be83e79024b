//! A hand-written check may go only if generated checks now cover the lines of output that it matched, or
//! the range that it guarded. Any other stays.

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::checks::{self, Check, Origin};
use super::claims::Hearing;
use super::cover::{Claim, Cover};
use super::restore::{self, Alignment, Window};
use super::trace::{Checker, trace};
use super::{Guard, Keep, doubt};
use crate::syntax::check_line::Directive;
use crate::syntax::label::Names;
use crate::syntax::source;
use crate::{Draft, Outputs, ToolError};

/// A `-NOT` that spanned functions is repeated between their listings, up to this many times.
const MAX_COPIES: usize = 4;

/// A draft's text with the checks that must stay.
#[derive(Default)]
pub(super) struct Kept {
    /// `None` if nothing had to be put back.
    pub(super) text: Option<Vec<u8>>,
    /// The indices of the old checks that cannot stay.
    pub(super) lost: Vec<usize>,
    /// Those of the checks that were put back.
    pub(super) restored: Vec<usize>,
    /// Those among them that did not pass before.
    pub(super) failing: Vec<usize>,
}

pub(super) struct Keeper<'k> {
    pub(super) guard: Guard<'k>,
    pub(super) draft: &'k Draft,
    pub(super) emitted: &'k Names<'k>,
    pub(super) outputs: &'k dyn Outputs,
    pub(super) checker: &'k dyn Checker,
    pub(super) keep: Keep,
    /// The indices of the old checks that are given up in advance.
    pub(super) given_up: &'k [usize],
}

type TracedRuns<'r> = [(usize, &'r [String])];

impl<'k> Keeper<'k> {
    pub(super) fn keep(&self) -> Result<Kept, ToolError> {
        let Guard { test, .. } = self.guard;
        let prefixes = test.all_prefixes();
        let new_lines = source::lines(&self.draft.text);
        let new = self.guard.checks(&new_lines, self.emitted);
        let mut old = self.guard.checks(&test.lines, self.emitted);
        if test.is_conversion() {
            doubt::in_conversion(&mut old);
        } else {
            self.doubt(&mut old, &new)?;
        }
        let runs = self.runs_at_stake(&old, &new);
        if runs.is_empty() {
            return Ok(Kept::default());
        }

        let covers = self.covers(&self.draft.text, &new, &runs)?;
        let claims = self.claims(&old, &new, &covers, &runs)?;
        let functions = if test.is_mir_file() {
            Vec::new()
        } else {
            self.guard.task().spans(&new_lines)
        };
        let functions = functions.into_iter().map(|span| span.lines).collect();
        let alignment = Alignment::new([&test.lines, &new_lines], &old, &prefixes, functions);
        self.restore(claims, &covers, &alignment, &new, &runs)
    }

    /// Puts back the checks whose claims the draft does not meet, and gives up those that then do not either.
    fn restore(
        &self,
        mut claims: Vec<Claim<'_>>,
        covers: &[Cover<'_>],
        alignment: &Alignment<'_, '_>,
        new: &[Check<'_>],
        runs: &TracedRuns<'_>,
    ) -> Result<Kept, ToolError> {
        let mut lost = Vec::new();
        loop {
            let unmet = claims
                .iter()
                .filter(|claim| !covers[claim.run].meets(claim))
                .collect_vec();
            if unmet.is_empty() {
                return Ok(Kept {
                    lost,
                    ..Kept::default()
                });
            }
            let lines = self.place(&unmet, covers, alignment, &checks::first_words(new));
            let prefixes = unmet.iter().map(|it| it.check.parsed.prefix).collect();
            let text = restore::without_stubs(restore::insert(&self.draft.text, lines), &prefixes);
            let failures = self.failures(&text, &claims, &unmet, new, runs)?;
            for claim in claims
                .iter()
                .filter(|it| failures.contains(&it.check.index))
            {
                // An imitation that matched nothing before was worth a try, and no more.
                if claim.lines.is_some() || claim.check.origin == Origin::Person {
                    lost.push(claim.check.index);
                }
            }
            if failures.is_empty() || !lost.is_empty() && self.keep == Keep::All {
                let failing = unmet
                    .iter()
                    .filter(|claim| claim.lines.is_none() && claim.check.origin == Origin::Person);
                return Ok(Kept {
                    text: Some(text),
                    lost,
                    failing: failing.map(|claim| claim.check.index).collect(),
                    restored: unmet.iter().map(|claim| claim.check.index).collect(),
                });
            }
            claims.retain(|claim| !failures.contains(&claim.check.index));
        }
    }

    /// The indices of the old checks that `text` does not keep for good, after those of `restored` were put back.
    fn failures(
        &self,
        text: &[u8],
        claims: &[Claim<'_>],
        restored: &[&Claim<'_>],
        new: &[Check<'_>],
        runs: &TracedRuns<'_>,
    ) -> Result<FxHashSet<usize>, ToolError> {
        let mut checks = self.guard.checks(&source::lines(text), self.emitted);
        let covers = self.covers(text, &checks, runs)?;
        let unmet = claims
            .iter()
            .filter(|claim| !covers[claim.run].meets(claim));

        // One that passed for generated would go the next time.
        self.doubt(&mut checks, new)?;
        let hand_written = checks
            .iter()
            .filter(|check| check.origin != Origin::Generator);
        let hand_written: FxHashSet<_> = hand_written.map(Check::demand).collect();
        let mistaken = restored
            .iter()
            .copied()
            .filter(|claim| !hand_written.contains(&claim.check.demand()));
        Ok(unmet
            .chain(mistaken)
            .map(|claim| claim.check.index)
            .collect())
    }

    /// Marks the checks of a generated test that only look generated, beside the `new` ones.
    fn doubt(&self, old: &mut [Check<'_>], new: &[Check<'_>]) -> Result<(), ToolError> {
        let (test, task) = (self.guard.test, self.guard.task());
        let labels = new.iter().filter(|check| check.origin == Origin::Generator);
        let labels: FxHashSet<_> = labels
            .filter_map(|it| Some((it.parsed.prefix, it.labels?)))
            .collect();
        let is_listed = |label: &Check<'_>, name: &[u8]| {
            let mut prefixes = test.prefixes.iter().filter(|it| label.is_for(it)).flatten();
            prefixes.any(|prefix| labels.contains(&(prefix.as_bytes(), name)))
        };
        // Where RUN lines disagree on a function, its old block is the loss that the caller accepts.
        let may_be_disputed = |label: &Check<'_>, name: &[u8]| {
            let is_own = !task.row.layout.is_within_functions()
                || test.functions.iter().any(|it| *it.name == *name);
            is_own && test.prefixes.iter().filter(|it| label.is_for(it)).count() > 1
        };
        doubt::on_globals(old, new);
        doubt::on_blocks(old, new, |label, name| {
            !is_listed(label, name) && (self.keep == Keep::All || !may_be_disputed(label, name))
        });
        // A new filter is meant to drop generated lines that are still printed.
        if !self.draft.has_filter_gaps {
            let outputs = self.outputs.outputs(&self.draft.runs().collect_vec())?;
            doubt::on_lines(old, new, &outputs);
        }
        doubt::on_followers(old);
        Ok(())
    }

    /// The runs that have hand-written checks, and whose checks change.
    fn runs_at_stake(&self, old: &[Check<'_>], new: &[Check<'_>]) -> Vec<(usize, &'k [String])> {
        let hand_written = old
            .iter()
            .filter(|it| it.origin != Origin::Generator)
            .collect_vec();
        let mut runs = Vec::new();
        for (run, prefixes) in self.guard.test.prefixes.iter().enumerate() {
            let [before, after] = [old, new].map(|checks| {
                checks
                    .iter()
                    .filter(|it| it.is_for(prefixes))
                    .map(|it| it.text)
            });
            if hand_written.iter().any(|check| check.is_for(prefixes)) && !before.eq(after) {
                runs.push((run, prefixes.as_slice()));
            }
        }
        runs
    }

    fn covers<'a>(
        &self,
        text: &[u8],
        checks: &[Check<'a>],
        runs: &TracedRuns<'_>,
    ) -> Result<Vec<Cover<'a>>, ToolError> {
        let traces = trace(self.checker, text, checks, runs)?;
        Ok(traces
            .iter()
            .map(|trace| Cover::new(checks, trace))
            .collect())
    }

    /// In the order of the old text.
    fn claims<'a>(
        &self,
        old: &[Check<'a>],
        new: &[Check<'a>],
        covers: &[Cover<'a>],
        runs: &TracedRuns<'_>,
    ) -> Result<Vec<Claim<'a>>, ToolError> {
        let test = self.guard.test;
        let traces = trace(self.checker, test.text, old, runs)?;
        let listed = checks::listed(new);
        let mut claims = Vec::new();
        for (at, &(run, prefixes)) in runs.iter().enumerate() {
            let outputs = if traces[at].reach.is_empty() {
                Vec::new()
            } else {
                self.outputs.outputs(&[run])?
            };
            let hearing = Hearing {
                run: at,
                output: outputs.iter().flat_map(|output| output.lines()).collect(),
                old: &traces[at],
                new: &covers[at],
                listed: &listed,
                is_conversion: test.is_conversion(),
                has_filter_gaps: self.draft.has_filter_gaps,
            };
            let is_heard = |check: &&Check<'_>| {
                check.is_for(prefixes) && !self.given_up.contains(&check.index)
            };
            claims.extend(hearing.claims(&old.iter().filter(is_heard).copied().collect_vec()));
        }
        claims.sort_by_key(|claim| claim.check.index);
        Ok(claims)
    }

    /// The lines to insert, each with its place. A check for which there is no place is left out.
    fn place(
        &self,
        unmet: &[&Claim<'_>],
        covers: &[Cover<'_>],
        alignment: &Alignment<'_, '_>,
        words: &FxHashSet<&[u8]>,
    ) -> Vec<(usize, Vec<u8>)> {
        let mut lines = Vec::new();
        // For each run, the place of the last check that was put back.
        let mut floors = vec![0; covers.len()];
        // Equal `-NOT`s would otherwise multiply from one regeneration to the next.
        let mut forbidden = Vec::new();
        for claims in unmet.chunk_by(|one, next| one.check.index == next.check.index) {
            let check = &claims[0].check;
            let is_not = check.parsed.directive == Directive::Not;
            let mut windows = windows(claims, covers, alignment);
            if windows.len() > MAX_COPIES {
                continue;
            }
            let floor = claims
                .iter()
                .map(|claim| floors[claim.run])
                .max()
                .unwrap_or(0);
            // One that is still there may only have lacked the checks around it.
            let kept_at = alignment.kept_at(check);
            windows.retain(|window| kept_at.is_none_or(|at| is_not && !window.contains(&at)));
            for window in windows {
                let is_twin = |(demand, place): &(_, usize)| {
                    *demand == check.demand() && window.contains(place)
                };
                if is_not && forbidden.iter().any(is_twin) {
                    continue;
                }
                let in_order = restore::overlap(&window, &(floor..=usize::MAX));
                let Some(place) = alignment
                    .choose(check, in_order)
                    .or_else(|| alignment.choose(check, window))
                else {
                    continue;
                };
                let mut line = alignment.line_for(check, place, &self.guard.task().marker);
                if matches!(check.parsed.directive, Directive::Plain | Directive::Next)
                    && check.parsed.is_padded()
                    && alignment.is_in_block(place, check.parsed.prefix)
                    && !self.stands_out(check, words)
                {
                    // Otherwise it would pass for a generated check next time.
                    line.truncate(line.len() - check.parsed.padded_pattern.len());
                    line.extend([b" ", check.parsed.pattern()].concat());
                }
                lines.push((place, line));
                if is_not {
                    forbidden.push((check.demand(), place));
                } else {
                    claims.iter().for_each(|claim| floors[claim.run] = place);
                }
            }
        }
        lines
    }

    /// Whether `check` can be told from generated ones, which start with these `words`, whatever its layout.
    fn stands_out(&self, check: &Check<'_>, words: &FxHashSet<&[u8]>) -> bool {
        !self.draft.has_filter_gaps && check.first_word().is_some_and(|word| !words.contains(word))
    }
}

/// Where one check can meet its `claims`. A `-NOT` may need several places, and any other check gets one.
fn windows(
    claims: &[&Claim<'_>],
    covers: &[Cover<'_>],
    alignment: &Alignment<'_, '_>,
) -> Vec<Window> {
    let mut windows: Vec<Window> = Vec::new();
    for claim in claims {
        let is_not = claim.check.parsed.directive == Directive::Not;
        let window = alignment.window(claim, &covers[claim.run]);
        let shared = windows
            .iter_mut()
            .find(|other| !is_not || !restore::overlap(other, &window).is_empty());
        match shared {
            Some(other) => *other = restore::overlap(other, &window),
            None => windows.push(window),
        }
    }
    windows
}
