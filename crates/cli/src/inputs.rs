//! Turns the paths on the command line into a list of tests.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use bstr::ByteSlice;
use itertools::Itertools;
use recheck::Regenerator;

use crate::args::selection::Selection;
use crate::message::Message;

pub(crate) struct Inputs {
    /// Each once.
    pub(crate) tests: Vec<PathBuf>,
    /// Those of them that the user named one by one, who is told more about these.
    pub(crate) named: std::collections::HashSet<PathBuf>,
    /// The folders that could not be walked.
    pub(crate) unreadable: Vec<recheck::Error>,
    /// What to say about the selection, before any test runs.
    pub(crate) messages: Vec<Message>,
}

pub(crate) fn collect(recheck: &Regenerator, selection: &Selection) -> anyhow::Result<Inputs> {
    let paths: Vec<PathBuf> = selection
        .paths
        .iter()
        .map(|argument| expand(argument))
        .flatten_ok()
        .try_collect()?;
    let tests = paths.clone().into_iter().map(|path| {
        if path.is_dir() {
            recheck.find_tests(path)
        } else {
            Ok(vec![path])
        }
    });
    let (tests, errors): (Vec<_>, _) = tests.flatten_ok().partition_result();
    let tidy = |path: PathBuf| {
        path.strip_prefix(".")
            .ok()
            .filter(|it| !it.as_os_str().as_bytes().starts_with(b"-"))
            .map_or(path.clone(), Path::to_path_buf)
    };
    let mut tests: Vec<PathBuf> = tests.into_iter().map(tidy).unique().collect();
    tests.retain(|test| !(selection.force_exclude && recheck.excludes(test)));
    Ok(Inputs {
        tests,
        named: paths.into_iter().map(tidy).collect(),
        unreadable: errors,
        messages: Vec::new(),
    })
}

/// A path that exists is itself. Any other may be an `@list`, or a pattern as LLVM's scripts take.
fn expand(argument: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let to_path = |bytes: &[u8]| PathBuf::from(OsStr::from_bytes(bytes));
    if argument.symlink_metadata().is_ok() {
        return Ok(vec![argument.into()]);
    }
    if let Some(list) = argument
        .as_os_str()
        .as_bytes()
        .strip_prefix(b"@")
        .map(to_path)
    {
        let text = std::fs::read(&list)
            .with_context(|| format!("cannot read the list {}", list.display()))?;
        let lines = text
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&text)
            .lines();
        return Ok(lines
            .map(<[u8]>::trim_ascii_end)
            .filter(|line| !line.is_empty())
            .map(to_path)
            .collect());
    }
    let matches = argument
        .to_str()
        .and_then(|pattern| glob::glob(pattern).ok())
        .into_iter()
        .flatten()
        .flatten();
    Ok(matches.pad_using(1, |_| argument.into()).collect())
}
