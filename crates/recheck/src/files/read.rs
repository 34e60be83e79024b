//! Reads a test, and of one that is of no interest only its start.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use bstr::ByteSlice;
use recheck_run::Stamp;

use crate::ErrorKind;
use crate::error::MAX_TEST_BYTES;

/// Enough to reach the code of most tests.
const HEAD_BYTES: u64 = 4 << 10;

/// A file of which only the start has been read.
pub(crate) struct Opened {
    file: File,
    len: u64,
    stamp: Stamp,
    bytes: Vec<u8>,
}

impl Opened {
    pub(crate) fn new(path: &Path) -> Result<Self, ErrorKind> {
        let open = || {
            // Looking first avoids waiting for ever on a named pipe.
            if !fs::metadata(path)?.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            let file = File::open(path)?;
            let (metadata, mut bytes) = (file.metadata()?, Vec::with_capacity(HEAD_BYTES as usize));
            // A header may stand below any amount of comments.
            let mut wanted = HEAD_BYTES;
            while (&file).take(wanted).read_to_end(&mut bytes)? as u64 == wanted
                && !has_code(&bytes)
                && wanted < MAX_TEST_BYTES / 2
            {
                wanted = bytes.len() as u64;
            }
            Ok(Self {
                file,
                len: metadata.len(),
                stamp: Stamp::from(&metadata),
                bytes,
            })
        };
        open().map_err(ErrorKind::io("read the test"))
    }

    pub(crate) fn head(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn read(mut self) -> Result<(Vec<u8>, Stamp), ErrorKind> {
        if self.len > MAX_TEST_BYTES {
            return Err(ErrorKind::TooLarge);
        }
        self.file
            .read_to_end(&mut self.bytes)
            .map_err(ErrorKind::io("read the test"))?;
        Ok((self.bytes, self.stamp))
    }
}

/// Whether some line starts with a word, as no comment does.
fn has_code(text: &[u8]) -> bool {
    text.contains(&0)
        || text.lines().any(|line| {
            line.trim_ascii_start()
                .first()
                .is_some_and(u8::is_ascii_alphanumeric)
        })
}

/// Whether a file has a generated header. One that cannot be read counts, so that it is reported.
pub fn is_generated(path: &Path) -> bool {
    Opened::new(path)
        .ok()
        .is_none_or(|file| recheck_checks::is_generated(file.head()))
}
