//! Finds the tests in a folder.

use std::io;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use rayon::prelude::*;

use crate::context::Workspace;
use crate::files::read::{Opened, is_generated};
use crate::project::Projects;
use crate::{Error, ErrorKind};

/// By custom, the files in a folder of this name are no tests.
const INPUTS: &str = "Inputs";

/// Which tests are taken from a folder or a list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sought {
    /// Those with a generated header.
    #[default]
    Generated,
    /// Hand-written ones too: every file with a RUN line.
    All,
}

impl Sought {
    /// Whether the file is such a test. One that cannot be read counts, so that it is reported.
    pub(crate) fn includes(self, path: &Path) -> bool {
        let has_run_line = || {
            Opened::new(path)
                .and_then(Opened::read)
                .is_ok_and(|(text, _)| text.contains_str("RUN:"))
        };
        is_generated(path) || self == Self::All && has_run_line()
    }
}

/// The tests below `dir`, in order.
pub(crate) fn find_tests(
    workspace: &Workspace,
    dir: &Path,
    sought: Sought,
) -> Result<Vec<PathBuf>, Error> {
    let projects = Arc::clone(&workspace.projects);
    let _batch = projects.begin_batch();
    let is_wanted = move |entry: &ignore::DirEntry| {
        let is_dir = entry.file_type().is_some_and(|kind| kind.is_dir());
        !(is_dir
            && (entry.file_name() == INPUTS || is_excluded_by_user(&projects, entry.path(), true)))
    };
    let mut walk = ignore::WalkBuilder::new(dir);
    walk.require_git(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(is_wanted);
    let mut files = Vec::new();
    for entry in walk.build() {
        let failed = |error| {
            Error::new(
                dir,
                None,
                ErrorKind::io("read the folder")(io::Error::other(error)),
            )
        };
        let entry = entry.map_err(failed)?;
        if entry.file_type().is_some_and(|kind| kind.is_file()) {
            files.push((entry.depth(), entry.into_path()));
        }
    }
    // lit is asked last, and so only about the folders that have such tests.
    let projects = &workspace.projects;
    let is_test = |(depth, path): &(usize, PathBuf)| {
        sought.includes(path)
            && !is_excluded_by_user(projects, path, false)
            && !is_excluded_by_lit(projects, path, *depth)
    };
    Ok(files
        .into_par_iter()
        .filter(is_test)
        .map(|(_, path)| path)
        .collect())
}

/// Whether `path`, as given, lies where no tests are sought.
pub(crate) fn excludes(workspace: &Workspace, path: &Path, sought: Sought) -> bool {
    path.parent()
        .is_some_and(|dir| dir.iter().any(|name| name == INPUTS))
        || is_excluded_by_user(&workspace.projects, path, false)
        || sought.includes(path) && is_excluded_by_lit(&workspace.projects, path, usize::MAX)
}

fn is_excluded_by_user(projects: &Projects, path: &Path, is_dir: bool) -> bool {
    let check = || {
        let path = path::absolute(path).ok()?;
        Some(
            projects
                .of(path.parent()?)
                .ok()?
                .excludes(path.file_name()?, is_dir),
        )
    };
    check().unwrap_or(false)
}

/// Whether lit's configuration excludes any of the last `depth` components of `path`.
fn is_excluded_by_lit(projects: &Projects, path: &Path, depth: usize) -> bool {
    let Ok(path) = path::absolute(path) else {
        return false;
    };
    for entry in path.ancestors().take(depth) {
        let (Some(folder), Some(name)) = (entry.parent(), entry.file_name()) else {
            break;
        };
        if !projects
            .of(folder)
            .is_ok_and(|project| project.has_lit_config())
        {
            break;
        }
        // An error is reported with the test.
        let config = projects
            .setup(folder)
            .ok()
            .and_then(|setup| setup.config.clone());
        if config.is_some_and(|config| {
            config
                .excludes
                .iter()
                .any(|excluded| name == excluded.as_str())
        }) {
            return true;
        }
    }
    false
}
