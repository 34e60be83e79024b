//! The entry points, and the scheduling of many tests.

mod assert;
mod builder;

pub use assert::assert_up_to_date;
pub use builder::Builder;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder, Yield};
use recheck_base::Bytes;
use recheck_run::{Cache, Stamp, Starts, TestFile};

use crate::context::Workspace;
use crate::error::{self, Fault, MAX_TEST_BYTES};
use crate::files::read::Opened;
use crate::outcome::{Conclusion, Findings};
use crate::schedule::{self, Turn};
use crate::selected_test::{Origin, SelectedTest};
use crate::settings::Settings;
use crate::text::TestText;
use crate::walk::Sought;
use crate::{Error, ErrorKind, Outcome, SkipReason, regenerate, walk};

/// Regenerates tests. It can be shared between threads, and is worth keeping: it holds warm tools.
pub struct Regenerator {
    pub(crate) workspace: Workspace,
    pub(crate) pool: ThreadPool,
}

impl Regenerator {
    /// The default settings.
    pub fn builder() -> Builder {
        Builder::default()
    }

    fn new(settings: Settings, cache: Option<Cache>) -> Result<Self, Error> {
        let pool = ThreadPoolBuilder::new().num_threads(settings.jobs).build();
        let failed = |error| {
            let kind = ErrorKind::io("start threads")(std::io::Error::other(error));
            Error::new(Path::new("recheck"), None, kind)
        };
        Ok(Self {
            workspace: Workspace::new(settings, cache),
            pool: pool.map_err(failed)?,
        })
    }

    /// The tests below `dir` that have a generated header, in order.
    ///
    /// It passes over hidden files, links, and what lit, ignore files or `recheck.toml` exclude.
    ///
    /// # Errors
    ///
    /// Fails if a folder cannot be read.
    pub fn find_tests(&self, dir: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
        self.find(dir.as_ref(), Sought::Generated)
    }

    pub(crate) fn find(&self, dir: &Path, sought: Sought) -> Result<Vec<PathBuf>, Error> {
        self.pool
            .install(|| walk::find_tests(&self.workspace, dir, sought))
    }

    /// Whether `path`, as given, lies where [`Self::find_tests`] does not look.
    pub fn excludes(&self, path: impl AsRef<Path>) -> bool {
        walk::excludes(&self.workspace, path.as_ref(), Sought::Generated)
    }

    /// Runs a test's tools, and works out its new text.
    ///
    /// # Errors
    ///
    /// Fails if a tool does, or if no new text both loses nothing and passes FileCheck.
    pub fn regenerate(&self, path: impl AsRef<Path>) -> Result<Outcome, Error> {
        self.regenerate_file(path.as_ref(), Origin::Named)
    }

    fn regenerate_file(&self, path: &Path, origin: Origin) -> Result<Outcome, Error> {
        let failed = |kind| Error::new(path, None, kind);
        let file = Opened::new(path).map_err(failed)?;
        let project = self
            .workspace
            .locate(path)
            .and_then(|path| self.workspace.project(&path))
            .map_err(failed)?;
        let request = regenerate::request(&self.workspace.settings.policy, &project);
        // The first line of a conflicted test may be a marker.
        if let Err(skip) = request.admits(file.head())
            && !file.head().starts_with(b"<<<")
        {
            let conclusion = Conclusion::Skipped(SkipReason::Header(skip));
            return Ok(Outcome::new(
                path,
                Bytes::default(),
                conclusion,
                Findings::default(),
            ));
        }
        let (text, stamp) = file.read().map_err(failed)?;
        self.outcome_for(path, text.into(), Some(stamp), origin)
    }

    /// Works out the new text of a test in memory. `path` gives the values of `%s` and `%S`, and need not exist.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::regenerate`] does.
    pub fn regenerate_text(
        &self,
        path: impl AsRef<Path>,
        text: impl Into<Vec<u8>>,
    ) -> Result<Outcome, Error> {
        self.outcome_for(path.as_ref(), text.into().into(), None, Origin::Named)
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
        self.in_parallel(paths, |index| {
            on_done(index, self.regenerate(&paths[index]))
        });
    }

    /// Regenerates the `tests` that [`Self::select`] chose, as [`Self::regenerate_all`] does.
    ///
    /// A test that lit reported as failed is tried even if its checks are up to date, and gets a
    /// [`Warning`](crate::Warning) if it still fails.
    pub fn regenerate_selected(
        &self,
        tests: &[SelectedTest],
        on_done: impl Fn(usize, Result<Outcome, Error>) + Sync,
    ) {
        self.in_parallel(tests, |index| {
            let SelectedTest { path, origin, text } = &tests[index];
            let outcome = match text {
                Some(text) => self.regenerate_text(path, text.clone()),
                None => self.regenerate_file(path, *origin),
            };
            on_done(index, outcome);
        });
    }

    /// Calls `work` with the index of each of `paths`, until that is done or cancelled.
    pub(crate) fn in_parallel<P: AsRef<Path> + Sync>(
        &self,
        paths: &[P],
        work: impl Fn(usize) + Sync,
    ) {
        let _batch = self.workspace.projects.begin_batch();
        let Workspace {
            projects,
            settings,
            timings,
            ..
        } = &self.workspace;
        let turns = schedule::turns(
            &schedule::expected_efforts(projects, paths),
            self.pool.current_num_threads(),
        );
        let is_done = Vec::from_iter(paths.iter().map(|_| AtomicBool::new(false)));
        // A thread that finds no turn left goes on to help with the commands of the others.
        let next = AtomicUsize::new(0);
        self.pool.broadcast(|_| {
            while let position = next.fetch_add(1, Ordering::Relaxed)
                && let Some(&turn) = turns.get(position)
                && !settings.cancel.is_cancelled()
            {
                if let Starts::Warm(backlog) = &settings.starts {
                    backlog.set(turns.len() - position - 1);
                }
                match turn {
                    Turn::Start(index) => {
                        let _done = Raise(&is_done[index]);
                        work(index);
                    }
                    Turn::Help(index) => help_until(|| {
                        is_done[index].load(Ordering::Relaxed) || settings.cancel.is_cancelled()
                    }),
                }
            }
        });
        timings.store(projects);
    }

    fn outcome_for(
        &self,
        path: &Path,
        old: Bytes,
        stamp: Option<Stamp>,
        origin: Origin,
    ) -> Result<Outcome, Error> {
        let mut findings = Findings::default();
        let conclusion = error::located(path, &old, || {
            self.decide(path, &old, stamp, origin, &mut findings)
        })?;
        Ok(Outcome::new(path, old, conclusion, findings))
    }

    fn decide(
        &self,
        path: &Path,
        text: &Bytes,
        stamp: Option<Stamp>,
        origin: Origin,
        findings: &mut Findings,
    ) -> Result<Conclusion, Fault> {
        if text.len() as u64 > MAX_TEST_BYTES {
            return Err(ErrorKind::TooLarge.into());
        }
        let path = self.workspace.locate(path)?;
        let file = || TestFile::new(path.clone(), Arc::clone(text), stamp);
        self.workspace.with_test(&path, |test| {
            if origin != Origin::Failed
                && let Some((tool, warnings)) = test.recall(&file())
            {
                findings.tool = tool;
                return Ok(Conclusion::Unchanged(warnings));
            }
            let mut conclusion = self
                .pool
                .install(|| regenerate::run(test, file(), findings))?;
            if let Conclusion::Unchanged(warnings) = &mut conclusion {
                test.remember(&file(), &(&findings.tool, &warnings));
                if origin == Origin::Failed {
                    warnings.extend(
                        self.pool
                            .install(|| TestText::new(test, file()).why_lit_fails())?,
                    );
                }
            }
            if test.settings().keeps_commands {
                findings.commands = test.session.transcript();
                findings.notes.extend(test.notes());
            }
            Ok(conclusion)
        })
    }
}

/// Sets a flag when it is dropped, and so even if the caller's own code panics.
struct Raise<'a>(&'a AtomicBool);

impl Drop for Raise<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Waits for the commands that other threads have queued, and runs them until there is none left.
fn help_until(is_done: impl Fn() -> bool) {
    let run_one = || rayon::yield_now() == Some(Yield::Executed);
    while !is_done() && !run_one() {
        std::thread::sleep(Duration::from_millis(1));
    }
    while !is_done() && run_one() {}
}
