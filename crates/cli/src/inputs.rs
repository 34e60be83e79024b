//! Turns the command line's test arguments into a [`Selection`], and reports those that select no test.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, anyhow};
use recheck::Regenerator;
use recheck::select::{
    Changes, Entry, Listing, Notice, Origin, SelectError, SelectedTest, Selection, Sought, Source,
    TestName,
};

use crate::args::Args;
use crate::args::selection::SelectionArgs;
use crate::diagnose;
use crate::message::Message;

/// The tests that `args` ask for, and what to say about them before any runs.
pub(crate) fn collect(
    recheck: &Regenerator,
    args: &Args,
) -> anyhow::Result<(Vec<SelectedTest>, Vec<Message>)> {
    if let Some(path) = &args.stdin_filename {
        let (mut test, mut text) = (SelectedTest::new(path.clone(), Origin::Named), Vec::new());
        // One byte past the limit is enough for the test to be refused.
        io::stdin()
            .take(recheck::MAX_TEST_BYTES + 1)
            .read_to_end(&mut text)
            .context("cannot read standard input")?;
        test.text = Some(text);
        return Ok((vec![test], Vec::new()));
    }
    let mut selection = selection(&args.selection)?;
    selection.takes_staged_text = args.check && !args.diff;
    select(recheck, &selection, |error| {
        Message::Error(diagnose::error(error, args))
    })
}

/// The tests that a `selection` comes to, and what to say about them. `diagnose` words an error.
pub(crate) fn select(
    recheck: &Regenerator,
    selection: &Selection,
    diagnose: impl Fn(&recheck::Error) -> Message,
) -> anyhow::Result<(Vec<SelectedTest>, Vec<Message>)> {
    let selected = recheck.select(selection).map_err(|error| match error {
        SelectError::NoSuite => anyhow!(
            "{error}; run `--failed` in a checkout or its build, or pipe lit's log to `recheck -`"
        ),
        other => other.into(),
    })?;
    let is_narrowed = selection.has_list() && !selection.paths.is_empty();
    let among = if is_narrowed {
        ", among the given paths"
    } else {
        ""
    };
    let message = |notice: Notice| {
        Some(match notice {
            Notice::LeftOut(path, reason) => Message::Skipped {
                path,
                reason: reason.to_string(),
                help: None,
            },
            Notice::Empty(source) => Message::Note {
                message: found_nothing(&source, selection.sought) + among,
            },
            Notice::UnknownName(name) => {
                Message::error(format!("no lit suite here has the test `{name}`"))
            }
            Notice::Unreadable(error) => diagnose(&error),
            Notice::Staged(path) => Message::Note {
                message: format!(
                    "{} has edits that are not staged, so its staged text was checked",
                    path.display()
                ),
            },
            _ => return None,
        })
    };
    Ok((
        selected.tests,
        selected.notices.into_iter().filter_map(message).collect(),
    ))
}

fn found_nothing(source: &Source, sought: Sought) -> String {
    let (test, advice) = match sought {
        Sought::Generated => (
            "generated test",
            "; to convert a hand-written test, pass its own path",
        ),
        _ => ("test", ""),
    };
    match source {
        Source::Folder(folder) => format!("{} holds no {test}{advice}", folder.display()),
        Source::LastRun => format!("no {test} failed in lit's last run"),
        Source::NoRun => "lit has left no record of a run in this build".into(),
        Source::Log => format!("no {test} failed in the log"),
        Source::Git(Changes::Unmerged) => format!("no {test} has conflicts"),
        Source::Git(Changes::Staged) => format!("no {test} has staged changes"),
        Source::Git(_) => format!("no {test} has changed"),
        _ => format!("the input names no {test}"),
    }
}

pub(crate) fn selection(args: &SelectionArgs) -> anyhow::Result<Selection> {
    let mut selection = Selection::default();
    selection.failed = args.failed;
    selection.changes = args.changes();
    selection.force_exclude = args.force_exclude;
    let mut words = &args.paths[..];
    loop {
        words = match words {
            [] => return Ok(selection),
            // A lit test name pasted without quotes arrives as three arguments: `LLVM :: CodeGen/X86/add.ll`.
            [suite, colons, path, rest @ ..] if colons == Path::new("::") => {
                let name = [bytes(suite), bytes(path)].join(&b" :: "[..]);
                selection.names.extend(TestName::parse(&name));
                rest
            }
            [word, rest @ ..] => {
                add(&mut selection, word)?;
                rest
            }
        };
    }
}

/// Adds one argument: a path, `-` (stdin), `@LIST`, a lit test name or a glob. An existing path always wins.
fn add(selection: &mut Selection, word: &Path) -> anyhow::Result<()> {
    if word.symlink_metadata().is_ok() {
        selection.paths.push(word.into());
    } else if word == Path::new("-") {
        let listing = Listing::read(io::stdin().lock());
        selection
            .listings
            .push(listing.context("cannot read standard input")?);
    } else if let Some(list) = bytes(word).strip_prefix(b"@") {
        add_list(selection, Path::new(OsStr::from_bytes(list)))?;
    } else if let Some(name) = TestName::parse(bytes(word)) {
        selection.names.push(name);
    } else {
        add_pattern(selection, word);
    }
    Ok(())
}

fn add_list(selection: &mut Selection, list: &Path) -> anyhow::Result<()> {
    let listing = File::open(list)
        .and_then(|file| Listing::read(BufReader::new(file)))
        .with_context(|| format!("cannot read the list {}", list.display()))?;
    if listing.is_log {
        selection.listings.push(listing);
        return Ok(());
    }
    for entry in listing.entries {
        match entry {
            Entry::Name(name) => selection.names.push(name),
            Entry::Path(path) => selection.paths.push(path),
        }
    }
    Ok(())
}

/// Expands a glob, as LLVM's scripts do. One that matches nothing is kept, to be reported as a missing file.
fn add_pattern(selection: &mut Selection, word: &Path) {
    let count = selection.paths.len();
    if let Some(matches) = word.to_str().and_then(|text| glob::glob(text).ok()) {
        selection.paths.extend(matches.flatten());
    }
    if selection.paths.len() == count {
        selection.paths.push(word.into());
    }
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}
