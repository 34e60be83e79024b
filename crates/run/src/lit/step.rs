//! A parsed pipeline, and what can be told about it without running it.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use recheck_base::tool::Trait;

use super::{Segment, ShellKeyword, Word};

/// How a stage must end for its RUN line to go on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Expect {
    /// With status 0.
    #[default]
    Success,
    /// With another status, as under `not`.
    Failure,
    /// By a signal, as under `not --crash`.
    Crash,
    /// In any way but with status 0, as under `!`.
    FailureOrCrash,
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
            Self::FailureOrCrash => !status.success(),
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
    pub(crate) fn file(&self) -> Option<&Word> {
        match self {
            Self::Replace(file) | Self::Append(file) => Some(file),
            _ => None,
        }
    }
}

/// What a reader gets of all that a stage prints.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Streams {
    /// Its output, or the file that `-o` names.
    pub has_result: bool,
    /// Its error output.
    pub has_stderr: bool,
}

/// A bound that `umask` or `ulimit` has put on the commands after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Restriction {
    /// The permissions that new files do not get.
    Umask(u32),
    /// The letter of an option of `ulimit`, and its value in a shell's units. `None` lifts the limit.
    Ulimit(char, Option<u64>),
}

/// One process of a pipeline, with any `not` and `env` around it folded in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stage {
    /// The name of its tool: `llc`, also for `/usr/bin/llc-22`.
    pub program: Word,
    /// How the command names the program, if that is more than the name.
    pub spelling: Option<Word>,
    /// Its arguments.
    pub args: Vec<Word>,
    /// Whether it starts with no variables, as under `env -i`.
    pub clears_env: bool,
    /// Variables to set or, with `None`, to unset.
    pub env: Vec<(String, Option<Word>)>,
    /// The bounds that it runs under.
    pub restrictions: Vec<Restriction>,
    /// The file that it reads in place of the previous stage's output.
    pub stdin: Option<Word>,
    /// Where its output goes.
    pub stdout: Sink,
    /// Where its error output goes.
    pub stderr: Sink,
    /// How it must end.
    pub expect: Expect,
    /// Whether its RUN line goes on however it ends, as without `pipefail`.
    pub may_fail: bool,
}

impl Default for Stage {
    fn default() -> Self {
        Self {
            program: Word::default(),
            spelling: None,
            args: Vec::new(),
            clears_env: false,
            env: Vec::new(),
            restrictions: Vec::new(),
            stdin: None,
            stdout: Sink::Pipe,
            stderr: Sink::Log,
            expect: Expect::Success,
            may_fail: false,
        }
    }
}

impl Stage {
    /// The program as the command names it.
    pub fn spelled_program(&self) -> &Word {
        self.spelling.as_ref().unwrap_or(&self.program)
    }

    /// What the next stage reads of it.
    pub fn piped_streams(&self) -> Streams {
        Streams {
            has_result: self.stdout == Sink::Pipe,
            has_stderr: self.stderr == Sink::Pipe,
        }
    }

    /// Removes every use of an option that takes a value, such as `input-file`.
    pub(crate) fn remove_option(&mut self, name: &str) {
        while let Some((args, _)) = self.option(name) {
            self.args.drain(args);
        }
    }

    pub(crate) fn mentions_temp(&self) -> bool {
        self.words().any(Word::mentions_temp)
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
        let named = self.option("o").map(|(_, file)| file);
        let named = named.filter(|file| !file.is("-") && !file.is("/dev/null"));
        named.or_else(|| self.stdout.file().cloned())
    }

    fn words(&self) -> impl Iterator<Item = &Word> {
        let files = [self.stdin.as_ref(), self.stdout.file(), self.stderr.file()]
            .into_iter()
            .flatten();
        let values = self.env.iter().filter_map(|(_, value)| value.as_ref());
        [self.spelled_program()]
            .into_iter()
            .chain(&self.args)
            .chain(files)
            .chain(values)
    }
}

/// When a step runs, given how its RUN line has fared so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Joint {
    /// At the start of a line, or after `;`.
    Always,
    /// After `&&`.
    OnSuccess,
    /// After `||`.
    OnFailure,
}

impl Joint {
    pub(crate) fn admits(self, has_succeeded: bool) -> bool {
        match self {
            Self::Always => true,
            Self::OnSuccess => has_succeeded,
            Self::OnFailure => !has_succeeded,
        }
    }
}

/// A step that the shell carries out itself.
#[derive(Clone, Copy)]
pub(crate) enum Builtin<'a> {
    /// `cd`
    Enter(&'a Word),
    /// `pushd`
    Push(&'a Word),
    /// `popd`
    Pop,
    /// `:`, or a command such as `export`, whose effect the later stages already carry.
    Nothing,
}

impl Builtin<'_> {
    /// Changes a stack of folders whose top is the working one. `resolve` gives the folder for a word.
    pub(crate) fn apply<T, E>(
        self,
        folders: &mut Vec<T>,
        resolve: impl FnOnce(&Word, &[T]) -> Result<T, E>,
    ) -> Result<(), E> {
        match self {
            Self::Enter(word) | Self::Push(word) => {
                let folder = resolve(word, folders)?;
                folders.pop_if(|_| matches!(self, Self::Enter(_)));
                folders.push(folder);
            }
            Self::Pop if folders.len() > 1 => drop(folders.pop()),
            Self::Pop | Self::Nothing => {}
        }
        Ok(())
    }
}

/// One pipeline of a RUN line.
#[derive(Clone, Debug, Hash)]
#[non_exhaustive]
pub struct Step {
    /// Its index in [`Script::lines`](super::Script::lines).
    pub line: usize,
    /// Its processes. There is at least one.
    pub stages: Vec<Stage>,
    /// Whether it stands in a `%if` whose condition does not hold here, so that lit would not run it.
    pub dormant: bool,
    /// Whether it stands in a shell's `if`, so that only running its line tells whether it runs.
    pub is_conditional: bool,
    /// The words of a shell's `if` that stand before it.
    pub(crate) keywords: Vec<ShellKeyword>,
    pub(crate) joint: Joint,
    /// Whether it may read what an earlier step wrote, or write what a later one reads.
    pub shares_files: bool,
    /// Where `cd` and its like have led, if anywhere.
    pub(super) folder: Word,
}

impl Step {
    /// The call of FileCheck that ends the pipeline, if one does.
    pub fn checker(&self) -> Option<&Stage> {
        self.stages.last().filter(|stage| stage.is_checker())
    }

    /// Whether it calls FileCheck, with its checks in the test or in a part cut from that.
    pub fn reads_checks_from_test(&self) -> bool {
        let is_beside_test =
            |arg: &Word| matches!(arg.segments(), [Segment::TestDir | Segment::TestParent, ..]);
        self.piped_checker().is_some_and(|checker| {
            checker.args.iter().any(Word::is_test) || !checker.args.iter().any(is_beside_test)
        })
    }

    pub(crate) fn builtin(&self) -> Option<Builtin<'_>> {
        let [stage] = &self.stages[..] else {
            return None;
        };
        match (stage.spelled_program().literal()?, &stage.args[..]) {
            (b"cd", [folder]) => Some(Builtin::Enter(folder)),
            (b"pushd", [folder]) => Some(Builtin::Push(folder)),
            (b"popd", []) => Some(Builtin::Pop),
            (b":" | b"export" | b"ulimit" | b"umask", _) => Some(Builtin::Nothing),
            _ => None,
        }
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
        checker.remove_option("input-file");
        Some(checker)
    }

    /// The stages up to the one that writes `file`, whose path is as seen from the start, and which
    /// of that one's streams go there.
    pub(super) fn writers_of(&self, file: &Word) -> Option<(&[Stage], Streams)> {
        let is_file = |word: &Word| word.below(&self.folder) == *file;
        self.stages.iter().enumerate().find_map(|(last, stage)| {
            let streams = Streams {
                has_result: stage.output_file().iter().any(is_file),
                has_stderr: stage.stderr.file().is_some_and(is_file),
            };
            (streams.has_result || streams.has_stderr).then(|| (&self.stages[..=last], streams))
        })
    }

    pub(super) fn mentions_temp(&self) -> bool {
        self.stages.iter().any(Stage::mentions_temp)
    }

    /// Whether it may change what a later step sees even if that step does not name `%t`.
    pub(super) fn affects_all(&self) -> bool {
        if let Some(builtin) = self.builtin() {
            return !matches!(builtin, Builtin::Nothing);
        }
        let mut outputs = self.stages.iter().flat_map(|stage| {
            stage
                .output_file()
                .into_iter()
                .chain(stage.stderr.file().cloned())
        });
        let may_write_unnamed_files = match &self.stages[..] {
            [only] => !only.mentions_temp() && !only.program.tool().has(Trait::LeavesNoFiles),
            _ => false,
        };
        may_write_unnamed_files || outputs.any(|file| !file.mentions_temp())
    }
}
