//! The settings of a [`Regenerator`].

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use etcetera::BaseStrategy;
use recheck_checks::{Choice, Declaration, Options, PrefixGoal, Target};
use recheck_run::{Cache, Cancel, Runner, Starts, ToolOverride};

use super::Regenerator;
use crate::settings::Settings;
use crate::system::variable;
use crate::{Error, ErrorKind};

/// The settings of a [`Regenerator`]. The defaults are those of the command.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    settings: Settings,
    bypasses_cache: bool,
    cache_dir: Option<PathBuf>,
}

impl Builder {
    /// Takes tools from this folder. Without one, they come from `RECHECK_LLVM_BIN`, a `recheck.toml`
    /// or a `build/bin` above the test, or `PATH`.
    pub fn llvm_bin(mut self, folder: impl Into<PathBuf>) -> Self {
        self.settings.folders.push(folder.into());
        self
    }

    /// Runs `program` wherever a RUN line says `name`. It may be followed by arguments, as in a shell.
    pub fn tool(mut self, name: &str, program: impl Into<OsString>) -> Self {
        self.settings
            .overrides
            .push((name.into(), ToolOverride::Program(program.into())));
        self
    }

    /// Calls `runner` wherever a RUN line says `name`, instead of starting a process.
    pub fn runner(mut self, name: &str, runner: impl Runner + 'static) -> Self {
        self.settings
            .overrides
            .push((name.into(), ToolOverride::Runner(Arc::new(runner))));
        self
    }

    /// Takes one of lit's features to hold, as `REQUIRES` names them.
    pub fn feature(mut self, name: impl Into<String>) -> Self {
        self.settings.policy.features.push(name.into());
        self
    }

    /// Writes what the scripts of this major version of LLVM would. Without it, the release comes from
    /// `recheck.toml`, the checkout that holds the test, or the tool.
    pub fn llvm_release(mut self, major: u32) -> Self {
        self.settings.policy.llvm_release = Some(major);
        self
    }

    /// Declares the generator for tests whose header names `script`, as `[generators]` in `recheck.toml` does.
    pub fn declare(mut self, script: impl Into<String>, declaration: Declaration) -> Self {
        self.settings
            .policy
            .request
            .generators
            .insert(script.into(), declaration);
        self
    }

    /// Adds a back end whose assembly needs rules of its own.
    pub fn target(mut self, target: Target) -> Self {
        self.settings.policy.request.targets.push(target);
        self
    }

    /// Chooses the generator, rather than leaving that to each test.
    pub fn generator(mut self, choice: Choice) -> Self {
        self.settings.policy.request.generator = choice;
        self
    }

    /// Adds options, such as filters, to those in each test's header.
    pub fn options(mut self, options: Options) -> Self {
        self.settings.policy.request.options = options;
        self
    }

    /// Whether to skip hand-written tests, rather than convert them.
    pub fn generated_only(mut self, yes: bool) -> Self {
        self.settings.policy.request.generated_only = yes;
        self
    }

    /// Whether to regenerate only the functions whose old checks fail.
    pub fn only_failing(mut self, yes: bool) -> Self {
        self.settings.policy.is_for_failing_only = yes;
        self
    }

    /// Chooses the prefixes of RUN lines, before their checks are generated.
    pub fn prefixes(mut self, goal: impl Into<Option<PrefixGoal>>) -> Self {
        self.settings.policy.prefixes = goal.into();
        self
    }

    /// Whether a new text must pass its RUN lines. It must by default.
    pub fn verify(mut self, yes: bool) -> Self {
        self.settings.policy.skips_verifying = !yes;
        self
    }

    /// Whether to accept a new text that loses checks or lines.
    pub fn accept_loss(mut self, yes: bool) -> Self {
        self.settings.policy.accepts_loss = yes;
        self
    }

    /// Whether to use the cache of tool output. It is used by default.
    pub fn cache(mut self, yes: bool) -> Self {
        self.bypasses_cache = !yes;
        self
    }

    /// Keeps the cache here, rather than in `RECHECK_CACHE_DIR` or the user's cache folder.
    pub fn cache_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache_dir = Some(folder.into());
        self
    }

    /// Whether tools may run as forks of a loaded copy. They may by default.
    pub fn warm_starts(mut self, yes: bool) -> Self {
        self.settings.starts = if yes {
            Starts::default()
        } else {
            Starts::Plain
        };
        self
    }

    /// Runs at most this many commands at once. 0, the default, means one for each core.
    pub fn jobs(mut self, count: usize) -> Self {
        self.settings.jobs = count;
        self
    }

    /// Stops any command that runs for longer than this. The default is 30 minutes.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.settings.limits.time = limit;
        self
    }

    /// Stops all work when `cancel` is set.
    pub fn cancel_on(mut self, cancel: Cancel) -> Self {
        self.settings.cancel = cancel;
        self
    }

    /// Whether each [`Outcome`](crate::Outcome) lists its commands. The cache then cannot answer for a whole test.
    pub fn keep_commands(mut self, yes: bool) -> Self {
        self.settings.keeps_commands = yes;
        self
    }

    /// Empties the cache that these settings use.
    ///
    /// # Errors
    ///
    /// Fails if an entry cannot be removed.
    pub fn clean_cache(&self) -> std::io::Result<()> {
        self.open_cache().map_or(Ok(()), |cache| cache.clean())
    }

    fn open_cache(&self) -> Option<Cache> {
        let usual = || {
            etcetera::choose_base_strategy()
                .ok()
                .map(|folders| folders.cache_dir().join("recheck"))
        };
        let dir = self
            .cache_dir
            .clone()
            .or_else(|| variable("RECHECK_CACHE_DIR").map(PathBuf::from))
            .or_else(usual)?;
        let megabytes =
            variable("RECHECK_CACHE_MB").and_then(|text| text.to_str()?.parse::<u64>().ok());
        let capacity = megabytes.map_or(Cache::DEFAULT_CAPACITY, |megabytes| {
            megabytes.saturating_mul(1 << 20)
        });
        (!self.bypasses_cache).then(|| Cache::new(&dir, capacity))
    }

    /// Makes the regenerator.
    ///
    /// # Errors
    ///
    /// Fails if a folder of tools does not exist, or no thread can be started.
    pub fn build(mut self) -> Result<Regenerator, Error> {
        if self.settings.folders.is_empty() {
            self.settings
                .folders
                .extend(variable("RECHECK_LLVM_BIN").map(PathBuf::from));
        }
        for folder in &mut self.settings.folders {
            let absolute = folder.read_dir().and_then(|_| std::path::absolute(&folder));
            *folder = absolute.map_err(|cause| {
                Error::new(
                    folder,
                    None,
                    ErrorKind::io("take tools from this folder")(cause),
                )
            })?;
        }
        let cache = self.open_cache();
        Regenerator::new(self.settings, cache)
    }
}
