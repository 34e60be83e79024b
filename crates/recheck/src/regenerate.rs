//! Takes one test from its old text to a conclusion.

mod rounds;

use itertools::Itertools;
use recheck_checks::{Plan, Release, Request, Tools};
use recheck_run::TestFile;

use crate::context::TestContext;
use crate::error::Fault;
use crate::outcome::{Conclusion, Findings, Update};
use crate::project::Project;
use crate::settings::Policy;
use crate::text::TestText;
use crate::{ErrorKind, SkipReason, conflict};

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

/// The conclusion on a test, whose conflicts, if any, are resolved first.
pub(crate) fn run(
    test: &TestContext<'_>,
    file: TestFile,
    findings: &mut Findings,
) -> Result<Conclusion, Fault> {
    let request = request(test.policy(), test.project);
    let in_memory = |text: &[u8]| {
        TestText::new(
            test,
            TestFile::new(file.path().into(), text.to_vec().into(), None),
        )
    };
    let merged = conflict::merge(file.path(), file.text(), &request, &|text| {
        in_memory(text).runs().into()
    });
    let merged = merged.map_err(|error| Fault {
        line: error.line(),
        kind: ErrorKind::Conflict(error),
    })?;
    let Some(merged) = merged else {
        return regenerate_or_skip(&TestText::new(test, file), request, findings);
    };
    match regenerate_or_skip(&in_memory(&merged), request, findings) {
        Ok(Conclusion::Unchanged(warnings)) => Ok(Conclusion::Stale(Update {
            text: merged.into(),
            is_final: true,
            warnings,
        })),
        Ok(Conclusion::Skipped(reason)) => Err(ErrorKind::ConflictSkipped(reason).into()),
        Ok(conclusion) => Ok(conclusion),
        Err(fault) => Err(fault.moved(&merged, file.text())),
    }
}

/// Regenerates a text, and turns each fault that is a reason to skip the test into that reason.
fn regenerate_or_skip(
    text: &TestText<'_>,
    request: Request,
    findings: &mut Findings,
) -> Result<Conclusion, Fault> {
    use recheck_checks::Error::{NoRunLine, Skipped};
    if let Some(reason) = text.reason_to_skip() {
        return Ok(Conclusion::Skipped(reason));
    }
    let fault = match (
        regenerate(text, request, findings),
        text.test.reason_to_distrust(),
    ) {
        (Ok(Conclusion::Stale(_)) | Err(_), Some(reason)) => {
            return Ok(Conclusion::Skipped(reason));
        }
        (Err(fault), None) => fault,
        (conclusion, _) => return conclusion,
    };
    let has_byte_order_mark = text.bytes().starts_with("\u{feff}".as_bytes());
    let skip = match &fault.kind {
        ErrorKind::Checks(Skipped(skip)) => Some(SkipReason::Header(skip.clone())),
        ErrorKind::Checks(NoRunLine(..)) => text.explain_lack_of_runs()?,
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
    skip.map(Conclusion::Skipped).ok_or(fault)
}

fn regenerate(
    text: &TestText<'_>,
    mut request: Request,
    findings: &mut Findings,
) -> Result<Conclusion, Fault> {
    let test = text.test;
    let stated = test.stated_release();
    request.release = stated.map_or(test.likely_release(), |(release, _)| release);
    let mut plan = text.plan(&request)?;
    findings.tool = test.find_tool(&plan, &text.script())?;
    let commands = &text.with_options_of(&plan);

    // Only a plan tells which tool to ask, so it is made again if the tool is of another release.
    let (release, origin) = stated.unwrap_or_else(|| release_of_tool(commands, &plan));
    let other_request;
    if release != request.release {
        other_request = {
            let mut other = request.clone();
            other.release = release;
            other
        };
        plan = text.plan(&other_request)?;
    }
    let conclusion = if test.policy().is_for_failing_only {
        rounds::mend(commands, &plan)?
    } else {
        rounds::regenerate(commands, &plan)?
    };
    if test.settings().keeps_commands {
        findings
            .notes
            .push(format!("following the scripts of LLVM {release}, {origin}"));
        if let Conclusion::Stale(_) = conclusion {
            findings.old_text_passes = commands
                .first_failure()
                .ok()
                .map(|failure| failure.is_none());
        }
    }
    Ok(conclusion)
}

/// The release of the tool under test, and how that was found.
fn release_of_tool(text: &TestText<'_>, plan: &Plan<'_>) -> (Release, &'static str) {
    let run_tools = || {
        let runs = text
            .runs()
            .iter()
            .positions(|run| plan.manages_any(&run.prefixes()));
        drop(text.capture(&runs.collect_vec()));
    };
    let release = text.test.release_of_tool(run_tools);
    release.map_or((Release::default(), "by default"), |release| {
        (release, "as the tool says")
    })
}
