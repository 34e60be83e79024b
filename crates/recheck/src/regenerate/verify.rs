//! Tries every RUN line on a new text, as lit would.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use recheck_run::{Error as RunError, Failure};

use super::source::Source;
use crate::error::Fault;
use crate::revision::Revision;
use crate::{ErrorKind, Warning};

/// The index of each RUN line that does not pass, with the reason.
fn failures(source: &Source<'_>) -> Vec<(usize, RunError)> {
    let lines = (0..source.revision.script.lines.len()).into_par_iter();
    let try_line = |line| Some((line, source.commands.try_line(line).err()?));
    lines.with_max_len(1).filter_map(try_line).collect()
}

/// Why lit fails this text, if it does. A RUN line that cannot be tried says nothing.
pub(super) fn first_failure(source: &Source<'_>) -> Result<Option<Fault>, Fault> {
    for (line, error) in failures(source) {
        let is_failure = matches!(error, RunError::Failed(_));
        let fault = fault(source, line, error);
        if is_failure {
            return Ok(Some(fault));
        } else if fault.kind.is_lack_of_checker() || fault.kind.is_interruption() {
            return Err(fault);
        }
    }
    Ok(None)
}

fn fault(source: &Source<'_>, line: usize, error: RunError) -> Fault {
    let kind = match error {
        RunError::Failed(failure) if failure.program == "FileCheck" => ErrorKind::Rejected(failure),
        other => ErrorKind::Run(other),
    };
    Fault::at(number(source, line), kind)
}

/// The number by which the user knows the RUN line with this index.
fn number(source: &Source<'_>, line: usize) -> usize {
    let lines = &source.assignment.original.script.lines;
    lines.get(line).map_or(1, |line| line.number)
}

pub(super) struct Trial<'t> {
    /// The last text that was accepted, or the one on disk.
    pub(super) old: &'t Source<'t>,
    pub(super) new: &'t Source<'t>,
    /// The runs that checks were generated for.
    pub(super) generated: &'t [usize],
}

impl Trial<'_> {
    /// Fails if a RUN line rejects new checks, or passed before and does not now. Warns of the others.
    pub(super) fn verify(&self) -> Result<Vec<Warning>, Fault> {
        let mut warnings = Vec::new();
        for (line, error) in failures(self.new) {
            let number = number(self.new, line);
            let runs = self.runs_with_new_checks(self.new.revision, line);
            let fails_anyway = |failure: &Failure| Warning::FailsAnyway {
                line: number,
                message: failure.message.clone(),
            };
            match error {
                RunError::Cancelled => return Err(ErrorKind::Run(error).into()),
                RunError::Failed(failure) if runs.is_empty() => {
                    if self.old.commands.try_line(line).is_ok() {
                        return Err(Fault::at(number, ErrorKind::Broken(Arc::clone(&failure))));
                    }
                    warnings.push(fails_anyway(&failure));
                }
                RunError::Failed(failure) if self.lacks_only_checks(&runs)? => {
                    warnings.push(fails_anyway(&failure))
                }
                RunError::Failed(_) if self.fails_only_elsewhere()? => {
                    warnings.push(Warning::OthersStale { line: number })
                }
                error if runs.is_empty() => warnings.push(Warning::NotTried {
                    line: number,
                    reason: error.to_string(),
                }),
                error => return Err(fault(self.new, line, error)),
            }
        }
        Ok(warnings)
    }

    /// The runs on a RUN line that share a prefix with one that checks were generated for.
    fn runs_with_new_checks(&self, revision: &Revision, line: usize) -> Vec<usize> {
        let prefixes = self
            .generated
            .iter()
            .flat_map(|&run| revision.runs[run].prefixes())
            .collect_vec();
        let is_on_line = |run: usize| revision.script.steps[revision.steps[run]].line == line;
        let shares = |run: usize| {
            revision.runs[run]
                .prefixes()
                .iter()
                .any(|it| prefixes.contains(it))
        };
        (0..revision.runs.len())
            .filter(|&run| is_on_line(run) && shares(run))
            .collect()
    }

    /// Whether `runs` pass but for prefixes that have no check, and had none before.
    fn lacks_only_checks(&self, runs: &[usize]) -> Result<bool, Fault> {
        let [were_unused, are_unused] = [self.old, self.new].map(|it| it.plan.unused_prefixes());
        let prefixes = runs
            .iter()
            .flat_map(|&run| self.new.revision.runs[run].prefixes());
        let unused = prefixes
            .filter(|it| are_unused.contains(&it.as_str()))
            .collect_vec();
        if unused.is_empty() || !unused.iter().all(|it| were_unused.contains(&it.as_str())) {
            return Ok(false);
        }
        let commands = &self.new.commands;
        for (&run, output) in runs.iter().zip(commands.capture(runs)?) {
            let answer = commands.ask_checker(
                run,
                &self.new.revision.file,
                output,
                &["--allow-unused-prefixes"],
            )?;
            if !answer.status.success() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether only some functions were asked for, and all that fail are others that failed before.
    fn fails_only_elsewhere(&self) -> Result<bool, Fault> {
        let asked = self.new.plan.functions();
        if asked.is_empty() {
            return Ok(false);
        }
        let (Some(before), Some(now)) =
            (self.old.failing_functions()?, self.new.failing_functions()?)
        else {
            return Ok(false);
        };
        Ok(!now.is_empty()
            && now
                .iter()
                .all(|name| before.contains(name) && !asked.contains(name)))
    }
}
