//! One version of a test, with its RUN lines described for the generators.

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_checks::{Plan, Run};
use recheck_run::{Expect, Script, Sink, Stage, TestFile, Word};

use crate::ErrorKind;
use crate::error::Fault;
use crate::job::Job;

/// A test, read as lit reads it.
pub(crate) struct Version {
    pub(crate) file: TestFile,
    pub(crate) script: Script,
    /// Each call of FileCheck that lit would make.
    pub(crate) runs: Vec<Run>,
    /// The index of each run's step.
    pub(crate) steps: Vec<usize>,
}

impl Version {
    pub(crate) fn new(job: &Job<'_>, file: TestFile) -> Self {
        let features = job.features(&file);
        let script = Script::parse(file.text(), &job.project.substitutions, &|feature| {
            features.has(feature)
        });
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
    pub(crate) fn with_text(&self, job: &Job<'_>, text: Vec<u8>) -> Self {
        Self::new(
            job,
            TestFile::new(self.file.path().into(), text.into(), None),
        )
    }

    pub(crate) fn plan<'a>(&'a self, job: &Job<'a>) -> Result<Plan<'a>, recheck_checks::Error> {
        let name = self
            .file
            .path()
            .extension()
            .and_then(|extension| extension.to_str())
            .unwrap_or_default();
        Plan::new(name, self.file.text(), &self.runs, &job.policy().request)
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

fn describe(script: &Script, index: usize) -> Run {
    let words = |words: &[Word]| words.iter().map(Word::to_string).collect();
    let (step, line) = (
        &script.steps[index],
        &script.lines[script.steps[index].line],
    );
    let stage = |stage: &Stage| recheck_checks::ToolCall {
        program: stage.program.to_string(),
        args: words(&stage.args),
        must_fail: stage.expect != Expect::Success,
        pipes_stderr: !matches!(stage.stderr, Sink::Log | Sink::Null),
    };
    // Checks that must not match are nothing to generate.
    let checker = step.checker();
    let producers = script
        .producers(index)
        .iter()
        .filter(|_| checker.is_some_and(|it| it.expect == Expect::Success));
    let checker_args = checker
        .map(|checker| words(&checker.args))
        .unwrap_or_default();
    Run {
        line: line.number,
        spans: line.spans.clone(),
        stages: producers.map(stage).collect(),
        checker_args,
    }
}
