//! One round of regenerating: tries drafts until one loses nothing and passes.

use itertools::Itertools;
use recheck_checks::{Draft, Drafter, Keep, Loss, Strategy};

use super::source::Source;
use super::verify::Trial;
use crate::error::Fault;
use crate::outcome::{Update, Verdict};
use crate::{ErrorKind, SkipReason, Warning};

/// How often checks may be generated anew because they changed the tool's output.
const MAX_REDRAFTS: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Round<'r> {
    /// The text that the verdict is about.
    pub(super) old: &'r Source<'r>,
    /// The text to generate from, which may have other prefixes.
    pub(super) source: &'r Source<'r>,
}

/// A draft that loses no more than is allowed, and what trying its RUN lines came to.
struct Tried {
    update: Update,
    failure: Option<Fault>,
}

impl<'r> Round<'r> {
    pub(super) fn from(source: &'r Source<'r>) -> Self {
        Self {
            old: source,
            source,
        }
    }

    pub(super) fn run(self) -> Result<Verdict, Fault> {
        let (plan, revision) = (&self.source.plan, self.old.revision);
        let policy = self.source.assignment.bench.policy();
        let drafter = self.source.drafter()?;
        if policy.is_unguarded() {
            // Nothing could vouch for a departure from the scripts.
            let draft = drafter.generate(Strategy::Scripts)?;
            return Ok(self.verdict(self.update(&draft)));
        }

        let extended = drafter.generate(Strategy::Extended)?;
        if extended.runs().next().is_none() {
            let reason = revision.explain_lack_of_runs()?;
            Ok(reason.map_or_else(|| self.tidy(&drafter, extended), Verdict::Skipped))
        } else if extended.text() == self.old.text() {
            match drafter.failing_check(&extended, self.source)? {
                Some(line) if !self.may_fail() => Err(Fault::at(line, ErrorKind::FailingCheck)),
                _ => Ok(Verdict::Unchanged(plan.gaps(&extended))),
            }
        } else if let Some(run) = revision
            .dormant_runs()
            .find(|run| plan.manages_any(&run.prefixes()))
        {
            Ok(Verdict::Skipped(SkipReason::Dormant(run.line)))
        } else if let Some((_, fault)) = revision
            .unreadable_runs()
            .find(|(it, _)| plan.manages_any(it))
        {
            Err(fault)
        } else if let Some(fault) = extended
            .runs()
            .find_map(|run| revision.lack_of_input(&self.source.assignment.bench, run))
        {
            Err(fault)
        } else {
            Ok(self.verdict(self.first_sound_draft(&drafter, extended)?))
        }
    }

    fn verdict(self, update: Update) -> Verdict {
        if *update.text != self.old.text() {
            return Verdict::Stale(update);
        }
        let gap = |warning| match warning {
            Warning::Unchecked(gap) => Some(gap),
            _ => None,
        };
        Verdict::Unchanged(update.warnings.into_iter().filter_map(gap).collect())
    }

    /// With no run to generate from, the scripts still tidy a test. So do we, if it then passes.
    fn tidy(self, drafter: &Drafter<'_>, draft: Draft) -> Verdict {
        let runs = (0..self.source.revision.runs.len()).collect_vec();
        let tried = (draft.text() != self.old.text())
            .then(|| self.try_draft(drafter, Strategy::Extended, draft, Keep::All, &runs));
        match tried {
            Some(Ok(Tried {
                update,
                failure: None,
            })) if *update.text != self.old.text() => Verdict::Stale(update),
            _ => Verdict::Skipped(SkipReason::NoRunLine),
        }
    }

    /// Tries drafts in turn, from the one that best keeps to LLVM's scripts to the boldest.
    fn first_sound_draft(self, drafter: &Drafter<'_>, extended: Draft) -> Result<Update, Fault> {
        let bench = self.source.assignment.bench;
        let is_expected_to_fail = self.old.revision.is_expected_to_fail(&bench);

        let allowances: &[Keep] = if bench.policy().accepts_loss {
            &[Keep::All, Keep::Passing, Keep::None]
        } else {
            &[Keep::All]
        };

        // What even the boldest draft cannot mend is what the user must.
        let mut last_fault = Fault::from(ErrorKind::Unsettled);
        for &keep in allowances {
            let mut seen: Vec<Vec<u8>> = Vec::new();
            let mut failing: Vec<Update> = Vec::new();
            for (strategy, draft) in drafter.candidates(extended.clone())? {
                let tried = match draft {
                    Ok(draft) if seen.iter().any(|text| text == draft.text()) => continue,
                    Ok(draft) => {
                        seen.push(draft.text().into());
                        let runs = extended.runs().chain(draft.runs()).collect_vec();
                        self.try_draft(drafter, strategy, draft, keep, &runs)
                    }
                    Err(error) => Err(error.into()),
                };
                match tried {
                    Ok(Tried {
                        mut update,
                        failure: None,
                    }) => {
                        update.is_final =
                            *update.text == extended.text() && self.source.plan.is_final(&extended);
                        return Ok(update);
                    }
                    Ok(Tried {
                        update,
                        failure: Some(fault),
                    }) => {
                        failing.push(update);
                        last_fault = fault;
                    }
                    Err(fault) if fault.kind.may_depend_on_draft() => last_fault = fault,
                    Err(fault) => return Err(fault),
                }
            }
            // A test that is meant to fail gives no reason to depart from the scripts.
            let fallback = if is_expected_to_fail {
                failing.into_iter().next()
            } else {
                failing.pop()
            };
            if let Some(update) = fallback.filter(|_| self.may_fail()) {
                return Ok(update);
            }
        }
        Err(last_fault)
    }

    /// Whether a text is to be written even if it fails.
    fn may_fail(self) -> bool {
        let bench = self.source.assignment.bench;
        bench.policy().skips_verifying || self.old.revision.is_expected_to_fail(&bench)
    }

    /// Regenerates from a draft until the tools print the same for it, and then tries its RUN lines.
    fn try_draft(
        self,
        drafter: &Drafter<'_>,
        strategy: Strategy,
        draft: Draft,
        keep: Keep,
        generated: &[usize],
    ) -> Result<Tried, Fault> {
        let assignment = self.source.assignment;
        let mut draft = self.guard(drafter, draft, keep)?;
        let mut outputs = self.source.commands.captured();
        for _ in 0..=MAX_REDRAFTS {
            let revision = assignment.revision(draft.text());
            if let Some(text) = revision
                .script
                .first_new_directive(&self.source.revision.script)
            {
                return Err(ErrorKind::NewDirective(text).into());
            }
            let new = Source::new(assignment, &revision)?;
            if !new.commands.print(&outputs)? {
                let again = new.drafter()?.generate(strategy.follow_up())?;
                let again = self.guard(drafter, again, keep)?;
                if again.text() != draft.text() {
                    (draft, outputs) = (again, new.commands.captured());
                    continue;
                }
            }
            return self.verify(&new, &draft, generated);
        }
        Err(ErrorKind::Unsettled.into())
    }

    /// `draft` with the hand-written checks that must stay, unless it loses something.
    fn guard(self, drafter: &Drafter<'_>, draft: Draft, keep: Keep) -> Result<Draft, Fault> {
        let plan = &self.source.plan;
        if keep != Keep::All {
            return Ok(drafter.keep_hand_written(draft, keep, self.source)?);
        }
        let loss = plan.check_for_loss(&draft).err();
        // Old checks are no stand-in for the block that RUN lines disagree on.
        if let Some(Loss::Function(gap)) = &loss
            && gap.is_conflict
            && (!plan.is_conversion()
                || plan
                    .gaps(&draft)
                    .iter()
                    .any(|it| it.function == gap.function))
        {
            return Err(Loss::Function(gap.clone()).into());
        }
        let may_skip_tracing =
            plan.is_conversion() && plan.functions().is_empty() && !self.may_fail();
        if may_skip_tracing && drafter.is_hopeless(&draft, self.source)? {
            // Its RUN lines will say why.
            return loss.map_or(Ok(draft), |loss| Err(loss.into()));
        }
        let size = draft.text().len();
        let draft = drafter.keep_hand_written(draft, keep, self.source)?;
        if loss.is_some() || draft.text().len() != size || !plan.dropped_checks(&draft).is_empty() {
            plan.check_for_loss(&draft)?;
        }
        Ok(draft)
    }

    fn verify(self, new: &Source<'_>, draft: &Draft, generated: &[usize]) -> Result<Tried, Fault> {
        let mut update = self.update(draft);
        let may_lack_checker = new.assignment.bench.policy().skips_verifying;
        let trial = Trial {
            old: self.old,
            new,
            generated,
        };
        let failure = match trial.verify() {
            Ok(warnings) => {
                let bench = &new.assignment.bench;
                if warnings.is_empty() && self.old.revision.is_expected_to_fail(bench) {
                    update.warnings.push(Warning::NowPasses);
                }
                update.warnings.extend(warnings);
                None
            }
            Err(fault) if fault.kind.is_lack_of_checker() && may_lack_checker => None,
            Err(fault) if fault.kind.may_depend_on_draft() => Some(fault),
            Err(fault) => return Err(fault),
        };
        Ok(Tried { update, failure })
    }

    fn update(self, draft: &Draft) -> Update {
        let plan = &self.source.plan;
        let gaps = plan.gaps(draft).into_iter().map(Warning::Unchecked);
        let dropped = plan.dropped_checks(draft).into_iter().map(Warning::Dropped);
        Update {
            text: draft.text().to_vec().into(),
            is_final: false,
            warnings: gaps
                .chain(dropped)
                .chain(self.source.commands.warnings())
                .collect(),
        }
    }
}
