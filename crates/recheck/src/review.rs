//! What a change did to the generated tests of a repository. It takes git, and no LLVM.
//!
//! ```no_run
//! use recheck::review::{Figure, Report, Review};
//!
//! let review = Review::of_repository(".", &["main..HEAD"], &["llvm/test"])?;
//! for entry in Report::new(&review.tests).growth(Figure::Spills) {
//!     println!("{} spills more in {}", entry.change.function, entry.test.path);
//! }
//! # Ok::<(), recheck::GitError>(())
//! ```

mod changed_files;

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use bstr::ByteSlice;
use itertools::Itertools;
use rayon::iter::{ParallelBridge, ParallelIterator};
use recheck_checks::conflict::Marked;
use recheck_checks::{Run, is_generated};
use recheck_review::Version;
use recheck_run::{Script, Substitutions};

#[doc(no_inline)]
pub use recheck_review::{
    Change, Comparison, Difference, Entry, Failure, Figure, Figures, Flow, Group, Kind, LinePair,
    Piece, Report, Unreadable, Weakening, render,
};

use crate::git::{Git, GitError};
use crate::text::describe;
use changed_files::ChangedFile;

/// The generated tests that differ between two states of a repository.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Review {
    /// The tests that could be compared, in git's order, by their paths from the top of the repository.
    pub tests: Vec<Comparison>,
    /// The others.
    pub unreadable: Vec<Unreadable>,
}

impl Review {
    /// Compares what `git diff REVISIONS -- PATHS` would in `folder`, following renames. Without revisions,
    /// that is `HEAD` and the work tree. Nothing is written.
    ///
    /// # Errors
    ///
    /// Fails outside a repository, or if git does not know a revision.
    pub fn of_repository(
        folder: impl AsRef<Path>,
        revisions: &[impl AsRef<OsStr>],
        paths: &[impl AsRef<OsStr>],
    ) -> Result<Self, GitError> {
        let revisions = revisions.iter().map(AsRef::as_ref).collect_vec();
        let paths = paths.iter().map(AsRef::as_ref).collect_vec();
        let git = Git::in_folder(folder.as_ref());
        let top = changed_files::top_of_work_tree(&git, folder.as_ref())?;
        let files = changed_files::read(&git, &revisions, &paths)?;
        let compared = files
            .enumerate()
            .par_bridge()
            .map(|(index, file)| Ok((index, compare_file(file?, &top))));
        let mut compared: Vec<_> = compared.collect::<Result<_, GitError>>()?;
        compared.sort_unstable_by_key(|(index, _)| *index);
        let (tests, unreadable) = compared
            .into_iter()
            .filter_map(|(_, test)| test)
            .partition_result();
        Ok(Self { tests, unreadable })
    }
}

/// Compares two texts of a test. An empty one stands for a test that does not exist.
pub fn compare(path: impl Into<String>, old: &[u8], new: &[u8]) -> Comparison {
    let [old_runs, new_runs] = match [old, new].map(runs) {
        [old_runs, new_runs] if old_runs.is_empty() && new_runs.is_empty() => {
            [old, new].map(apparent_runs)
        }
        runs => runs,
    };
    recheck_review::compare(
        path,
        Version::new(old, &old_runs),
        Version::new(new, &new_runs),
        &[],
    )
}

/// Every call of FileCheck, on whichever machine lit would make it.
fn runs(test: &[u8]) -> Vec<Run> {
    let script = Script::parse(test, &Substitutions::default(), &|_| true);
    let steps = script
        .steps
        .iter()
        .positions(|step| step.reads_checks_from_test());
    steps.map(|step| describe(&script, step)).collect()
}

/// One run for each prefix that has a label, for a suite whose own substitutions call FileCheck.
fn apparent_runs(test: &[u8]) -> Vec<Run> {
    let before_labels = test
        .lines()
        .filter_map(|line| line.split_once_str("-LABEL:"));
    let prefixes = before_labels.filter_map(|(start, _)| start.fields().last()?.to_str().ok());
    let run = |prefix| Run::new(1, &[], &["--check-prefix", prefix]);
    prefixes.chain(["CHECK"]).unique().map(run).collect()
}

/// Gives nothing unless a version of the file is known to be a generated test.
fn compare_file(file: ChangedFile, top: &Path) -> Option<Result<Comparison, Unreadable>> {
    let path = file.path.to_string_lossy().into_owned();
    let texts = file.texts(top);
    texts.iter().flatten().find(|text| is_generated(text))?;
    Some(match texts.map(|text| text.and_then(without_conflict)) {
        [Ok(old), Ok(new)] => Ok(compare(path, &old, &new)),
        [Err(source), _] | [_, Err(source)] => Err(Unreadable { path, source }),
    })
}

/// Both sides of a conflict would count as one function's checks.
fn without_conflict(text: Vec<u8>) -> io::Result<Vec<u8>> {
    if !matches!(Marked::parse(&text), Ok(None)) {
        return Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "it has an unresolved merge conflict",
        ));
    }
    Ok(text)
}
