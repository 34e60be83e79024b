//! The rounds that take a test to a text which one more would not change.

use recheck_checks::PrefixGoal;

use super::assignment::Assignment;
use super::round::Round;
use super::source::Source;
use super::verify;
use crate::error::Fault;
use crate::outcome::{Update, Verdict};
use crate::{ErrorKind, Warning};

/// How many further rounds may still change a new text.
const MAX_ROUNDS: usize = 3;

pub(super) fn regenerate(source: &Source<'_>) -> Result<Verdict, Fault> {
    let (assignment, policy) = (source.assignment, source.assignment.bench.policy());
    let first = match policy.prefixes {
        Some(_) => with_prefixes(source, PrefixGoal::Fix)?,
        None => None,
    };
    let mut verdict = first.map_or_else(|| Round::from(source).run(), Ok)?;

    // Only in a regenerated test is it clear which prefixes are idle, and which hand-written checks rely on one.
    verdict = match (policy.prefixes, verdict) {
        (Some(goal), Verdict::Stale(update)) => {
            let goal = if goal == PrefixGoal::Fix {
                PrefixGoal::Tidy
            } else {
                goal
            };
            let revision = assignment.revision(&update.text);
            let later = with_prefixes(&Source::new(assignment, &revision)?, goal)?;
            Verdict::Stale(match later {
                Some(Verdict::Stale(later)) => update.then(later),
                _ => update,
            })
        }
        (Some(goal @ PrefixGoal::Optimize), unchanged @ Verdict::Unchanged(_)) => {
            with_prefixes(source, goal)?.unwrap_or(unchanged)
        }
        (_, verdict) => verdict,
    };
    if let (Some(_), Verdict::Stale(update), false) =
        (policy.prefixes, &verdict, policy.accepts_loss)
    {
        refuse_idle_runs(source, update)?;
    }
    match verdict {
        Verdict::Stale(update) if !policy.is_unguarded() && !update.is_final => {
            settle(source, update)
        }
        verdict => Ok(verdict),
    }
}

/// No choice of prefixes gives checks to a run whose output has no function, and the footer would hide that.
fn refuse_idle_runs(old: &Source<'_>, update: &Update) -> Result<(), Fault> {
    let revision = old.assignment.revision(&update.text);
    let were_idle = old.plan.idle_runs();
    let idle = revision.plan(old.assignment.request)?.idle_runs();
    match idle.into_iter().find(|run| !were_idle.contains(run)) {
        Some(run) => Err(Fault::at(old.revision.runs[run].line, ErrorKind::IdleRun)),
        None => Ok(()),
    }
}

/// A round with prefixes as `goal` wants them, or `None` if they already are.
fn with_prefixes(old: &Source<'_>, goal: PrefixGoal) -> Result<Option<Verdict>, Fault> {
    let Some(text) = old.drafter()?.choose_prefixes(goal)? else {
        return Ok(None);
    };
    let revision = old.assignment.revision(&text);
    let source = &Source::new(old.assignment, &revision)?;
    Round { old, source }.run().map(Some)
}

/// What was just written must be up to date, and a test with a header is read by other rules than one without.
fn settle(source: &Source<'_>, mut update: Update) -> Result<Verdict, Fault> {
    for _ in 0..MAX_ROUNDS {
        let revision = source.assignment.revision(&update.text);
        match Round::from(&Source::new(source.assignment, &revision)?).run() {
            Ok(Verdict::Stale(later)) if *later.text == source.text() => {
                return Ok(Verdict::Unchanged(Vec::new()));
            }
            Ok(Verdict::Stale(later)) => update = update.then(later),
            Err(fault) if fault.kind.is_interruption() => return Err(fault),
            // A later round that finds no sound text leaves this one, which is.
            _ => return Ok(Verdict::Stale(update)),
        }
    }
    Err(ErrorKind::Unsettled.into())
}

/// Changes no more than it takes for lit to pass the test.
pub(super) fn mend(source: &Source<'_>) -> Result<Verdict, Fault> {
    let assignment = source.assignment;
    let failure = verify::first_failure(source)?;
    let Some(failure) = failure.filter(|_| !source.revision.is_expected_to_fail(&assignment.bench))
    else {
        return Ok(Verdict::Unchanged(Vec::new()));
    };
    if let Some(update) = mend_functions(source)? {
        return Ok(Verdict::Stale(update));
    }
    match regenerate(source)? {
        Verdict::Unchanged(_) => Err(Fault {
            kind: failure.kind.into_unmendable(),
            ..failure
        }),
        verdict => Ok(verdict),
    }
}

/// Regenerates the failing functions alone, unless the test would still fail, as where variables tie them to others.
fn mend_functions(source: &Source<'_>) -> Result<Option<Update>, Fault> {
    let assignment = source.assignment;
    if source.plan.is_conversion()
        || !source.plan.functions().is_empty()
        || assignment.bench.policy().prefixes.is_some()
    {
        return Ok(None);
    }
    let Some(functions) = source.failing_functions()?.filter(|it| !it.is_empty()) else {
        return Ok(None);
    };
    let mut request = assignment.request.clone();
    request.functions = functions;
    let assignment = Assignment {
        request: &request,
        ..assignment
    };
    let attempt = || -> Result<Option<Update>, Fault> {
        let Verdict::Stale(update) =
            Round::from(&Source::new(assignment, source.revision)?).run()?
        else {
            return Ok(None);
        };
        let failure = verify::first_failure(&Source::new(
            assignment,
            &assignment.revision(&update.text),
        )?)?;
        Ok(failure.is_none().then_some(update))
    };
    match attempt() {
        Err(fault) if !fault.kind.is_interruption() => Ok(None),
        result => result,
    }
}

impl Update {
    /// The text of a `later` round, with what was lost on the way there.
    fn then(self, later: Self) -> Self {
        let is_about_old_text =
            |warning: &Warning| matches!(warning, Warning::Dropped(_) | Warning::NowPasses);
        let mut warnings = later.warnings;
        warnings.retain(|warning| !is_about_old_text(warning));
        warnings.extend(self.warnings.into_iter().filter(is_about_old_text));
        Self { warnings, ..later }
    }
}
