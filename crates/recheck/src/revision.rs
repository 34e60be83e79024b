//! One text of a test, with its RUN lines described for the generators.

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_checks::{Generator, Plan, Request, Run};
use recheck_run::{Expect, Script, Stage, TestFile, Word};

use crate::error::Fault;
use crate::workbench::Workbench;
use crate::{ErrorKind, SkipReason};

/// A test, read as lit reads it.
pub(crate) struct Revision {
    pub(crate) file: TestFile,
    pub(crate) script: Script,
    /// Each call of FileCheck that lit would make.
    pub(crate) runs: Vec<Run>,
    /// The index of each run's step.
    pub(crate) steps: Vec<usize>,
}

impl Revision {
    pub(crate) fn new(bench: &Workbench<'_>, file: TestFile) -> Self {
        let script = bench.parse(&file);
        let steps = script
            .steps
            .iter()
            .positions(|step| step.reads_checks_from_test() && !step.dormant)
            .collect_vec();
        let runs = steps.iter().map(|&step| describe(&script, step)).collect();
        Self {
            file,
            script,
            runs,
            steps,
        }
    }

    /// Another text of the same test.
    pub(crate) fn with_text(&self, bench: &Workbench<'_>, text: Vec<u8>) -> Self {
        Self::new(
            bench,
            TestFile::new(self.file.path().into(), text.into(), None),
        )
    }

    pub(crate) fn is_expected_to_fail(&self, bench: &Workbench<'_>) -> bool {
        self.script
            .is_expected_to_fail(&|feature| bench.features().has(feature))
    }

    pub(crate) fn plan<'a>(
        &'a self,
        request: &'a Request,
    ) -> Result<Plan<'a>, recheck_checks::Error> {
        let extension = self.file.path().extension().and_then(|it| it.to_str());
        Plan::new(
            extension.unwrap_or_default(),
            self.file.text(),
            &self.runs,
            request,
        )
    }

    /// A fault if the first command behind a run would read an empty input, as when `< %s` is forgotten.
    pub(crate) fn lack_of_input(&self, bench: &Workbench<'_>, run: usize) -> Option<Fault> {
        let first = self.script.producers(self.steps[run]).first()?;
        // A caller's own runner may take its input from anywhere.
        let is_program = |name| {
            bench
                .session
                .tool(name)
                .is_ok_and(|tool| tool.path().is_some())
        };
        let is_tool = Generator::ALL
            .iter()
            .any(|it| first.program.is(it.tool()) && is_program(it.tool()));
        let may_be_input = |word: &Word| {
            let word = word.to_string();
            word.contains(['%', '/'])
                || word.contains("help")
                || word.contains('.') && !word.starts_with('-')
        };
        let has_input = first.stdin.is_some() || first.args.iter().any(may_be_input);
        (is_tool && !has_input).then(|| {
            Fault::at(
                self.runs[run].line,
                ErrorKind::NoInput(first.program.to_string()),
            )
        })
    }

    /// Tells why there is no run to generate from, if the RUN lines say.
    pub(crate) fn explain_lack_of_runs(&self) -> Result<Option<SkipReason>, Fault> {
        match self.unreadable_runs().next() {
            Some((_, fault)) => Err(fault),
            None => Ok(self
                .dormant_runs()
                .next()
                .map(|run| SkipReason::Dormant(run.line))),
        }
    }

    /// The calls of FileCheck that stand in a `%if` that does not hold.
    pub(crate) fn dormant_runs(&self) -> impl Iterator<Item = Run> {
        self.script
            .steps
            .iter()
            .positions(|step| step.reads_checks_from_test() && step.dormant)
            .map(|step| describe(&self.script, step))
    }

    /// The RUN lines that mention FileCheck and cannot be understood, each with a guess at its prefixes.
    pub(crate) fn unreadable_runs(&self) -> impl Iterator<Item = (Vec<String>, Fault)> {
        self.script.lines.iter().filter_map(|line| {
            let fault = Fault::at(line.number, ErrorKind::Syntax(line.problem.clone()?));
            let unquoted = line.text.replace("\"", "").replace("'", "");
            let guess = |args: &[u8]| {
                let checker_args = args
                    .fields()
                    .map(|arg| arg.to_str_lossy().into_owned())
                    .collect();
                Run {
                    checker_args,
                    ..Run::default()
                }
                .prefixes()
            };
            let prefixes = unquoted
                .split_str("FileCheck")
                .skip(1)
                .flat_map(guess)
                .collect_vec();
            (!prefixes.is_empty()).then_some((prefixes, fault))
        })
    }
}

pub(crate) fn describe(script: &Script, index: usize) -> Run {
    let words = |words: &[Word]| words.iter().map(Word::to_string).collect();
    let (step, line) = (
        &script.steps[index],
        &script.lines[script.steps[index].line],
    );
    // Checks that must not match are nothing to generate.
    let checker = step.checker();
    let producers = match checker {
        Some(checker) if checker.expect == Expect::Success => script.producers(index),
        _ => &[],
    };
    let call = |(position, stage): (usize, &Stage)| {
        let is_last = position + 1 == producers.len();
        let read = if is_last {
            script.examined_streams(index)
        } else {
            stage.piped_streams()
        };
        recheck_checks::ToolCall {
            program: stage.program.to_string(),
            args: words(&stage.args),
            must_fail: stage.expect != Expect::Success,
            pipes_stderr: read.has_stderr,
            hides_stdout: !read.has_result,
        }
    };
    let checker_args = checker
        .map(|checker| words(&checker.args))
        .unwrap_or_default();
    Run {
        line: line.number,
        spans: line.spans.clone(),
        stages: producers.iter().enumerate().map(call).collect(),
        checker_args,
    }
}
