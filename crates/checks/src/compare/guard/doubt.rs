//! Finds the old checks that only look generated. A doubt costs a call of FileCheck, which then decides.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::checks::{self, Check, Origin};
use crate::Shared;
use crate::syntax::check_line::Directive;

/// In a test without a header, nothing is known to be generated.
pub(super) fn in_conversion(old: &mut [Check<'_>]) {
    for check in old {
        check.origin = if check.is_among_globals {
            Origin::Either
        } else {
            Origin::Person
        };
    }
}

/// Blocks on what the generator does not list: a made-up function, or whatever another label matches.
pub(super) fn on_blocks(
    old: &mut [Check<'_>],
    new: &[Check<'_>],
    is_unlisted: impl Fn(&Check<'_>, &[u8]) -> bool,
) {
    let labels = new
        .iter()
        .filter(|it| it.parsed.directive == Directive::Label && it.origin == Origin::Generator);
    let labels: FxHashSet<_> = labels.map(Check::demand).collect();
    let mut origin = Origin::Generator;
    for check in old {
        if check.parsed.directive == Directive::Label || check.labels.is_some() {
            origin = match check.labels {
                Some(function) if is_unlisted(check, function) => Origin::Person,
                None if !labels.contains(&check.demand()) => Origin::Either,
                _ => Origin::Generator,
            };
        }
        if check.origin == Origin::Generator && !check.is_among_globals {
            check.origin = origin;
        }
    }
}

/// Checks between `;.` lines, on a kind of global that no new check is on.
pub(super) fn on_globals(old: &mut [Check<'_>], new: &[Check<'_>]) {
    let kind = |check: &Check<'_>| match check.parsed.pattern() {
        [b'[' | b'!', ..] => Some(b'!'),
        pattern => pattern.first().copied(),
    };
    let generated: FxHashSet<_> = new
        .iter()
        .filter(|it| it.is_among_globals)
        .map(kind)
        .collect();
    for check in old {
        if check.is_among_globals
            && check.origin == Origin::Generator
            && !generated.contains(&kind(check))
        {
            check.origin = Origin::Imitator;
        }
    }
}

/// Lines that start as some line of the output does but as no new check does, and lines that skip ahead
/// although no basic block starts there.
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
    let plain = new
        .iter()
        .filter(|it| it.parsed.directive == Directive::Plain);
    let plain: FxHashSet<_> = plain.map(Check::demand).collect();

    let mut is_below_label = false;
    for check in old {
        let (directive, pattern) = (check.parsed.directive, check.parsed.pattern());
        let skips_ahead = directive == Directive::Plain && !is_below_label;
        is_below_label =
            directive == Directive::Label || is_below_label && directive == Directive::Same;
        if !matches!(check.origin, Origin::Generator | Origin::Either)
            || !matches!(directive, Directive::Plain | Directive::Next)
            || check.is_among_globals
            || pattern.starts_with(b"Function Attrs:")
        {
            continue;
        }
        let is_foreign = |word| !generated.contains(word) && printed.contains(word);
        if check.first_word().is_some_and(is_foreign) {
            let is_on_data =
                skips_ahead && check.origin == Origin::Generator && check.is_about_data();
            check.origin = if is_on_data {
                Origin::Person
            } else {
                Origin::Imitator
            };
        } else if skips_ahead
            && check.function.is_some()
            && !check.starts_basic_block()
            && !plain.contains(&check.demand())
        {
            check.origin = Origin::Either;
        }
    }
}

/// What goes on from a doubtful check is in doubt too.
pub(super) fn on_followers(old: &mut [Check<'_>]) {
    let mut is_doubtful = false;
    for check in old {
        if is_doubtful && check.parsed.directive.follows_on() && check.origin == Origin::Generator {
            check.origin = Origin::Either;
        }
        is_doubtful = check.origin != Origin::Generator && check.parsed.directive != Directive::Not;
    }
}
