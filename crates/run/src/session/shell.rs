//! Runs a pipeline.
//!
//! Its stages run one after another. So each is a function of its own input, and llc can come from the
//! cache even when the `sed` before it must run.

mod expand;

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::{Bytes, lock};

use super::call::{Argument, Call};
use super::{Output, Session, TestFile, features, quote, writes};
use crate::cache::{Key, Observation};
use crate::error::{Error, Failure};
use crate::lit::{Expect, Sink, Stage, Step, Word};
use crate::runner::Stderr;
use crate::tools::Tool;

#[derive(Clone, Copy)]
pub(super) struct Shell<'a> {
    pub(super) session: &'a Session<'a>,
    pub(super) test: &'a TestFile,
    /// The working directory, if commands share files through it.
    pub(super) dir: Option<&'a Path>,
}

/// Where the output of a pipeline's last stage ends up.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Read,
    Dropped,
}

/// Gets the output of a call, in one way or another.
type Execute<'e> = &'e mut dyn FnMut(&Call<'_>) -> Result<Output, Error>;

impl<'a> Shell<'a> {
    /// Runs a step up to any FileCheck, and returns what that would examine.
    pub(super) fn feed(self, step: &Step) -> Result<Output, Error> {
        let file = step.checked_file();
        let ending = if step.checker().is_some() && file.is_none() {
            Ending::Read
        } else {
            Ending::Dropped
        };
        let output = self.run(step.feeders(), Bytes::default(), ending)?;
        match file {
            Some(file) => Ok(Output {
                stdout: self.read(&file)?,
                ..output
            }),
            None => Ok(output),
        }
    }

    pub(super) fn run(
        self,
        stages: &[Stage],
        stdin: Bytes,
        ending: Ending,
    ) -> Result<Output, Error> {
        self.run_by(stages, stdin, ending, &mut |call| self.session.call(call))
    }

    pub(super) fn run_by(
        self,
        stages: &[Stage],
        stdin: Bytes,
        ending: Ending,
        execute: Execute<'_>,
    ) -> Result<Output, Error> {
        let mut commands = Vec::new();
        let mut run_all = || {
            let mut output = Output {
                stdout: Arc::clone(&stdin),
                ..Output::default()
            };
            for (index, stage) in stages.iter().enumerate() {
                let ending = if index + 1 < stages.len() {
                    Ending::Read
                } else {
                    ending
                };
                let next = self.stage(stage, output.stdout, ending, &mut commands, execute)?;
                let stderr = [&output.stderr[..], &next.stderr].concat().into();
                let ignored = output.ignored.or(next.ignored);
                output = Output {
                    stderr,
                    ignored,
                    ..next
                };
            }
            Ok(output)
        };
        let result = run_all();
        if !commands.is_empty() {
            lock(&self.session.transcript).push(commands.join(" | "));
        }
        result
    }

    /// Runs a stage, and adds its text to `commands`.
    fn stage(
        self,
        stage: &Stage,
        piped: Bytes,
        ending: Ending,
        commands: &mut Vec<String>,
        execute: Execute<'_>,
    ) -> Result<Output, Error> {
        let tool = self.tool(stage)?;
        let mut call = self.call(stage, &tool, piped)?;
        let stdin = stage
            .stdin
            .as_ref()
            .map(|file| self.expand(file))
            .transpose()?;
        let stdout = match &stage.stdout {
            Sink::Replace(file) => Some((">", self.expand(file)?)),
            Sink::Append(file) => Some((">>", self.expand(file)?)),
            Sink::Pipe | Sink::Log | Sink::Null => None,
        };
        commands.push(quote::command(&call, stdin.as_deref(), stdout));

        call.confine()?;
        if call.writes_beside_input() {
            let is_awaited = ending == Ending::Read && stage.stdout == Sink::Pipe;
            if is_awaited && call.stderr == Stderr::Separate && call.expect == Expect::Success {
                return Err(Error::OutputNotPiped(tool.name.clone()));
            }
            call.args.extend(["-o".into(), "/dev/null".into()]);
        }

        let output = execute(&call)?;
        let said = if call.stderr == Stderr::Merged {
            &output.stdout
        } else {
            &output.stderr
        };
        if let Some(back_end) = features::lacked_back_end(&tool.name, said) {
            let _ = self.session.missing_target.set(back_end);
        }
        let failure = (!call.expect.allows(output.status)).then(|| {
            Error::Failed(Arc::new(Failure {
                program: tool.name.clone(),
                command: commands.join(" | "),
                status: output.status,
                message: said.to_str_lossy().into(),
            }))
        });
        match failure {
            Some(failure) if !stage.may_fail => Err(failure),
            ignored => Ok(Output {
                ignored,
                ..self.route(stage, output)?
            }),
        }
    }

    fn tool(self, stage: &Stage) -> Result<Arc<Tool>, Error> {
        let name = stage.program.to_string();
        if self.session.context.tools.overrides(&name) {
            return self.session.tool(&name);
        }
        let mut program = self.expand(stage.spelled_program())?;
        if program.as_encoded_bytes().contains(&b'/') {
            program = self.path_to_read(stage.spelled_program())?.into();
        }
        self.session.tool(&program.to_string_lossy())
    }

    fn call<'c>(self, stage: &'c Stage, tool: &'c Tool, piped: Bytes) -> Result<Call<'c>, Error>
    where
        'a: 'c,
    {
        let mut env = Vec::new();
        for (name, value) in &stage.env {
            env.push((
                name.clone(),
                value.as_ref().map(|word| self.expand(word)).transpose()?,
            ));
        }
        let mut call = Call {
            test: self.test,
            tool,
            args: stage
                .args
                .iter()
                .map(|word| self.glob(word))
                .flatten_ok()
                .try_collect()?,
            clears_env: stage.clears_env,
            env,
            restrictions: &stage.restrictions,
            stdin: stage
                .stdin
                .as_ref()
                .map_or(Ok(piped), |file| self.read(file))?,
            stderr: if stage.stderr == stage.stdout {
                Stderr::Merged
            } else {
                Stderr::Separate
            },
            expect: stage.expect,
            used_dir: self.dir,
            lit_folder: self.session.lit_folder(self.test),
        };
        if call.arguments().any(|arg| self.names_file_of_lit(arg))
            && call.outputs().iter().all(|output| output.is_absolute())
        {
            call.used_dir = Some(call.lit_folder);
        }
        Ok(call)
    }

    fn names_file_of_lit(self, arg: Argument<'_>) -> bool {
        let value = arg.text.strip_prefix(b"-I").unwrap_or(arg.value());
        let is_folder = arg.text.starts_with(b"-I") || arg.previous == b"-I";
        let may_be_path = !value.is_empty() && (is_folder || value.find_byteset(b"./").is_some());
        may_be_path
            && value
                .to_path()
                .is_ok_and(|path| self.is_only_in_lit_folder(path))
    }

    /// Whether lit would find something at a relative path that the private folder lacks.
    fn is_only_in_lit_folder(self, path: &Path) -> bool {
        let is_private = || {
            self.dir
                .is_some_and(|dir| self.test.scratch().ok() != Some(dir) || dir.join(path).exists())
        };
        path.is_relative()
            && self.session.lit_folder(self.test).join(path).exists()
            && !is_private()
    }

    /// Sends each stream of a finished stage where it belongs.
    fn route(self, stage: &Stage, output: Output) -> Result<Output, Error> {
        let mut routed = Output {
            status: output.status,
            ..Output::default()
        };
        let separate = (stage.stderr != stage.stdout).then_some((&stage.stderr, output.stderr));
        for (sink, bytes) in [(&stage.stdout, output.stdout)].into_iter().chain(separate) {
            match sink {
                Sink::Pipe => routed.stdout = bytes,
                Sink::Log => routed.stderr = bytes,
                Sink::Null => {}
                Sink::Replace(file) => self.write(
                    stage,
                    file,
                    &bytes,
                    OpenOptions::new().write(true).truncate(true),
                )?,
                Sink::Append(file) => {
                    self.write(stage, file, &bytes, OpenOptions::new().append(true))?
                }
            }
        }
        Ok(routed)
    }

    fn read(self, file: &Word) -> Result<Bytes, Error> {
        let path = self.path_to_read(file)?;
        if path == self.test.path() {
            return Ok(Arc::clone(self.test.text()));
        }
        let bytes = fs::read(&path).map_err(Error::io(format_args!("read {}", path.display())))?;
        if !self.test.is_in_scratch(&path) {
            let contents = Observation::Contents(path, Key::of(bytes.as_slice()));
            self.session.memory.depend_on_files(Some(&[contents]));
        }
        Ok(bytes.into())
    }

    fn write(
        self,
        stage: &Stage,
        file: &Word,
        bytes: &[u8],
        options: &mut OpenOptions,
    ) -> Result<(), Error> {
        let path = self.working_dir()?.join(self.expand(file)?);
        let path = writes::redirected_output(self.test, &stage.program.to_string(), path)?;
        let written = options
            .create(true)
            .open(&path)
            .and_then(|mut file| file.write_all(bytes));
        written.map_err(Error::io(format_args!("write {}", path.display())))
    }
}
