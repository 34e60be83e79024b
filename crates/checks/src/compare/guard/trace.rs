//! Asks FileCheck where the checks of a text match, also past those that fail.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::checks::{Check, Origin};
use super::dump::{Dump, Lines};
use crate::syntax::check_line::Directive;
use crate::{Shared, ToolError};

/// FileCheck gives up on a function at its first failure, so each round gets one step further in each.
const MAX_ROUNDS: usize = 16;

/// Runs FileCheck for the guards.
pub trait Checker {
    /// For each run and text of checks, what that run's FileCheck prints on stderr when it is given those
    /// checks, and the output of the tools for `test`. It is called with [`TRACE_ARGS`], and without any
    /// `--implicit-check-not`. Where there is no FileCheck, the answer is empty.
    ///
    /// # Errors
    ///
    /// Fails if a tool does. That FileCheck rejects the checks is no error.
    fn explain(
        &self,
        test: &[u8],
        questions: &[(usize, Vec<u8>)],
    ) -> Result<Vec<Shared>, ToolError>;
}

/// The arguments that make FileCheck say where each check matched.
pub const TRACE_ARGS: &[&str] = &[
    "-vv",
    "--dump-input=always",
    "--dump-input-filter=all",
    "--allow-unused-prefixes",
    "--color=0",
];

/// For callers who have no FileCheck. The guards then go by the look of each check.
pub(crate) struct NoChecker;

impl Checker for NoChecker {
    fn explain(&self, _: &[u8], _: &[(usize, Vec<u8>)]) -> Result<Vec<Shared>, ToolError> {
        Ok(Vec::new())
    }
}

/// What the checks of one text do with the output of one run. Checks go by the index of their line.
#[derive(Default)]
pub(super) struct Trace {
    /// What each check that holds matched or, for a `-NOT`, searched.
    pub(super) reach: FxHashMap<usize, Vec<Lines>>,
    pub(super) failed: FxHashSet<usize>,
    /// Whether no failure hides another.
    pub(super) is_complete: bool,
    /// The checks that were taken out to get further.
    silenced: FxHashSet<usize>,
}

impl Trace {
    /// Takes out the checks that failed, and those that are bound to fail with them.
    fn silence<'c>(&mut self, checks: impl Iterator<Item = &'c Check<'c>>) {
        let (mut was_silenced, mut is_stale_block) = (false, false);
        for check in checks {
            let is_generated = check.origin == Origin::Generator;
            is_stale_block &= check.parsed.directive != Directive::Label;
            let has_failed = self.failed.contains(&check.index);
            is_stale_block |= has_failed && is_generated;
            was_silenced = has_failed
                || is_stale_block && is_generated
                || was_silenced && check.parsed.directive.follows_on();
            self.silenced.extend(was_silenced.then_some(check.index));
        }
    }

    fn apply_to(&self, text: &[u8]) -> Vec<u8> {
        let mut kept = Vec::with_capacity(text.len());
        for (index, line) in text.lines_with_terminator().enumerate() {
            kept.extend_from_slice(if self.silenced.contains(&index) {
                b"\n"
            } else {
                line
            });
        }
        kept
    }
}

/// The checks of `text` at which FileCheck gives up, for any of `runs`.
pub(super) fn first_failures(
    checker: &dyn Checker,
    text: &[u8],
    runs: &[usize],
) -> Result<FxHashSet<usize>, ToolError> {
    let questions: Vec<_> = runs.iter().map(|&run| (run, text.to_vec())).collect();
    let answers = checker.explain(text, &questions)?;
    Ok(answers
        .iter()
        .flat_map(|answer| Dump::parse(answer).failed)
        .collect())
}

/// One trace for each of `runs`, which come with their prefixes. Without a FileCheck, no check has a reach.
pub(super) fn trace(
    checker: &dyn Checker,
    text: &[u8],
    checks: &[Check<'_>],
    runs: &[(usize, &[String])],
) -> Result<Vec<Trace>, ToolError> {
    let mut traces: Vec<Trace> = runs.iter().map(|_| Trace::default()).collect();
    let mut pending: Vec<usize> = (0..runs.len()).collect();
    for _ in 0..MAX_ROUNDS {
        let questions: Vec<_> = pending
            .iter()
            .map(|&at| (runs[at].0, traces[at].apply_to(text)))
            .collect();
        let answers = checker.explain(text, &questions)?;
        let mut unfinished = Vec::new();
        for (at, answer) in pending.into_iter().zip(answers) {
            let (dump, trace) = (Dump::parse(&answer), &mut traces[at]);
            trace.reach = dump.reach;
            trace.is_complete = dump.failed.is_empty();
            trace.failed.extend(dump.failed);
            let silenced = trace.silenced.len();
            trace.silence(checks.iter().filter(|check| check.is_for(runs[at].1)));
            unfinished.extend((trace.silenced.len() > silenced).then_some(at));
        }
        pending = unfinished;
        if pending.is_empty() {
            break;
        }
    }
    Ok(traces)
}
