//! Finds comments that look like checks, and that FileCheck never reads.

use bstr::ByteSlice;
use recheck_base::pattern;
use recheck_base::scan::{Scan, is_word};
use rustc_hash::FxHashSet;

use crate::syntax::check_line::{CheckLine, Directive, comment_text};
use crate::syntax::test::Test;
use crate::{Quote, Warning};

/// A warning for each misspelt directive, as in `CHECK-LABLE:` or `CHECK-NEXT ret`, and for each check
/// whose prefix no RUN line has.
pub(super) fn checks(test: &Test<'_>) -> Vec<Warning> {
    let listed = test.all_prefixes();
    let unread = test
        .lines
        .iter()
        .filter(|line| listed.find(line.text).is_none());
    // A RUN line under a `%if` may read a prefix on another machine.
    let run_lines = test
        .lines
        .iter()
        .filter(|line| line.text.contains_str("RUN:") || line.text.contains_str("DEFINE:"));
    let mentioned: FxHashSet<&[u8]> = run_lines
        .flat_map(|line| line.text.split(|&byte| !is_in_name(byte)))
        .collect();
    let with_directive = unread
        .clone()
        .filter_map(|line| CheckLine::parse(line.text))
        .filter(|check| check.directive != Directive::Plain);
    let mut orphans: FxHashSet<&[u8]> = with_directive.map(|check| check.prefix).collect();
    if test.text.find_iter("FileCheck").count() <= test.runs.len() {
        orphans.insert(b"CHECK");
    }
    orphans.retain(|prefix| prefix.is_all(is_in_name) && !mentioned.contains(prefix));

    let looks_like_check = |text: &[u8]| {
        let (name, rest) = comment_text(text)?.trim_ascii_start().some_of(is_in_name)?;
        let has_colon = rest.trim_ascii_start().starts_with(b":");
        let is_misspelt = match name.rsplit_once_str("-").or(name.rsplit_once_str("_")) {
            _ if listed.contains(name) => has_colon,
            Some((prefix, suffix)) if listed.contains(prefix) && !mentioned.contains(name) => {
                has_colon || pattern!("^(?:NEXT|LABEL|SAME|EMPTY|NOT|DAG)$").is_match(suffix)
            }
            _ => false,
        };
        Some(
            is_misspelt
                || CheckLine::parse(text).is_some_and(|check| orphans.contains(check.prefix)),
        )
    };
    let suspicious = unread.filter(|line| looks_like_check(line.text) == Some(true));
    suspicious
        .map(|line| Warning::Unread(Quote::new(line)))
        .collect()
}

fn is_in_name(byte: u8) -> bool {
    is_word(byte) || byte == b'-'
}
