//! Takes one test from its old text to a new one that loses nothing and passes.

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use recheck_checks::{Draft, Plan, PrefixGoal, Strategy};
use recheck_run::{Features, Session, Stage, TestFile, Toolbox};

use crate::builder::Policy;
use crate::error::Fault;
use crate::outcome::{Update, Verdict};
use crate::project::Project;
use crate::version::{Commands, Version};
use crate::{ErrorKind, Regenerator, SkipReason, Warning, lock};

/// How often checks may be generated anew because they changed the tool's output.
const MAX_ROUNDS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) regenerator: &'a Regenerator,
    pub(crate) project: &'a Project,
    pub(crate) tools: &'a Toolbox,
    pub(crate) session: &'a Session<'a>,
}

/// A version of the test to generate from.
struct Basis<'a> {
    job: Job<'a>,
    original: &'a Version,
    version: &'a Version,
    plan: Plan<'a>,
    commands: Commands<'a>,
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
                    return Err(Fault::at(1, ErrorKind::ByteOrderMark(failure.program.clone())));
                }
                ErrorKind::Run(recheck_run::Error::Failed(_))
                | ErrorKind::Rejected(_)
                | ErrorKind::Loss(_) => {
                    let features = self.features(&original);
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
    fn without_runs(&self, test: &Version) -> Result<Option<Verdict>, Fault> {
        match test.unreadable_runs().next() {
            Some((_, fault)) => Err(fault),
            None if test.script.lines.is_empty() => Err(recheck_checks::Error::NoRunLine(None).into()),
            None => Ok(test.dormant_runs().next().map(|run| Verdict::Skipped(SkipReason::Dormant(run.line)))),
        }
    }

    fn features<'v>(&'v self, version: &'v Version) -> Features<'v> {
        Features::new(self.session, &version.file, &self.project.features)
    }

    fn regenerate(&self, original: &Version, tool: &mut Option<PathBuf>) -> Result<Verdict, Fault> {
        let basis = Basis::new(*self, original, original)?;
        *tool = self.find_tool(&basis)?;
        if self.policy().is_for_failing_only && basis.still_passes()? {
            return Ok(Verdict::Unchanged);
        }
        let Some(goal) = self.policy().prefixes else { return basis.regenerate() };
        // Only in a regenerated test is it clear which hand-written checks are left to rely on a prefix.
        let fixed = basis.regenerate_with_prefixes(PrefixGoal::Fix)?;
        match (goal, fixed) {
            (PrefixGoal::Optimize, Verdict::Unchanged) => basis.regenerate_with_prefixes(goal),
            (PrefixGoal::Optimize, Verdict::Stale(first)) => {
                let fixed = original.with_text(self, first.text.to_vec());
                Ok(match Basis::new(*self, &fixed, original)?.regenerate_with_prefixes(goal)? {
                    Verdict::Stale(second) => Verdict::Stale(Update { warnings: first.warnings, ..second }),
                    other => other,
                })
            }
            (_, fixed) => Ok(fixed),
        }
    }

    fn find_tool(&self, basis: &Basis<'_>) -> Result<Option<PathBuf>, Fault> {
        let usual = basis.plan.generators().next().map_or("llc", |(generator, _)| generator.tool());
        let name = if self.tools.overrides(usual) { usual } else { basis.plan.tool() };
        self.session.set_main_tool(name);
        let tool = self.session.tool(name).map_err(ErrorKind::Run)?;
        let Some(path) = tool.path() else { return Ok(None) };

        let folders = self.project.chosen_folders(&self.regenerator.settings);
        let is_chosen =
            self.tools.overrides(name) || folders.iter().any(|folder| path.parent() == Some(folder));
        if let Some(wanted) = self.project.llvm_version.filter(|_| !is_chosen && name == usual) {
            let ask = || {
                let output =
                    self.session.run(&basis.version.file, &[Stage::new(name, &["--version"])], None).ok()?;
                str::from_utf8(&output.stdout)
                    .ok()?
                    .split_once(" version ")?
                    .1
                    .split('.')
                    .next()?
                    .parse()
                    .ok()
            };
            let found =
                *lock(&self.regenerator.projects.tool_versions).entry(path.into()).or_insert_with(ask);
            if let Some(found) = found.filter(|&found| found != wanted) {
                return Err(ErrorKind::WrongVersion { tool: path.into(), found, wanted }.into());
            }
        }
        Ok(Some(path.into()))
    }
}

impl<'a> Basis<'a> {
    fn new(job: Job<'a>, version: &'a Version, original: &'a Version) -> Result<Self, Fault> {
        let plan = version.plan(&job)?;
        let commands = Commands::new(&job, &plan, version, original);
        Ok(Self { job, original, version, plan, commands })
    }

    fn regenerate_with_prefixes(&self, goal: PrefixGoal) -> Result<Verdict, Fault> {
        match self.plan.choose_prefixes(&self.commands, goal)? {
            Some(text) => {
                Basis::new(self.job, &self.original.with_text(&self.job, text), self.original)?.regenerate()
            }
            None => self.regenerate(),
        }
    }

    /// Tries drafts in turn, from the one that best keeps to LLVM's scripts to the boldest.
    fn regenerate(&self) -> Result<Verdict, Fault> {
        let draft = |strategy| self.plan.draft(&self.commands, strategy).map_err(Fault::from);
        if self.job.policy().skips_verifying && self.job.policy().accepts_loss {
            // With both guards off, nothing could vouch for a departure from the scripts.
            let draft = draft(Strategy::Scripts)?;
            return Ok(self.verdict(
                &self.original.with_text(&self.job, draft.text().into()),
                &draft,
                &draft,
            ));
        }
        let extended = draft(Strategy::Extended)?;
        let runs = extended.runs().collect_vec();
        if runs.is_empty() {
            return self.job.without_runs(self.original)?.map_or_else(|| Ok(self.tidy(&extended)), Ok);
        }
        if extended.text() == self.original.file.text().as_slice() {
            return Ok(Verdict::Unchanged);
        }
        if let Some(run) = self.original.dormant_runs().find(|run| self.plan.manages_any(&run.prefixes())) {
            return Ok(Verdict::Skipped(SkipReason::Dormant(run.line)));
        }
        if let Some((_, fault)) =
            self.original.unreadable_runs().find(|(prefixes, _)| self.plan.manages_any(prefixes))
        {
            return Err(fault);
        }

        // Where the scripts' text is sound, ours may add to it but not differ from it.
        let as_scripts = draft(Strategy::Scripts)?;
        let is_verified = self.is_verified();
        let prefers_scripts = is_verified
            && !extended.only_adds_to(&as_scripts)
            && self.plan.check_for_loss(&as_scripts).is_ok();
        let mut first = [(Strategy::Extended, extended), (Strategy::Scripts, as_scripts)];
        first.rotate_left(usize::from(prefers_scripts));
        let bolder = [Strategy::Repaired, Strategy::Swept].into_iter().take(if self.plan.is_conversion() {
            2
        } else {
            1
        });
        let candidates =
            first.into_iter().map(Ok).chain(bolder.map(|strategy| draft(strategy).map(|it| (strategy, it))));

        let mut tried: Vec<(Strategy, Draft, Fault)> = Vec::new();
        for candidate in candidates {
            let (strategy, draft) = match candidate {
                Err(fault) if fault.kind.may_depend_on_draft() => continue,
                candidate => candidate?,
            };
            if !tried.iter().any(|(_, other, _)| other.text() == draft.text()) {
                let runs = runs.iter().copied().chain(draft.runs()).collect_vec();
                match self.accept(strategy, &draft, is_verified.then_some(&runs)) {
                    Err(fault) if fault.kind.may_depend_on_draft() => tried.push((strategy, draft, fault)),
                    decided => return decided,
                }
            }
        }
        // The boldest draft has the fewest excuses, so its fault says most about what the user must do.
        let boldest = tried.into_iter().max_by_key(|(strategy, ..)| *strategy);
        Err(boldest.map_or(ErrorKind::Unsettled.into(), |(.., fault)| fault))
    }

    /// With no run to generate from, the scripts still tidy a test. So do we, if it then passes.
    fn tidy(&self, draft: &Draft) -> Verdict {
        let runs = (0..self.version.runs.len()).collect_vec();
        let is_changed = draft.text() != self.original.file.text().as_slice();
        let tidied =
            is_changed.then(|| self.accept(Strategy::Extended, draft, self.is_verified().then_some(&runs)));
        tidied.and_then(Result::ok).unwrap_or(Verdict::Skipped(SkipReason::NoRunLine))
    }

    fn is_verified(&self) -> bool {
        let features = self.job.features(self.original);
        !self.job.policy().skips_verifying
            && !self.original.script.is_expected_to_fail(&|feature| features.has(feature))
    }

    /// Lets a draft settle, and puts it to the guards. `verified` are the runs that it was made for.
    fn accept(
        &self,
        strategy: Strategy,
        first: &Draft,
        verified: Option<&[usize]>,
    ) -> Result<Verdict, Fault> {
        self.settle(self, strategy, first, MAX_ROUNDS, &|settled, draft| {
            verified.map_or(Ok(()), |runs| settled.verify(runs, self))?;
            Ok(self.verdict(settled.version, first, draft))
        })
    }

    /// `new` has the text of the `last` of the drafts that began with `first`.
    fn verdict(&self, new: &Version, first: &Draft, last: &Draft) -> Verdict {
        if new.file.text() == self.original.file.text() {
            return Verdict::Unchanged;
        }
        let gaps = self.plan.gaps(last).into_iter().map(Warning::Unchecked);
        let dropped = self.plan.dropped_checks(first).into_iter().map(Warning::Dropped);
        let is_idle = self.plan.is_conversion() && !last.has_blocks();
        let warnings = gaps
            .chain(dropped)
            .chain(is_idle.then_some(Warning::NothingGenerated))
            .chain(self.commands.warnings())
            .collect();
        let runs = [self.original.runs.clone(), new.runs.clone()];
        Verdict::Stale(Update { text: Arc::clone(new.file.text()), runs, warnings })
    }

    /// Regenerates from `draft`, which was made from `previous`, until the tools print the same for it.
    fn settle(
        &self,
        previous: &Basis<'_>,
        strategy: Strategy,
        draft: &Draft,
        rounds: usize,
        finish: &dyn Fn(&Basis<'_>, &Draft) -> Result<Verdict, Fault>,
    ) -> Result<Verdict, Fault> {
        if !self.job.policy().accepts_loss {
            self.plan.check_for_loss(draft)?;
        }
        let version = self.original.with_text(&self.job, draft.text().into());
        if !version.script.has_same_directives(&self.version.script) {
            return Err(ErrorKind::NewDirective.into());
        }
        let next = Basis::new(self.job, &version, self.original)?;
        if next.commands.agree_with(&previous.commands)? {
            return finish(&next, draft);
        }
        match next.plan.draft(&next.commands, strategy.min(Strategy::Repaired))? {
            again if again.text() == draft.text() => finish(&next, draft),
            again if rounds > 0 => self.settle(&next, strategy, &again, rounds - 1, finish),
            _ => Err(ErrorKind::Unsettled.into()),
        }
    }

    /// Gives this version to the FileCheck of every run that shares a prefix with one of `runs`.
    fn verify(&self, runs: &[usize], old: &Basis<'_>) -> Result<(), Fault> {
        let prefixes = runs.iter().flat_map(|&run| old.version.runs[run].prefixes()).collect_vec();
        let sharing = self
            .version
            .runs
            .iter()
            .positions(|run| run.prefixes().iter().any(|it| prefixes.contains(it)))
            .collect_vec();
        let outputs = self.commands.capture(&sharing)?;
        let [now_unused, were_unused] = [self, old].map(|basis| basis.plan.unused_prefixes());

        // Two runs with the same output and arguments get the same answer.
        let distinct = sharing.into_iter().zip(outputs).fold(
            Vec::new(),
            |mut distinct: Vec<(usize, _)>, (run, output)| {
                let is_same = |(other, theirs): &(usize, _)| {
                    self.version.runs[*other].checker_args == self.version.runs[run].checker_args
                        && *theirs == output
                };
                if !distinct.iter().any(is_same) {
                    distinct.push((run, output));
                }
                distinct
            },
        );
        let check = |(run, output): (usize, _)| {
            let unused = self.version.runs[run]
                .prefixes()
                .into_iter()
                .filter(|it| now_unused.contains(&it.as_str()))
                .collect_vec();
            let is_tolerated =
                !unused.is_empty() && unused.iter().all(|prefix| were_unused.contains(&prefix.as_str()));
            self.commands
                .file_check(run, output, if is_tolerated { &["--allow-unused-prefixes"] } else { &[] })
                .err()
        };
        distinct.into_par_iter().with_max_len(1).find_map_first(check).map_or(Ok(()), Err)
    }

    fn still_passes(&self) -> Result<bool, Fault> {
        let runs =
            self.version.runs.iter().positions(|run| self.plan.manages_any(&run.prefixes())).collect_vec();
        match self.verify(&runs, self) {
            Err(Fault { kind: ErrorKind::Rejected(_), .. }) => Ok(false),
            other => other.map(|()| true),
        }
    }
}

impl ErrorKind {
    /// Whether another draft might not have this fault. A tool can fail on a draft that breaks its input.
    fn may_depend_on_draft(&self) -> bool {
        matches!(
            self,
            Self::Loss(_)
                | Self::Rejected(_)
                | Self::NewDirective
                | Self::Unsettled
                | Self::Run(recheck_run::Error::Failed(_))
        )
    }
}
