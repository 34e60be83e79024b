//! One text of a test: the one on disk, or one that is tried in its place.

mod outputs;
mod verify;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_checks::{Definition, Generator, Plan, Request, Run};
use recheck_run::{Expect, Output, Script, Stage, TestFile, Word};

use crate::context::TestContext;
use crate::error::Fault;
use crate::{ErrorKind, SkipReason};

/// A text of a test, whose commands run when they are first asked for. It is cheap to clone.
#[derive(Clone)]
pub(crate) struct TestText<'a> {
    pub(crate) test: &'a TestContext<'a>,
    own: Arc<Parsed>,
    /// The text that the user knows, to which line numbers in messages refer.
    original: Arc<Parsed>,
    /// Words to add to each Clang command, as `--clang-args` asks.
    clang_args: Vec<String>,
    /// A program of the RUN lines, and the one that the user gave in its place.
    replaced_tool: Option<(String, String)>,
    /// Flags for the tools under test, and the names of those.
    flags: Option<(&'a [String], Vec<String>)>,
}

/// A text as lit reads it, and what its commands have printed so far.
struct Parsed {
    file: TestFile,
    script: Script,
    /// Each call of FileCheck that lit would make.
    runs: Vec<Run>,
    /// The index of each run's step.
    steps: Vec<usize>,
    /// By the index of the run.
    outputs: Mutex<BTreeMap<usize, Result<Output, recheck_run::Error>>>,
    definitions: Mutex<BTreeMap<usize, Vec<Definition>>>,
}

impl Parsed {
    fn new(test: &TestContext<'_>, file: TestFile) -> Arc<Self> {
        let script = test.parse(&file);
        let steps = script
            .steps
            .iter()
            .positions(|step| {
                step.reads_checks_from_test() && !step.dormant && !step.is_conditional
            })
            .collect_vec();
        Arc::new(Self {
            runs: steps.iter().map(|&step| describe(&script, step)).collect(),
            file,
            script,
            steps,
            outputs: Mutex::default(),
            definitions: Mutex::default(),
        })
    }
}

impl<'a> TestText<'a> {
    pub(crate) fn new(test: &'a TestContext<'a>, file: TestFile) -> Self {
        let own = Parsed::new(test, file);
        Self {
            test,
            original: Arc::clone(&own),
            own,
            clang_args: Vec::new(),
            replaced_tool: None,
            flags: None,
        }
    }

    /// Another text of the same test.
    pub(crate) fn with(&self, text: &[u8]) -> Self {
        if text == self.bytes() {
            return self.clone();
        }
        let file = TestFile::new(self.own.file.path().into(), text.to_vec().into(), None);
        Self {
            own: Parsed::new(self.test, file),
            ..self.clone()
        }
    }

    fn original(&self) -> Self {
        Self {
            own: Arc::clone(&self.original),
            ..self.clone()
        }
    }

    /// This text, with its commands changed as the options in `plan` ask.
    pub(crate) fn with_options_of(&self, plan: &Plan<'_>) -> Self {
        // The binary given for a generator's tool also stands in for the one that `--tool` names.
        let is_replaced =
            plan.tool() != plan.usual_tool() && self.test.tools.overrides(plan.usual_tool());
        Self {
            clang_args: plan.clang_args(),
            replaced_tool: is_replaced.then(|| (plan.tool().into(), plan.usual_tool().into())),
            ..self.clone()
        }
    }

    /// This text, with `flags` for the last stage in each pipeline that runs one of `tools`.
    pub(crate) fn with_flags(&self, flags: &'a [String], tools: Vec<String>) -> Self {
        Self {
            flags: (!flags.is_empty()).then_some((flags, tools)),
            ..self.clone()
        }
    }

    /// The RUN lines as they are run.
    pub(crate) fn script(&self) -> Cow<'_, Script> {
        if self.clang_args.is_empty() && self.replaced_tool.is_none() && self.flags.is_none() {
            return Cow::Borrowed(&self.own.script);
        }
        let mut script = self.own.script.clone();
        for stage in script.steps.iter_mut().flat_map(|step| &mut step.stages) {
            if stage.program.is("clang") {
                stage
                    .args
                    .extend(self.clang_args.iter().map(|arg| arg.as_str().into()));
            }
            if let Some((named, given)) = &self.replaced_tool
                && stage.program.is(named)
            {
                stage.program = given.as_str().into();
            }
        }
        if let Some((flags, tools)) = &self.flags {
            let is_under_test =
                |stage: &&mut Stage| tools.iter().any(|tool| stage.program.is(tool));
            for stage in script
                .steps
                .iter_mut()
                .filter_map(|step| step.stages.iter_mut().rfind(is_under_test))
            {
                // They go first, so that a RUN line's own choice wins, as it would over a new default.
                let start = usize::from(stage.args.first().is_some_and(|arg| arg.is("-cc1")));
                stage
                    .args
                    .splice(start..start, flags.iter().map(|flag| flag.as_str().into()));
            }
        }
        Cow::Owned(script)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.own.file.text()
    }

    /// Why lit would not run the test.
    pub(crate) fn reason_to_skip(&self) -> Option<SkipReason> {
        self.test.reason_to_skip(&self.own.file, &self.own.script)
    }

    pub(crate) fn is_expected_to_fail(&self) -> bool {
        self.own
            .script
            .is_expected_to_fail(&|feature| self.test.features().has(feature))
    }

    pub(crate) fn plan<'p>(
        &'p self,
        request: &'p Request,
    ) -> Result<Plan<'p>, recheck_checks::Error> {
        Plan::new(self.extension(), self.bytes(), &self.own.runs, request)
    }

    pub(crate) fn extension(&self) -> &str {
        self.own
            .file
            .path()
            .extension()
            .and_then(|extension| extension.to_str())
            .unwrap_or_default()
    }

    /// A line for a shell that runs one of its pipelines again.
    pub(crate) fn shell_line(&self, command: &str) -> String {
        self.test.session.with_preparation(&self.own.file, command)
    }

    /// The index of the RUN line that a run is in.
    pub(crate) fn line_of(&self, run: usize) -> usize {
        self.own.script.steps[self.own.steps[run]].line
    }

    /// Tells of a RUN line that has a say in the checks of `plan`, and cannot be run as it is.
    pub(crate) fn explain_unusable_runs(
        &self,
        plan: &Plan<'_>,
    ) -> Result<Option<SkipReason>, Fault> {
        if let Some(run) = self
            .dormant_runs()
            .find(|run| plan.manages_any(&run.prefixes()))
        {
            return Ok(Some(SkipReason::Dormant(run.line)));
        }
        let unreadable = self
            .unreadable_runs()
            .find(|(prefixes, _)| plan.manages_any(prefixes));
        let mut managed = self
            .own
            .runs
            .iter()
            .positions(|run| plan.manages_any(&run.prefixes()));
        let fault = unreadable
            .map(|(_, fault)| fault)
            .or_else(|| managed.find_map(|run| self.lack_of_input(run)));
        fault.map_or(Ok(None), Err)
    }

    /// A fault if the first command behind a run would read an empty input, as when `< %s` is forgotten.
    fn lack_of_input(&self, run: usize) -> Option<Fault> {
        let first = self.own.script.producers(self.own.steps[run]).first()?;
        // A caller's own runner may take its input from anywhere.
        let is_program = |name| {
            self.test
                .session
                .tool(name)
                .is_ok_and(|tool| tool.path().is_some())
        };
        let is_tool = Generator::ALL
            .iter()
            .any(|generator| first.program.is(generator.tool()) && is_program(generator.tool()));
        let may_be_input = |word: &Word| {
            let word = word.to_string();
            word.contains(['%', '/'])
                || word.contains("help")
                || word.contains('.') && !word.starts_with('-')
        };
        let has_input = first.stdin.is_some() || first.args.iter().any(may_be_input);
        (is_tool && !has_input).then(|| {
            Fault::at(
                self.own.runs[run].line,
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
    fn dormant_runs(&self) -> impl Iterator<Item = Run> {
        self.own
            .script
            .steps
            .iter()
            .positions(|step| step.reads_checks_from_test() && step.dormant)
            .map(|step| describe(&self.own.script, step))
    }

    /// The RUN lines that mention FileCheck and cannot be understood, each with a guess at its prefixes.
    fn unreadable_runs(&self) -> impl Iterator<Item = (Vec<String>, Fault)> {
        self.own.script.lines.iter().filter_map(|line| {
            let fault = Fault::at(
                line.number,
                ErrorKind::Run(recheck_run::Error::Syntax(line.problem.clone()?)),
            );
            let unquoted = line
                .text
                .replace("\"", "")
                .replace("'", "")
                .replace("filecheck", "FileCheck");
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
