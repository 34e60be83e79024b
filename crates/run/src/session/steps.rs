//! What a session can be asked to run.

use std::collections::HashMap;
use std::io::Write;

use itertools::Itertools;
use recheck_base::{Bytes, lock};

use super::comments::Syntax;
use super::replay::run_line;
use super::shell::{Ending, Shell};
use super::{Output, Session, TestFile};
use crate::cache::Key;
use crate::error::Error;
use crate::lit::{Expect, Script, Sink, Stage, Step};

impl Session<'_> {
    /// What FileCheck would be given in each of the steps with these indices.
    ///
    /// Steps that stand alone run in parallel, and equal ones once. Those that share files run in order,
    /// with the others of their kind before them.
    pub fn capture(
        &self,
        test: &TestFile,
        script: &Script,
        checks: &[usize],
    ) -> Vec<Result<Output, Error>> {
        let steps = &script.steps;
        let (sharing, alone): (Vec<usize>, Vec<usize>) =
            checks.iter().partition(|&&index| steps[index].shares_files);
        let in_order = |&index: &usize| {
            let output = self.with_replay(test, script, |player| {
                player.advance(steps[index].line + 1);
                player.failure_before(index)?;
                player.result(index)
            });
            (index, output)
        };
        let command = |index: usize| (steps[index].feeders(), steps[index].checked_file());
        let distinct = alone
            .into_iter()
            .unique_by(|&index| command(index))
            .collect_vec();
        let by_itself = |index: usize| (command(index), self.feed_alone(test, &steps[index]));

        let (by_index, by_command): (HashMap<_, _>, HashMap<_, _>) = rayon::join(
            || sharing.iter().map(in_order).collect(),
            || HashMap::from_iter(self.longest_first(test, distinct, by_itself)),
        );
        let result = |index: &usize| {
            by_index
                .get(index)
                .unwrap_or_else(|| &by_command[&command(*index)])
        };
        // What a failing tool printed is nothing to make checks from, even if lit lets it pass.
        let whole = |output: Output| output.ignored.clone().map_or(Ok(output), Err);
        checks
            .iter()
            .map(|index| result(index).clone().and_then(whole))
            .collect()
    }

    /// Runs the RUN line with this index as lit would, FileCheck included.
    ///
    /// The earlier lines that it shares files with run first. It has its turn even if they fail.
    ///
    /// # Errors
    ///
    /// Fails with [`Error::Failed`] if lit would fail the line, and otherwise if it cannot be run.
    pub fn try_line(&self, test: &TestFile, script: &Script, line: usize) -> Result<(), Error> {
        if let Some(problem) = &script.lines[line].problem {
            return Err(Error::Syntax(problem.clone()));
        }
        run_line(script, line, |index, step| {
            if step.shares_files {
                let (input, verdict) = self.with_replay(test, script, |player| {
                    player.advance(line + 1);
                    Ok((player.result(index)?.stdout, player.verdict(index)))
                })?;
                verdict.unwrap_or_else(|| self.file_check(test, step, input))
            } else if step.builtin().is_some() {
                Ok(())
            } else {
                self.file_check(test, step, self.feed_alone(test, step)?.stdout)
            }
        })
    }

    fn feed_alone(&self, test: &TestFile, step: &Step) -> Result<Output, Error> {
        let text = test.digest(Syntax::Opaque);
        let key = Key::of(&(
            text,
            step.feeders(),
            step.checker().is_some(),
            step.checked_file(),
        ));
        if let Some(known) = lock(&self.lone_outputs).get(&key) {
            return Ok(known.clone());
        }
        let output = Shell {
            session: self,
            test,
            dir: None,
        }
        .feed(step)?;
        lock(&self.lone_outputs).insert(key, output.clone());
        Ok(output)
    }

    /// Puts in place the files that the step with this index may read, so that its stages can be run.
    ///
    /// # Errors
    ///
    /// Fails if an earlier step does.
    pub fn prepare(&self, test: &TestFile, script: &Script, index: usize) -> Result<(), Error> {
        if script.steps[index].shares_files {
            self.with_replay(test, script, |player| player.stand_at(index))
        } else {
            Ok(())
        }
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
        self.shell_for(test, stages)?
            .run(stages, stdin.unwrap_or_default(), Ending::Read)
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
        let stages = std::slice::from_ref(stage);
        let shell = self.shell_for(test, stages)?;
        shell
            .run_by(stages, Bytes::default(), Ending::Read, &mut |call| {
                self.stream(call, stdout)
            })
            .map(drop)
    }

    fn shell_for<'s>(&'s self, test: &'s TestFile, stages: &[Stage]) -> Result<Shell<'s>, Error> {
        let uses_temp = stages.iter().any(Stage::mentions_temp);
        let dir = uses_temp.then(|| test.scratch()).transpose()?;
        Ok(Shell {
            session: self,
            test,
            dir,
        })
    }

    /// Gives `input` to the FileCheck of `step`, if it has one, and fails if that rejects it.
    fn file_check(&self, test: &TestFile, step: &Step, input: Bytes) -> Result<(), Error> {
        match step.piped_checker() {
            Some(checker) => self.run(test, &[checker], Some(input)).map(drop),
            None => Ok(()),
        }
    }

    /// What the FileCheck of `step` says of `input`, whether or not it accepts that. It also gets
    /// `extra_args`, and no `--implicit-check-not`.
    ///
    /// # Errors
    ///
    /// Fails if FileCheck cannot be run to its end.
    pub fn ask_checker(
        &self,
        test: &TestFile,
        step: &Step,
        input: Bytes,
        extra_args: &[&str],
    ) -> Result<Output, Error> {
        let Some(mut checker) = step.piped_checker() else {
            return Ok(Output::default());
        };
        // The Python port does not say where checks match.
        if checker.spelled_program().is("filecheck") && self.tool("FileCheck").is_ok() {
            checker.spelling = None;
        }
        checker.remove_option("implicit-check-not");
        checker
            .args
            .extend(extra_args.iter().map(|&arg| arg.into()));
        (checker.stdout, checker.stderr) = (Sink::Pipe, Sink::Log);
        checker.expect = Expect::AnyStatus;
        self.run(test, &[checker], Some(input))
    }
}
