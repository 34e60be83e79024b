//! Regenerates the tests, and writes them if asked to.

use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use recheck::checks::Skip;
use recheck::select::{Origin, SelectedTest};
use recheck::{Cancel, Error, Outcome, Regenerator, SkipReason};
use recheck_base::lock;

use crate::args::Invocation;
use crate::message::Message;
use crate::stat;
use crate::tally::{Interest, Tally, TestReport};
use crate::{diagnose, inputs, signals};

pub(crate) fn run(invocation: &Invocation) -> anyhow::Result<ExitCode> {
    let is_cancelled = Arc::new(AtomicBool::new(false));
    let cancel = Cancel::from(Arc::clone(&is_cancelled));
    let recheck = invocation.settings().cancel_on(cancel.clone()).build()?;
    // This may wait for stdin, and leaves nothing behind if a signal ends it.
    let inputs = inputs::collect(&recheck, &invocation.args)?;
    signals::until_signalled(is_cancelled, move || {
        regenerate(invocation, &recheck, inputs, &cancel)
    })
}

fn regenerate(
    invocation: &Invocation,
    recheck: &Regenerator,
    (tests, messages): (Vec<SelectedTest>, Vec<Message>),
    cancel: &Cancel,
) -> anyhow::Result<ExitCode> {
    let mut tally = Tally::new(&invocation.args, tests.len());
    tally.record(TestReport {
        messages,
        interest: Interest::Named,
        ..TestReport::default()
    });

    let tally = Mutex::new(tally);
    recheck.regenerate_selected(&tests, |index, mut result| {
        if !invocation.is_read_only() && invocation.args.stdin_filename.is_none() {
            result = result.and_then(|outcome| outcome.write().map(|()| outcome));
        }
        let report = report(invocation, result, tests[index].origin);
        let mut tally = lock(&tally);
        tally.add(index, report);
        // With nobody reading, and nothing to write, the rest would be wasted.
        if invocation.is_read_only() && tally.is_decided_and_unread() {
            cancel.cancel();
        }
    });
    tally
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .finish()
}

fn report(invocation: &Invocation, result: Result<Outcome, Error>, origin: Origin) -> TestReport {
    let args = &invocation.args;
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(error) if error.kind().is_interruption() => return TestReport::default(),
        Err(error) => {
            let messages = vec![Message::Error(diagnose::error(&error, args))];
            return TestReport {
                messages,
                ..TestReport::default()
            };
        }
    };
    let path = || outcome.path().display().to_string();
    let mut messages = Vec::new();
    for note in outcome.notes() {
        messages.push(Message::Note {
            message: note.clone(),
        });
    }
    for command in outcome.commands() {
        messages.push(Message::Command {
            path: path(),
            command: command.clone(),
        });
    }
    messages.extend(
        diagnose::warnings(&outcome, args, origin == Origin::Named)
            .into_iter()
            .map(Message::Warning),
    );
    messages.push(match outcome.skipped() {
        Some(reason) => Message::Skipped {
            path: path(),
            reason: reason.to_string(),
            help: diagnose::skips::advise(reason),
        },
        None if !outcome.is_stale() => Message::Unchanged { path: path() },
        None if invocation.is_read_only() => Message::Stale {
            path: path(),
            fails: outcome.old_text_passes().map(|passes| !passes),
        },
        None => Message::Updated { path: path() },
    });
    if args.stdin_filename.is_some() && !invocation.is_read_only() {
        messages.push(Message::Text(
            outcome.new_text().unwrap_or(outcome.old_text()).into(),
        ));
    }
    if args.diff && outcome.is_stale() {
        messages.push(Message::Diff {
            path: path(),
            patch: outcome.diff().as_bytes().into(),
        });
    }
    TestReport {
        messages,
        stat: args.stat.then(|| stat::changes(&outcome)),
        tool: outcome.tool().map(|tool| tool.display().to_string()),
        interest: match outcome.skipped() {
            Some(SkipReason::Header(Skip::HandWritten)) => Interest::None,
            _ if origin != Origin::Found => Interest::Named,
            _ => Interest::InBulk,
        },
    }
}
