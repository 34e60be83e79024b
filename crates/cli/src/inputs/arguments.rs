//! Tells apart the things that may stand for a path on the command line.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use recheck::select::{Entry, Listing, TestName};

#[derive(Default)]
pub(super) struct Arguments {
    pub(super) paths: Vec<PathBuf>,
    pub(super) names: Vec<TestName>,
    /// Standard input, and the `@` lists that turned out to be logs.
    pub(super) listings: Vec<Listing>,
}

impl Arguments {
    pub(super) fn new(mut words: &[PathBuf]) -> anyhow::Result<Self> {
        let mut arguments = Self::default();
        loop {
            words = match words {
                [] => return Ok(arguments),
                // A name that was pasted without quotes.
                [suite, colons, path, rest @ ..] if colons == Path::new("::") => {
                    let name = [bytes(suite), bytes(path)].join(&b" :: "[..]);
                    arguments.names.extend(TestName::parse(&name));
                    rest
                }
                [word, rest @ ..] => {
                    arguments.add(word)?;
                    rest
                }
            };
        }
    }

    /// A path that exists is itself, whatever it looks like.
    fn add(&mut self, word: &Path) -> anyhow::Result<()> {
        if word.symlink_metadata().is_ok() {
            self.paths.push(word.into());
        } else if word == Path::new("-") {
            let listing = Listing::read(io::stdin().lock());
            self.listings
                .push(listing.context("cannot read standard input")?);
        } else if let Some(list) = bytes(word).strip_prefix(b"@") {
            self.add_list(Path::new(OsStr::from_bytes(list)))?;
        } else if let Some(name) = TestName::parse(bytes(word)) {
            self.names.push(name);
        } else {
            self.add_pattern(word);
        }
        Ok(())
    }

    fn add_list(&mut self, list: &Path) -> anyhow::Result<()> {
        let listing = File::open(list)
            .and_then(|file| Listing::read(BufReader::new(file)))
            .with_context(|| format!("cannot read the list {}", list.display()))?;
        if listing.is_log {
            self.listings.push(listing);
            return Ok(());
        }
        for entry in listing.entries {
            match entry {
                Entry::Name(name) => self.names.push(name),
                Entry::Path(path) => self.paths.push(path),
            }
        }
        Ok(())
    }

    /// LLVM's scripts take patterns. One that matches nothing is reported as a missing file.
    fn add_pattern(&mut self, word: &Path) {
        let count = self.paths.len();
        if let Some(matches) = word.to_str().and_then(|it| glob::glob(it).ok()) {
            self.paths.extend(matches.flatten());
        }
        if self.paths.len() == count {
            self.paths.push(word.into());
        }
    }
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}
