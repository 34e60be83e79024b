//! Takes a test from its old text to a new one that loses nothing and passes.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use recheck_checks::{Draft, Plan, PrefixGoal, Request, Strategy};

use super::commands::Commands;
use crate::error::Fault;
use crate::outcome::{Update, Verdict};
use crate::revision::Revision;
use crate::workbench::Workbench;
use crate::{ErrorKind, SkipReason, Warning};

/// How often checks may be generated anew because they changed the tool's output.
const MAX_ROUNDS: usize = 4;

/// A revision of the test to generate from.
pub(crate) struct Source<'a> {
    bench: Workbench<'a>,
    request: &'a Request,
    /// The revision on disk, which may have had other prefixes.
    original: &'a Revision,
    pub(crate) revision: &'a Revision,
    pub(crate) plan: Plan<'a>,
    commands: Commands<'a>,
}

impl<'a> Source<'a> {
    pub(crate) fn new(
        bench: Workbench<'a>,
        request: &'a Request,
        revision: &'a Revision,
        original: &'a Revision,
    ) -> Result<Self, Fault> {
        let plan = revision.plan(request)?;
        let commands = Commands::new(&bench, &plan, revision, original);
        Ok(Self {
            bench,
            request,
            original,
            revision,
            plan,
            commands,
        })
    }

    pub(crate) fn regenerate_with_prefixes(&self, goal: PrefixGoal) -> Result<Verdict, Fault> {
        match self.plan.drafter(&self.commands)?.choose_prefixes(goal)? {
            Some(text) => Source::new(
                self.bench,
                self.request,
                &self.original.with_text(&self.bench, text),
                self.original,
            )?
            .regenerate(),
            None => self.regenerate(),
        }
    }

    fn draft(&self, strategy: Strategy) -> Result<Draft, Fault> {
        Ok(self.plan.draft(&self.commands, strategy)?)
    }

    pub(crate) fn regenerate(&self) -> Result<Verdict, Fault> {
        let Self {
            bench,
            original,
            plan,
            ..
        } = self;
        if bench.policy().skips_verifying && bench.policy().accepts_loss {
            // With both guards off, nothing could vouch for a departure from the scripts.
            let draft = self.draft(Strategy::Scripts)?;
            return Ok(self.verdict(
                &original.with_text(bench, draft.text().into()),
                &draft,
                &draft,
            ));
        }

        let drafter = plan.drafter(&self.commands)?;
        let extended = drafter.draft(Strategy::Extended)?;
        if extended.runs().next().is_none() {
            if original.script.lines.is_empty() {
                return Err(recheck_checks::Error::NoRunLine(None).into());
            }
            Ok(original
                .explain_lack_of_runs()?
                .map_or_else(|| self.tidy(&extended), Verdict::Skipped))
        } else if extended.text() == original.file.text().as_slice() {
            Ok(Verdict::Unchanged)
        } else if let Some(run) = original
            .dormant_runs()
            .find(|run| plan.manages_any(&run.prefixes()))
        {
            Ok(Verdict::Skipped(SkipReason::Dormant(run.line)))
        } else if let Some((_, fault)) = original
            .unreadable_runs()
            .find(|(it, _)| plan.manages_any(it))
        {
            Err(fault)
        } else {
            self.first_sound_draft(&drafter, extended)
        }
    }

    /// Tries drafts in turn, from the one that best keeps to LLVM's scripts to the boldest.
    fn first_sound_draft(
        &self,
        drafter: &recheck_checks::Drafter<'_>,
        extended: Draft,
    ) -> Result<Verdict, Fault> {
        let (runs, is_verified) = (extended.runs().collect_vec(), self.is_verified());
        let mut failed: Vec<(Strategy, Draft, Fault)> = Vec::new();
        for (strategy, draft) in drafter.candidates(extended, is_verified)? {
            let draft = match draft.map_err(Fault::from) {
                Ok(draft)
                    if failed
                        .iter()
                        .any(|(_, other, _)| other.text() == draft.text()) =>
                {
                    continue;
                }
                Err(fault) if fault.kind.may_depend_on_draft() => continue,
                draft => draft?,
            };
            let runs = runs.iter().copied().chain(draft.runs()).collect_vec();
            match self.accept(strategy, &draft, is_verified.then_some(&runs)) {
                Err(fault) if fault.kind.may_depend_on_draft() => {
                    failed.push((strategy, draft, fault))
                }
                decided => return decided,
            }
        }
        // What even the boldest draft cannot mend is what the user must.
        let boldest = failed.into_iter().last();
        Err(boldest.map_or(ErrorKind::Unsettled.into(), |(.., fault)| fault))
    }

    /// With no run to generate from, the scripts still tidy a test. So do we, if it then passes.
    fn tidy(&self, draft: &Draft) -> Verdict {
        let runs = (0..self.revision.runs.len()).collect_vec();
        let is_changed = draft.text() != self.original.file.text().as_slice();
        let tidied = is_changed.then(|| {
            self.accept(
                Strategy::Extended,
                draft,
                self.is_verified().then_some(&runs),
            )
        });
        tidied
            .and_then(Result::ok)
            .unwrap_or(Verdict::Skipped(SkipReason::NoRunLine))
    }

    fn is_verified(&self) -> bool {
        !self.bench.policy().skips_verifying && !self.original.is_expected_to_fail(&self.bench)
    }

    /// Lets a draft settle, and puts it to the guards. `verified` are the runs that it was made for.
    fn accept(
        &self,
        strategy: Strategy,
        first: &Draft,
        verified: Option<&[usize]>,
    ) -> Result<Verdict, Fault> {
        self.settle(self, strategy, first, MAX_ROUNDS, &|settled, draft| {
            verified.map_or(Ok(()), |runs| settled.verify(runs, self))?;
            Ok(self.verdict(settled.revision, first, draft))
        })
    }

    /// `new` has the text of the `last` of the drafts that began with `first`.
    fn verdict(&self, new: &Revision, first: &Draft, last: &Draft) -> Verdict {
        if new.file.text() == self.original.file.text() {
            return Verdict::Unchanged;
        }
        let gaps = self.plan.gaps(last).into_iter().map(Warning::Unchecked);
        let dropped = self
            .plan
            .dropped_checks(first)
            .into_iter()
            .map(Warning::Dropped);
        let is_idle = self.plan.is_conversion() && !last.has_blocks();
        let warnings = gaps
            .chain(dropped)
            .chain(is_idle.then_some(Warning::NothingGenerated))
            .chain(self.commands.warnings())
            .collect();
        let runs = [self.original.runs.clone(), new.runs.clone()];
        Verdict::Stale(Update {
            text: Arc::clone(new.file.text()),
            runs,
            warnings,
        })
    }

    /// Regenerates from `draft`, which was made from `previous`, until the tools print the same for it.
    fn settle(
        &self,
        previous: &Source<'_>,
        strategy: Strategy,
        draft: &Draft,
        rounds: usize,
        finish: &dyn Fn(&Source<'_>, &Draft) -> Result<Verdict, Fault>,
    ) -> Result<Verdict, Fault> {
        if !self.bench.policy().accepts_loss {
            self.plan.check_for_loss(draft)?;
        }
        let revision = self.original.with_text(&self.bench, draft.text().into());
        if let Some(text) = revision.script.first_new_directive(&self.revision.script) {
            return Err(ErrorKind::NewDirective(text).into());
        }
        let next = Source::new(self.bench, self.request, &revision, self.original)?;
        if next.commands.agree_with(&previous.commands)? {
            return finish(&next, draft);
        }
        match next.plan.draft(&next.commands, strategy.follow_up())? {
            again if again.text() == draft.text() => finish(&next, draft),
            again if rounds > 0 => self.settle(&next, strategy, &again, rounds - 1, finish),
            _ => Err(ErrorKind::Unsettled.into()),
        }
    }

    /// Gives this revision to the FileCheck of every run that shares a prefix with one of `runs`.
    fn verify(&self, runs: &[usize], old: &Source<'_>) -> Result<(), Fault> {
        let prefixes = runs
            .iter()
            .flat_map(|&run| old.revision.runs[run].prefixes())
            .collect_vec();
        let sharing = self
            .revision
            .runs
            .iter()
            .positions(|run| run.prefixes().iter().any(|it| prefixes.contains(it)))
            .collect_vec();
        let outputs = self.commands.capture(&sharing)?;
        let [now_unused, were_unused] = [self, old].map(|source| source.plan.unused_prefixes());

        // Two runs with the same output and arguments get the same answer.
        let distinct = sharing.into_iter().zip(outputs).fold(
            Vec::new(),
            |mut distinct: Vec<(usize, _)>, (run, output)| {
                let is_same = |(other, theirs): &(usize, _)| {
                    self.revision.runs[*other].checker_args == self.revision.runs[run].checker_args
                        && *theirs == output
                };
                if !distinct.iter().any(is_same) {
                    distinct.push((run, output));
                }
                distinct
            },
        );
        let check = |(run, output): (usize, _)| {
            let unused = self.revision.runs[run]
                .prefixes()
                .into_iter()
                .filter(|it| now_unused.contains(&it.as_str()))
                .collect_vec();
            let is_tolerated = !unused.is_empty()
                && unused
                    .iter()
                    .all(|prefix| were_unused.contains(&prefix.as_str()));
            self.commands
                .file_check(
                    run,
                    output,
                    if is_tolerated {
                        &["--allow-unused-prefixes"]
                    } else {
                        &[]
                    },
                )
                .err()
        };
        distinct
            .into_par_iter()
            .with_max_len(1)
            .find_map_first(check)
            .map_or(Ok(()), Err)
    }

    pub(crate) fn still_passes(&self) -> Result<bool, Fault> {
        let runs = self
            .revision
            .runs
            .iter()
            .positions(|run| self.plan.manages_any(&run.prefixes()))
            .collect_vec();
        match self.verify(&runs, self) {
            Err(Fault {
                kind: ErrorKind::Rejected(_),
                ..
            }) => Ok(false),
            other => other.map(|()| true),
        }
    }
}

impl ErrorKind {
    /// Whether another draft might not have this fault. A tool can fail on a draft that breaks its input.
    fn may_depend_on_draft(&self) -> bool {
        matches!(
            self,
            Self::Loss(_)
                | Self::Rejected(_)
                | Self::NewDirective(_)
                | Self::Unsettled
                | Self::Run(recheck_run::Error::Failed(_))
        )
    }
}
