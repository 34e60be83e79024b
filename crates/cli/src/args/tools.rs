//! The flags that say which tools to run, and how.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueHint;
use recheck::Builder;

#[derive(clap::Args)]
pub(crate) struct ToolArgs {
    /// Take LLVM's tools from this folder [env: RECHECK_LLVM_BIN]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    llvm_bin: Option<PathBuf>,
    /// Run at most N commands at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,
    /// Stop a command after this long [default: 1800]
    #[arg(long, value_name = "SECONDS", help_heading = "Tools")]
    timeout: Option<u64>,
    /// Take this feature of lit to hold, as in REQUIRES
    #[arg(long, value_name = "NAME", help_heading = "Tools")]
    feature: Vec<String>,
    /// Run this for llc
    #[arg(long, value_name = "PROGRAM", help_heading = "Tools")]
    llc_binary: Option<OsString>,
    /// Run this for opt
    #[arg(long, value_name = "PROGRAM", aliases = ["tool-binary", "opt"], help_heading = "Tools")]
    opt_binary: Option<OsString>,
    /// Run this for clang
    #[arg(long, value_name = "PROGRAM", help_heading = "Tools")]
    clang: Option<OsString>,
    /// Run this for llvm-mc
    #[arg(long, value_name = "PROGRAM", help_heading = "Tools")]
    llvm_mc_binary: Option<OsString>,
    /// Run this for llvm-mca
    #[arg(long, value_name = "PROGRAM", help_heading = "Tools")]
    llvm_mca_binary: Option<OsString>,
    /// Run this for llubi
    #[arg(long, value_name = "PROGRAM", help_heading = "Tools")]
    llubi_binary: Option<OsString>,
    /// Neither read nor write the cache of tool output
    #[arg(long, help_heading = "Tools")]
    no_cache: bool,
    /// Start every tool as a new process
    #[arg(long, help_heading = "Tools")]
    no_warm_start: bool,

    /// The folders of tools, as `update_any_test_checks.py` takes them.
    #[arg(long, hide = true)]
    path: Option<OsString>,
}

impl ToolArgs {
    pub(crate) fn apply(&self, mut settings: Builder) -> Builder {
        let on_path = self.path.iter().flat_map(std::env::split_paths);
        for folder in self
            .llvm_bin
            .clone()
            .into_iter()
            .chain(on_path.filter(|path| path.is_dir()))
        {
            settings = settings.llvm_bin(folder);
        }
        for feature in &self.feature {
            settings = settings.feature(feature);
        }
        let programs = [
            ("llc", &self.llc_binary),
            ("opt", &self.opt_binary),
            ("clang", &self.clang),
            ("llvm-mc", &self.llvm_mc_binary),
            ("llvm-mca", &self.llvm_mca_binary),
            ("llubi", &self.llubi_binary),
        ];
        for (name, program) in programs {
            if let Some(program) = program.as_ref().filter(|given| !given.is_empty()) {
                settings = settings.tool(name, program);
            }
        }
        if let Some(seconds) = self.timeout {
            settings = settings.timeout(Duration::from_secs(seconds));
        }
        settings
            .jobs(self.jobs.unwrap_or(0))
            .cache(!self.no_cache)
            .warm_starts(!self.no_warm_start)
    }
}
