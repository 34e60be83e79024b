//! Reads where each check matched, from the dump of its input that FileCheck prints.
//!
//! The dump is meant for people, and changes between releases. LLVM 22 draws the range that a check
//! searched as `X~~~`, and later ones as `{ }`. So only matches and errors are read from it, and the range
//! of a `-NOT` follows from the matches around it. A dump with any unknown mark is not read at all.

use std::collections::BTreeMap;
use std::range::RangeInclusive;

use bstr::ByteSlice;
use recheck_base::scan::{Scan, is_digit};
use recheck_base::{Bytes, pattern};
use rustc_hash::FxHashMap;

/// What FileCheck said when it was called with [`Report::ARGS`].
#[derive(Clone, Debug)]
pub struct Report {
    /// Whether it exited with status 0.
    pub has_passed: bool,
    /// Its error output.
    pub stderr: Bytes,
}

/// Lines of a tool's output, numbered from 1. The start of the output is line 0.
pub(crate) type Lines = RangeInclusive<usize>;

/// What became of a check that FileCheck reached.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Verdict {
    /// It matched these lines. Only `-COUNT` matches more than once.
    Matched(Vec<Lines>),
    /// It is a `-NOT`, and did not match between the matches on the first and the last of these lines.
    Absent(Lines),
    /// It is a `-NOT`, and matched at `line` in that range.
    Found {
        range: Lines,
        line: usize,
    },
    Failed,
}

impl Verdict {
    pub(crate) fn is_failure(&self) -> bool {
        matches!(self, Self::Found { .. } | Self::Failed)
    }

    /// What a check that passed has matched or guarded.
    pub(crate) fn reach(&self) -> &[Lines] {
        match self {
            Self::Absent(range) => std::slice::from_ref(range),
            _ => self.matches(),
        }
    }

    pub(crate) fn matches(&self) -> &[Lines] {
        match self {
            Self::Matched(matches) => matches,
            _ => &[],
        }
    }
}

/// The verdict on each check that FileCheck reached, by the index of the check's line.
pub(crate) type Verdicts = BTreeMap<usize, Verdict>;

const EVERYWHERE: Lines = Lines {
    start: 0,
    last: usize::MAX,
};

impl Report {
    /// The arguments that make FileCheck say where each check matched.
    pub const ARGS: &[&str] = &[
        "-vv",
        "--dump-input=always",
        "--dump-input-filter=all",
        "--allow-unused-prefixes",
        "--allow-empty",
        "--color=0",
    ];

    /// Gives `None` if the dump is not understood, or does not agree with the exit status.
    pub(crate) fn verdicts(&self) -> Option<Verdicts> {
        let verdicts = match self.stderr.split_once_str("\nInput was:\n<<<<<<\n") {
            Some((_, dump)) => read_dump(dump)?,
            // A check that cannot be parsed stops FileCheck before it reads the input.
            None => {
                let error = pattern!(r"^.*?:(\d+):\d+: error: ").captures(&self.stderr)?;
                [(error[1].leading_number()?.checked_sub(1)?, Verdict::Failed)].into()
            }
        };
        (verdicts.values().any(Verdict::is_failure) != self.has_passed).then_some(verdicts)
    }
}

fn read_dump(dump: &[u8]) -> Option<Verdicts> {
    let mut reader = DumpReader::default();
    for text in dump.split_str("\n") {
        if text == b">>>>>>" {
            return Some(with_ranges(reader.verdicts));
        }
        let (name, rest) = text.trim_ascii_start().run_of(|byte| byte != b' ');
        match name.split_once_str(":")? {
            (number, b"") if number.is_all(is_digit) => {
                reader.line += 1;
                (number.leading_number()? == reader.line).then_some(())?;
            }
            (b"eof", _) => {}
            (kind, check) => reader.annotate(
                name,
                kind == b"not",
                check.leading_number()?.checked_sub(1)?,
                rest,
            )?,
        }
    }
    None
}

#[derive(Default)]
struct DumpReader<'a> {
    verdicts: Verdicts,
    /// The number of the line of input that is being annotated.
    line: usize,
    /// For an annotation such as `dag:4'1`, which may go on below, the index of its match.
    open: FxHashMap<&'a [u8], usize>,
}

impl<'a> DumpReader<'a> {
    /// Takes in a line such as `next:12'1   !~~  error: match on wrong line`.
    fn annotate(&mut self, name: &'a [u8], is_not: bool, check: usize, rest: &[u8]) -> Option<()> {
        let (marks, note) = rest.run_of(|byte| b" ^~!?X{}".contains(&byte));
        if note.first().is_some_and(|byte| !byte.is_ascii_lowercase()) {
            return None;
        }
        let here = Lines {
            start: self.line,
            last: self.line,
        };
        let old = self.verdicts.get_mut(&check);
        let new = match (marks.trim_ascii().first(), old) {
            (Some(b'!'), _) if is_not && note.starts_with(b"error:") => Verdict::Found {
                range: EVERYWHERE,
                line: self.line,
            },
            _ if note.starts_with(b"error:") => Verdict::Failed,
            (Some(b'X' | b'{'), None) if is_not => Verdict::Absent(EVERYWHERE),
            // A mark with a note, such as `captured var`, lies within the match.
            (Some(b'^'), None) if note.is_empty() => {
                self.open.insert(name, 0);
                Verdict::Matched(vec![here])
            }
            (Some(b'^'), Some(Verdict::Matched(matches))) if note.is_empty() => {
                self.open.insert(name, matches.len());
                matches.push(here);
                return Some(());
            }
            (Some(b'~'), Some(Verdict::Matched(matches)))
                if let Some(&open) = self.open.get(name) =>
            {
                matches[open].last = self.line;
                return Some(());
            }
            _ => return Some(()),
        };
        self.verdicts.insert(check, new);
        Some(())
    }
}

/// Narrows the range of each `-NOT` to the matches before and after it.
fn with_ranges(mut verdicts: Verdicts) -> Verdicts {
    let mut before = 0;
    for verdict in verdicts.values_mut() {
        before = verdict
            .matches()
            .iter()
            .fold(before, |line, lines| line.max(lines.last));
        if let Verdict::Absent(range) | Verdict::Found { range, .. } = verdict {
            range.start = before;
        }
    }
    let mut after = usize::MAX;
    for verdict in verdicts.values_mut().rev() {
        after = verdict
            .matches()
            .iter()
            .fold(after, |line, lines| line.min(lines.start));
        if let Verdict::Absent(range) | Verdict::Found { range, .. } = verdict {
            range.last = after;
        }
    }
    verdicts
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    /// What each release says of `checks.txt` and `input.txt` in the same folder.
    const RECORDED: [&str; 3] = [
        include_str!("../../../../testdata/filecheck/llvm-22.txt"),
        include_str!("../../../../testdata/filecheck/llvm-23.txt"),
        include_str!("../../../../testdata/filecheck/llvm-24.txt"),
    ];

    fn read(stderr: &str, has_passed: bool) -> Option<String> {
        let stderr = Vec::from(stderr).into();
        let show = |(index, verdict): (usize, Verdict)| match verdict {
            Verdict::Matched(matches) => {
                format!("{} {:?}", index + 1, matches.iter().dedup().format(" "))
            }
            other => format!("{} {other:?}", index + 1),
        };
        Some(
            Report { has_passed, stderr }
                .verdicts()?
                .into_iter()
                .map(show)
                .join(", "),
        )
    }

    #[test]
    fn every_release_gives_the_same_verdicts() {
        for stderr in RECORDED {
            assert_eq!(
                read(stderr, false).unwrap(),
                "1 Absent(0..=2), 2 2..=2, 3 3..=3, 4 4..=4 5..=5, 5 Absent(5..=6), 6 8..=8, 7 6..=7, 8 9..=9, \
                 9 Failed, 11 12..=12, 12 Found { range: 12..=15, line: 13 }, 13 15..=15, 14 16..=16, 15 Failed"
            );
        }
    }

    #[test]
    fn a_report_that_is_not_understood_is_not_used() {
        for stderr in RECORDED {
            assert_eq!(read(stderr, true), None);
            for (known, unknown) in [
                ("^", "="),
                ("Input was", "Input"),
                (" 7: ", " 70: "),
                (">>>>>>", ""),
            ] {
                let dump = &stderr[stderr.find("\nInput was").unwrap()..];
                assert_eq!(read(&dump.replace(known, unknown), false), None, "{known}");
            }
        }
    }

    #[test]
    fn a_check_that_cannot_be_parsed_fails() {
        let stderr = "a:1.ll:7:3: error: found empty check string\n";
        assert_eq!(read(stderr, false).unwrap(), "7 Failed");
    }
}
