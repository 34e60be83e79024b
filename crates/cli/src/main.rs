//! The `recheck` command: arguments in, reports out.

mod args;
mod compare;
mod diagnose;
mod inputs;
mod message;
mod report;
mod review;
mod session;
mod signals;
mod stat;
mod style;
mod tally;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;

use args::{CacheAction, Invocation, Subcommand};

/// The status when something went wrong.
const FAILED: u8 = 2;

fn main() -> ExitCode {
    match run(Invocation::parse()) {
        Ok(status) => status,
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            report::error(&format!("{error:#}"));
            ExitCode::from(FAILED)
        }
    }
}

fn run(invocation: Invocation) -> anyhow::Result<ExitCode> {
    signals::keep_exit_statuses()?;
    let mut text = Vec::new();
    match &invocation.args.subcommand {
        Some(Subcommand::Review(args)) => return review::run(args),
        Some(Subcommand::Compare(args)) => return compare::run(args),
        None if invocation.asks_for_version => {
            text.extend(args::command().render_version().bytes())
        }
        None => return session::run(&invocation),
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
