//! Takes the generated tests among the files that lit or git lists, and says what it leaves.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use recheck_run::Suite;

use super::selection::{LeftOut, Notice, SelectError, Selected, Selection, Source};
use super::spelling::{self, relative};
use super::{Changes, Entry, Listing, Record, TestName, WorkTree};
use crate::conflict::Unmerged;
use crate::selected_test::{Origin, SelectedTest};
use crate::walk::{self, Sought};
use crate::{Regenerator, select};

impl Regenerator {
    /// The generated tests that `selection` asks for, and any hand-written one that it gives by its path.
    ///
    /// # Errors
    ///
    /// Fails if lit or git cannot be asked, or if a list names no test.
    pub fn select(&self, selection: &Selection) -> Result<Selected, SelectError> {
        let here =
            std::env::current_dir().map_err(|error| SelectError::Missing(".".into(), error))?;
        let paths = &selection.paths[..];
        let (scope, paths) = if selection.has_list() {
            (paths, &[][..])
        } else {
            (&[][..], paths)
        };
        let mut picker = Picker::new(self, &here, scope, selection.sought)?;
        selection
            .names
            .iter()
            .try_for_each(|name| picker.take_name(name))?;
        if selection.failed {
            picker.take_failures()?;
        }
        selection
            .changes
            .iter()
            .try_for_each(|changes| picker.take_changes(changes, selection.takes_staged_text))?;
        selection
            .listings
            .iter()
            .try_for_each(|listing| picker.take_listing(listing))?;
        paths.iter().for_each(|path| picker.take_path(path));

        let Selected { mut tests, notices } = picker.selected;
        tests.retain(|test| !(selection.force_exclude && self.excludes(test)));
        Ok(Selected {
            tests: spelling::distinct(tests, &here),
            notices,
        })
    }
}

struct Picker<'a> {
    recheck: &'a Regenerator,
    here: &'a Path,
    sought: Sought,
    /// Real paths. If there are any, only files at or below them are taken.
    scope: Vec<PathBuf>,
    /// Where git and lit are asked.
    folders: Vec<PathBuf>,
    /// Loaded when first needed.
    suites: Option<Vec<Suite>>,
    skipped: HashSet<String>,
    /// The staged texts that differ from their files.
    staged: BTreeMap<PathBuf, Vec<u8>>,
    selected: Selected,
}

impl<'a> Picker<'a> {
    fn new(
        recheck: &'a Regenerator,
        here: &'a Path,
        scope: &[PathBuf],
        sought: Sought,
    ) -> Result<Self, SelectError> {
        let real = |path: &PathBuf| {
            path.canonicalize()
                .map_err(|error| SelectError::Missing(path.clone(), error))
        };
        let scope: Vec<PathBuf> = scope.iter().map(real).try_collect()?;
        let folders = scope
            .iter()
            .filter_map(|path| path.ancestors().find(|ancestor| ancestor.is_dir()));
        let folders = folders
            .unique()
            .pad_using(1, |_| here)
            .map(PathBuf::from)
            .collect();
        Ok(Self {
            recheck,
            here,
            sought,
            scope,
            folders,
            suites: None,
            skipped: HashSet::new(),
            staged: BTreeMap::new(),
            selected: Selected::default(),
        })
    }

    fn take_failures(&mut self) -> Result<(), SelectError> {
        let mut failures = Vec::new();
        let mut has_run = false;
        for suite in self.suites()? {
            let record = Record::read(suite)
                .map_err(|error| SelectError::Record(suite.exec_root.clone(), error))?;
            has_run |= record.is_some();
            failures.extend(record.iter().flat_map(Record::failures));
        }
        if self.suites()?.is_empty() {
            return Err(SelectError::NoSuite);
        }
        let source = if has_run {
            Source::LastRun
        } else {
            Source::NoRun
        };
        self.take(failures, source);
        Ok(())
    }

    fn take_changes(
        &mut self,
        changes: &Changes,
        takes_staged_text: bool,
    ) -> Result<(), SelectError> {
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
        let mut files: Vec<PathBuf> = files.try_collect()?;
        if *changes == Changes::Staged && takes_staged_text {
            for tree in &trees {
                self.staged.extend(tree.staged_texts()?);
            }
            files.extend(self.staged.keys().filter(|path| !path.exists()).cloned());
        } else if *changes == Changes::Unmerged {
            files.retain(|file| !self.is_in_scope(file) || self.has_both_sides(file));
        }
        self.take(files, Source::Git(changes.clone()));
        Ok(())
    }

    /// Whether the unmerged `file` holds what both sides made of it. If not, it is left out.
    fn has_both_sides(&mut self, file: &Path) -> bool {
        let reason = match Unmerged::find(file) {
            None => LeftOut::DeletedByOneSide,
            Some(unmerged) if unmerged.is_one_sided(file) => LeftOut::OneSided,
            Some(_) => return true,
        };
        self.leave_out(relative(file, self.here).display().to_string(), reason);
        false
    }

    fn take_listing(&mut self, listing: &Listing) -> Result<(), SelectError> {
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
                    files.extend(self.recheck.find(&self.here.join(path), self.sought)?)
                }
                Entry::Path(path) => unknown.push(path.display().to_string()),
            }
        }

        let (source, reason) = match (listing.is_log, &files[..], unknown.first()) {
            (true, ..) => (Source::Log, LeftOut::FailedElsewhere),
            (false, [], Some(first)) => return Err(SelectError::NoListing(first.clone())),
            (false, ..) => (Source::List, LeftOut::Missing),
        };
        unknown
            .into_iter()
            .for_each(|name| self.leave_out(name, reason));
        self.take(files, source);
        Ok(())
    }

    fn take_name(&mut self, name: &TestName) -> Result<(), SelectError> {
        match self.locate(name)? {
            Some(file) => drop(self.offer(&file, Origin::Named, Some(LeftOut::HandWritten))),
            None => self
                .selected
                .notices
                .push(Notice::UnknownName(name.clone())),
        }
        Ok(())
    }

    fn take_path(&mut self, path: &Path) {
        let Selected { tests, notices } = &mut self.selected;
        let test = SelectedTest::new;
        match path.is_dir().then(|| self.recheck.find(path, self.sought)) {
            None => tests.push(test(path.into(), Origin::Named)),
            Some(Ok(found)) if found.is_empty() => {
                notices.push(Notice::Empty(Source::Folder(path.into())))
            }
            Some(Ok(found)) => {
                tests.extend(found.into_iter().map(|path| test(path, Origin::Found)))
            }
            Some(Err(error)) => notices.push(Notice::Unreadable(error)),
        }
    }

    fn take(&mut self, files: Vec<PathBuf>, source: Source) {
        let (origin, if_hand_written) = match source {
            Source::LastRun | Source::Log => (Origin::Failed, Some(LeftOut::FailedHandWritten)),
            Source::Git(Changes::Unmerged) => (Origin::Found, Some(LeftOut::UnmergedHandWritten)),
            Source::List => (Origin::Found, Some(LeftOut::HandWritten)),
            _ => (Origin::Found, None),
        };
        let mut has_any = false;
        for file in files {
            has_any |= self.offer(&file, origin, if_hand_written);
        }
        if !has_any {
            self.selected.notices.push(Notice::Empty(source));
        }
    }

    /// Takes the file at an absolute path if it is a generated test, and returns whether it is. Any other
    /// file is passed over in silence, unless there is a reason to give `if_hand_written`.
    fn offer(&mut self, file: &Path, origin: Origin, if_hand_written: Option<LeftOut>) -> bool {
        let path = relative(file, self.here);
        if !self.is_in_scope(file) {
            return false;
        }
        let text = self.staged.remove(file);
        let is_sought = text.as_ref().map_or_else(
            || self.sought.includes(file),
            |text| recheck_checks::is_generated(text),
        );
        if is_sought && !walk::excludes(&self.recheck.workspace, &path, self.sought) {
            if text.is_some() {
                self.selected.notices.push(Notice::Staged(path.clone()));
            }
            self.selected
                .tests
                .push(SelectedTest { path, origin, text });
            return true;
        }
        if let Some(reason) = if_hand_written {
            self.leave_out(
                path.display().to_string(),
                if is_sought { LeftOut::Excluded } else { reason },
            );
        }
        false
    }

    fn leave_out(&mut self, name: String, reason: LeftOut) {
        if self.skipped.insert(name.clone()) {
            self.selected.notices.push(Notice::LeftOut(name, reason));
        }
    }

    fn is_in_scope(&self, file: &Path) -> bool {
        let is_within = |file: &Path| self.scope.iter().any(|path| file.starts_with(path));
        self.scope.is_empty()
            || is_within(file)
            || file.canonicalize().is_ok_and(|real| is_within(&real))
    }

    fn locate(&mut self, name: &TestName) -> Result<Option<PathBuf>, SelectError> {
        match self
            .folders
            .iter()
            .find_map(|folder| name.file_by_custom(folder))
        {
            Some(file) => Ok(Some(file)),
            None => Ok(name.file_in(self.suites()?)),
        }
    }

    fn suites(&mut self) -> Result<&[Suite], SelectError> {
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
                    .unique_by(|suite| (suite.name.clone(), suite.exec_root.clone()))
                    .collect(),
            );
        }
        Ok(self.suites.as_deref().unwrap_or_default())
    }
}
