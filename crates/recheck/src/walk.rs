//! Finds the generated tests in a folder.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::files::read::Opened;
use crate::project::Projects;
use crate::workbench::Workshop;
use crate::{Error, ErrorKind};

/// lit does not take the files in a folder of this name for tests.
const INPUTS: &str = "Inputs";

/// The tests below `dir` that have a generated header, in order.
pub(crate) fn find_tests(workshop: &Workshop, dir: &Path) -> Result<Vec<PathBuf>, Error> {
    let projects = Arc::clone(&workshop.projects);
    let is_wanted = move |entry: &ignore::DirEntry| {
        let is_dir = entry.file_type().is_some_and(|kind| kind.is_dir());
        !(is_dir && (entry.file_name() == INPUTS || is_excluded(&projects, entry.path(), true)))
    };
    let mut walk = ignore::WalkBuilder::new(dir);
    let mut files = Vec::new();
    for entry in walk
        .require_git(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(is_wanted)
        .build()
    {
        let failed = |error| {
            Error::new(
                dir,
                None,
                ErrorKind::io("read the folder")(io::Error::other(error)),
            )
        };
        let entry = entry.map_err(failed)?;
        files.extend(
            entry
                .file_type()
                .is_some_and(|kind| kind.is_file())
                .then(|| entry.into_path()),
        );
    }
    // A file that cannot be read is kept, so that it is reported.
    let is_test = |path: &PathBuf| {
        Opened::new(path)
            .ok()
            .is_none_or(|file| recheck_checks::is_generated(file.head()))
            && !is_excluded(&workshop.projects, path, false)
    };
    Ok(files.into_par_iter().filter(is_test).collect())
}

/// Whether `path`, as given, lies where no tests are sought.
pub(crate) fn excludes(workshop: &Workshop, path: &Path) -> bool {
    path.parent()
        .is_some_and(|dir| dir.iter().any(|name| name == INPUTS))
        || is_excluded(&workshop.projects, path, false)
}

fn is_excluded(projects: &Projects, path: &Path, is_dir: bool) -> bool {
    let check = || {
        let absolute = std::path::absolute(path).ok()?;
        let project =
            Some(projects.of(absolute.parent()?).ok()?).filter(|project| project.has_excludes())?;
        Some(
            project.excludes(
                &absolute
                    .parent()?
                    .canonicalize()
                    .ok()?
                    .join(absolute.file_name()?),
                is_dir,
            ),
        )
    };
    check().unwrap_or(false)
}
