//! Merges a header option by option, as git would take any two changes to it for a conflict.

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::pattern;

use super::versions::Versions;

const VERSION: &[u8] = b"--version";

/// A header, cut into the part that names the script, whose key is empty, and its options.
struct Pieces<'a>(Vec<(&'a [u8], &'a [u8])>);

impl<'a> Pieces<'a> {
    fn of(header: &'a [u8]) -> Self {
        let (script, options) = header.split_once_str(" UTC_ARGS:").unwrap_or((header, b""));
        let mut pieces = vec![(&b""[..], script)];
        let starts = pattern!(r" (?:--|-p\b)").find_iter(options);
        let bounds = starts.map(|found| found.start()).chain([options.len()]);
        for (start, end) in [0].into_iter().chain(bounds).tuple_windows() {
            let option = options[start..end].trim_ascii();
            let name = option.split(|byte| b" =".contains(byte)).next();
            pieces.extend(
                name.filter(|word| !word.is_empty())
                    .map(|name| (name, option)),
            );
        }
        Self(pieces)
    }

    fn with_key(&self, key: &[u8]) -> Vec<&'a [u8]> {
        let pieces = self.0.iter().filter(|piece| piece.0 == key);
        pieces.map(|piece| piece.1).collect()
    }

    fn version(&self) -> Option<u32> {
        let option = self.with_key(VERSION).pop()?;
        option
            .get(VERSION.len() + 1..)?
            .trim()
            .to_str()
            .ok()?
            .parse()
            .ok()
    }
}

/// Gives `None` if the sides disagree on an option, and the base does not tell which changed it.
pub(super) fn merge(headers: &Versions<&[u8]>) -> Option<Vec<u8>> {
    let Versions { base, ours, theirs } = headers.map(|header| Pieces::of(header));
    let takes_theirs = |key: &[u8]| {
        let [mine, other] = [&ours, &theirs].map(|side| side.with_key(key));
        match base.as_ref().map(|base| base.with_key(key)) {
            _ if mine == other => Some(false),
            Some(old) if old == other => Some(false),
            Some(old) if old == mine => Some(true),
            _ if key == VERSION => Some(theirs.version() > ours.version()),
            _ => None,
        }
    };

    let mut merged = Vec::new();
    for (side, is_theirs) in [(&ours, false), (&theirs, true)] {
        for &(key, piece) in &side.0 {
            if takes_theirs(key)? == is_theirs {
                merged.push((key, piece));
            }
        }
    }
    merged.sort_by_key(|(key, _)| !key.is_empty());
    let mut pieces = merged.into_iter().map(|(_, piece)| piece).collect_vec();
    if pieces.len() > 1 {
        pieces.insert(1, b"UTC_ARGS:");
    }
    Some(bstr::join(" ", pieces))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(base: Option<&str>, ours: &str, theirs: &str) -> Option<String> {
        let header = |options: &&str| match *options {
            "" => "; NOTE".to_owned(),
            _ => format!("; NOTE UTC_ARGS: {options}"),
        };
        let headers = Versions { base, ours, theirs }.map(header);
        let merged = merge(&headers.map(String::as_bytes))?;
        Some(merged.to_str_lossy().replace("; NOTE UTC_ARGS: ", ""))
    }

    #[test]
    fn each_sides_changes_are_taken() {
        let merged = merged(
            Some("--scrub-attributes --version 2"),
            "--scrub-attributes --version 5",
            "--filter \"a b\" --version 2",
        );
        assert_eq!(merged.unwrap(), "--version 5 --filter \"a b\"");
    }

    #[test]
    fn the_one_short_option_stands_alone() {
        let merged = merged(Some("--function f"), "--function f -p", "--function g");
        assert_eq!(merged.unwrap(), "-p --function g");
    }

    #[test]
    fn the_later_version_wins() {
        assert_eq!(merged(None, "", "--version 4").unwrap(), "--version 4");
        let both = merged(Some(""), "--version 6", "--version 5");
        assert_eq!(both.unwrap(), "--version 6");
    }

    #[test]
    fn other_disagreements_need_a_person() {
        assert_eq!(merged(Some(""), "--filter a", "--filter b"), None);
        assert_eq!(merged(None, "--filter a", ""), None);
    }
}
