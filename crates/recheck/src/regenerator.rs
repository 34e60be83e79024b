//! The entry points, and the scheduling of many tests.

use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bstr::ByteSlice;
use rayon::{ThreadPool, ThreadPoolBuilder};
use recheck_run::{Bytes, Cache, Context, Key, Session, Stamp, TestFile};

use crate::error::Fault;
use crate::file::{MAX_BYTES, Opened};
use crate::job::Job;
use crate::outcome::Verdict;
use crate::project::Projects;
use crate::{Builder, Error, ErrorKind, Outcome, Position, SkipReason};

/// Tests are reordered within groups of this many, so that results still come roughly in order.
const WINDOW: usize = 1024;

/// Regenerates tests. It can be shared between threads, and is worth keeping: it holds warm tools.
pub struct Regenerator {
    pub(crate) settings: Builder,
    pub(crate) projects: Arc<Projects>,
    pub(crate) pool: ThreadPool,
    cache: Option<Cache>,
    /// This build and these settings, if an unchanged test may be remembered for them.
    identity: Option<Key>,
}

impl Regenerator {
    /// The default settings.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn new(settings: Builder) -> Result<Self, Error> {
        let pool = ThreadPoolBuilder::new().num_threads(settings.jobs).build();
        let failed = |error| {
            Error::new(
                Path::new("recheck"),
                None,
                ErrorKind::io("start threads")(std::io::Error::other(error)),
            )
        };
        let build = std::env::current_exe()
            .and_then(|program| Stamp::of(&program))
            .ok();
        let identity = build
            .filter(|_| !settings.keeps_commands)
            .map(|build| Key::of(&(build, &settings.policy)));
        Ok(Self {
            cache: settings.open_cache(),
            settings,
            projects: Arc::default(),
            pool: pool.map_err(failed)?,
            identity,
        })
    }

    /// Runs a test's tools, and works out its new text.
    ///
    /// # Errors
    ///
    /// Fails if a tool does, or if no new text both loses nothing and passes FileCheck.
    pub fn regenerate(&self, path: impl AsRef<Path>) -> Result<Outcome, Error> {
        let path = path.as_ref();
        let failed = |kind| Error::new(path, None, kind);
        let file = Opened::new(path).map_err(failed)?;
        if let Err(skip) = self
            .settings
            .policy
            .request
            .admits(file.head().lines().next().unwrap_or_default())
        {
            let verdict = Verdict::Skipped(SkipReason::Header(skip));
            return Ok(Outcome {
                path: path.into(),
                old: Bytes::default(),
                verdict,
                tool: None,
                commands: Vec::new(),
            });
        }
        let (text, stamp) = file.read().map_err(failed)?;
        self.regenerate_version(path, text.into(), Some(stamp))
    }

    /// The same for a text in memory. `path` gives the values of `%s` and `%S`, and need not exist.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::regenerate`] does.
    pub fn regenerate_text(
        &self,
        path: impl AsRef<Path>,
        text: impl Into<Vec<u8>>,
    ) -> Result<Outcome, Error> {
        match text.into() {
            text if text.len() as u64 > MAX_BYTES => {
                Err(Error::new(path.as_ref(), None, ErrorKind::TooLarge))
            }
            text => self.regenerate_version(path.as_ref(), text.into(), None),
        }
    }

    /// Regenerates many tests in parallel, and gives each result to `on_done` with its index in `paths`.
    ///
    /// `on_done` is called from several threads, as tests finish. Only the tests in progress are held in
    /// memory. Once cancelled, no further test is started or reported.
    pub fn regenerate_all<P: AsRef<Path> + Sync>(
        &self,
        paths: &[P],
        on_done: impl Fn(usize, Result<Outcome, Error>) + Sync,
    ) {
        // A large test takes long, and should not be the last to start.
        let mut order: Vec<usize> = (0..paths.len()).collect();
        for window in order.chunks_mut(WINDOW) {
            window.sort_by_cached_key(|&index| {
                Reverse(
                    paths[index]
                        .as_ref()
                        .metadata()
                        .map_or(0, |file| file.len()),
                )
            });
        }
        // A thread that finds no test left goes on to help with the commands of the others.
        let next = AtomicUsize::new(0);
        self.pool.broadcast(|_| {
            while let Some(&index) = order.get(next.fetch_add(1, Ordering::Relaxed))
                && !self.settings.cancel.is_cancelled()
            {
                on_done(index, self.regenerate(&paths[index]));
            }
        });
    }

    fn regenerate_version(
        &self,
        path: &Path,
        old: Bytes,
        stamp: Option<Stamp>,
    ) -> Result<Outcome, Error> {
        let mut outcome = Outcome {
            path: path.into(),
            old,
            verdict: Verdict::Unchanged,
            tool: None,
            commands: Vec::new(),
        };
        let result = catch_unwind(AssertUnwindSafe(|| self.decide(&mut outcome, stamp)))
            .unwrap_or_else(|panic| {
                let message = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref::<&str>().copied());
                Err(ErrorKind::Internal(message.unwrap_or_default().into()).into())
            });
        match result {
            Ok(()) => Ok(outcome),
            Err(Fault { line, kind }) => Err(Error::new(
                path,
                line.map(|line| Position::new(&outcome.old, line)),
                kind,
            )),
        }
    }

    fn decide(&self, outcome: &mut Outcome, stamp: Option<Stamp>) -> Result<(), Fault> {
        let path = std::path::absolute(&outcome.path).map_err(ErrorKind::io("find the test"))?;
        let project = self.projects.of(path.parent().unwrap_or(&path))?;
        let tools = self.projects.toolbox(&project, &self.settings)?;
        let Builder {
            limits,
            cancel,
            keeps_commands,
            ..
        } = &self.settings;
        let session = Session::new(Context {
            tools: &tools,
            cache: self.cache.as_ref(),
            limits: *limits,
            cancel,
        });

        let key = self
            .identity
            .filter(|_| self.cache.is_some())
            .map(|identity| {
                let folders = project.chosen_folders(&self.settings);
                Key::of(&(
                    identity,
                    &project.substitutions,
                    &project.features,
                    project.llvm_version,
                    folders,
                    &path,
                    &outcome.old,
                ))
            });
        if let Some(tool) = key.and_then(|key| session.recall::<Option<PathBuf>>(key)) {
            outcome.tool = tool;
            return Ok(());
        }

        let job = Job {
            regenerator: self,
            project: &project,
            tools: &tools,
            session: &session,
        };
        let test = TestFile::new(path, Arc::clone(&outcome.old), stamp);
        outcome.verdict = self.pool.install(|| job.run(test, &mut outcome.tool))?;
        if let (Some(key), Verdict::Unchanged) = (key, &outcome.verdict) {
            session.remember(key, &outcome.tool);
        }
        if *keeps_commands {
            outcome.commands = session.transcript();
        }
        Ok(())
    }
}
