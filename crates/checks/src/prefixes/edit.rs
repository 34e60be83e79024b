//! Writes new prefixes into RUN lines, and changes nothing else about them.

use std::ops::Range;

use bstr::ByteSlice;
use indexmap::IndexMap;
use itertools::Itertools;
use recheck_base::scan::{Scan, extent, is_word, splice};
use recheck_base::{pattern, shell};

use crate::Error;
use crate::syntax::check_line::Prefixes;
use crate::syntax::source::{self, Line};
use crate::syntax::test::Test;

/// Some bytes of the test, and what takes their place.
type Splice = (Range<usize>, String);

pub(super) struct PrefixEdit<'t> {
    test: &'t Test<'t>,
    /// The prefixes that each run is to have.
    lists: Vec<Vec<String>>,
    splices: Vec<Splice>,
}

impl<'t> PrefixEdit<'t> {
    pub(super) fn new(test: &'t Test<'t>) -> Self {
        Self {
            test,
            lists: test.prefixes.clone(),
            splices: Vec::new(),
        }
    }

    /// Only the first change to a run counts.
    pub(super) fn set_prefixes(&mut self, run: usize, list: Vec<String>) -> Result<(), Error> {
        let old = &self.test.prefixes[run];
        if list != *old && self.lists[run] == *old {
            self.splices.extend(run_line(self.test, run, &list)?);
            self.lists[run] = list;
        }
        Ok(())
    }

    pub(super) fn delete(&mut self, lines: impl IntoIterator<Item = Line<'t>>) {
        let text = self.test.text;
        for line in lines {
            let start = extent(text, line.text, line.text).start;
            let whole = text[start..].lines_with_terminator().next();
            let end = start + whole.map_or_default(<[u8]>::len);
            self.splices.push((start..end, String::new()));
        }
    }

    /// The new text, if anything was changed.
    pub(super) fn finish(mut self) -> Option<Vec<u8>> {
        if self.splices.is_empty() {
            return None;
        }
        self.clear_up_after_gone_prefixes();
        self.splices.sort_by_key(|(range, _)| range.start);
        Some(splice(self.test.text, self.splices))
    }

    /// Takes the prefixes that no run has any more from the footer. Their other checks get a prefix
    /// that is left, so that regenerating replaces them.
    fn clear_up_after_gone_prefixes(&mut self) {
        let test = self.test;
        let left: Prefixes<'_> = self.lists.iter().flatten().collect();
        let mut successors: IndexMap<&[u8], String> = IndexMap::new();
        for (old, new) in test.prefixes.iter().zip(&self.lists) {
            for (position, gone) in old
                .iter()
                .enumerate()
                .filter(|(_, prefix)| !left.contains(prefix))
            {
                let in_its_place = new.get(position).filter(|prefix| !old.contains(prefix));
                successors
                    .entry(gone.as_bytes())
                    .or_insert(in_its_place.unwrap_or(&new[0]).clone());
            }
        }

        for check in &test.checks.all {
            let comment = &test.lines[check.index].text[check.code.len()..];
            if let Some(successor) = successors.get(check.prefix)
                && let Some(at) = comment.find(check.prefix)
            {
                let start = extent(test.text, comment, comment).start + at;
                self.splices
                    .push((start..start + check.prefix.len(), successor.clone()));
            }
        }
        let stubs = source::stubs_to_drop(&test.lines, |prefix| successors.contains_key(prefix));
        self.delete(stubs.into_iter().map(|index| test.lines[index]));
    }
}

/// One `--check-prefix` or `--check-prefixes`, as ranges of the test.
struct PrefixOption {
    /// The indices of its one or two words in the command.
    words: Range<usize>,
    name: Range<usize>,
    /// What stands between the name and the value.
    joint: Range<usize>,
    value: Range<usize>,
}

fn run_line(test: &Test<'_>, index: usize, list: &[String]) -> Result<Vec<Splice>, Error> {
    let run = &test.runs[index];
    let refuse = |message| Error::Prefixes {
        line: run.line,
        message,
    };
    let on_same_line = test.runs.iter().filter(|other| other.line == run.line);
    if on_same_line.count() > 1 {
        return Err(refuse("the RUN line calls FileCheck more than once"));
    }
    // The command as it lies in the test, with all between its lines blanked out.
    let start = run.spans.first().map_or_default(|span| span.start);
    let mut command = Vec::new();
    for span in &run.spans {
        command.resize(span.start - start, b' ');
        command.extend(test.text[span.clone()].trim_end_with(|c| c == '\\'));
    }

    let words = Vec::from_iter(shell::tokens(&command).map(|token| token.text));
    let span = |part: &[u8]| {
        let range = extent(&command, part, part);
        start + range.start..start + range.end
    };
    let option = |(index, word): (usize, &&[u8])| {
        let found =
            pattern!(r"^(--?check-prefix(?:es)?)(=|$)").captures(word.trim_start_with(is_quote))?;
        let (name, rest) = (
            span(found.get(1)?.as_bytes()),
            word.trim_start_with(is_quote).after(&found[0])?,
        );
        let (quoted, len) = if found[2].is_empty() {
            (*words.get(index + 1)?, 2)
        } else {
            (rest, 1)
        };
        let (value, _) = quoted
            .trim_start_with(is_quote)
            .some_of(|byte| is_word(byte) || b",-".contains(&byte))?;
        Some(PrefixOption {
            words: index..index + len,
            joint: name.end..span(quoted).start,
            name,
            value: span(value),
        })
    };
    let options = words.iter().enumerate().filter_map(option).collect_vec();
    let values = options
        .iter()
        .map(|option| &test.text[option.value.clone()]);
    let listed = values.flat_map(|value| value.split_str(","));

    if options.is_empty() && test.prefixes[index] == ["CHECK"] {
        let call = pattern!(r#"(?:FileCheck|filecheck)(?: "?%s"?)?"#)
            .find_iter(&command)
            .last()
            .ok_or(refuse("a substitution calls FileCheck"))?;
        let (end, plural) = (start + call.end(), if list.len() > 1 { "es" } else { "" });
        let option = format!(" --check-prefix{plural}={}", list.join(","));
        Ok(vec![(end..end, option)])
    } else if listed.eq(test.prefixes[index].iter().map(String::as_bytes)) {
        let words = words.into_iter().map(span).collect_vec();
        Ok(spread(test.text, &words, &options, list))
    } else {
        Err(refuse(
            "a substitution gives the RUN line its prefixes, or a quote or a line break splits their list",
        ))
    }
}

fn is_quote(char: char) -> bool {
    matches!(char, '"' | '\'')
}

/// Gives each option as many prefixes as it had, and the last one the rest.
fn spread(
    text: &[u8],
    words: &[Range<usize>],
    options: &[PrefixOption],
    mut list: &[String],
) -> Vec<Splice> {
    let read = |range: &Range<usize>| text[range.clone()].to_str_lossy();
    let (mut splices, mut emptied) = (Vec::new(), Vec::new());
    for (position, option) in options.iter().enumerate() {
        let had = read(&option.value).split(',').count();
        let is_last = position + 1 == options.len();
        let own;
        (own, list) = list.split_at(list.len().min(if is_last { usize::MAX } else { had }));

        let (name, joint) = (read(&option.name), read(&option.joint));
        let (is_plural, end) = (name.ends_with("es"), option.name.end);
        let is_repeated = options.len() > 1 && !is_plural && joint.len() == 1;
        let mut replace =
            |range: &Range<usize>, new: &str| splices.push((range.clone(), new.into()));
        match own {
            [] => emptied.push(option.words.clone()),
            [first, more @ ..] if is_repeated => {
                let more = more
                    .iter()
                    .map(|prefix| format!(" {name}{joint}{prefix}"))
                    .join("");
                replace(&option.value, first);
                let end = words[option.words.end - 1].end;
                replace(&(end..end), &more);
            }
            _ => {
                if !is_plural && own.len() > 1 {
                    replace(&(end..end), "es");
                } else if is_plural && own.len() == 1 && had > 1 {
                    replace(&(end - "es".len()..end), "");
                }
                replace(&option.value, &own.join(","));
            }
        }
    }
    let adjacent = emptied.into_iter().coalesce(|one, next| {
        if one.end == next.start {
            Ok(one.start..next.end)
        } else {
            Err((one, next))
        }
    });
    splices.extend(adjacent.map(|gone| (with_gap(text, words, gone), String::new())));
    splices
}

/// The `gone` words with the gap after them, or else with the one before, so that no line is left empty.
fn with_gap(text: &[u8], words: &[Range<usize>], gone: Range<usize>) -> Range<usize> {
    let (start, end) = (words[gone.start].start, words[gone.end - 1].end);
    match words.get(gone.end) {
        Some(next) if !text[end..next.start].contains(&b'\n') => start..next.start,
        _ => words[..gone.start].last().map_or(start, |word| word.end)..end,
    }
}
