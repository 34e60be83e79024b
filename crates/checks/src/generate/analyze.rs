//! Analyses and loop passes' logs, as opt prints them.

use bstr::ByteSlice;
use itertools::Itertools;

use super::reader::Reader;
use crate::Error;
use crate::generate::ir::whitespace;
use crate::generate::job::{Job, Written};
use crate::generate::merge::{Chosen, Merged};
use crate::generate::numbering::Numbering;
use crate::generate::place::ir::{Site, Style, place};
use crate::generate::unit::{Found, Reading, Unit};
use crate::syntax::scan::{Scan, extent, is_name, is_word, pattern, without_comment};
use crate::syntax::text::{Block, escape_runs};

pub(crate) fn read(reader: &Reader<'_>) -> Result<Vec<Unit>, Error> {
    let output = reader.output;
    let pieces: Vec<_> = if output.contains_str("Printing analysis ") {
        output
            .split_str("Printing analysis ")
            .filter_map(analysis)
            .collect()
    } else {
        pattern!("(?:LV|LDist|HashRecognize): Checking a loop in ")
            .split(output)
            .skip(1)
            .filter_map(loop_log)
            .collect()
    };
    let function = |(name, text, found): Piece<'_>| {
        let mut lines: Vec<&[u8]> = text
            .lines()
            .skip_while(|line| line.trim_ascii().is_empty())
            .collect();
        lines.pop_if(|line| !text.ends_with(b"\n") && line.trim_ascii().is_empty());
        let body = whitespace::normalize(&reader.filters.apply(lines)?);
        let extent = extent(output, name, text);
        Ok(Unit {
            name: name.into(),
            body,
            extent,
            found,
            ..Unit::default()
        }
        .shorten_if_stress())
    };
    pieces.into_iter().map(function).collect()
}

/// A function's name, and all that was printed about it.
type Piece<'a> = (&'a [u8], &'a [u8], Found);

fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_once_str("\n")
        .unwrap_or_else(|| text.split_at(text.len()))
}

fn analysis(piece: &[u8]) -> Option<Piece<'_>> {
    let (heading, text) = split_line(piece.trim_ascii_start());
    let (title, rest) = heading.after("'")?.split_once_str("'")?;
    let quoted = rest
        .trim_ascii_start()
        .after("for")?
        .trim_ascii_start()
        .after("function")?
        .trim_ascii();
    let name = quoted.after("'")?.strip_suffix(b"':")?;
    let is_usual =
        name.is_all(is_name) && title.is_all(|byte| is_word(byte) || b" -".contains(&byte));
    Some((name, text, Found::by_scripts_if(is_usual)))
}

fn loop_log(piece: &[u8]) -> Option<Piece<'_>> {
    let (heading, text) = split_line(piece.trim_ascii_start());
    let (name, _) = heading.after("'")?.split_once_str("'")?;
    Some((name, text, Found::by_scripts_if(name.is_all(is_name))))
}

pub(crate) fn nearly_equal(one: &Unit, other: &Unit) -> bool {
    let [one, other] = [one, other].map(|function| {
        function
            .loose_body()
            .lines()
            .filter(|line| !line.trim_ascii_start().starts_with(b";"))
            .map(without_comment)
            .collect_vec()
    });
    one == other
}

pub(crate) fn write<'a>(job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
    let merged = Merged::new(job, job.task.row.merging, readings);
    let mut addresses = Numbering::default();
    Ok(place(job, Style::Verbatim, |site, _, written| {
        let Site::Function(name, _) = site else {
            return;
        };
        addresses.forget_definitions();
        for chosen in merged.blocks(name) {
            block(
                job,
                &chosen,
                &mut addresses,
                Block {
                    out: &mut written.text,
                    leader: ";",
                    prefix: chosen.prefix(),
                },
            );
            written.mark_used(chosen.prefix());
        }
    }))
}

fn block(job: &Job<'_>, chosen: &Chosen<'_>, addresses: &mut Numbering, mut block: Block<'_>) {
    block.check(Block::LABEL, &[b"'", &chosen.unit.name[..], b"'"].concat());
    let body = escape_runs(
        if job.rules.escapes_patterns {
            pattern!(r"\{\{+|\}\}+|\[\[+")
        } else {
            pattern!(r"\{\{+|\}\}+")
        },
        chosen.body,
    );
    let body = pattern!(r"(0x[0-9a-f]+)(\)?:)").replace_all(
        &body,
        |found: &regex::bytes::Captures<'_>| {
            let (number, is_new) = addresses.mention(&found[1], chosen.scope);
            [
                format!(
                    "[[GRP{number}{}]]",
                    if is_new { ":0x[0-9a-f]+" } else { "" }
                )
                .as_bytes(),
                &found[2],
            ]
            .concat()
        },
    );
    for line in body.lines() {
        match (line.is_empty(), job.filters.leave_gaps()) {
            (true, true) if job.rules.mends_blank_lines => {}
            (true, _) => block.check(Block::EMPTY, b""),
            (false, true) => block.check(Block::PICKED, line),
            (false, false) => block.check(Block::NEXT, line),
        }
    }
    if !body.is_empty() {
        block.separator();
    }
}
