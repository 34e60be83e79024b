//! The `recheck` command: arguments in, reports out.

mod args;
mod diagnose;
mod inputs;
mod message;
mod report;
mod review;
mod session;
mod style;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::Context;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use args::{CacheAction, Invocation, Subcommand};

/// The status when something went wrong.
const FAILED: u8 = 2;

fn main() -> ExitCode {
    match run(Invocation::parse()) {
        Ok(status) => status,
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            report::fatal(&format!("{error:#}"));
            ExitCode::from(FAILED)
        }
    }
}

fn run(invocation: Invocation) -> anyhow::Result<ExitCode> {
    let mut text = Vec::new();
    match &invocation.args.subcommand {
        Some(Subcommand::Review(args)) => return review::run(args),
        None if invocation.asks_for_version => {
            text.extend(args::command().render_version().bytes())
        }
        None => return until_signalled(|cancel| session::run(&invocation, cancel)),
        Some(Subcommand::Cache {
            action: CacheAction::Clean,
        }) => {
            recheck::Regenerator::builder()
                .clean_cache()
                .context("cannot empty the cache")?;
        }
        Some(Subcommand::Completions { shell }) => {
            clap_complete::generate(*shell, &mut args::command(), "recheck", &mut text)
        }
        Some(Subcommand::Man) => clap_mangen::Man::new(args::command()).render(&mut text)?,
    }
    io::stdout().write_all(&text)?;
    Ok(ExitCode::SUCCESS)
}

/// Turns a signal into a cancellation, so that tools are killed and temporary files removed, and then dies of it.
fn until_signalled(
    work: impl FnOnce(recheck::Cancel) -> anyhow::Result<ExitCode>,
) -> anyhow::Result<ExitCode> {
    let (is_cancelled, received) = (
        Arc::new(AtomicBool::new(false)),
        Arc::new(AtomicUsize::new(0)),
    );
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register_usize(signal, Arc::clone(&received), signal.try_into()?)?;
        signal_hook::flag::register(signal, Arc::clone(&is_cancelled))?;
    }
    // A write past the limit on file size then fails as one to a full disk does.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;

    let status = work(is_cancelled.into());
    if let signal @ 1.. = received.load(Ordering::Relaxed) {
        signal_hook::low_level::emulate_default_handler(signal.try_into()?)?;
    }
    status
}
