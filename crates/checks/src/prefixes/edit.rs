//! Writes new prefixes into RUN lines, and changes nothing else about them.

use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;

use super::Lists;
use crate::Error;
use crate::syntax::scan::{extent, pattern};
use crate::syntax::test::Test;

type Edit = (Range<usize>, Vec<u8>);

pub(super) fn rewrite(test: &Test<'_>, lists: &Lists) -> Result<Vec<u8>, Error> {
    let mut edits: Vec<Edit> = lists
        .iter()
        .map(|(run, list)| run_line_edits(test, *run, list))
        .flatten_ok()
        .try_collect()?;

    // The checks of a prefix that has gone pass to one that is left, so that regenerating replaces them.
    let list_of = |run: usize| {
        lists
            .iter()
            .find(|(changed, _)| *changed == run)
            .map_or(&test.prefixes[run], |(_, list)| list)
    };
    let is_gone = |prefix: &&String| !(0..test.runs.len()).any(|run| list_of(run).contains(prefix));
    let heirs = lists
        .iter()
        .flat_map(|(run, list)| {
            test.prefixes[*run]
                .iter()
                .filter(is_gone)
                .map(|gone| (gone, &list[0]))
        })
        .collect_vec();
    let gone: crate::syntax::check_line::Prefixes<'_> =
        heirs.iter().map(|&(gone, _)| gone).collect();
    for check in test.lines.iter().filter_map(|line| gone.check(line.text)) {
        let heir = heirs
            .iter()
            .find(|(gone, _)| gone.as_bytes() == check.prefix);
        edits.extend(heir.map(|(_, heir)| {
            (
                extent(test.text, check.prefix, check.prefix),
                heir.as_bytes().into(),
            )
        }));
    }

    let mut text = Vec::new();
    let mut copied = 0;
    for (range, replacement) in edits.into_iter().sorted_by_key(|(range, _)| range.start) {
        text.extend(test.text[copied..range.start].iter().chain(&replacement));
        copied = range.end;
    }
    text.extend(&test.text[copied..]);
    Ok(text)
}

fn run_line_edits(test: &Test<'_>, index: usize, list: &[String]) -> Result<Vec<Edit>, Error> {
    let run = &test.runs[index];
    let refuse = |message| Error::Prefixes {
        line: run.line,
        message,
    };
    if test
        .runs
        .iter()
        .filter(|other| other.line == run.line)
        .count()
        > 1
    {
        return Err(refuse("the RUN line calls FileCheck more than once"));
    }
    // The command as it lies in the test, with all between its lines blanked out.
    let start = run.spans.first().map_or(0, |span| span.start);
    let mut command = Vec::new();
    for span in &run.spans {
        command.resize(span.start - start, b' ');
        command.extend(test.text[span.clone()].trim_end_with(|c| c == '\\'));
    }
    let in_test = |range: Range<usize>| start + range.start..start + range.end;

    let options = pattern!(r#"[ \t]?(--?check-prefix(?:es)?)(=|\s+)["']?([\w,-]+)["']?"#)
        .captures_iter(&command)
        .collect_vec();
    let listed = options.iter().flat_map(|option| option[3].split_str(","));
    if options.is_empty() && test.prefixes[index] == ["CHECK"] {
        let call = pattern!(r#"FileCheck(?: "?%s"?)?"#)
            .find_iter(&command)
            .last()
            .ok_or(refuse("a substitution calls FileCheck"))?;
        let option = format!(
            " --check-prefix{}={}",
            if list.len() > 1 { "es" } else { "" },
            list.join(",")
        );
        return Ok(vec![(in_test(call.end()..call.end()), option.into())]);
    } else if !listed.eq(test.prefixes[index].iter().map(String::as_bytes)) {
        return Err(refuse("a substitution gives the RUN line its prefixes"));
    }

    Ok(option_edits(test, start, &options, list))
}

/// Spreads `list` over the prefix options of a command that starts at `start`.
fn option_edits(
    test: &Test<'_>,
    start: usize,
    options: &[regex::bytes::Captures<'_>],
    list: &[String],
) -> Vec<Edit> {
    let in_test = |range: Range<usize>| start + range.start..start + range.end;
    let mut edits = Vec::new();
    let mut rest = list;
    for (position, option) in options.iter().enumerate() {
        let range = |group| in_test(option.get(group).map_or(0..0, |found| found.range()));
        let is_last = position + 1 == options.len();
        let own;
        (own, rest) = rest.split_at(if is_last {
            rest.len()
        } else {
            rest.len().min(option[3].split_str(",").count())
        });
        match (own, option[1].ends_with(b"es")) {
            ([], _) if test.text[range(0)].contains(&b'\n') => {
                edits.extend([1, 3].map(|group| (range(group), Vec::new())))
            }
            ([], _) => edits.push((range(0), Vec::new())),
            ([_], _) | (_, true) => edits.push((range(3), own.join(",").into())),
            ([first, more @ ..], false) if options.len() > 1 && option[2].len() == 1 => {
                let repeated = more
                    .iter()
                    .map(|prefix| {
                        format!(" {}{}{prefix}", option[1].as_bstr(), option[2].as_bstr())
                    })
                    .join("");
                edits.extend([
                    (range(3), first.clone().into()),
                    (range(0).end..range(0).end, repeated.into()),
                ]);
            }
            (_, false) => edits.extend([
                (range(1).end..range(1).end, "es".into()),
                (range(3), own.join(",").into()),
            ]),
        }
    }
    edits
}
