//! Reads where each check matched from FileCheck's annotated dump of its input.

use std::ops::RangeInclusive;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::scan::pattern;

/// Lines of a tool's output, by index.
pub(super) type Lines = RangeInclusive<usize>;

/// What one call of FileCheck found. Checks go by the index of their line.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Dump {
    /// What each check matched or, for a `-NOT`, searched.
    pub(super) reach: FxHashMap<usize, Vec<Lines>>,
    pub(super) failed: FxHashSet<usize>,
}

fn index(digits: &[u8]) -> Option<usize> {
    digits.to_str().ok()?.parse::<usize>().ok()?.checked_sub(1)
}

impl Dump {
    pub(super) fn parse(stderr: &[u8]) -> Self {
        let mut dump = Self::default();
        let Some((_, annotated)) = stderr.split_once_str("\nInput was:\n<<<<<<\n") else {
            // A check that cannot be parsed stops FileCheck before it reads the input.
            let error = pattern!(r"^.*?:(\d+):\d+: error: ").captures(stderr);
            dump.failed.extend(error.and_then(|found| index(&found[1])));
            return dump;
        };
        let mut line = 0;
        // An annotation such as `dag:4'1` goes on over several lines, and only its first marker says how it ended.
        let mut open: FxHashMap<&[u8], usize> = FxHashMap::default();
        for text in annotated.lines() {
            let (name, rest) = text
                .trim_ascii_start()
                .split_once_str(" ")
                .unwrap_or((text, b""));
            let Some((kind, check)) = name.split_once_str(":") else {
                continue;
            };
            if check.is_empty() {
                line = index(kind).unwrap_or(line);
                continue;
            }
            let Some(check) = check.split_str("'").next().and_then(index) else {
                continue;
            };
            let rest = rest.trim_ascii_start();
            let (markers, note) = rest.split_once_str(" ").unwrap_or((rest, b""));
            if note.trim_ascii_start().starts_with(b"error:") {
                dump.failed.insert(check);
            }
            let reach = dump.reach.entry(check).or_default();
            match (kind, markers.first()) {
                (b"eof", _) => {}
                (b"not", Some(b'X')) | (_, Some(b'^')) => {
                    open.insert(name, reach.len());
                    reach.push(line..=line);
                }
                (_, Some(b'~')) if let Some(&at) = open.get(name) => {
                    reach[at] = *reach[at].start()..=line
                }
                _ => {}
            }
        }
        dump.reach
            .retain(|check, reach| !reach.is_empty() && !dump.failed.contains(check));
        dump
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_matches_from_discards_and_errors() {
        let dump = Dump::parse(
            b"t:9:1: error: no\nInput was:\n<<<<<<\n       1: f: \nlabel:1'0  ^~\nnot:2        X\n       2: error: 3:\nnot:2   ~~\n       3: a\ndag:3   ^\ndag:4'0  !  discard: overlaps earlier match\n       4: a\ndag:4'1  ^~\ndag:4'2     with \"X\" equal to \"b\"\n       5: b\ndag:4'1  ~\nnext:9   !  error: match on wrong line\n>>>>>>\n",
        );
        let reach = [
            (0, vec![0..=0]),
            (1, vec![0..=1]),
            (2, vec![2..=2]),
            (3, vec![3..=4]),
        ];
        assert_eq!(dump.reach, reach.into_iter().collect());
        assert_eq!(dump.failed, [8].into_iter().collect());
    }

    #[test]
    fn a_check_that_cannot_be_parsed_fails() {
        let dump = Dump::parse(b"a:1.ll:7:3: error: found empty check string\n");
        assert_eq!(dump.failed, [6].into_iter().collect());
    }
}
