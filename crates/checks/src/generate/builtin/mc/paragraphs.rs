//! `--unique` and `--sort`, which work on the paragraphs of a test.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_test_line;
use crate::generate::generator::Job;
use crate::settings::options::Opt;
use crate::syntax::check_line::CheckLine;
use crate::syntax::text::Text;

/// For a line of bytes to disassemble, the instruction that it sorts by.
pub(super) type SortKeys<'a> = FxHashMap<Vec<u8>, &'a [u8]>;

pub(super) fn arrange(job: &Job<'_>, text: Text, marker: &str, sort_keys: &SortKeys<'_>) -> Text {
    if !job.options.has(Opt::Unique) && !job.options.has(Opt::Sort) {
        return text;
    }
    let text = text.into_bytes();
    let is_run_line =
        |line: &[u8]| CheckLine::parse(line).is_some_and(|check| check.prefix == b"RUN");
    let key = |paragraph| {
        <[u8]>::lines(paragraph).find(|line| is_test_line(line, marker) || is_run_line(line))
    };
    let mut paragraphs: Vec<&[u8]> = text.trim_suffix(b"\n").split_str("\n\n").collect();

    if job.options.has(Opt::Unique) {
        let mut seen = FxHashSet::default();
        // A paragraph that holds anything new besides checks is no duplicate.
        paragraphs.retain(|paragraph| {
            let own = paragraph
                .lines()
                .filter(|line| !line.is_empty() && !job.managed.owns(line));
            let is_new_key = key(paragraph).is_none_or(|key| !seen.contains(key));
            let known = seen.len();
            seen.extend(own);
            is_new_key || seen.len() > known && job.rules.keeps_hand_written
        });
    }
    if job.options.has(Opt::Sort) {
        // The first paragraph goes with the header, and stays.
        paragraphs
            .get_mut(1..)
            .unwrap_or_default()
            .sort_by_cached_key(|paragraph| {
                let key = key(paragraph)
                    .or_else(|| paragraph.lines().next())
                    .unwrap_or_default();
                (
                    !is_run_line(key),
                    sort_keys
                        .get(key)
                        .map_or(key, |result| result.trim_ascii_end()),
                )
            });
    }
    Text::from_iter([bstr::join("\n\n", paragraphs)])
}
