//! What another compiler, or a flag, changes in the output of tests. No test is written.
//!
//! ```no_run
//! use recheck::compare::Comparer;
//! use recheck::review::{Report, render::Digest};
//!
//! let recheck = recheck::Regenerator::builder().llvm_bin("build/bin").build()?;
//! let comparer = Comparer::new(&recheck).old_bin("../main/build/bin")?;
//! let compared = comparer.compare("test/CodeGen/RISCV/add.ll")?;
//! print!("{}", Digest::of_compilers(&Report::new([&compared.comparison])).markdown());
//! # Ok::<(), recheck::Error>(())
//! ```

mod sides;

use std::path::{self, Path};
use std::sync::Arc;

use itertools::Itertools;
use recheck_base::Bytes;
use recheck_run::{TestFile, ToolOverride};

use crate::error::{self, Fault};
use crate::files::read::Opened;
use crate::project::Projects;
use crate::settings::Settings;
use crate::text::TestText;
use crate::{Error, ErrorKind, Regenerator};
pub use sides::{Compared, Unread, WhyUnread};

/// How many tests are looked at to tell which tool the flags are meant for.
const SAMPLE: usize = 16;

/// Runs tests with old tools and new ones. The new are those of its [`Regenerator`].
#[must_use]
pub struct Comparer<'a> {
    recheck: &'a Regenerator,
    /// Where the old tools come from, unless they are the new ones without the flags.
    old: Option<Projects>,
    flags: Vec<String>,
}

impl<'a> Comparer<'a> {
    /// A comparer whose two sides are the same, until it is given old tools or a flag.
    pub fn new(recheck: &'a Regenerator) -> Self {
        Self {
            recheck,
            old: None,
            flags: Vec::new(),
        }
    }

    /// Takes the old tools from this folder.
    ///
    /// # Errors
    ///
    /// Fails if it cannot be read.
    pub fn old_bin(self, folder: impl AsRef<Path>) -> Result<Self, Error> {
        let (folder, workspace) = (folder.as_ref(), &self.recheck.workspace);
        let failed = |cause| {
            Error::new(
                folder,
                None,
                ErrorKind::io("take the old tools from this folder")(cause),
            )
        };
        let folder = path::absolute(folder).map_err(failed)?;
        // lit gives a project's own tools by their paths in the new build, which only an override beats.
        let programs = folder.read_dir().map_err(failed)?.flatten();
        let overrides = programs.map(|file| {
            (
                file.file_name().to_string_lossy().into(),
                ToolOverride::Program(file.path().into()),
            )
        });
        let settings = Settings {
            overrides: overrides.collect(),
            folders: vec![folder],
            ..workspace.settings.clone()
        };
        Ok(Self {
            old: Some(Projects::new(settings, workspace.projects.cache.clone())),
            ..self
        })
    }

    /// Gives the new side's tool under test this flag, ahead of those in the RUN line.
    pub fn flag(mut self, flag: impl Into<String>) -> Self {
        self.flags.push(flag.into());
        self
    }

    /// Compares one test, whether it is generated or hand-written.
    ///
    /// # Errors
    ///
    /// Fails if the test cannot be read, or either side lacks its tool. A command that fails is no error.
    pub fn compare(&self, path: impl AsRef<Path>) -> Result<Compared, Error> {
        let name = path.as_ref().to_string_lossy();
        self.with_text(path.as_ref(), |new, file| {
            new.test.with_other_tools(self.old.as_ref(), |old| {
                sides::compare(name.into(), &TestText::new(old, file), new, &self.flags)
            })
        })
    }

    /// Compares many tests in parallel, and gives each result to `on_done` with its index in `paths`.
    ///
    /// # Errors
    ///
    /// Fails at once if the tool that most of the tests run refuses a flag, or a side lacks it.
    pub fn compare_all<P: AsRef<Path> + Sync>(
        &self,
        paths: &[P],
        on_done: impl Fn(usize, Result<Compared, Error>) + Sync,
    ) -> Result<(), Error> {
        let _batch = self.recheck.workspace.projects.begin_batch();
        let probe = self.typical_test(paths);
        if let Some((index, tool)) = &probe {
            let result = self.compare(&paths[*index]);
            let refusal = result
                .iter()
                .flat_map(|compared| &compared.unread)
                .find_map(|unread| match &unread.why {
                    WhyUnread::RefusedFlag(failure) if failure.program == *tool => {
                        Some(Arc::clone(failure))
                    }
                    _ => None,
                });
            match (refusal, result) {
                (Some(failure), _) => {
                    return Err(Error::new(
                        paths[*index].as_ref(),
                        None,
                        ErrorKind::RefusedFlag(failure),
                    ));
                }
                (_, Err(error)) if matches!(error.kind(), ErrorKind::Run(_)) => return Err(error),
                (_, result) => on_done(*index, result),
            }
        }
        self.recheck.in_parallel(paths, |index| {
            if probe.as_ref().is_none_or(|(done, _)| *done != index) {
                on_done(index, self.compare(&paths[index]));
            }
        });
        Ok(())
    }

    /// The index of a small test of the tool that is commonest in a sample, and that tool.
    fn typical_test(&self, paths: &[impl AsRef<Path>]) -> Option<(usize, String)> {
        let sample = paths
            .iter()
            .enumerate()
            .step_by(paths.len().div_ceil(SAMPLE).max(1));
        let by_tool = sample.filter_map(|(index, path)| {
            let found = self.with_text(path.as_ref(), |text, _| {
                Ok(sides::main_tool(text).map(|tool| (tool, (text.bytes().len(), index))))
            });
            found.ok().flatten()
        });
        let (tool, tests) = by_tool
            .into_group_map()
            .into_iter()
            .max_by_key(|(_, tests)| (tests.len(), tests[0]))?;
        Some((tests.into_iter().min()?.1, tool))
    }

    /// Hands `work` the test as the new side reads it, and a copy with a private folder of its own.
    fn with_text<T: Send>(
        &self,
        path: &Path,
        work: impl FnOnce(&TestText<'_>, TestFile) -> Result<T, Fault> + Send,
    ) -> Result<T, Error> {
        let read = Opened::new(path).and_then(Opened::read);
        let (text, stamp) = read.map_err(|kind| Error::new(path, None, kind))?;
        let (text, workspace) = (Bytes::from(text), &self.recheck.workspace);
        error::located(path, &text, || {
            let path = workspace.locate(path)?;
            let file = || TestFile::new(path.clone(), Arc::clone(&text), Some(stamp));
            workspace.with_test(&path, |test| {
                self.recheck
                    .pool
                    .install(|| work(&TestText::new(test, file()), file()))
            })
        })
    }
}
