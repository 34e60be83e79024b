//! Finds what the author of a test says about a function.

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::pattern;
use recheck_base::scan::to_string;
use recheck_base::wording::clip;
use recheck_checks::syntax::check_line::comment_text;
use recheck_checks::syntax::test::Test;

const MAX_LINES: usize = 40;
const MAX_CHARS: usize = 400;

/// The comment above the function whose checks start in the line with this `number`.
pub(crate) fn above_checks(test: &Test<'_>, number: usize) -> Option<String> {
    let check = test.checks.at(number.checked_sub(1)?)?;
    let function = test.checks.blocks[check.block].place.function;
    above_line(
        test,
        function.map_or(check.index, |function| test.functions[function].lines.start),
    )
}

/// The comment above the line with the index `start`, past any checks, the `---` of MIR and one empty line.
pub(crate) fn above_line(test: &Test<'_>, start: usize) -> Option<String> {
    let above = (0..start)
        .rev()
        .skip_while(|&index| test.checks.at(index).is_some());
    let mut above = above
        .map(|index| (index, test.lines[index].text.trim_ascii()))
        .peekable();
    above.next_if(|(_, line)| *line == b"---");
    above.next_if(|(_, line)| line.is_empty());

    let is_directive = |line: &[u8]| {
        pattern!(r"\b(RUN|REQUIRES|UNSUPPORTED|XFAIL|NOTE|DEFINE):|\\$|^\W*--- ").is_match(line)
    };
    let comments = above.take(MAX_LINES).map_while(|(index, line)| {
        comment_text(line).filter(|_| test.checks.at(index).is_none() && !is_directive(line))
    });
    let has_words = |text: &&[u8]| {
        text.iter().any(u8::is_ascii_alphanumeric) && !text.starts_with(b"Function Attrs:")
    };
    let lines = comments
        .map(|text| text.trim_start_with(|c| ";#/ \t".contains(c)))
        .filter(has_words)
        .collect_vec();
    (!lines.is_empty()).then(|| clip(&lines.into_iter().rev().map(to_string).join(" "), MAX_CHARS))
}
