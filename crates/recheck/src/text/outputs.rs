//! Gives the generators and the guard the outputs that they ask for, by running the commands of a text.

use bstr::ByteSlice;
use itertools::Itertools;
use rayon::prelude::*;
use recheck_base::{Bytes, lock};
use recheck_checks::{
    AstScanner, Checker, Definition, Outputs, Printed, Report, Tolerance, ToolError, Tools,
};
use recheck_run::{Expect, Output, Sink, Stage, Word};

use super::TestText;
use crate::error::Fault;
use crate::{ErrorKind, Warning};

impl TestText<'_> {
    fn fault(&self, run: usize, error: recheck_run::Error) -> Fault {
        Fault {
            line: self.original.runs.get(run).map(|run| run.line),
            kind: ErrorKind::Run(error),
        }
    }

    /// What each of `runs` prints, or why it does not.
    pub(crate) fn capture_each(&self, runs: &[usize]) -> Vec<Result<Bytes, recheck_run::Error>> {
        let missing = runs
            .iter()
            .copied()
            .filter(|run| !lock(&self.own.outputs).contains_key(run))
            .collect_vec();
        let steps = missing.iter().map(|&run| self.own.steps[run]).collect_vec();
        let captured = self
            .test
            .session
            .capture(&self.own.file, &self.script(), &steps);
        let mut outputs = lock(&self.own.outputs);
        outputs.extend(missing.into_iter().zip(captured));
        runs.iter()
            .map(|run| outputs[run].clone().map(|output| output.stdout))
            .collect()
    }

    pub(crate) fn capture(&self, runs: &[usize]) -> Result<Vec<Bytes>, Fault> {
        let outputs = runs.iter().zip(self.capture_each(runs));
        outputs
            .map(|(&run, output)| output.map_err(|error| self.fault(run, error)))
            .collect()
    }

    /// What the FileCheck of each run says with these further arguments, and without `--implicit-check-not`.
    pub(super) fn ask_checkers(&self, runs: &[usize], args: &[&str]) -> Result<Vec<Output>, Fault> {
        let (outputs, script) = (self.capture(runs)?, self.script());
        let ask = |(&run, output): (&usize, Bytes)| {
            let step = &script.steps[self.own.steps[run]];
            let answer = self
                .test
                .session
                .ask_checker(&self.own.file, step, output, args);
            answer.map_err(|error| self.fault(run, error))
        };
        runs.par_iter()
            .zip(outputs)
            .with_max_len(1)
            .map(ask)
            .collect()
    }

    /// What the tools have printed for the user.
    pub(crate) fn tool_messages(&self) -> Vec<Warning> {
        let captured = lock(&self.own.outputs);
        let said = captured
            .iter()
            .filter_map(|(run, output)| Some((run, output.as_ref().ok()?)))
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
        let step = self.own.steps[run];
        let stage = Stage {
            stdout: Sink::Pipe,
            stderr: Sink::Log,
            ..self.script().producers(step)[stage].clone()
        };
        let result = self
            .test
            .session
            .prepare(&self.own.file, &self.script(), step)
            .and_then(|()| go(stage));
        result.map_err(|error| self.fault(run, error).into())
    }

    fn clang_stage(&self, run: usize) -> usize {
        self.own.runs[run]
            .stages
            .iter()
            .rposition(|stage| stage.program == "clang")
            .unwrap_or_default()
    }
}

impl Checker for TestText<'_> {
    fn reports(&self, text: &[u8], runs: &[usize]) -> Result<Vec<Report>, ToolError> {
        let report = |answer: Output| Report {
            has_passed: answer.status.success(),
            stderr: answer.stderr,
        };
        match self.for_text(text)?.ask_checkers(runs, Report::ARGS) {
            Err(fault) if fault.kind.is_lack_of_checker() => Ok(Vec::new()),
            answers => Ok(answers?.into_iter().map(report).collect()),
        }
    }
}

impl Outputs for TestText<'_> {
    fn outputs(&self, runs: &[usize]) -> Result<Vec<Bytes>, ToolError> {
        Ok(self.capture(runs)?)
    }

    fn compiler_output(&self, run: usize) -> Result<Bytes, ToolError> {
        if self.own.runs[run].stages.len() == 1 {
            return Ok(self.capture(&[run])?.swap_remove(0));
        }
        self.with_stage(run, self.clang_stage(run), |stage| {
            Ok(self
                .test
                .session
                .run(&self.own.file, &[stage], None)?
                .stdout)
        })
    }

    fn definitions(&self, run: usize) -> Result<Vec<Definition>, ToolError> {
        let stages = |run: usize| self.own.runs[run].stages.get(self.clang_stage(run));
        if let Some((_, known)) = lock(&self.own.definitions)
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
            self.test.session.run_streaming(
                &self.own.file,
                &Stage {
                    expect: Expect::AnyStatus,
                    ..stage
                },
                &mut scanner,
            )
        })?;
        Ok(lock(&self.own.definitions)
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
            let output = self.test.session.run(
                &self.own.file,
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
