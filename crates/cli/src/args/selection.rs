//! The flags that say which tests to take.

use std::path::PathBuf;

use clap::ValueHint;

#[derive(clap::Args)]
pub(crate) struct Selection {
    /// Tests, folders of generated tests, or @FILE with one path on each line
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub(crate) paths: Vec<PathBuf>,

    /// Skip even named tests if they are in Inputs/ or excluded by recheck.toml
    #[arg(long, help_heading = "Choosing tests")]
    pub(crate) force_exclude: bool,
}

impl Selection {
    pub(crate) fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }
}
