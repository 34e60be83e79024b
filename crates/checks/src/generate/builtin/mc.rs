//! What llvm-mc makes of each line of a test: instructions, encodings or a diagnostic.

mod batch;
mod paragraphs;
mod template;

use std::borrow::Cow;

use bstr::ByteSlice;
use itertools::Itertools;

use crate::generate::generator::{
    Generate, Job, Merging, Property, Reader, Reading, Row, Shape, Unit, Written,
};
use crate::generate::shared::inst_variables::InstVariables;
use crate::generate::shared::merge::by_position::ByLine;
use crate::settings::options::Opt;
use crate::syntax::check_line::{CheckLine, is_separator};
use crate::syntax::layout::Placement;
use crate::syntax::source::Line;
use crate::syntax::text::BlockWriter;
use crate::{Error, ToolCall};

pub(crate) struct Mc;

impl Generate for Mc {
    fn row(&self) -> &'static Row {
        &Row {
            name: "mc",
            script: "update_mc_test_checks.py",
            tool: "llvm-mc",
            options: &[Opt::Tool, Opt::DefaultMarch, Opt::Unique, Opt::Sort],
            marker: "//",
            shape: Shape::First,
            placement: Placement::BelowLines,
            merging: Merging::WidestFirst,
            properties: &[
                Property::MakesOwnInput,
                Property::KnownByOptions(&["show-encoding", "show-inst", "disassemble", "triple"]),
            ],
        }
    }

    fn suits(&self, mc: &ToolCall) -> bool {
        !mc.writes_object() || mc.pipes_only_stderr()
    }

    /// One unit for each test line. Its body is empty if the line prints nothing.
    fn read(&self, reader: &Reader<'_>) -> Result<Vec<Unit>, Error> {
        let lines = expanded(reader.test.below_headers(), |_| false)?;
        let lines = lines.iter().map(|(line, _)| &**line);
        let lines = lines
            .filter(|line| is_test_line(line, &reader.task.marker))
            .collect_vec();
        let results = batch::results(reader, &lines)?;
        let unit = |(line, body): (&[u8], _)| Unit {
            name: line.trim_ascii().into(),
            body,
            ..Unit::default()
        };
        Ok(lines.into_iter().zip(results).map(unit).collect())
    }

    fn write<'a>(&self, job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
        let (marker, prefixes) = (&*job.task.marker, ByLine::new(readings));

        let mut written = Written::default();
        let mut sort_keys = paragraphs::SortKeys::default();
        let mut variables = InstVariables::new(job.rules.release.names_inst_numbers);
        let mut index = 0;
        for (line, is_frozen) in expanded(&job.lines, |line| job.is_frozen(line))? {
            if is_frozen || !(job.managed.owns(&line) || is_separator(&line, marker)) {
                written.text.line(&line);
            }
            if !is_test_line(&line, marker) {
                continue;
            }
            let viable = prefixes.viable(index);
            let encoded = viable
                .iter()
                .map(|&(_, result)| result)
                .filter(|result| marker == "#" && result.contains_str("encoding:"));
            sort_keys.extend(encoded.min().map(|result| (line.to_vec(), result)));

            let mut lines_below = 0;
            for (prefix, result) in prefixes.choose(&viable, &job.rules) {
                written.add_block(line.trim_ascii(), prefix);
                if !is_frozen {
                    check(
                        job,
                        result,
                        &mut variables,
                        &mut lines_below,
                        BlockWriter {
                            out: &mut written.text,
                            leader: marker,
                            prefix,
                        },
                    );
                }
            }
            index += 1;
        }
        written.text =
            paragraphs::arrange(job, std::mem::take(&mut written.text), marker, &sort_keys);
        Ok(written)
    }

    /// The lines that a template expands to are not the user's.
    fn reorderable<'l, 'a>(&self, lines: &'l [Line<'a>]) -> Option<&'l [Line<'a>]> {
        Some(template::preamble(lines).unwrap_or(lines))
    }
}

/// Whether the line is given to the tool, rather than a comment or a check.
fn is_test_line(line: &[u8], marker: &str) -> bool {
    !line.is_empty()
        && !line.trim_ascii_start().starts_with_str(marker)
        && CheckLine::parse(line).is_none()
}

/// A line, and whether it must stay as it is.
type Expanded<'a> = (Cow<'a, [u8]>, bool);

/// The lines of the test, with any template expanded.
fn expanded<'a>(
    lines: &[Line<'a>],
    is_frozen: impl Fn(&Line<'a>) -> bool,
) -> Result<Vec<Expanded<'a>>, Error> {
    let Some(preamble) = template::preamble(lines) else {
        return Ok(lines
            .iter()
            .map(|line| (line.text.into(), is_frozen(line)))
            .collect());
    };
    let generated = template::expand(preamble)?
        .into_iter()
        .flat_map(|line| [Vec::new(), line]);
    Ok(preamble
        .iter()
        .map(|line| (line.text.into(), true))
        .chain(generated.map(|line| (line.into(), false)))
        .collect())
}

fn check(
    job: &Job<'_>,
    result: &[u8],
    variables: &mut InstVariables,
    lines_below: &mut usize,
    mut block: BlockWriter<'_>,
) {
    variables.forget_definitions();
    for (index, line) in result.lines().enumerate() {
        *lines_below += 1;
        let text = job.literal(line);
        if batch::is_diagnostic(line) {
            block.check(
                ": ",
                &[format!(":[[@LINE-{lines_below}]]").as_bytes(), &text].concat(),
            );
            continue;
        }
        let is_anchored = job.rules.release.names_inst_numbers && line.starts_with(b"# <MCInst ");
        let end: &[u8] = if is_anchored { b"{{$}}" } else { b"" };
        let text = variables.apply(&text, &[block.prefix]);
        block.check(
            if index == 0 { ": " } else { "-NEXT: " },
            &[&text, end].concat(),
        );
    }
}
