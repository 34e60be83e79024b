//! Takes the generated tests among the files that lit or git lists, and says what it leaves.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use itertools::Itertools;
use recheck::Regenerator;
use recheck::run::Suite;
use recheck::select::{self, Changes, Entry, Listing, Record, TestName, WorkTree};

use super::spelling::relative;
use crate::message::{Diagnostic, Message};

const FAILED_BY_HAND: &str = "it failed, but is not a generated test, so it needs a person";
const UNMERGED_BY_HAND: &str =
    "it has conflicts, but is not a generated test, so it needs a person";
const LISTED_BY_HAND: &str = "it is not a generated test; give its path to convert it";
const EXCLUDED: &str = "it is in Inputs/, or lit or recheck.toml excludes it";
const FAILED_ELSEWHERE: &str = "it failed, but no such file is here, so it needs a person";

pub(super) struct Picker<'a> {
    recheck: &'a Regenerator,
    here: &'a Path,
    /// Real paths. If there are any, only files at or below them are taken.
    scope: Vec<PathBuf>,
    /// Where git and lit are asked.
    folders: Vec<PathBuf>,
    /// Loaded when first needed.
    suites: Option<Vec<Suite>>,
    skipped: HashSet<String>,
    pub(super) tests: Vec<PathBuf>,
    pub(super) messages: Vec<Message>,
}

impl<'a> Picker<'a> {
    pub(super) fn new(
        recheck: &'a Regenerator,
        here: &'a Path,
        scope: &[PathBuf],
    ) -> anyhow::Result<Self> {
        let real = |path: &PathBuf| {
            path.canonicalize()
                .with_context(|| format!("cannot find {}", path.display()))
        };
        let scope: Vec<PathBuf> = scope.iter().map(real).try_collect()?;
        let folders = scope
            .iter()
            .filter_map(|path| path.ancestors().find(|it| it.is_dir()));
        let folders = folders
            .unique()
            .pad_using(1, |_| here)
            .map(PathBuf::from)
            .collect();
        Ok(Self {
            recheck,
            here,
            scope,
            folders,
            suites: None,
            skipped: HashSet::new(),
            tests: Vec::new(),
            messages: Vec::new(),
        })
    }

    pub(super) fn take_failures(&mut self) -> anyhow::Result<()> {
        let mut failures = Vec::new();
        let mut has_run = false;
        for suite in self.suites()? {
            let record = Record::read(suite).with_context(|| {
                format!("cannot read lit's record in {}", suite.exec_root.display())
            })?;
            has_run |= record.is_some();
            failures.extend(record.iter().flat_map(Record::failures));
        }
        if self.suites()?.is_empty() {
            bail!(
                "no lit suite was found from here; run `--failed` in a checkout or its build, or pipe lit's log to `recheck -`"
            );
        }
        let if_none = if has_run {
            "no generated test failed in lit's last run"
        } else {
            "lit has left no record of a run in this build"
        };
        self.take(failures, Some(FAILED_BY_HAND), if_none);
        Ok(())
    }

    pub(super) fn take_changes(&mut self, changes: &Changes) -> anyhow::Result<()> {
        let mut trees: Vec<WorkTree> = Vec::new();
        for folder in &self.folders {
            if !trees.iter().any(|tree| folder.starts_with(tree.root())) {
                trees.push(WorkTree::holding(folder)?);
            }
        }
        let files = trees
            .iter()
            .map(|tree| tree.changed_files(changes))
            .flatten_ok();
        let (if_by_hand, if_none) = match changes {
            Changes::Unmerged => (Some(UNMERGED_BY_HAND), "no generated test has conflicts"),
            Changes::Staged => (None, "no generated test has staged changes"),
            _ => (None, "no generated test has changed"),
        };
        self.take(files.try_collect()?, if_by_hand, if_none);
        Ok(())
    }

    pub(super) fn take_listing(&mut self, listing: &Listing) -> anyhow::Result<()> {
        let (mut files, mut unknown) = (Vec::new(), Vec::new());
        for entry in &listing.entries {
            match entry {
                Entry::Name(name) => match self.locate(name)? {
                    Some(file) => files.push(file),
                    None => unknown.push(name.to_string()),
                },
                Entry::Path(path) if path.is_file() => files.push(self.here.join(path)),
                // A log may come from another folder, or have other output between its lines.
                Entry::Path(_) if listing.is_log => {}
                Entry::Path(path) if path.is_dir() => {
                    files.extend(self.recheck.find_tests(self.here.join(path))?)
                }
                Entry::Path(path) => unknown.push(path.display().to_string()),
            }
        }

        if listing.is_log {
            unknown
                .into_iter()
                .for_each(|name| self.skip(name, FAILED_ELSEWHERE));
            self.take(
                files,
                Some(FAILED_BY_HAND),
                "no generated test failed in the log",
            );
        } else if files.is_empty()
            && let Some(first) = unknown.first()
        {
            bail!(
                "the input holds neither lit's output nor the name of a test; it starts with `{first}`"
            );
        } else {
            unknown
                .into_iter()
                .for_each(|name| self.skip(name, "there is no such test"));
            self.take(
                files,
                Some(LISTED_BY_HAND),
                "the input names no generated test",
            );
        }
        Ok(())
    }

    pub(super) fn take_name(&mut self, name: &TestName) -> anyhow::Result<()> {
        match self.locate(name)? {
            Some(file) => {
                self.offer(&file, Some(LISTED_BY_HAND));
            }
            None => self.messages.push(Message::Error(Diagnostic {
                message: format!("no lit suite here has the test `{name}`"),
                ..Diagnostic::default()
            })),
        }
        Ok(())
    }

    fn take(&mut self, files: Vec<PathBuf>, if_by_hand: Option<&str>, if_none: &str) {
        let mut has_any = false;
        for file in files {
            has_any |= self.offer(&file, if_by_hand);
        }
        if !has_any {
            let among = if self.scope.is_empty() {
                ""
            } else {
                ", among the given paths"
            };
            self.messages.push(Message::Note {
                message: format!("{if_none}{among}"),
            });
        }
    }

    /// Returns whether the absolute path is that of a test to take.
    fn offer(&mut self, file: &Path, if_by_hand: Option<&str>) -> bool {
        let path = relative(file, self.here);
        if !self.is_in_scope(file) {
            return false;
        }
        let is_generated = select::is_generated(file);
        if is_generated && !self.recheck.excludes(&path) {
            self.tests.push(path);
            return true;
        }
        if let Some(reason) = if_by_hand {
            let reason = if is_generated { EXCLUDED } else { reason };
            self.skip(path.display().to_string(), reason);
        }
        false
    }

    fn skip(&mut self, path: String, reason: &str) {
        if self.skipped.insert(path.clone()) {
            self.messages.push(Message::Skipped {
                path,
                reason: reason.into(),
                help: None,
            });
        }
    }

    fn is_in_scope(&self, file: &Path) -> bool {
        let is_within = |file: &Path| self.scope.iter().any(|path| file.starts_with(path));
        self.scope.is_empty()
            || is_within(file)
            || file.canonicalize().is_ok_and(|it| is_within(&it))
    }

    fn locate(&mut self, name: &TestName) -> anyhow::Result<Option<PathBuf>> {
        match self.folders.iter().find_map(|it| name.file_by_custom(it)) {
            Some(file) => Ok(Some(file)),
            None => Ok(name.file_in(self.suites()?)),
        }
    }

    fn suites(&mut self) -> anyhow::Result<&[Suite]> {
        if self.suites.is_none() {
            let mut suites = Vec::new();
            for folder in &self.folders {
                // A path within a suite leaves out all others.
                let own = if self.scope.is_empty() {
                    None
                } else {
                    select::suite_of(self.recheck, folder)?
                };
                match own.filter(|suite| suite.source_root != *folder) {
                    Some(suite) => suites.push(suite),
                    None => suites.extend(select::suites(self.recheck, folder)?),
                }
            }
            self.suites = Some(
                suites
                    .into_iter()
                    .unique_by(|it| (it.name.clone(), it.exec_root.clone()))
                    .collect(),
            );
        }
        Ok(self.suites.as_deref().unwrap_or_default())
    }
}
