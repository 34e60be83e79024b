//! Finds the old checks that only look generated, as the new draft has nothing of their kind.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::checks::{self, Author, Check};
use crate::Shared;
use crate::syntax::check_line::Directive;
use crate::syntax::scan::pattern;

/// In a test without a header, nothing is known to be generated.
pub(super) fn in_conversion(old: &mut [Check<'_>]) {
    for check in old {
        check.author = if check.is_among_globals {
            Author::Either
        } else {
            Author::Person
        };
    }
}

/// Blocks on what the generator does not list: made-up functions, and data under a label.
pub(super) fn on_blocks(old: &mut [Check<'_>], is_made_up: impl Fn(&Check<'_>, &[u8]) -> bool) {
    let names_data = pattern!(r"^(?:[.!]|declare\b|attributes\b)| = ");
    let mut author = Author::Generator;
    for check in old {
        if check.parsed.directive == Directive::Label {
            author = match check.labels {
                Some(function) if is_made_up(check, function) => Author::Person,
                None if names_data.is_match(check.parsed.pattern()) => Author::Either,

                _ => Author::Generator,
            };
        }
        if check.author == Author::Generator && !check.is_among_globals {
            check.author = author;
        }
    }
}

/// Lines that start as some line of the output does, but as no new check does.
pub(super) fn on_lines(old: &mut [Check<'_>], new: &[Check<'_>], outputs: &[Shared]) {
    let generated = checks::first_words(new);
    let printed = std::cell::LazyCell::new(|| -> FxHashSet<&[u8]> {
        let lines = outputs.iter().flat_map(|output| output.lines());
        lines
            .filter_map(|line| {
                line.trim_ascii_start()
                    .split(u8::is_ascii_whitespace)
                    .next()
            })
            .collect()
    });
    for check in old {
        let is_in_body = matches!(check.parsed.directive, Directive::Plain | Directive::Next);
        if matches!(check.author, Author::Generator | Author::Either)
            && is_in_body
            && !check.is_among_globals
            && !check.parsed.pattern().starts_with(b"Function Attrs:")
            && let Some(word) = check.first_word()
            && !generated.contains(word)
            && printed.contains(word)
        {
            check.author = Author::Imitator;
        }
    }
}
