//! Asks git which files differ, and for their texts.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use itertools::Itertools;

use crate::git::{Git, GitError};

/// A file that may differ. It has its new path, if it has been renamed.
pub(super) struct ChangedFile {
    pub(super) path: PathBuf,
    /// The old and the new text, each unless it is in the work tree.
    stored: [Option<io::Result<Vec<u8>>>; 2],
}

impl ChangedFile {
    /// The old and the new text. That of a file that does not exist is empty.
    pub(super) fn texts(self, top: &Path) -> [io::Result<Vec<u8>>; 2] {
        self.stored
            .map(|text| text.unwrap_or_else(|| std::fs::read(top.join(&self.path))))
    }
}

/// Where one version of a file is.
#[derive(Clone)]
enum Storage {
    /// It does not exist, or is a link or a submodule.
    Nowhere,
    WorkTree,
    Object(String),
}

impl Storage {
    fn new(mode: &[u8], object: &[u8]) -> Self {
        if !mode.starts_with(b"100") {
            Self::Nowhere
        } else if object.iter().all(|&digit| digit == b'0') {
            Self::WorkTree
        } else {
            Self::Object(object.to_str_lossy().into())
        }
    }
}

/// The top of the work tree. It fails outside a repository, where `git diff` would take its arguments for two files.
pub(super) fn top_of_work_tree(git: &Git, folder: &Path) -> Result<PathBuf, GitError> {
    let way_up = git.output(["rev-parse", "--show-cdup"], [])?;
    Ok(folder.join(way_up.trim_ascii_end().to_path_lossy()))
}

/// The files, read from one process as they are asked for.
pub(super) fn read(
    git: &Git,
    revisions: &[&OsStr],
    paths: &[&OsStr],
) -> Result<impl Iterator<Item = Result<ChangedFile, GitError>> + use<>, GitError> {
    let head = [OsStr::new("HEAD")];
    let revisions = if revisions.is_empty() {
        &head
    } else {
        revisions
    };
    let files = list(git, revisions, paths)?;
    let parse = ["rev-parse", "--revs-only", "--end-of-options"].map(OsStr::new);
    let sides = git.output([&parse, revisions].concat(), [])?;
    let ends_in_work_tree = sides.fields().count() == 1;

    let mut request = String::new();
    for source in files.iter().flat_map(|(_, sources)| sources) {
        if let Storage::Object(name) = source {
            request.extend([name, "\n"]);
        }
    }
    let batch = git
        .command(["cat-file", "--batch", "--buffer"])
        .stdin_bytes(request);
    let mut objects = BufReader::new(batch.reader().map_err(GitError::Start)?);
    Ok(files.into_iter().map(move |(path, sources)| {
        let mut stored = sources.map(|source| match source {
            Storage::Nowhere => Some(Ok(Vec::new())),
            Storage::WorkTree => None,
            Storage::Object(_) => Some(next_object(&mut objects)),
        });
        // A missing object concerns one file. After any other failure, no more will come.
        let mut errors = stored
            .iter()
            .flatten()
            .filter_map(|text| text.as_ref().err());
        if let Some(error) = errors.find(|error| error.kind() != io::ErrorKind::NotFound) {
            return Err(GitError::Refused(format!("{}: {error}", path.display())));
        }
        // To find renames, git gives names to files of the work tree, without storing them.
        stored[1].take_if(|text| ends_in_work_tree && text.is_err());
        Ok(ChangedFile { path, stored })
    }))
}

fn list(
    git: &Git,
    revisions: &[&OsStr],
    paths: &[&OsStr],
) -> Result<Vec<(PathBuf, [Storage; 2])>, GitError> {
    // `git diff` refreshes the index even when told to take no optional locks.
    let diff = [
        "-c",
        "diff.autoRefreshIndex=false",
        "diff",
        "--raw",
        "-z",
        "--no-abbrev",
        "--no-relative",
        "--find-renames",
        "--end-of-options",
    ];
    let args = [&diff.map(OsStr::new), revisions, &[OsStr::new("--")], paths].concat();
    let listing = git.output(args, [])?;

    let mut fields = listing.split_str("\0");
    let mut files = Vec::new();
    while let Some(record) = fields.next().and_then(|record| record.strip_prefix(b":")) {
        let Some([old_mode, new_mode, old, new, status]) = record.fields().collect_array() else {
            return Err(GitError::Refused(
                "these revisions have more than two sides".into(),
            ));
        };
        let has_old_path = status.starts_with(b"R");
        let path = fields.nth(has_old_path.into()).unwrap_or_default();
        files.push((
            path.to_path_lossy().into(),
            [Storage::new(old_mode, old), Storage::new(new_mode, new)],
        ));
    }
    Ok(files)
}

/// Reads `NAME blob SIZE`, that many bytes and a newline.
fn next_object(objects: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut heading = String::new();
    objects.read_line(&mut heading)?;
    let size: usize = match heading.split_whitespace().collect_vec()[..] {
        [_, "blob", size] => size.parse().map_err(io::Error::other)?,
        [name, "missing"] => {
            return Err(io::Error::new(
                io::ErrorKind::NotFound,
                format!("git lacks the object {name}"),
            ));
        }
        _ => return Err(io::Error::other("the repository is damaged")),
    };
    let mut text = vec![0; size + 1];
    objects.read_exact(&mut text)?;
    text.pop();
    Ok(text)
}
