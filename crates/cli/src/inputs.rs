//! Turns the command line's choice of tests into a list of files.

mod arguments;
mod picker;
mod spelling;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Context;
use recheck::Regenerator;

use crate::args::selection::Selection;
use crate::message::Message;
use arguments::Arguments;
use picker::Picker;

#[derive(Default)]
pub(crate) struct Inputs {
    /// Each once.
    pub(crate) tests: Vec<PathBuf>,
    /// Those of them that the user named one by one, who is told more about these.
    pub(crate) named: HashSet<PathBuf>,
    /// The folders that could not be walked.
    pub(crate) unreadable: Vec<recheck::Error>,
    /// What to say about the selection, before any test runs.
    pub(crate) messages: Vec<Message>,
}

pub(crate) fn collect(recheck: &Regenerator, selection: &Selection) -> anyhow::Result<Inputs> {
    let here = std::env::current_dir().context("cannot find the current folder")?;
    let Arguments {
        paths,
        names,
        listings,
    } = Arguments::new(&selection.paths)?;
    let changes = selection.changes();
    // Beside a list from lit or git, paths only narrow it.
    let has_list = selection.failed || !changes.is_empty() || !listings.is_empty();
    let (scope, paths) = if has_list {
        (paths, Vec::new())
    } else {
        (Vec::new(), paths)
    };

    let mut picker = Picker::new(recheck, &here, &scope)?;
    names.iter().try_for_each(|name| picker.take_name(name))?;
    let named_by_lit = picker.tests.len();
    if selection.failed {
        picker.take_failures()?;
    }
    changes.iter().try_for_each(|it| picker.take_changes(it))?;
    listings.iter().try_for_each(|it| picker.take_listing(it))?;

    let mut inputs = Inputs {
        messages: picker.messages,
        ..Inputs::default()
    };
    let picked = picker.tests.into_iter().enumerate();
    let mut tests: Vec<_> = picked
        .map(|(index, test)| (test, index < named_by_lit))
        .collect();
    for path in paths {
        if path.is_dir() {
            match recheck.find_tests(&path) {
                Ok(found) if found.is_empty() => inputs.messages.push(holds_no_test(&path)),
                Ok(found) => tests.extend(found.into_iter().map(|test| (test, false))),
                Err(error) => inputs.unreadable.push(error),
            }
        } else {
            tests.push((path, true));
        }
    }
    tests.retain(|(test, _)| !(selection.force_exclude && recheck.excludes(test)));
    for (test, is_named) in spelling::distinct(tests, &here) {
        inputs.named.extend(is_named.then(|| test.clone()));
        inputs.tests.push(test);
    }
    Ok(inputs)
}

fn holds_no_test(folder: &Path) -> Message {
    let message = format!(
        "{} holds no generated test; a hand-written one is converted only if it is named",
        folder.display()
    );
    Message::Note { message }
}
