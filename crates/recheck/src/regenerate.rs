//! Takes one test from its old text to a verdict.

mod commands;
mod source;

use std::borrow::Cow;
use std::path::PathBuf;

use recheck_checks::{PrefixGoal, Request};
use recheck_run::TestFile;

use crate::error::Fault;
use crate::outcome::{Update, Verdict};
use crate::project::Project;
use crate::revision::Revision;
use crate::settings::Policy;
use crate::workbench::Workbench;
use crate::{ErrorKind, SkipReason};
use source::Source;

/// What is asked of the tests of a project.
pub(crate) fn request<'a>(policy: &'a Policy, _project: &Project) -> Cow<'a, Request> {
    Cow::Borrowed(&policy.request)
}

/// Also sets `tool` to the program whose output is checked.
pub(crate) fn run(
    bench: Workbench<'_>,
    original: &Revision,
    tool: &mut Option<PathBuf>,
) -> Result<Verdict, Fault> {
    let mut go = || {
        let request = request(bench.policy(), bench.project);
        let source = Source::new(bench, &request, original, original)?;
        *tool = bench.find_tool(&source.plan, &original.file)?;
        if let Some(reason) = original.reason_to_skip(&bench)? {
            return Ok(Verdict::Skipped(reason));
        }
        regenerate(bench, &request, &source)
    };
    go().or_else(|fault| {
        let skip = match &fault.kind {
            ErrorKind::Checks(recheck_checks::Error::Skipped(skip)) => {
                Some(SkipReason::Header(skip.clone()))
            }
            ErrorKind::Checks(recheck_checks::Error::NoRunLine(..)) => {
                original.explain_lack_of_runs()?
            }
            ErrorKind::Run(recheck_run::Error::Failed(failure))
                if failure.program != "clang" && starts_with_mark(&original.file) =>
            {
                return Err(Fault::at(
                    1,
                    ErrorKind::ByteOrderMark(failure.program.clone()),
                ));
            }
            _ => original.excuse_for(&bench, &fault),
        };
        skip.map(Verdict::Skipped).ok_or(fault)
    })
}

fn starts_with_mark(test: &TestFile) -> bool {
    test.text().starts_with("\u{feff}".as_bytes())
}

fn regenerate(
    bench: Workbench<'_>,
    request: &Request,
    source: &Source<'_>,
) -> Result<Verdict, Fault> {
    let original = source.revision;
    if bench.policy().is_for_failing_only && source.still_passes()? {
        return Ok(Verdict::Unchanged);
    }
    let Some(goal) = bench.policy().prefixes else {
        return source.regenerate();
    };
    // Only in a regenerated test is it clear which hand-written checks are left to rely on a prefix.
    match (goal, source.regenerate_with_prefixes(PrefixGoal::Fix)?) {
        (PrefixGoal::Optimize, Verdict::Unchanged) => source.regenerate_with_prefixes(goal),
        (PrefixGoal::Optimize, Verdict::Stale(first)) => {
            let fixed = original.with_text(&bench, first.text.to_vec());
            Ok(
                match Source::new(bench, request, &fixed, original)?
                    .regenerate_with_prefixes(goal)?
                {
                    Verdict::Stale(second) => Verdict::Stale(Update {
                        warnings: first.warnings,
                        ..second
                    }),
                    other => other,
                },
            )
        }
        (_, fixed) => Ok(fixed),
    }
}
