//! Regenerates the tests, writes them if asked to, and reports on them in order.

use std::collections::{BTreeMap, HashSet};
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use recheck::checks::Skip;
use recheck::{Cancel, Error, ErrorKind, Outcome, SkipReason};

use crate::args::Invocation;
use crate::message::{Message, Summary};
use crate::report::Reporter;
use crate::review::stat::{Stat, TestStat};
use crate::{FAILED, diagnose, inputs};

pub(crate) fn run(invocation: &Invocation, cancel: Cancel) -> anyhow::Result<ExitCode> {
    let recheck = invocation.settings().cancel_on(cancel.clone()).build()?;
    let inputs::Inputs {
        tests,
        unreadable,
        messages,
        ..
    } = inputs::collect(&recheck, &invocation.args.selection)?;

    let mut tally = Tally::new(Reporter::new(invocation.args.output_format, tests.len()));
    tally.record(
        invocation,
        Report {
            messages,
            ..Report::default()
        },
    );
    unreadable
        .into_iter()
        .for_each(|error| tally.record(invocation, Report::new(invocation, Err(error))));
    let tally = Mutex::new(tally);
    recheck.regenerate_all(&tests, |index, result| {
        let written = result.and_then(|outcome| {
            if invocation.is_read_only() {
                Ok(outcome)
            } else {
                outcome.write().map(|()| outcome)
            }
        });
        let report = Report::new(invocation, written);
        let mut tally = tally.lock().unwrap_or_else(PoisonError::into_inner);
        tally.add(invocation, index, report);
        // With nobody reading, and nothing to write, the rest would be wasted.
        if tally.reporter.is_closed() && invocation.is_read_only() && tally.summary.stale > 0 {
            cancel.cancel();
        }
    });
    tally
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .finish(invocation)
}

/// What is kept of an outcome until its turn comes.
#[derive(Default)]
struct Report {
    messages: Vec<Message>,
    stat: Option<TestStat>,
    tool: Option<String>,
    /// Set for a skip that the user asked for, and need not be told of.
    is_routine: bool,
}

impl Report {
    fn new(invocation: &Invocation, result: Result<Outcome, Error>) -> Self {
        let outcome = match result {
            Ok(outcome) => outcome,
            Err(error)
                if matches!(error.kind(), ErrorKind::Run(recheck::run::Error::Cancelled)) =>
            {
                return Self::default();
            }
            Err(error) => {
                return Self {
                    messages: vec![Message::Error(diagnose::error(&error))],
                    ..Self::default()
                };
            }
        };
        let path = || outcome.path().display().to_string();
        let commands = outcome.commands().iter().map(|command| Message::Command {
            path: path(),
            command: command.clone(),
        });
        let mut messages: Vec<Message> = commands
            .chain(
                diagnose::warnings(&outcome)
                    .into_iter()
                    .map(Message::Warning),
            )
            .collect();
        messages.push(match outcome.skipped() {
            Some(reason) => Message::Skipped {
                path: path(),
                reason: reason.to_string(),
            },
            None if !outcome.is_stale() => Message::Unchanged { path: path() },
            None if invocation.is_read_only() => Message::Stale { path: path() },
            None => Message::Updated { path: path() },
        });
        if invocation.args.diff && outcome.is_stale() {
            messages.push(Message::Diff {
                path: path(),
                patch: outcome.diff().as_bytes().into(),
            });
        }

        Self {
            messages,
            stat: invocation.args.stat.then(|| TestStat::of(&outcome)),
            tool: outcome.tool().map(|tool| tool.display().to_string()),
            is_routine: outcome.skipped() == Some(&SkipReason::Header(Skip::HandWritten)),
        }
    }
}

struct Tally {
    reporter: Reporter,
    summary: Summary,
    stat: Vec<TestStat>,
    /// Reports that wait for an earlier test, and the index of that test.
    waiting: BTreeMap<usize, Report>,
    next: usize,
    /// The errors so far that concern no test in particular.
    general_errors: HashSet<String>,
}

impl Tally {
    fn new(reporter: Reporter) -> Self {
        let (summary, stat, waiting, next, general_errors) = Default::default();
        Self {
            reporter,
            summary,
            stat,
            waiting,
            next,
            general_errors,
        }
    }

    fn add(&mut self, invocation: &Invocation, index: usize, report: Report) {
        self.reporter.advance();
        self.waiting.insert(index, report);
        while let Some(report) = self.waiting.remove(&self.next) {
            self.record(invocation, report);
            self.next += 1;
        }
    }

    fn record(&mut self, invocation: &Invocation, report: Report) {
        let args = &invocation.args;
        self.stat.extend(report.stat);
        self.summary.tools.extend(report.tool);
        for message in report.messages {
            let Summary {
                updated,
                stale,
                unchanged,
                skipped,
                failed,
                ..
            } = &mut self.summary;
            let (count, is_shown) = match &message {
                Message::Updated { .. } => (Some(updated), !args.quiet),
                Message::Stale { .. } => (Some(stale), !(args.diff && self.reporter.is_text())),
                Message::Unchanged { .. } => {
                    (Some(unchanged), args.verbose || self.reporter.is_json())
                }
                Message::Skipped { .. } => (
                    Some(skipped),
                    args.verbose || self.reporter.is_json() || !(args.quiet || report.is_routine),
                ),
                Message::Error(error) => (
                    Some(failed),
                    error.path.is_some() || self.general_errors.insert(error.message.clone()),
                ),
                Message::Warning(_) | Message::Note { .. } => (None, !args.quiet),
                _ => (None, true),
            };
            count.into_iter().for_each(|count| *count += 1);
            if is_shown {
                self.reporter.report(&message);
            }
        }
    }

    fn finish(mut self, invocation: &Invocation) -> anyhow::Result<ExitCode> {
        // After an interruption, some of these were waiting for tests that never ran.
        std::mem::take(&mut self.waiting)
            .into_values()
            .for_each(|report| self.record(invocation, report));
        let Self {
            mut reporter,
            summary,
            stat,
            ..
        } = self;
        let status = if summary.failed > 0 {
            FAILED
        } else {
            u8::from(summary.stale > 0)
        };
        reporter.end_progress();
        if invocation.args.stat {
            reporter.report(&Message::Stat(Stat::new(stat)));
        }
        if !invocation.args.quiet {
            reporter.report(&Message::Summary(summary));
        }
        reporter.finish()?;
        Ok(status.into())
    }
}
