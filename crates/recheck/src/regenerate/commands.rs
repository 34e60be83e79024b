//! Gives the generators the outputs that they ask for, by running a revision's commands.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_checks::{
    AstScanner, Definition, Outputs, Plan, Printed, Shared, Tolerance, ToolError,
};
use recheck_run::{Expect, ImplicitNots, Output, Script, Session, Sink, Stage, TestFile, Word};

use crate::error::Fault;
use crate::revision::Revision;
use crate::workbench::Workbench;
use crate::{ErrorKind, Warning, lock};

/// Runs the commands of one revision as they are asked for, each once.
pub(crate) struct Commands<'a> {
    session: &'a Session<'a>,
    revision: &'a Revision,
    /// The revision whose line numbers the user knows.
    original: &'a Revision,
    script: Cow<'a, Script>,
    captured: Mutex<BTreeMap<usize, Output>>,
    definitions: Mutex<BTreeMap<usize, Vec<Definition>>>,
}

impl<'a> Commands<'a> {
    pub(crate) fn new(
        bench: &Workbench<'a>,
        plan: &Plan<'_>,
        revision: &'a Revision,
        original: &'a Revision,
    ) -> Self {
        let mut script = Cow::Borrowed(&revision.script);
        let mut edit = |program: &str, edit: &dyn Fn(&mut Stage)| {
            script
                .to_mut()
                .steps
                .iter_mut()
                .flat_map(|step| &mut step.stages)
                .filter(|it| it.program.is(program))
                .for_each(edit);
        };
        {
            let extra = plan.clang_args();
            if !extra.is_empty() {
                edit("clang", &|stage| {
                    stage
                        .args
                        .extend(extra.iter().map(|arg| arg.as_str().into()))
                });
            }
            // The binary given for a generator's tool also stands in for the one that `--tool` names.
            if plan.tool() != plan.usual_tool() && bench.tools.overrides(plan.usual_tool()) {
                edit(plan.tool(), &|stage| {
                    stage.program = plan.usual_tool().into()
                });
            }
        }
        Self {
            session: bench.session,
            revision,
            original,
            script,
            captured: Mutex::default(),
            definitions: Mutex::default(),
        }
    }

    fn fault(&self, run: usize, error: recheck_run::Error) -> Fault {
        Fault {
            line: self.original.runs.get(run).map(|run| run.line),
            kind: ErrorKind::Run(error),
        }
    }

    pub(crate) fn capture(&self, runs: &[usize]) -> Result<Vec<Shared>, Fault> {
        let missing = runs
            .iter()
            .copied()
            .filter(|run| !lock(&self.captured).contains_key(run))
            .collect_vec();
        let steps = missing
            .iter()
            .map(|&run| self.revision.steps[run])
            .collect_vec();
        for (&run, output) in missing.iter().zip(self.session.capture(
            &self.revision.file,
            &self.script,
            &steps,
        )) {
            lock(&self.captured).insert(run, output.map_err(|error| self.fault(run, error))?);
        }
        Ok(runs
            .iter()
            .map(|run| Arc::clone(&lock(&self.captured)[run].stdout))
            .collect())
    }

    /// The runs that have been asked about so far, each with its output.
    pub(crate) fn captured(&self) -> BTreeMap<usize, Shared> {
        let captured = lock(&self.captured);
        captured
            .iter()
            .map(|(run, output)| (*run, Arc::clone(&output.stdout)))
            .collect()
    }

    /// Whether the same runs print these `outputs` for this text.
    pub(crate) fn print(&self, outputs: &BTreeMap<usize, Shared>) -> Result<bool, Fault> {
        let runs = outputs.keys().copied().collect_vec();
        Ok(self.capture(&runs)?.iter().eq(outputs.values()))
    }

    /// Runs the RUN line with this index, as lit would.
    pub(crate) fn try_line(&self, line: usize) -> Result<(), recheck_run::Error> {
        self.session
            .try_line(&self.revision.file, &self.script, line)
    }

    /// What the run's FileCheck says of `output` and the checks in `checks`, but for `--implicit-check-not`.
    pub(crate) fn ask_checker(
        &self,
        run: usize,
        checks: &TestFile,
        output: Shared,
        extra_args: &[&str],
    ) -> Result<Output, Fault> {
        let step = &self.script.steps[self.revision.steps[run]];
        let answer =
            self.session
                .ask_checker(checks, step, output, extra_args, ImplicitNots::Dropped);
        answer.map_err(|error| self.fault(run, error))
    }

    /// What the tools have printed for the user.
    pub(crate) fn warnings(&self) -> Vec<Warning> {
        let captured = lock(&self.captured);
        let said = captured
            .iter()
            .filter(|(_, output)| !output.stderr.trim().is_empty())
            .unique_by(|(_, output)| &output.stderr);
        let warning = |(&run, output): (&usize, &Output)| {
            Some(Warning::ToolSaid {
                line: self.original.runs.get(run)?.line,
                message: output.stderr.to_str_lossy().into(),
            })
        };
        said.filter_map(warning).collect()
    }

    /// Runs a variant of one of the stages behind a run.
    fn with_stage<T>(
        &self,
        run: usize,
        stage: usize,
        go: impl FnOnce(Stage) -> Result<T, recheck_run::Error>,
    ) -> Result<T, ToolError> {
        let step = self.revision.steps[run];
        let stage = Stage {
            stdout: Sink::Pipe,
            stderr: Sink::Log,
            ..self.script.producers(step)[stage].clone()
        };
        let result = self
            .session
            .prepare(&self.revision.file, &self.script, step)
            .and_then(|()| go(stage));
        result.map_err(|error| self.fault(run, error).into())
    }

    fn clang_stage(&self, run: usize) -> usize {
        self.revision.runs[run]
            .stages
            .iter()
            .rposition(|stage| stage.program == "clang")
            .unwrap_or_default()
    }
}

impl Outputs for Commands<'_> {
    fn outputs(&self, runs: &[usize]) -> Result<Vec<Shared>, ToolError> {
        Ok(self.capture(runs)?)
    }

    fn compiler_output(&self, run: usize) -> Result<Shared, ToolError> {
        if self.revision.runs[run].stages.len() == 1 {
            return Ok(self.capture(&[run])?.swap_remove(0));
        }
        self.with_stage(run, self.clang_stage(run), |stage| {
            Ok(self
                .session
                .run(&self.revision.file, &[stage], None)?
                .stdout)
        })
    }

    fn definitions(&self, run: usize) -> Result<Vec<Definition>, ToolError> {
        let stages = |run: usize| self.revision.runs[run].stages.get(self.clang_stage(run));
        if let Some((_, known)) = lock(&self.definitions)
            .iter()
            .find(|(other, _)| stages(**other) == stages(run))
        {
            return Ok(known.clone());
        }
        let mut scanner = AstScanner::default();
        self.with_stage(run, self.clang_stage(run), |mut stage| {
            let to_front_end = if stage.args.iter().any(|arg| arg.is("-cc1")) {
                None
            } else {
                Some("-Xclang")
            };
            let dump = ["-fsyntax-only", "-o", "-"]
                .into_iter()
                .chain(to_front_end)
                .chain(["-ast-dump=json"]);
            // Any status will do: `-verify` fails here if it expects a diagnostic of code generation.
            stage.args.extend(dump.map(Word::from));
            self.session.run_streaming(
                &self.revision.file,
                &Stage {
                    expect: Expect::AnyStatus,
                    ..stage
                },
                &mut scanner,
            )
        })?;
        Ok(lock(&self.definitions)
            .entry(run)
            .or_insert(scanner.finish()?)
            .clone())
    }

    fn rerun(
        &self,
        run: usize,
        stage: usize,
        input: Vec<u8>,
        tolerance: Tolerance,
    ) -> Result<Printed, ToolError> {
        self.with_stage(run, stage, |mut stage| {
            stage.args.retain(|arg| !arg.is_test());
            stage.args.extend(
                stage
                    .program
                    .is("llvm-mc")
                    .then(|| ["-o", "-"].map(Word::from))
                    .into_iter()
                    .flatten(),
            );
            let expect = if tolerance == Tolerance::Lenient {
                Expect::AnyStatus
            } else {
                Expect::Success
            };
            let output = self.session.run(
                &self.revision.file,
                &[Stage {
                    stdin: None,
                    expect,
                    ..stage
                }],
                Some(input.into()),
            )?;
            Ok(Printed {
                stdout: output.stdout,
                stderr: output.stderr,
            })
        })
    }
}
