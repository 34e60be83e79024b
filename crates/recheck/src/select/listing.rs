//! Reads a list of tests, or the failures in a log.

use std::ffi::OsStr;
use std::io::{self, BufRead, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::pattern;
use recheck_base::scan::Scan;
use recheck_base::wording::number;
use regex::bytes::{Captures, Regex};

use super::name::TestName;

/// A byte order mark, colours, cursor movements and hidden time stamps. Some viewers write `^[`.
fn invisible() -> &'static Regex {
    pattern!(
        r"^\xEF\xBB\xBF|(?:\x1b|\^\[)(?:\[[0-?]*[ -/]*[@-~]|\(B|[\]_][^\x07\x1b]*(?:\x07|\x1b\\))"
    )
}

fn result() -> &'static Regex {
    pattern!(
        r"\b(FLAKYPASS|FIXED|X?PASS|X?FAIL|UNRESOLVED|UNSUPPORTED|TIMEOUT|SKIPPED|EXCLUDED): (.+ :: .+)"
    )
}

fn banner() -> &'static Regex {
    pattern!(r"\* TEST '(.+ :: .+)' FAILED \*")
}

/// The start of one of the lists at the end of a run.
fn heading() -> &'static Regex {
    pattern!(r"((?:[A-Z][a-z]+ )+)Tests \((\d+)\):$")
}

/// A line of the totals at the end of a run, such as `Failed: 2 (0.10%)`.
fn total() -> &'static Regex {
    pattern!(r"((?:[A-Z][a-z]+ ?)+?) *: +(\d+) \([\d.]+%\)$")
}

fn other_sign_of_lit() -> &'static Regex {
    pattern!(r"-- Testing: \d|Testing Time: \d|Total Discovered Tests: \d")
}

/// A line such as `* 2 tests failed`, in the comment that LLVM's pre-merge checks leave on a pull request.
fn comment_total() -> &'static Regex {
    pattern!(r"^[*\s]*(\d+) tests? failed$")
}

/// A test in that comment, as Markdown or as copied from the page: `LLVM.CodeGen/X86/add.ll`.
fn comment_entry() -> &'static Regex {
    pattern!(
        r"^(?:<details>)?(?:<summary>)?([\w -]+)\.([\w+-]+/[^\s<]+)(?: \(.*\))?(?:</summary>.*)?$"
    )
}

const MAX_BYTES: u64 = 256 << 20;
const MAX_ENTRIES: usize = 1_000_000;

const FAILING_RESULTS: [&[u8]; 4] = [b"FAIL", b"XPASS", b"UNRESOLVED", b"TIMEOUT"];

/// Whether lit's label for a group of tests, such as `Timed Out`, stands for failures.
fn is_failing(label: &[u8]) -> bool {
    const LABELS: [&str; 4] = ["Failed", "Unexpectedly Passed", "Unresolved", "Timed Out"];
    let label = label.trim_ascii_end();
    LABELS.iter().any(|failing| label.ends_with_str(failing))
        && !label.ends_with_str("Expectedly Failed")
}

/// One test of a [`Listing`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// As lit names it.
    Name(TestName),
    /// Any other line.
    Path(PathBuf),
}

impl Entry {
    fn new(line: &[u8]) -> Self {
        let path = || Self::Path(OsStr::from_bytes(line.trim_ascii()).into());
        TestName::parse(line).map_or_else(path, Self::Name)
    }
}

/// The tests that a text asks for: the failures, if lit's output is in it, and otherwise every line.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Listing {
    /// Each once, in order.
    pub entries: Vec<Entry>,
    /// Whether lit's output was in the text.
    pub is_log: bool,
}

#[derive(Default)]
struct LogReader {
    entries: Vec<Entry>,
    is_log: bool,
    /// How many lines of a list of failures are still to come.
    announced: usize,
    /// The greatest number of failures in lit's totals.
    counted: usize,
    /// Whether the text is a comment of the pre-merge checks, and has come to its list of failed tests.
    is_in_comment: bool,
}

/// The count in a heading or a total, or 0 if its label does not stand for failures.
fn failures_in(found: &Captures<'_>) -> usize {
    let count = found[2].to_str_lossy().parse().ok();
    count.filter(|_| is_failing(&found[1])).unwrap_or(0)
}

impl Listing {
    /// Reads a list, or a log of lit, ninja or a CI job with its time stamps and colours.
    ///
    /// # Errors
    ///
    /// Fails if `input` does, if it has more than 256 MiB or a list more than 1,000,000 lines, or if a log
    /// counts more failures than can be found in it.
    pub fn read(input: impl BufRead) -> io::Result<Self> {
        let invalid = |message: String| Err(io::Error::new(io::ErrorKind::InvalidData, message));
        let (mut reader, mut text) = (LogReader::default(), Vec::new());
        if input.take(MAX_BYTES + 1).read_to_end(&mut text)? as u64 > MAX_BYTES {
            return invalid(format!(
                "it is larger than the limit of {} MiB",
                MAX_BYTES >> 20
            ));
        }
        // A progress bar ends its lines with CR, and `git diff -z` with NUL.
        for line in text.split(|byte| b"\n\r\0".contains(byte)) {
            reader.take(invisible().replace_all(line, &[]).trim_ascii_end());
            if reader.entries.len() > MAX_ENTRIES {
                return invalid(format!(
                    "it is no log of lit, and has more than {} lines",
                    number(MAX_ENTRIES)
                ));
            }
        }
        let entries = reader.entries.into_iter().unique().collect_vec();
        if entries.len() < reader.counted {
            let (counted, named) = (reader.counted, entries.len());
            return invalid(format!(
                "the log counts {counted} failed tests, but names {named}"
            ));
        }
        Ok(Self {
            entries,
            is_log: reader.is_log,
        })
    }
}

impl LogReader {
    fn take(&mut self, line: &[u8]) {
        if let Some(result) = result().captures(line) {
            self.know_as_log();
            if FAILING_RESULTS.contains(&&result[1]) {
                self.entries.push(Entry::new(&result[2]));
            }
        } else if let Some(banner) = banner().captures(line) {
            self.know_as_log();
            self.entries.push(Entry::new(&banner[1]));
        } else if let Some(heading) = heading().captures(line) {
            self.know_as_log();
            self.announced = failures_in(&heading);
        } else if self.is_log
            && let Some(total) = total().captures(line)
        {
            self.counted = self.counted.max(failures_in(&total));
        } else if let Some(total) = comment_total().captures(line) {
            self.know_as_log();
            self.counted = self.counted.max(total[1].leading_number().unwrap_or(0));
        } else if line.trim_start_with(|char| char == '#' || char == ' ') == b"Failed Tests" {
            self.know_as_log();
            self.is_in_comment = true;
        } else if self.is_in_comment
            && let Some(test) = comment_entry().captures(line)
        {
            // A test at the top of its suite has the suite's name for a folder.
            let path = test[2]
                .after(&test[1])
                .and_then(|rest| rest.after("/"))
                .unwrap_or(&test[2]);
            self.entries
                .push(Entry::new(&[&test[1], path].join(&b" :: "[..])));
        } else if other_sign_of_lit().is_match(line) {
            self.know_as_log();
            self.announced = 0;
        } else if !line.is_empty() && (!self.is_log || self.announced > 0) {
            self.announced = self.announced.saturating_sub(1);
            self.entries.push(Entry::new(line));
        }
    }

    /// Forgets the lines that were taken for a list.
    fn know_as_log(&mut self) {
        if !std::mem::replace(&mut self.is_log, true) {
            self.entries.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let show = |entry: Entry| match entry {
            Entry::Name(name) => name.to_string(),
            Entry::Path(path) => format!("path {}", path.display()),
        };
        Listing::read(text.as_bytes())
            .unwrap()
            .entries
            .into_iter()
            .map(show)
            .collect()
    }

    #[test]
    fn a_list_gives_every_line() {
        let found = read("\u{feff}  LLVM :: a b.ll\r\n\ntest/c.ll\0Clang Tools :: d.c");
        assert_eq!(
            found,
            ["LLVM :: a b.ll", "path test/c.ll", "Clang Tools :: d.c"]
        );
    }

    #[test]
    fn a_log_whose_failures_cannot_be_found_is_an_error() {
        let totals = "Total Discovered Tests: 3\n  Expectedly Failed: 2 (66.67%)\n  Failed           : 1 (33.33%)\n";
        assert_eq!(
            read(&format!("FAIL: LLVM :: a.ll (1 of 3)\n{totals}")),
            ["LLVM :: a.ll"]
        );
        let error = Listing::read(format!("BROKE LLVM/a.ll\n{totals}").as_bytes()).unwrap_err();
        assert_eq!(
            error.to_string(),
            "the log counts 1 failed tests, but names 0"
        );
    }

    #[test]
    fn a_log_gives_only_its_failures() {
        let log = "\
[1/2] Linking bin/llc
-- Testing: 6 tests, 2 workers --
PASS: LLVM :: passes.ll (1 of 6)
XFAIL: LLVM :: expected.ll (2 of 6)
 50% [====----] LLVM :: running.ll\r\x1b[K\x1b[1;31mFAIL\x1b[0m: LLVM :: a.ll (3 of 6, 2 of 2 attempts)
******************** TEST 'LLVM :: b.ll' FAILED ********************
XPASS: LLVM :: c.ll (5 of 6)
Expectedly Failed Tests (1):
  LLVM :: expected.ll
Timed Out Tests (2):
  LLVM :: a.ll
  Clang Tools :: d.c

  0.50s: LLVM :: slow.ll
";
        let failures = [
            "LLVM :: a.ll",
            "LLVM :: b.ll",
            "LLVM :: c.ll",
            "Clang Tools :: d.c",
        ];
        assert_eq!(read(log), failures);
        for stamp in [
            "test\tRun\t2027-01-04T20:36:38.1Z ",
            "[20:36:38] ",
            "\x1b_bk;t=17\x07",
        ] {
            let stamped: String = log
                .lines()
                .map(|line| format!("{stamp}{line}\r\n"))
                .collect();
            assert_eq!(read(&stamped), failures, "{stamp}");
        }
    }
}
