//! Merges the user's own lines of a test that git left with conflicts.

mod index;
mod merge_file;

pub(crate) use index::Unmerged;

use std::io;
use std::path::Path;

use itertools::Itertools;
use recheck_checks::conflict::{Format, Marked, Merge, StrayMarker};
use recheck_checks::{Plan, Request, Run};

use crate::git::GitError;
use merge_file::MergeResult;

/// A message names this many lines at most.
const MAX_LISTED: usize = 12;

/// Why a test's conflicts need a person.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConflictError {
    /// Both sides changed the user's own lines, in the conflicts that these lines open.
    #[error("{}", describe(.0))]
    InOwnLines(Vec<usize>),
    /// A conflict was resolved only in part.
    #[error(transparent)]
    Stray(#[from] StrayMarker),
    /// git could not merge the user's lines.
    #[error("cannot merge the sides of a conflict: {0}")]
    Git(#[from] GitError),
    /// The sides could not be written for git to read.
    #[error("cannot write the sides of a conflict to a temporary folder: {0}")]
    Io(#[from] io::Error),
}

fn describe(lines: &[usize]) -> String {
    let listed = lines.iter().take(MAX_LISTED).join(", ");
    let more = if lines.len() > MAX_LISTED {
        ", ..."
    } else {
        ""
    };
    match lines.len() {
        1 => "this conflict is not only in generated checks".into(),
        count => {
            format!("{count} conflicts are not only in generated checks, at lines {listed}{more}")
        }
    }
}

impl ConflictError {
    /// The first line of the test that it concerns.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::InOwnLines(lines) => lines.first().copied(),
            Self::Stray(marker) => Some(marker.line),
            Self::Git(_) | Self::Io(_) => None,
        }
    }
}

/// The text to regenerate from, or `None` if `text` has no conflict.
///
/// `runs_of` reads the RUN lines of any version of the test.
pub(crate) fn merge(
    path: &Path,
    text: &[u8],
    request: &Request,
    runs_of: &dyn Fn(&[u8]) -> Vec<Run>,
) -> Result<Option<Vec<u8>>, ConflictError> {
    let Some(file) = Marked::parse(text)? else {
        return Ok(None);
    };
    let unmerged = Unmerged::find(path);
    let in_index = unmerged.as_ref().map(|unmerged| &unmerged.versions);
    let mut in_file = file.sides().clone();
    in_file.base = in_file.base.or_else(|| in_index?.base.clone());

    let texts = in_index
        .into_iter()
        .chain([&in_file])
        .flat_map(|versions| versions.iter());
    let formats = texts
        .filter_map(|text| format_of(path, text, request, &runs_of(text)))
        .collect_vec();

    // The index has the true sides, but knows nothing of an edit that the user has made since.
    let is_untouched = unmerged
        .as_ref()
        .is_some_and(|unmerged| unmerged.led_to(&file));
    let mut left_over = None;
    for versions in in_index
        .filter(|_| is_untouched)
        .into_iter()
        .chain([&in_file])
    {
        let merge = Merge::new(versions, &formats);
        let merged = match merge_file::merge(&merge.own_lines())? {
            MergeResult::Conflicted(Some(rest)) if let Some(both) = rest.with_both_additions() => {
                MergeResult::Clean(both)
            }
            other => other,
        };
        match merged {
            MergeResult::Clean(own) if recheck_checks::is_generated(&own) => {
                return Ok(Some(merge.with_old_checks(&own, &runs_of(&own), &file)));
            }
            MergeResult::Conflicted(rest) => left_over = left_over.or(rest),
            // Nothing would write the checks of a test that has lost its header.
            MergeResult::Clean(_) => {}
        }
    }
    let lines = Merge::disputes(&file, &formats, left_over.as_ref());
    Err(ConflictError::InOwnLines(lines))
}

fn format_of(path: &Path, text: &[u8], request: &Request, runs: &[Run]) -> Option<Format> {
    let extension = path.extension().and_then(|extension| extension.to_str());
    Plan::new(extension.unwrap_or_default(), text, runs, request)
        .ok()?
        .format()
}
