//! Takes one test from its old text to a verdict.

mod assignment;
mod commands;
mod round;
mod rounds;
mod source;
mod verify;

use std::sync::Arc;

use itertools::Itertools;
use recheck_checks::{Release, Request};
use recheck_run::TestFile;

use crate::error::Fault;
use crate::outcome::{Findings, Update, Verdict};
use crate::project::Project;
use crate::revision::Revision;
use crate::settings::Policy;
use crate::workbench::Workbench;
use crate::{ErrorKind, SkipReason, conflict};
use assignment::Assignment;
use commands::Commands;
use source::Source;

/// What is asked of the tests of a project, but for the release.
pub(crate) fn request(policy: &Policy, project: &Project) -> Request {
    let mut request = policy.request.clone();
    for (script, declaration) in &project.generators {
        request
            .generators
            .entry(script.clone())
            .or_insert_with(|| declaration.clone());
    }
    request
}

/// The verdict on a test, whose conflicts, if any, are resolved first.
pub(crate) fn run(
    bench: Workbench<'_>,
    test: TestFile,
    findings: &mut Findings,
) -> Result<Verdict, Fault> {
    let request = request(bench.policy(), bench.project);
    let revision = |text: &[u8]| {
        Revision::new(
            &bench,
            TestFile::new(test.path().into(), text.to_vec().into(), None),
        )
    };
    let merged = conflict::merge(test.path(), test.text(), &request, &|text| {
        revision(text).runs
    });
    let merged = merged.map_err(|error| Fault {
        line: error.line(),
        kind: ErrorKind::Conflict(error),
    })?;
    let Some(merged): Option<Vec<u8>> = merged else {
        return explained(bench, request, &Revision::new(&bench, test), findings);
    };

    let original = revision(&merged);
    match explained(bench, request, &original, findings) {
        Ok(Verdict::Unchanged(_)) => Ok(Verdict::Stale(Update {
            text: Arc::clone(original.file.text()),
            is_final: true,
            warnings: Vec::new(),
        })),
        Ok(Verdict::Skipped(reason)) => Err(ErrorKind::ConflictSkipped(reason).into()),
        Ok(verdict) => Ok(verdict),
        Err(fault) => Err(fault.moved(&merged, test.text())),
    }
}

/// Tells a fault from a reason to skip the test.
fn explained(
    bench: Workbench<'_>,
    request: Request,
    original: &Revision,
    findings: &mut Findings,
) -> Result<Verdict, Fault> {
    use recheck_checks::Error::{NoRunLine, Skipped};
    if let Some(reason) = bench.reason_to_skip(&original.file, &original.script) {
        return Ok(Verdict::Skipped(reason));
    }
    let verdict = regenerate(bench, request, original, findings);
    let fault = match (verdict, bench.reason_to_distrust()) {
        (Ok(Verdict::Stale(_)) | Err(_), Some(reason)) => return Ok(Verdict::Skipped(reason)),
        (Err(fault), None) => fault,
        (verdict, _) => return verdict,
    };
    let has_byte_order_mark = original.file.text().starts_with("\u{feff}".as_bytes());
    let skip = match &fault.kind {
        ErrorKind::Checks(Skipped(skip)) => Some(SkipReason::Header(skip.clone())),
        ErrorKind::Checks(NoRunLine(..)) => original.explain_lack_of_runs()?,
        ErrorKind::Run(recheck_run::Error::Failed(failure))
            if has_byte_order_mark && failure.program != "clang" =>
        {
            return Err(Fault::at(
                1,
                ErrorKind::ByteOrderMark(failure.program.clone()),
            ));
        }
        _ => None,
    };
    skip.map(Verdict::Skipped).ok_or(fault)
}

fn regenerate(
    bench: Workbench<'_>,
    mut request: Request,
    original: &Revision,
    findings: &mut Findings,
) -> Result<Verdict, Fault> {
    let (major, origin) = {
        let plan = original.plan(&request)?;
        findings.tool = bench.find_tool(&plan, &original.script)?;
        let stated = [
            (bench.policy().llvm_release, "as asked"),
            (bench.project.llvm_release, "as recheck.toml says"),
            (bench.project.llvm_version, "as the checkout says"),
        ];
        let stated = stated.into_iter().find(|(major, _)| major.is_some());
        // The session keeps the outputs, which are the same for every release.
        let run_tools = || {
            let runs = original
                .runs
                .iter()
                .positions(|run| plan.manages_any(&run.prefixes()));
            drop(Commands::new(&bench, &plan, original, original).capture(&runs.collect_vec()));
        };
        stated.unwrap_or_else(|| (bench.llvm_version_of_tool(run_tools), "as the tool says"))
    };
    request.release = major.map(Release::serving).unwrap_or_default();
    if bench.settings().keeps_commands {
        let origin = major.map_or("by default", |_| origin);
        findings.notes.push(format!(
            "following the scripts of LLVM {}, {origin}",
            request.release
        ));
    }

    let source = Source::new(
        Assignment {
            bench,
            request: &request,
            original,
        },
        original,
    )?;
    let verdict = if bench.policy().is_for_failing_only {
        rounds::mend(&source)?
    } else {
        rounds::regenerate(&source)?
    };
    if bench.settings().keeps_commands && matches!(verdict, Verdict::Stale(_)) {
        findings.old_text_passes = verify::first_failure(&source)
            .ok()
            .map(|failure| failure.is_none());
    }
    Ok(verdict)
}
