//! `recheck review`, and `--stat`.

pub(crate) mod stat;

use std::process::ExitCode;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_args: &Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!("reviews are not available yet")
}
