//! Tries every RUN line on a text, as lit would.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use recheck_checks::{Plan, Run, ToolError, Tools};
use recheck_run::{Error as RunError, Failure};

use super::TestText;
use crate::error::Fault;
use crate::{ErrorKind, Warning};

impl Tools for TestText<'_> {
    fn runs(&self) -> &[Run] {
        &self.own.runs
    }

    fn for_text(&self, text: &[u8]) -> Result<Self, ToolError> {
        let other = self.with(text);
        match other.own.script.first_new_directive(&self.own.script) {
            Some(directive) => Err(Fault::from(ErrorKind::NewDirective(directive)).into()),
            None => Ok(other),
        }
    }

    fn try_run_lines(
        &self,
        plan: &Plan<'_>,
        generated: &[usize],
    ) -> Result<Vec<Warning>, ToolError> {
        let mut warnings = match self.verify(plan, generated) {
            Err(fault) if fault.kind.is_lack_of_checker() && self.test.policy().skips_verifying => {
                return Ok(Vec::new());
            }
            result => result?,
        };
        if warnings.is_empty() && self.is_expected_to_fail() {
            warnings.push(Warning::NowPasses);
        }
        Ok(warnings)
    }

    fn may_depend_on_text(error: &ToolError) -> bool {
        let fault = error.downcast_ref::<Fault>();
        fault.is_some_and(|fault| fault.kind.may_depend_on_text())
    }
}

impl TestText<'_> {
    /// Why lit fails this text, if it does. A RUN line that cannot be tried says nothing.
    pub(crate) fn first_failure(&self) -> Result<Option<Fault>, Fault> {
        for (line, error) in self.failures() {
            let is_failure = matches!(error, RunError::Failed(_));
            let fault = self.fault_in_line(line, error);
            if is_failure {
                return Ok(Some(fault));
            } else if fault.kind.is_lack_of_checker() || fault.kind.is_interruption() {
                return Err(fault);
            }
        }
        Ok(None)
    }

    /// Why lit fails this text although its checks are up to date, if it does.
    pub(crate) fn why_lit_fails(&self) -> Result<Option<Warning>, Fault> {
        Ok(match (self.first_failure()?, self.is_expected_to_fail()) {
            (Some(Fault { line, kind }), false) => Some(Warning::NeedsPerson {
                line: line.unwrap_or(1),
                message: kind
                    .failure()
                    .map_or_default(|failure| failure.message.clone()),
            }),
            (None, true) => Some(Warning::NowPasses),
            _ => None,
        })
    }

    /// The index of each RUN line that does not pass, with the reason.
    fn failures(&self) -> Vec<(usize, RunError)> {
        let lines = (0..self.own.script.lines.len()).into_par_iter();
        let try_line = |line| Some((line, self.try_line(line).err()?));
        lines.with_max_len(1).filter_map(try_line).collect()
    }

    pub(crate) fn try_line(&self, line: usize) -> Result<(), RunError> {
        self.test
            .session
            .try_line(&self.own.file, &self.script(), line)
    }

    fn fault_in_line(&self, line: usize, error: RunError) -> Fault {
        let kind = match error {
            RunError::Failed(failure) if failure.program == "FileCheck" => {
                ErrorKind::Rejected(failure)
            }
            other => ErrorKind::Run(other),
        };
        Fault::at(self.number_of(line), kind)
    }

    /// The number by which the user knows the RUN line with this index.
    fn number_of(&self, line: usize) -> usize {
        let lines = &self.original.script.lines;
        lines.get(line).map_or(1, |line| line.number)
    }

    /// Fails if a RUN line rejects new checks, or passed before and does not now. Warns of the others.
    fn verify(&self, plan: &Plan<'_>, generated: &[usize]) -> Result<Vec<Warning>, Fault> {
        let mut warnings = Vec::new();
        for (line, error) in self.failures() {
            let (number, runs) = (
                self.number_of(line),
                self.runs_with_new_checks(line, generated),
            );
            let fails_anyway = |failure: &Failure| Warning::FailsAnyway {
                line: number,
                message: failure.message.clone(),
            };
            warnings.push(match error {
                RunError::Cancelled => return Err(ErrorKind::Run(error).into()),
                RunError::Failed(failure) if runs.is_empty() => {
                    if self.original().try_line(line).is_ok() {
                        return Err(Fault::at(number, ErrorKind::Broken(Arc::clone(&failure))));
                    }
                    fails_anyway(&failure)
                }
                RunError::Failed(failure) if self.lacks_only_checks(plan, &runs)? => {
                    fails_anyway(&failure)
                }
                RunError::Failed(_) if self.fails_only_elsewhere(plan)? => {
                    Warning::OthersStale { line: number }
                }
                error if runs.is_empty() => Warning::NotTried {
                    line: number,
                    reason: error.to_string(),
                },
                error => return Err(self.fault_in_line(line, error)),
            });
        }
        let is_others = |warning: &Warning| matches!(warning, Warning::OthersStale { .. });
        warnings.dedup_by(|one, other| is_others(one) && is_others(other));
        Ok(warnings)
    }

    /// The runs on a RUN line that share a prefix with one of the `generated` runs.
    fn runs_with_new_checks(&self, line: usize, generated: &[usize]) -> Vec<usize> {
        let runs = self.runs();
        let prefixes = generated
            .iter()
            .flat_map(|&run| runs[run].prefixes())
            .collect_vec();
        let is_on_line = |run: usize| self.line_of(run) == line;
        let shares_prefix = |run: usize| {
            runs[run]
                .prefixes()
                .iter()
                .any(|prefix| prefixes.contains(prefix))
        };
        (0..runs.len())
            .filter(|&run| is_on_line(run) && shares_prefix(run))
            .collect()
    }

    /// Whether `runs` pass but for prefixes that have no check, and had none before.
    fn lacks_only_checks(&self, plan: &Plan<'_>, runs: &[usize]) -> Result<bool, Fault> {
        let original = self.original();
        let (old, new) = (original.plan(plan.request())?, self.plan(plan.request())?);
        let (were_unused, are_unused) = (old.unused_prefixes(), new.unused_prefixes());
        let prefixes = runs.iter().flat_map(|&run| self.runs()[run].prefixes());
        let unused = prefixes
            .filter(|prefix| are_unused.contains(&prefix.as_str()))
            .collect_vec();
        if unused.is_empty()
            || !unused
                .iter()
                .all(|prefix| were_unused.contains(&prefix.as_str()))
        {
            return Ok(false);
        }
        let answers = self.ask_checkers(runs, &["--allow-unused-prefixes"])?;
        Ok(answers.iter().all(|answer| answer.status.success()))
    }

    /// Whether only some functions were asked for, and all that fail are others that failed before.
    fn fails_only_elsewhere(&self, plan: &Plan<'_>) -> Result<bool, Fault> {
        let asked = plan.functions();
        if asked.is_empty() {
            return Ok(false);
        }
        let request = plan.request();
        let failing = |text: &Self| text.plan(request)?.failing_functions(text);
        let (before, now) = rayon::join(|| failing(&self.original()), || failing(self));
        let (Some(before), Some(now)) = (before?, now?) else {
            return Ok(false);
        };
        Ok(!now.is_empty()
            && now
                .iter()
                .all(|name| before.contains(name) && !asked.contains(name)))
    }
}
