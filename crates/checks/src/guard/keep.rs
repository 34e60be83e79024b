//! Gathers the evidence on a draft, puts back the checks that must stay, and makes sure that they work.

use itertools::Itertools;
use recheck_base::scan::to_string;
use rustc_hash::FxHashSet;

use super::Guard;
use super::candidates::{self, Candidates};
use super::cover::Cover;
use super::evidence::Evidence;
use super::needs::{self, Need, Needs};
use super::place::Placer;
use crate::filecheck::{Verdict, Verdicts};
use crate::syntax::align::Alignment;
use crate::syntax::check_line::Directive;
use crate::syntax::checks::Check;
use crate::syntax::edits::Edits;
use crate::syntax::test::Test;
use crate::{Draft, Error, Loss, Obstacle, Warning};

#[derive(Default)]
pub(super) struct Kept {
    /// The draft's text with the checks that stay, unless it already had them all.
    pub(super) text: Option<Vec<u8>>,
    pub(super) warnings: Vec<Warning>,
}

/// A run whose old checks are in question, with the verdicts of FileCheck's first call on them.
type Question = (usize, Candidates, Option<Verdicts>);

/// Keeps the hand-written checks that `draft`, which is parsed as `new`, would drop or weaken.
pub(super) fn hand_written(
    guard: &Guard<'_>,
    draft: &Draft,
    new: &Test<'_>,
) -> Result<Kept, Error> {
    let questions = questions(guard, draft, new)?;
    let runs = questions.iter().map(|(run, ..)| *run).collect_vec();
    if runs.is_empty() {
        return Ok(Kept::default());
    }
    let generated = Edits::only_generated(new).apply(new);
    let traces = guard.trace(&guard.parse(&generated), &runs)?;
    // Trying the RUN lines gives the better message for a draft that fails whatever is put back.
    if !guard.leniency.may_fail
        && !guard.is_partial()
        && has_failure(&traces)
        && has_failure(&guard.trace(new, &runs)?)
    {
        return Ok(Kept::default());
    }

    let outputs = guard.outputs.outputs(&runs)?;
    let mut evidence = Vec::new();
    for (((run, candidates, old), generated), output) in
        questions.into_iter().zip(traces).zip(&outputs)
    {
        let known = old.zip(generated);
        let is_known = known.is_some();
        let (verdicts, generated) = known.unwrap_or_default();
        let cover = Cover::new(new, &generated, output);
        let one = evidence.push_mut(Evidence {
            run,
            candidates,
            verdicts,
            cover,
        });
        if is_known {
            one.complete(guard, new)?;
        }
    }
    let keeper = Keeper {
        guard,
        new,
        runs,
        alignment: Alignment::new(guard.old, new),
        needs: needs::of(guard.old, &evidence, guard.leniency.settles_disagreements),
        removed: FxHashSet::default(),
    };
    keeper.finish()
}

fn has_failure(traces: &[Option<Verdicts>]) -> bool {
    traces
        .iter()
        .flatten()
        .flat_map(Verdicts::values)
        .any(Verdict::is_failure)
}

/// The runs that have candidates, and whose checks either change or fail.
fn questions(guard: &Guard<'_>, draft: &Draft, new: &Test<'_>) -> Result<Vec<Question>, Error> {
    let old = guard.old;
    let is_changed = |run: usize| {
        let [before, after] = [old, new].map(|test| {
            let checks = test
                .checks_of(run)
                .map(|check| test.lines[check.index].text.trim_ascii());
            checks.chain(
                test.checks
                    .stubs
                    .iter()
                    .copied()
                    .filter(|stub| test.reads(run, stub)),
            )
        });
        !before.eq(after)
    };
    let mut found = Vec::new();
    for run in 0..old.runs.len() {
        let has_hand_written = || old.checks_of(run).any(|check| !check.is_generated);
        if is_changed(run) || draft.runs().contains(&run) && has_hand_written() {
            found.push((run, candidates::find(guard, draft, new, run)?));
        }
    }
    found.retain(|(_, candidates)| !candidates.is_empty());
    let traces = guard.trace(old, &found.iter().map(|(run, _)| *run).collect_vec())?;
    let questions = found
        .into_iter()
        .zip(traces)
        .map(|((run, candidates), verdicts)| (run, candidates, verdicts));
    Ok(questions
        .filter(|(run, _, verdicts)| {
            is_changed(*run) || has_failure(std::slice::from_ref(verdicts))
        })
        .collect())
}

struct Keeper<'k> {
    guard: &'k Guard<'k>,
    new: &'k Test<'k>,
    runs: Vec<usize>,
    alignment: Alignment,
    needs: Needs<'k>,
    /// The old checks that the generator left in place, and that go as they fail there.
    removed: FxHashSet<usize>,
}

impl<'k> Keeper<'k> {
    fn finish(mut self) -> Result<Kept, Error> {
        if self.guard.is_partial() {
            self.needs
                .retain(|&index, needs| needs.is_ok() || self.alignment.new_index(index).is_none());
        }
        loop {
            self.find_broken_ties();
            self.refuse_obstacles()?;
            let text = self.place().apply(self.new);
            if !self.find_unmet_needs(&self.guard.parse(&text))? {
                let warnings = self.warnings();
                return Ok(Kept {
                    text: (text != self.new.text).then_some(text),
                    warnings,
                });
            }
        }
    }

    fn checks(&self) -> impl Iterator<Item = (&'k Check<'k>, &Result<Vec<Need<'k>>, Obstacle>)> {
        let old = self.guard.old;
        self.needs
            .iter()
            .filter_map(move |(&index, needs)| Some((old.checks.at(index)?, needs)))
    }

    /// Whether the old `check` must stay, as no generated check does its work.
    fn is_needed(&self, check: &Check<'_>) -> bool {
        let needs = self.needs.get(&check.index);
        needs.is_none_or(|needs| needs.as_ref().is_ok_and(|needs| !needs.is_empty()))
    }

    /// Whether the old `check` is in the new text, because it must be or because the generator left it.
    fn stays(&self, check: &Check<'_>) -> bool {
        self.is_needed(check) || self.alignment.new_index(check.index).is_some()
    }

    /// Each variable that the old `check` takes from a hand-written one, with that one.
    fn definitions(&self, check: &'k Check<'k>) -> impl Iterator<Item = (&'k [u8], &'k Check<'k>)> {
        self.guard
            .old
            .definitions(check)
            .filter(|(_, definition)| !definition.is_generated)
    }

    /// A variable ties two checks together, and the tie breaks if only one of them stays.
    fn find_broken_ties(&mut self) {
        let mut broken = Vec::new();
        for (check, _) in self.checks().filter(|(_, needs)| needs.is_ok()) {
            for (name, definition) in self.definitions(check) {
                let variable = to_string(name);
                // Any other check that stays is tried, as a generated one may define the same variable.
                if check.directive == Directive::Not && !self.stays(definition) {
                    broken.push((check.index, Obstacle::NeedsVariable(variable)));
                } else if !self.stays(check) && self.is_needed(definition) {
                    broken.push((check.index, Obstacle::UsesKeptVariable(variable)));
                }
            }
        }
        self.needs.extend(
            broken
                .into_iter()
                .map(|(index, obstacle)| (index, Err(obstacle))),
        );
    }

    /// Whether a check with this obstacle stays where it stood, as the test is allowed to fail.
    fn is_tolerated(&self, obstacle: &Obstacle) -> bool {
        self.guard.leniency.may_fail
            && !self.guard.leniency.accepts_loss
            && obstacle.is_failure_or_unknown()
    }

    fn refuse_obstacles(&self) -> Result<(), Error> {
        let obstacles = self
            .needs
            .iter()
            .filter_map(|(&index, needs)| Some((index, needs.as_ref().err()?)));
        // A failure is also why FileCheck says nothing of the checks behind it.
        let first = obstacles
            .filter(|(_, obstacle)| !self.is_tolerated(obstacle))
            .min_by_key(|(_, obstacle)| **obstacle == Obstacle::Unknown);
        match first.filter(|_| !self.guard.leniency.accepts_loss) {
            Some((index, obstacle)) => Err(Error::Loss(Loss::Check(
                self.guard.describe(index),
                obstacle.clone(),
            ))),
            None => Ok(()),
        }
    }

    fn place(&self) -> Edits {
        let covered = self
            .checks()
            .filter(|(check, _)| !check.is_generated && !self.is_needed(check));
        let mut placer = Placer::new(
            self.guard.old,
            self.new,
            &self.alignment,
            covered.map(|(check, _)| check),
        );
        for (check, needs) in self.checks() {
            match needs {
                Ok(needs) => placer.keep(check, needs),
                Err(obstacle) if self.is_tolerated(obstacle) => placer.keep_at_home(check),
                Err(_) if self.removed.contains(&check.index) => placer.remove(check),
                Err(_) => {}
            }
        }
        placer.finish()
    }

    /// Tries `text`, and gives an obstacle to each check that does not do there what it must. Returns
    /// whether the text must be made again.
    fn find_unmet_needs(&mut self, text: &Test<'_>) -> Result<bool, Error> {
        if self
            .needs
            .values()
            .all(|needs| needs.as_ref().is_ok_and(Vec::is_empty))
        {
            return Ok(false);
        }
        let traces = self.guard.trace(text, &self.runs)?;
        let copies = text
            .checks
            .all
            .iter()
            .into_group_map_by(|check| (check.directive, check.pattern()));
        let (mut failing, mut unmet) = (Vec::new(), Vec::new());
        for (check, needs) in self.checks() {
            let verdicts = |run: usize| {
                let trace = self
                    .runs
                    .iter()
                    .position(|&other| other == run)
                    .and_then(|at| traces[at].as_ref());
                let copies = copies
                    .get(&(check.directive, check.pattern()))
                    .into_iter()
                    .flatten();
                copies.filter_map(move |copy| trace?.get(&copy.index))
            };
            let has_failed = self
                .runs
                .iter()
                .any(|&run| verdicts(run).any(Verdict::is_failure));
            match needs {
                Ok(needs)
                    if needs.iter().all(|need| need.is_met_by(verdicts(need.run)))
                        && (needs.is_empty() || !has_failed) => {}
                Ok(_) if has_failed => failing.push(check),
                Ok(_) => unmet.push(check),
                Err(obstacle)
                    if has_failed
                        && !self.is_tolerated(obstacle)
                        && !self.removed.contains(&check.index) =>
                {
                    failing.push(check)
                }
                Err(_) => {}
            }
        }
        // A failure hides the checks behind it, so those are judged once it is gone.
        if failing.is_empty()
            && has_failure(&traces)
            && (self.guard.leniency.may_fail || !self.guard.is_partial())
        {
            return Ok(false);
        }
        self.removed.extend(failing.iter().map(|check| check.index));
        let blamed = if failing.is_empty() { unmet } else { failing };
        for check in &blamed {
            if self.needs[&check.index].is_ok() {
                self.needs
                    .insert(check.index, Err(self.obstacle(check, text)));
            }
        }
        Ok(!blamed.is_empty())
    }

    /// Why `check` does not work in `text`.
    fn obstacle(&self, check: &'k Check<'k>, text: &Test<'_>) -> Obstacle {
        let old = self.guard.old;
        let needs = || self.needs[&check.index].iter().flatten();
        let is_read_with_it = |prefix| needs().any(|need| old.reads(need.run, prefix));
        let above = old.checks.all.iter().rfind(|other| {
            other.index < check.index
                && other.directive != Directive::Not
                && is_read_with_it(other.prefix)
        });
        let is_open_ended = |need: &Need<'_>| need.stretch.neighbours[1].is_none();
        if let Some((name, _)) = self
            .definitions(check)
            .find(|(_, definition)| !self.stays(definition))
        {
            Obstacle::NeedsVariable(to_string(name))
        } else if let Some(above) = above.filter(|_| check.directive.follows_on()) {
            Obstacle::NeedsNeighbour(above.index + 1)
        } else if let Some(stub) = text.checks.stubs.iter().find(|stub| is_read_with_it(stub))
            && check.directive == Directive::Not
            && needs().any(is_open_ended)
        {
            Obstacle::EndsAtFooter(to_string(stub))
        } else {
            Obstacle::NoPlace
        }
    }

    fn warnings(&self) -> Vec<Warning> {
        let is_anchored_anyway = self
            .guard
            .old
            .runs
            .iter()
            .all(|run| run.checker_has("match-full-lines"));
        let warning = |(check, needs): (&Check<'_>, &Result<_, Obstacle>)| {
            let described = self.guard.describe(check.index);
            match needs {
                Err(Obstacle::Unknown) if self.is_tolerated(&Obstacle::Unknown) => None,
                Err(obstacle) if self.is_tolerated(obstacle) => {
                    Some(Warning::StillFails(described))
                }
                Err(_) => Some(Warning::Dropped(described)),
                Ok(_) => (!self.stays(check)
                    && !check.is_generated
                    && check.is_anchored()
                    && !is_anchored_anyway)
                    .then_some(Warning::Unanchored(described)),
            }
        };
        self.checks().filter_map(warning).collect()
    }
}
