//! Gives each test one path, and a short one.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use crate::selected_test::SelectedTest;

/// What two paths to the same test have in common.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Inode(u64, u64),
    Path(PathBuf),
}

impl Identity {
    fn of(path: &Path) -> Self {
        match path.metadata() {
            Ok(file) if file.nlink() == 1 => Self::Inode(file.dev(), file.ino()),
            // Rewriting a test parts it from its hard links, so each of those is a test.
            _ => Self::Path(path.canonicalize().unwrap_or_else(|_| path.into())),
        }
    }
}

/// Each test once. One that has two spellings gets its real path,
/// which a patch can name.
pub(super) fn distinct(tests: Vec<SelectedTest>, here: &Path) -> Vec<SelectedTest> {
    let mut indices = HashMap::with_capacity(tests.len());
    let mut distinct: Vec<SelectedTest> = Vec::new();
    for SelectedTest { path, origin, text } in tests {
        let path = without_dot(path);
        let index = *indices.entry(Identity::of(&path)).or_insert(distinct.len());
        let Some(known) = distinct.get_mut(index) else {
            distinct.push(SelectedTest { path, origin, text });
            continue;
        };
        known.origin = known.origin.max(origin);
        known.text = known.text.take().or(text);
        if known.path != path
            && let Ok(real) = path.canonicalize()
        {
            known.path = relative(&real, here);
        }
    }
    distinct
}

/// The way to an absolute path from the real folder `here`.
pub(super) fn relative(path: &Path, here: &Path) -> PathBuf {
    let shared = path
        .components()
        .zip(here.components())
        .take_while(|(one, other)| one == other)
        .count();
    if shared <= 1 {
        return path.into();
    }
    let up = here.components().skip(shared).map(|_| Component::ParentDir);
    without_dot(
        [Component::CurDir]
            .into_iter()
            .chain(up)
            .chain(path.components().skip(shared))
            .collect(),
    )
}

/// A name that starts with a dash keeps its `./`, so that it can be pasted into a command.
fn without_dot(path: PathBuf) -> PathBuf {
    match path.strip_prefix(".") {
        Ok(rest) if !matches!(rest.as_os_str().as_bytes(), [] | [b'-', ..]) => rest.into(),
        _ => path,
    }
}
