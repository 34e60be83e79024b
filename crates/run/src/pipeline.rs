//! Runs pipelines, and the earlier steps that they depend on.
//!
//! The stages of a pipeline run one after another. So each is a function of its own input, and llc can
//! come from the cache even when the `sed` before it must run.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use itertools::Itertools;
use rayon::prelude::*;

use crate::session::Call;
use crate::{
    Bytes, Error, Failure, Output, Part, Script, Session, Sink, Stage, Stderr, Step, TestFile,
    Word, lock,
};

impl Session<'_> {
    /// What FileCheck would be given in each of the steps with these indices.
    ///
    /// Steps that stand alone run in parallel, and equal ones once. Those that use files run in order,
    /// with the steps before them that may write files.
    pub fn capture(
        &self,
        test: &TestFile,
        script: &Script,
        checks: &[usize],
    ) -> Vec<Result<Output, Error>> {
        let steps = &script.steps;
        let (ordered, alone): (Vec<usize>, Vec<usize>) =
            checks.iter().partition(|&&index| script.uses_files(index));
        let in_order = || {
            let mut outputs = HashMap::new();
            if let Some(Err(error)) = ordered
                .iter()
                .max()
                .map(|last| self.replay(test, &steps[..=*last], &ordered, &mut outputs))
            {
                ordered.iter().for_each(|&index| {
                    _ = outputs.entry(index).or_insert_with(|| Err(error.clone()))
                });
            }
            outputs
        };

        let command = |index: usize| (steps[index].feeders(), steps[index].checked_file());
        let distinct: Vec<usize> = alone
            .into_iter()
            .unique_by(|&index| command(index))
            .collect();
        let shell = Shell {
            session: self,
            test,
            dir: None,
        };
        let run_alone = |&index: &usize| (command(index), shell.checked_input(&steps[index]));
        let (in_order, by_command): (_, HashMap<_, _>) = rayon::join(in_order, || {
            distinct.par_iter().with_max_len(1).map(run_alone).collect()
        });
        checks
            .iter()
            .map(|index| {
                in_order
                    .get(index)
                    .unwrap_or_else(|| &by_command[&command(*index)])
                    .clone()
            })
            .collect()
    }

    /// Puts in place the files that the step with this index may read, so that its stages can be run.
    ///
    /// # Errors
    ///
    /// Fails if an earlier step does.
    pub fn prepare(&self, test: &TestFile, script: &Script, index: usize) -> Result<(), Error> {
        if script.uses_files(index) {
            self.replay(test, &script.steps[..index], &[], &mut HashMap::new())
        } else {
            Ok(())
        }
    }

    fn replay(
        &self,
        test: &TestFile,
        steps: &[Step],
        checks: &[usize],
        outputs: &mut HashMap<usize, Result<Output, Error>>,
    ) -> Result<(), Error> {
        let mut shell = Shell {
            session: self,
            test,
            dir: Some(test.empty_scratch()?.into()),
        };
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| !step.dormant) {
            match &step.stages[..] {
                _ if checks.contains(&index) => {
                    drop(outputs.insert(index, Ok(shell.checked_input(step)?)))
                }
                [Stage { program, args, .. }] if program.is("cd") && args.len() == 1 => {
                    shell.dir = Some(shell.path(&args[0])?)
                }
                [Stage { program, .. }] if program.is(":") => {}
                _ if step.has_effects() => drop(shell.run(step.feeders(), Bytes::default())?),
                _ => {}
            }
        }
        Ok(())
    }

    /// Runs a pipeline that needs no earlier step.
    ///
    /// # Errors
    ///
    /// Fails at the first stage that does not end as expected.
    pub fn run(
        &self,
        test: &TestFile,
        stages: &[Stage],
        stdin: Option<Bytes>,
    ) -> Result<Output, Error> {
        Shell::for_stages(self, test, stages)?.run(stages, stdin.unwrap_or_default())
    }

    /// Runs one stage, and hands its output to `stdout` as it comes, without a limit or a copy.
    ///
    /// # Errors
    ///
    /// Fails if the stage does not end as expected.
    pub fn run_streaming(
        &self,
        test: &TestFile,
        stage: &Stage,
        stdout: &mut dyn Write,
    ) -> Result<(), Error> {
        let shell = Shell::for_stages(self, test, std::slice::from_ref(stage))?;
        let run = |call: &Call<'_>| {
            let exit = self.stream(call, stdout)?;
            Ok(Output {
                status: exit.status,
                stdout: Bytes::default(),
                stderr: exit.stderr.into(),
            })
        };
        shell
            .stage(stage, Bytes::default(), &mut Vec::new(), run)
            .map(drop)
    }

    /// Gives `input` to the FileCheck of `step`, with `extra_args` after its own.
    ///
    /// # Errors
    ///
    /// Fails with [`Error::Failed`] if FileCheck rejects it.
    pub fn file_check(
        &self,
        test: &TestFile,
        step: &Step,
        input: Bytes,
        extra_args: &[&str],
    ) -> Result<(), Error> {
        let Some(mut checker) = step.piped_checker() else {
            return Ok(());
        };
        checker
            .args
            .extend(extra_args.iter().map(|&arg| arg.into()));
        self.run(test, &[checker], Some(input)).map(drop)
    }
}

struct Shell<'a> {
    session: &'a Session<'a>,
    test: &'a TestFile,
    /// The working directory, if commands share files through it.
    dir: Option<PathBuf>,
}

impl<'a> Shell<'a> {
    fn for_stages(
        session: &'a Session<'a>,
        test: &'a TestFile,
        stages: &[Stage],
    ) -> Result<Self, Error> {
        let uses_temp = stages
            .iter()
            .flat_map(|stage| &stage.args)
            .any(Word::mentions_temp);
        Ok(Self {
            session,
            test,
            dir: uses_temp
                .then(|| test.scratch().map(PathBuf::from))
                .transpose()?,
        })
    }

    fn checked_input(&self, step: &Step) -> Result<Output, Error> {
        let output = self.run(step.feeders(), Bytes::default())?;
        match step.checked_file() {
            Some(file) => Ok(Output {
                stdout: self.read(&file)?,
                ..output
            }),
            None => Ok(output),
        }
    }

    fn run(&self, stages: &[Stage], stdin: Bytes) -> Result<Output, Error> {
        let mut commands = Vec::new();
        let result = stages.iter().try_fold(
            Output {
                stdout: stdin,
                ..Output::default()
            },
            |before, stage| {
                let after = self.stage(stage, before.stdout, &mut commands, |call| {
                    self.session.call(call)
                })?;
                Ok(Output {
                    stderr: [&before.stderr[..], &after.stderr].concat().into(),
                    ..after
                })
            },
        );
        lock(&self.session.transcript).extend((!commands.is_empty()).then(|| commands.join(" | ")));
        result
    }

    /// Runs a stage by `run`, and adds its text to `commands`.
    fn stage(
        &self,
        stage: &Stage,
        piped: Bytes,
        commands: &mut Vec<String>,
        run: impl FnOnce(&Call<'_>) -> Result<Output, Error>,
    ) -> Result<Output, Error> {
        let tool = self
            .session
            .tool(&self.expand(&stage.program)?.to_string_lossy())?;
        let args: Vec<OsString> = stage
            .args
            .iter()
            .map(|word| self.glob(word))
            .flatten_ok()
            .try_collect()?;
        let value =
            |value: &Option<Word>| value.as_ref().map(|value| self.expand(value)).transpose();
        let env: Vec<_> = stage
            .env
            .iter()
            .map(|(name, to)| Ok::<_, Error>((name.clone(), value(to)?)))
            .try_collect()?;
        let stdin = stage
            .stdin
            .as_ref()
            .map_or(Ok(piped), |file| self.read(file))?;
        let stderr = if stage.stderr == stage.stdout {
            Stderr::Merged
        } else {
            Stderr::Separate
        };
        let (test, expect, used_dir) = (self.test, stage.expect, self.dir.as_deref());
        let call = Call {
            test,
            tool: &tool,
            args: &args,
            env: &env,
            stdin: &stdin,
            stderr,
            expect,
            used_dir,
        };

        commands.push(self.quote(stage, &call)?);
        let output = run(&call)?;
        if !expect.allows(output.status) {
            let message = if stderr == Stderr::Merged {
                &output.stdout
            } else {
                &output.stderr
            }
            .to_str_lossy()
            .into();
            let (program, command) = (tool.name.clone(), commands.join(" | "));
            return Err(Error::Failed(Arc::new(Failure {
                program,
                command,
                status: output.status,
                message,
            })));
        }

        let mut routed = Output {
            status: output.status,
            ..Output::default()
        };
        let streams = [
            (&stage.stdout, output.stdout),
            (&stage.stderr, output.stderr),
        ];
        for (sink, bytes) in streams
            .into_iter()
            .take(if stderr == Stderr::Merged { 1 } else { 2 })
        {
            match sink {
                Sink::Pipe => routed.stdout = bytes,
                Sink::Log => routed.stderr = bytes,
                Sink::Null => {}
                Sink::Replace(file) => {
                    self.write(file, &bytes, OpenOptions::new().write(true).truncate(true))?
                }
                Sink::Append(file) => self.write(file, &bytes, OpenOptions::new().append(true))?,
            }
        }
        Ok(routed)
    }

    fn read(&self, file: &Word) -> Result<Bytes, Error> {
        if file.is_test() {
            Ok(Arc::clone(self.test.text()))
        } else {
            self.session.read(self.test, &self.path(file)?)
        }
    }

    fn write(&self, file: &Word, bytes: &[u8], options: &mut OpenOptions) -> Result<(), Error> {
        let path = self.path(file)?;
        let written = options
            .create(true)
            .open(&path)
            .and_then(|mut file| file.write_all(bytes));
        written.map_err(Error::io(format_args!("write {}", path.display())))
    }

    fn path(&self, word: &Word) -> Result<PathBuf, Error> {
        let path = PathBuf::from(self.expand(word)?);
        Ok(if path.is_absolute() {
            path
        } else {
            self.working_dir()?.join(path)
        })
    }

    fn working_dir(&self) -> Result<&Path, Error> {
        self.dir.as_deref().map_or_else(|| self.test.scratch(), Ok)
    }

    fn expand(&self, word: &Word) -> Result<OsString, Error> {
        word.parts()
            .iter()
            .map(|part| self.expand_part(part))
            .collect()
    }

    fn expand_part(&self, part: &Part) -> Result<OsString, Error> {
        Ok(match part {
            Part::Text(text) => OsString::from_vec(text.to_vec()),
            Part::Wildcard(byte) => OsString::from_vec(vec![*byte]),
            Part::Test => self.test.path().into(),
            Part::TestDir | Part::TestParent => self.test.dir().into(),
            Part::TestName => self.test.name().into(),
            Part::Temp => self
                .test
                .scratch()?
                .join(self.test.name())
                .with_added_extension("tmp")
                .into(),
            Part::TempDir => self.test.scratch()?.into(),
            Part::ClangHeaders => self.session.tool("clang")?.headers(|| {
                let query = Stage::new("clang", &["-print-file-name=include"]);
                Ok(OsString::from_vec(
                    self.session
                        .run(self.test, &[query], None)?
                        .stdout
                        .trim()
                        .into(),
                ))
            })?,
        })
    }

    /// The files that a word with wildcards matches, or else the word itself.
    fn glob(&self, word: &Word) -> Result<Vec<OsString>, Error> {
        let literal = self.expand(word)?;
        let mut matches = Vec::new();
        if word
            .parts()
            .iter()
            .any(|part| matches!(part, Part::Wildcard(_)))
        {
            let escape = |text: &std::ffi::OsStr| glob::Pattern::escape(&text.to_string_lossy());
            let piece = |part: &Part| match part {
                Part::Wildcard(byte) => Ok(char::from(*byte).to_string()),
                _ => self.expand_part(part).map(|text| escape(&text)),
            };
            let pattern: String = word.parts().iter().map(piece).try_collect()?;
            if pattern.contains('/') {
                self.session.depend_on_unknown();
            }
            let pattern = Path::new(&escape(self.working_dir()?.as_os_str())).join(pattern);
            matches.extend(
                glob::glob(&pattern.to_string_lossy())
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(OsString::from),
            );
        }
        Ok(if matches.is_empty() {
            vec![literal]
        } else {
            matches
        })
    }

    /// The stage as a user would type it into a shell.
    fn quote(&self, stage: &Stage, call: &Call<'_>) -> Result<String, Error> {
        let quote = |word: &OsString| {
            let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_=+,./:@%".contains(byte);
            match word.as_bytes() {
                bytes if !bytes.is_empty() && bytes.iter().all(is_plain) => {
                    bytes.to_str_lossy().into_owned()
                }
                bytes => shlex::bytes::try_quote(bytes)
                    .unwrap_or_default()
                    .to_str_lossy()
                    .into_owned(),
            }
        };
        let program = call
            .tool
            .path()
            .map_or_else(|| call.tool.name.clone().into(), OsString::from);
        let variables = call
            .env
            .iter()
            .filter_map(|(name, value)| Some(format!("{name}={}", quote(value.as_ref()?))));
        let mut words: Vec<String> = variables.collect();
        words.extend(
            [&program]
                .into_iter()
                .chain(&call.tool.leading_args)
                .chain(call.args)
                .map(quote),
        );
        if let Some(file) = &stage.stdin {
            words.push(format!("< {}", quote(&self.expand(file)?)));
        }
        words.extend((call.stderr == Stderr::Merged).then(|| "2>&1".into()));
        Ok(words.join(" "))
    }
}
