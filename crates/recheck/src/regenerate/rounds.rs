//! The rounds that take a test to a text which one more would not change.

use recheck_checks::{Demands, Plan, PrefixGoal, Request, Tools};

use crate::error::{Fault, moved_line};
use crate::outcome::{Conclusion, Update};
use crate::text::TestText;
use crate::{ErrorKind, SkipReason, Warning};

/// How many further rounds may still change a new text.
const MAX_ROUNDS: usize = 3;

/// Regenerates the whole of `text`, whose plan is `plan`.
pub(super) fn regenerate(text: &TestText<'_>, plan: &Plan<'_>) -> Result<Conclusion, Fault> {
    let policy = text.test.policy();
    let Some(goal) = policy.prefixes else {
        return settle(text, plan.request(), round(text, plan, text)?);
    };
    let first = match with_prefixes(text, plan, PrefixGoal::Fix)? {
        Some(conclusion) => conclusion,
        None => round(text, plan, text)?,
    };

    // Only in a regenerated test is it clear which prefixes are idle, and which hand-written checks rely on one.
    let request = plan.request();
    let mut update = match (first, goal) {
        (Conclusion::Stale(update), PrefixGoal::Fix) => update,
        (Conclusion::Stale(update), _) => edit_prefixes(text, request, update, |new, its_plan| {
            Ok(its_plan.choose_prefixes(new, goal)?)
        })?,
        (first @ Conclusion::Unchanged(_), PrefixGoal::Optimize) => {
            match with_prefixes(text, plan, goal)? {
                Some(Conclusion::Stale(update)) => update,
                other => return Ok(other.unwrap_or(first)),
            }
        }
        (other, _) => return Ok(other),
    };
    update = edit_prefixes(text, request, update, |_, its_plan| {
        Ok(its_plan.tidy_prefixes(plan))
    })?;
    update = edit_prefixes(text, request, update, |_, its_plan| {
        Ok(its_plan.restore_prefix_names(plan))
    })?;
    if !policy.accepts_loss {
        refuse_idle_runs(text, plan, &update)?;
    }
    settle(text, request, Conclusion::Stale(update))
}

/// Regenerates `text` once, and compares the result with `old`, which may have other prefixes.
fn round(text: &TestText<'_>, plan: &Plan<'_>, old: &TestText<'_>) -> Result<Conclusion, Fault> {
    let policy = text.test.policy();
    let mut demands = Demands::default();
    demands.accepts_loss = policy.accepts_loss;
    demands.skips_verifying = policy.skips_verifying;
    demands.is_expected_to_fail = text.is_expected_to_fail();
    demands.settles_disagreements = policy.prefixes.is_some();

    let result = plan.regenerate(text, demands).map_err(Fault::from);
    let is_unchanged = result.as_ref().is_ok_and(|new| new.text == old.bytes());
    if !demands.is_unguarded() {
        let has_runs = result.as_ref().map_or(true, |new| !new.runs.is_empty());
        if !has_runs && let Some(reason) = text.explain_lack_of_runs()? {
            return Ok(Conclusion::Skipped(reason));
        } else if !has_runs && is_unchanged {
            return Ok(Conclusion::Skipped(SkipReason::NoRunLine));
        } else if !is_unchanged && let Some(reason) = text.explain_unusable_runs(plan)? {
            return Ok(Conclusion::Skipped(reason));
        }
    }
    let mut new = result?;
    if is_unchanged {
        new.warnings.retain(Warning::is_standing);
        return Ok(Conclusion::Unchanged(new.warnings));
    }
    new.warnings.extend(text.tool_messages());
    Ok(Conclusion::Stale(Update {
        text: new.text.into(),
        is_final: new.is_final,
        warnings: new.warnings,
    }))
}

/// `update`, after an `edit` of its prefixes and another round.
fn edit_prefixes(
    old: &TestText<'_>,
    request: &Request,
    update: Update,
    edit: impl FnOnce(&TestText<'_>, &Plan<'_>) -> Result<Option<Vec<u8>>, Fault>,
) -> Result<Update, Fault> {
    let new = old.with(&update.text);
    let Some(edited) = edit(&new, &new.plan(request)?)? else {
        return Ok(update);
    };
    let edited = new.with(&edited);
    Ok(match round(&edited, &edited.plan(request)?, &new)? {
        Conclusion::Stale(later) => update.then(later),
        _ => update,
    })
}

/// No choice of prefixes gives checks to a run whose output has no function, and the footer would hide that.
fn refuse_idle_runs(old: &TestText<'_>, plan: &Plan<'_>, update: &Update) -> Result<(), Fault> {
    let were_idle = plan.idle_runs();
    let idle = old.with(&update.text).plan(plan.request())?.idle_runs();
    match idle.into_iter().find(|run| !were_idle.contains(run)) {
        Some(run) => Err(Fault::at(old.runs()[run].line, ErrorKind::IdleRun)),
        None => Ok(()),
    }
}

/// A round with prefixes as `goal` wants them, or `None` if they already are.
fn with_prefixes(
    old: &TestText<'_>,
    plan: &Plan<'_>,
    goal: PrefixGoal,
) -> Result<Option<Conclusion>, Fault> {
    let Some(edited) = plan.choose_prefixes(old, goal)? else {
        return Ok(None);
    };
    let edited = old.with(&edited);
    round(&edited, &edited.plan(plan.request())?, old).map(Some)
}

/// Regenerates a new text until that changes nothing. What was just written must be up to date, and a
/// test with a header is read by other rules than one without.
fn settle(
    old: &TestText<'_>,
    request: &Request,
    conclusion: Conclusion,
) -> Result<Conclusion, Fault> {
    let mut update = match conclusion {
        Conclusion::Stale(mut update) if *update.text == old.bytes() => {
            update.warnings.retain(Warning::is_standing);
            return Ok(Conclusion::Unchanged(update.warnings));
        }
        Conclusion::Stale(update) if !update.is_final => update,
        other => return Ok(other),
    };
    for _ in 0..MAX_ROUNDS {
        let text = old.with(&update.text);
        let conclusion = round(&text, &text.plan(request)?, &text);
        match conclusion.map_err(|fault| fault.in_text(&text, old))? {
            Conclusion::Stale(later) if *later.text == old.bytes() => {
                return Ok(Conclusion::Unchanged(Vec::new()));
            }
            Conclusion::Stale(mut later) => {
                for line in later.warnings.iter_mut().flat_map(Warning::lines_mut) {
                    *line = moved_line(*line, text.bytes(), old.bytes()).unwrap_or(*line);
                }
                update = update.then(later);
            }
            Conclusion::Unchanged(_) | Conclusion::Skipped(_) => {
                return Ok(Conclusion::Stale(update));
            }
        }
    }
    Err(recheck_checks::Error::Unsettled.into())
}

/// Changes no more than it takes for lit to pass the test.
pub(super) fn mend(text: &TestText<'_>, plan: &Plan<'_>) -> Result<Conclusion, Fault> {
    let Some(failure) = text
        .first_failure()?
        .filter(|_| !text.is_expected_to_fail())
    else {
        return Ok(Conclusion::Unchanged(Vec::new()));
    };
    if let Some(update) = mend_functions(text, plan)? {
        return Ok(Conclusion::Stale(update));
    }
    match regenerate(text, plan)? {
        Conclusion::Unchanged(_) => Err(Fault {
            kind: failure.kind.into_unmendable(),
            ..failure
        }),
        conclusion => Ok(conclusion),
    }
}

/// Regenerates the failing functions alone, unless the test would still fail, as where variables tie them to others.
fn mend_functions(text: &TestText<'_>, plan: &Plan<'_>) -> Result<Option<Update>, Fault> {
    if !plan.functions().is_empty() || text.test.policy().prefixes.is_some() {
        return Ok(None);
    }
    let Some(functions) = plan
        .failing_functions(text)?
        .filter(|names| !names.is_empty())
    else {
        return Ok(None);
    };
    let mut request = plan.request().clone();
    request.functions = functions;
    let attempt = || -> Result<Option<Update>, Fault> {
        let Conclusion::Stale(update) = round(text, &text.plan(&request)?, text)? else {
            return Ok(None);
        };
        Ok(text
            .with(&update.text)
            .first_failure()?
            .is_none()
            .then_some(update))
    };
    match attempt() {
        // The checks of a hand-written test's passing functions are not ours to replace.
        Err(fault) if !fault.kind.is_interruption() && !plan.is_conversion() => Ok(None),
        result => result,
    }
}

impl Fault {
    /// This fault of a round on `text`, with the number that its check has in the `original`.
    fn in_text(self, text: &TestText<'_>, original: &TestText<'_>) -> Self {
        match self.kind {
            ErrorKind::Loss(_) => self.moved(text.bytes(), original.bytes()),
            _ => self,
        }
    }
}

impl Update {
    /// The text of a `later` round, with the warnings of both that still hold. Those of the earlier
    /// round come first, as they have the line numbers that the user knows.
    fn then(self, mut later: Self) -> Self {
        let is_about_text = |warning: &Warning| {
            matches!(
                warning,
                Warning::Unchecked(_) | Warning::Idle { .. } | Warning::ToolSaid { .. }
            )
        };
        let mut warnings = self.warnings;
        warnings.retain(|warning| !is_about_text(warning));
        later.warnings.retain(|warning| {
            is_about_text(warning)
                || matches!(warning, Warning::Dropped(_) | Warning::Unanchored(_))
        });
        warnings.append(&mut later.warnings);
        Self { warnings, ..later }
    }
}
