//! Runs the RUN lines that share files: in order, and each once however often it is asked about.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use recheck_base::lock;

use super::shell::{Ending, Shell};
use super::{Output, Session, TestFile};
use crate::cache::Key;
use crate::error::Error;
use crate::lit::{Branches, Script, ShellKeyword, Step, Word};

/// How far a script has got in the private folder of one text.
#[derive(Default)]
pub(super) struct Replay {
    /// Covers the steps that were run.
    script: Option<Key>,
    /// How many of its lines have had their turn.
    lines: usize,
    /// The working directory, and before it those that `pushd` has saved.
    dirs: Vec<PathBuf>,
    /// What each step gave, short of its FileCheck.
    results: HashMap<usize, Result<Output, Error>>,
    /// What each FileCheck said that reads a shared file, which a later line may replace.
    verdicts: HashMap<usize, Result<(), Error>>,
    /// The first line at which lit would have stopped.
    failure: Option<(usize, Error)>,
}

impl Session<'_> {
    /// Gives `work` the replay of `script`, with the private folder to itself.
    pub(super) fn with_replay<T>(
        &self,
        test: &TestFile,
        script: &Script,
        work: impl FnOnce(&mut Player<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let replay = Arc::clone(
            lock(&self.replays)
                .entry(test.scratch()?.into())
                .or_default(),
        );
        let mut player = Player {
            session: self,
            test,
            script,
            replay: &mut lock(&replay),
        };
        if player.replay.script != Some(Key::of(&script.steps)) {
            player.restart()?;
        }
        work(&mut player)
    }
}

pub(super) struct Player<'a> {
    session: &'a Session<'a>,
    test: &'a TestFile,
    script: &'a Script,
    replay: &'a mut Replay,
}

impl Player<'_> {
    fn restart(&mut self) -> Result<(), Error> {
        *self.replay = Replay {
            script: Some(Key::of(&self.script.steps)),
            dirs: vec![self.test.empty_scratch()?.into()],
            ..Replay::default()
        };
        Ok(())
    }

    /// Leaves the folder as the step with this index finds it, or as its line leaves it.
    pub(super) fn stand_at(&mut self, index: usize) -> Result<(), Error> {
        let steps = &self.script.steps;
        let line = steps[index].line;
        if self.replay.lines > line + 1 {
            self.restart()?;
        }
        let is_first_in_line = index == 0 || steps[index - 1].line != line;
        self.advance(if is_first_in_line { line } else { line + 1 });
        self.failure_before(index)
    }

    /// Fails if lit would not get as far as the step with this index.
    pub(super) fn failure_before(&self, index: usize) -> Result<(), Error> {
        let line = self.script.steps[index].line;
        match &self.replay.failure {
            Some((failed, error))
                if *failed < line
                    || *failed == line && !self.replay.results.contains_key(&index) =>
            {
                Err(error.clone())
            }
            _ => Ok(()),
        }
    }

    /// Runs what has not yet run of the first `lines` lines.
    pub(super) fn advance(&mut self, lines: usize) {
        let script = self.script;
        for line in self.replay.lines..lines {
            let outcome = run_line(script, line, |index, step| {
                if step.shares_files {
                    self.result(index).map(drop)
                } else {
                    Ok(())
                }
            });
            if let Err(error) = outcome {
                self.replay.failure.get_or_insert((line, error));
            }
            self.replay.lines = line + 1;
        }
    }

    /// What a step gave. One that has not run is run now.
    pub(super) fn result(&mut self, index: usize) -> Result<Output, Error> {
        if let Some(known) = self.replay.results.get(&index) {
            return known.clone();
        }
        let step = &self.script.steps[index];
        let result = self.run(step);
        if let (Ok(output), Some(checker)) = (&result, step.piped_checker())
            && (checker.mentions_temp() || !checker.args.iter().any(Word::is_test))
        {
            let verdict = self
                .shell()
                .run(&[checker], Arc::clone(&output.stdout), Ending::Dropped);
            self.replay.verdicts.insert(index, verdict.map(drop));
        }
        self.replay.results.insert(index, result.clone());
        result
    }

    /// What the FileCheck of a step said, if it could not wait until it was asked for.
    pub(super) fn verdict(&self, index: usize) -> Option<Result<(), Error>> {
        self.replay.verdicts.get(&index).cloned()
    }

    fn shell(&self) -> Shell<'_> {
        Shell {
            session: self.session,
            test: self.test,
            dir: self.replay.dirs.last().map(PathBuf::as_path),
        }
    }

    fn run(&mut self, step: &Step) -> Result<Output, Error> {
        let Some(builtin) = step.builtin() else {
            return self.shell().feed(step);
        };
        builtin.apply(&mut self.replay.dirs, |word, dirs| {
            let shell = Shell {
                session: self.session,
                test: self.test,
                dir: dirs.last().map(PathBuf::as_path),
            };
            shell
                .path_to_read(word)
                .map(|folder| folder.canonicalize().unwrap_or(folder))
        })?;
        Ok(Output::default())
    }
}

/// Gives `run` the steps of a line that `&&`, `||` and `if` let through, and returns how the line ends.
pub(super) fn run_line(
    script: &Script,
    line: usize,
    mut run: impl FnMut(usize, &Step) -> Result<(), Error>,
) -> Result<(), Error> {
    let first = script.steps.partition_point(|step| step.line < line);
    let steps = script.steps.iter().enumerate().skip(first);
    let (mut outcome, mut branches) = (Ok(()), Branches::default());
    for (index, step) in steps.take_while(|(_, step)| step.line == line) {
        for &keyword in &step.keywords {
            branches.pass(keyword, outcome.is_ok());
            // A condition that does not hold is no failure.
            if keyword == ShellKeyword::Then && branches.is_waiting() {
                outcome = Ok(());
            }
        }
        // `fi` has the status of the branch that ran.
        let is_end = step.keywords.last() == Some(&ShellKeyword::Fi);
        if !step.dormant && !is_end && branches.is_running() && step.joint.admits(outcome.is_ok()) {
            outcome = match run(index, step) {
                outcome @ (Ok(()) | Err(Error::Failed(_))) => outcome,
                Err(fatal) => return Err(fatal),
            };
        }
    }
    outcome
}
