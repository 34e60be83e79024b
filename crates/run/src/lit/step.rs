//! A parsed pipeline, and what can be told about it without running it.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use super::{Part, Word};

/// How a stage must end for its RUN line to go on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Expect {
    /// With status 0.
    #[default]
    Success,
    /// With another status, as under `not`.
    Failure,
    /// By a signal, as under `not --crash`.
    Crash,
    /// With any status, but not by a signal.
    AnyStatus,
}

impl Expect {
    /// Whether a process that ended so did as expected.
    pub fn allows(self, status: ExitStatus) -> bool {
        match self {
            Self::Success => status.success(),
            Self::Failure => status.code().is_some_and(|code| code != 0),
            Self::Crash => status.signal().is_some(),
            Self::AnyStatus => status.code().is_some(),
        }
    }
}

/// Where an output stream goes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sink {
    /// To the next stage.
    Pipe,
    /// To the user.
    Log,
    /// Nowhere.
    Null,
    /// To a file, as by `>`.
    Replace(Word),
    /// To a file, as by `>>`.
    Append(Word),
}

impl Sink {
    fn file(&self) -> Option<&Word> {
        match self {
            Self::Replace(file) | Self::Append(file) => Some(file),
            _ => None,
        }
    }
}

/// One process of a pipeline, with any `not` and `env` around it folded in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stage {
    /// The program.
    pub program: Word,
    /// Its arguments.
    pub args: Vec<Word>,
    /// Variables to set or, with `None`, to unset.
    pub env: Vec<(String, Option<Word>)>,
    /// The file that it reads in place of the previous stage's output.
    pub stdin: Option<Word>,
    /// Where its output goes.
    pub stdout: Sink,
    /// Where its error output goes.
    pub stderr: Sink,
    /// How it must end.
    pub expect: Expect,
}

impl Default for Stage {
    fn default() -> Self {
        let (program, args, env, stdin, expect) = Default::default();
        Self {
            program,
            args,
            env,
            stdin,
            stdout: Sink::Pipe,
            stderr: Sink::Log,
            expect,
        }
    }
}

impl Stage {
    /// A plain command.
    pub fn new(program: &str, args: &[&str]) -> Self {
        Self {
            program: program.into(),
            args: args.iter().map(|&arg| arg.into()).collect(),
            ..Self::default()
        }
    }

    pub(super) fn is_checker(&self) -> bool {
        self.program.is("FileCheck")
    }

    /// The value of an option such as `o`, with the range of arguments that give it.
    fn option(&self, name: &str) -> Option<(std::ops::Range<usize>, Word)> {
        self.args.iter().enumerate().rev().find_map(|(index, arg)| {
            let option = arg.strip_prefix(b"--").or_else(|| arg.strip_prefix(b"-"))?;
            match option.strip_prefix(name.as_bytes())? {
                rest if rest.is("") => Some((index..index + 2, self.args.get(index + 1)?.clone())),
                rest => Some((index..index + 1, rest.strip_prefix(b"=")?)),
            }
        })
    }

    /// The file that it writes its result to.
    fn output_file(&self) -> Option<Word> {
        let named = self
            .option("o")
            .map(|(_, file)| file)
            .filter(|file| !file.is("-") && !file.is("/dev/null"));
        named.or_else(|| self.stdout.file().or(self.stderr.file()).cloned())
    }

    fn words(&self) -> impl Iterator<Item = &Word> {
        let files = [self.stdin.as_ref(), self.stdout.file(), self.stderr.file()]
            .into_iter()
            .flatten();
        let values = self.env.iter().filter_map(|(_, value)| value.as_ref());
        [&self.program]
            .into_iter()
            .chain(&self.args)
            .chain(files)
            .chain(values)
    }
}

/// One pipeline of a RUN line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// Its index in [`Script::lines`](super::Script::lines).
    pub line: usize,
    /// Its processes. There is at least one.
    pub stages: Vec<Stage>,
    /// Whether it stands in a `%if` whose condition does not hold here, so that lit would not run it.
    pub dormant: bool,
}

impl Step {
    /// The call of FileCheck that ends the pipeline, if one does.
    pub fn checker(&self) -> Option<&Stage> {
        self.stages.last().filter(|stage| stage.is_checker())
    }

    /// Whether it calls FileCheck, with its checks in the test or in a part cut from that.
    pub fn reads_checks_from_test(&self) -> bool {
        let is_beside_test =
            |arg: &Word| matches!(arg.parts(), [Part::TestDir | Part::TestParent, ..]);
        self.piped_checker().is_some_and(|it| {
            it.args.iter().any(Word::is_test) || !it.args.iter().any(is_beside_test)
        })
    }

    /// The stages before FileCheck.
    pub(crate) fn feeders(&self) -> &[Stage] {
        &self.stages[..self.stages.len() - usize::from(self.checker().is_some())]
    }

    /// The file that FileCheck examines in place of a pipe.
    pub(crate) fn checked_file(&self) -> Option<Word> {
        let checker = self.checker()?;
        let named = checker
            .option("input-file")
            .map(|(_, file)| file)
            .filter(|file| !file.is("-"));
        named.or_else(|| checker.stdin.clone())
    }

    /// The call of FileCheck, changed to examine its stdin.
    pub(crate) fn piped_checker(&self) -> Option<Stage> {
        let mut checker = Stage {
            stdin: None,
            ..self.checker()?.clone()
        };
        if let Some((args, _)) = checker.option("input-file") {
            checker.args.drain(args);
        }
        Some(checker)
    }

    /// The stages up to the one that writes `file`.
    pub(crate) fn writers_of(&self, file: &Word) -> Option<&[Stage]> {
        let writes = |stage: &Stage| {
            stage.output_file().as_ref() == Some(file) || stage.stderr.file() == Some(file)
        };
        self.stages
            .iter()
            .position(writes)
            .map(|last| &self.stages[..=last])
    }

    pub(crate) fn mentions_temp(&self) -> bool {
        self.stages
            .iter()
            .flat_map(Stage::words)
            .any(Word::mentions_temp)
    }

    /// Whether running it may change what a later step sees.
    pub(crate) fn has_effects(&self) -> bool {
        const READERS: &[&str] = &[
            "llc", "opt", "clang", "llvm-mc", "llvm-mca", "grep", "count", "diff", "true", ":",
        ];
        let is_reader = |stage: &Stage| READERS.iter().any(|name| stage.program.is(name));
        self.mentions_temp()
            || self
                .stages
                .iter()
                .any(|stage| stage.output_file().is_some())
            || self.stages.len() == 1 && !self.feeders().iter().all(is_reader)
    }
}
