//! One test: finds its tool, decides what is asked of it, and tells a failure from a reason to skip.

use std::path::PathBuf;

use recheck_checks::PrefixGoal;
use recheck_run::{Features, Session, Stage, TestFile, Toolbox};

use crate::basis::Basis;
use crate::builder::Policy;
use crate::error::Fault;
use crate::outcome::{Update, Verdict};
use crate::project::Project;
use crate::version::Version;
use crate::{ErrorKind, Regenerator, SkipReason, lock};

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) regenerator: &'a Regenerator,
    pub(crate) project: &'a Project,
    pub(crate) tools: &'a Toolbox,
    pub(crate) session: &'a Session<'a>,
}

impl<'a> Job<'a> {
    pub(crate) fn policy(&self) -> &'a Policy {
        &self.regenerator.settings.policy
    }

    /// Also sets `tool` to the program whose output is checked.
    pub(crate) fn run(&self, file: TestFile, tool: &mut Option<PathBuf>) -> Result<Verdict, Fault> {
        let original = Version::new(self, file);
        self.regenerate(&original, tool).or_else(|fault| {
            let skip = match &fault.kind {
                ErrorKind::Checks(recheck_checks::Error::Skipped(skip)) => {
                    Some(SkipReason::Header(skip.clone()))
                }
                ErrorKind::Checks(recheck_checks::Error::NoRunLine(_)) => {
                    return self.without_runs(&original)?.ok_or(fault);
                }
                ErrorKind::Run(recheck_run::Error::Failed(failure))
                    if failure.program != "clang"
                        && original.file.text().starts_with("\u{feff}".as_bytes()) =>
                {
                    return Err(Fault::at(
                        1,
                        ErrorKind::ByteOrderMark(failure.program.clone()),
                    ));
                }
                ErrorKind::Run(recheck_run::Error::Failed(_))
                | ErrorKind::Rejected(_)
                | ErrorKind::Loss(_) => {
                    let features = self.features(&original.file);
                    original
                        .script
                        .unmet_requirement(&|feature| features.has(feature))
                        .map(SkipReason::Unsupported)
                }
                _ => None,
            };
            skip.map(Verdict::Skipped).ok_or(fault)
        })
    }

    /// Tells why a test has no run to generate from, if its RUN lines say.
    pub(crate) fn without_runs(&self, test: &Version) -> Result<Option<Verdict>, Fault> {
        match test.unreadable_runs().next() {
            Some((_, fault)) => Err(fault),
            None if test.script.lines.is_empty() => {
                Err(recheck_checks::Error::NoRunLine(None).into())
            }
            None => Ok(test
                .dormant_runs()
                .next()
                .map(|run| Verdict::Skipped(SkipReason::Dormant(run.line)))),
        }
    }

    pub(crate) fn features<'v>(&'v self, test: &'v TestFile) -> Features<'v> {
        Features::new(self.session, test, &self.project.features)
    }

    fn regenerate(&self, original: &Version, tool: &mut Option<PathBuf>) -> Result<Verdict, Fault> {
        let basis = Basis::new(*self, original, original)?;
        *tool = self.find_tool(&basis)?;
        if self.policy().is_for_failing_only && basis.still_passes()? {
            return Ok(Verdict::Unchanged);
        }
        let Some(goal) = self.policy().prefixes else {
            return basis.regenerate();
        };
        // Only in a regenerated test is it clear which hand-written checks are left to rely on a prefix.
        let fixed = basis.regenerate_with_prefixes(PrefixGoal::Fix)?;
        match (goal, fixed) {
            (PrefixGoal::Optimize, Verdict::Unchanged) => basis.regenerate_with_prefixes(goal),
            (PrefixGoal::Optimize, Verdict::Stale(first)) => {
                let fixed = original.with_text(self, first.text.to_vec());
                Ok(
                    match Basis::new(*self, &fixed, original)?.regenerate_with_prefixes(goal)? {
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

    fn find_tool(&self, basis: &Basis<'_>) -> Result<Option<PathBuf>, Fault> {
        let usual = basis.plan.usual_tool();
        let name = if self.tools.overrides(usual) {
            usual
        } else {
            basis.plan.tool()
        };
        self.session.set_main_tool(name);
        let tool = self.session.tool(name).map_err(ErrorKind::Run)?;
        let Some(path) = tool.path() else {
            return Ok(None);
        };

        let folders = self.project.chosen_folders(&self.regenerator.settings);
        let is_chosen = self.tools.overrides(name)
            || folders.iter().any(|folder| path.parent() == Some(folder));
        if let Some(wanted) = self
            .project
            .llvm_version
            .filter(|_| !is_chosen && name == usual)
        {
            let ask = || {
                let output = self
                    .session
                    .run(
                        &basis.version.file,
                        &[Stage::new(name, &["--version"])],
                        None,
                    )
                    .ok()?;
                str::from_utf8(&output.stdout)
                    .ok()?
                    .split_once(" version ")?
                    .1
                    .split('.')
                    .next()?
                    .parse()
                    .ok()
            };
            let found = *lock(&self.regenerator.projects.tool_versions)
                .entry(path.into())
                .or_insert_with(ask);
            if let Some(found) = found.filter(|&found| found != wanted) {
                return Err(ErrorKind::WrongVersion {
                    tool: path.into(),
                    found,
                    wanted,
                }
                .into());
            }
        }
        Ok(Some(path.into()))
    }
}
