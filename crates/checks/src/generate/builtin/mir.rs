//! MIR from llc.

mod filtered;
mod registers;
pub(crate) mod tracking;

use bstr::ByteSlice;
use recheck_base::pattern;
use recheck_base::scan::{Scan, extent};

use super::ir::embedded;
use crate::generate::generator::{
    Found, Generate, Heading, Job, Merging, Property, Reader, Reading, Row, Shape, Unit, Written,
};
use crate::generate::shared::merge::{Chosen, Merged};
use crate::generate::shared::place;
use crate::generate::shared::place::mir::{MirSite, is_usual_name_byte};
use crate::settings::filter::Filters;
use crate::settings::options::Opt;
use crate::syntax::layout::Placement;
use crate::syntax::outline::{machine_function_name, unquote};
use crate::syntax::test::Test;
use crate::syntax::text::{BlockWriter, escape};
use crate::{Error, Run, ToolCall};

pub(crate) struct Mir;

impl Generate for Mir {
    fn row(&self) -> &'static Row {
        &Row {
            name: "mir",
            script: "update_mir_test_checks.py",
            tool: "llc",
            options: &[Opt::PrintFixedStack],
            marker: ";",
            shape: Shape::Alone,
            placement: Placement::InMachineFunctions,
            merging: Merging::WidestFirst,
            properties: &[
                Property::DependsOnTriple,
                Property::KeepsFirstLine,
                Property::IgnoresOldBlocks,
                Property::MaySuitAnyTarget,
                Property::WritesNoFooter,
                Property::KeepsFooter,
            ],
        }
    }

    fn suits(&self, llc: &ToolCall) -> bool {
        !llc.must_fail && is_printed_by(llc)
    }

    fn read(&self, reader: &Reader<'_>) -> Result<Vec<Unit>, Error> {
        functions(reader, Some(reader.filters))
    }

    fn write<'a>(&self, job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
        let is_filtered = job.filters.leave_gaps() && !job.rules.release.filters_named_mir;
        let layout = |site: &MirSite<'_>| BodyStyle {
            skips_label: site.is_in_block || is_filtered,
            directives: if is_filtered {
                BodyStyle::FILTERED
            } else {
                BodyStyle::PLAIN.directives
            },
            checks_fixed_stack: job.options.has(Opt::PrintFixedStack),
        };
        Ok(place_blocks(
            job,
            &Merged::new(job, job.task.row.merging, readings),
            layout,
        ))
    }

    fn recognises(&self, test: &Test<'_>, run: &Run, output: &[u8]) -> bool {
        !embedded::is_all(test, run, output)
    }
}

/// Whether llc stops before it prints assembly.
pub(super) fn is_printed_by(llc: &ToolCall) -> bool {
    llc.has(&["stop-before", "stop-after", "run-pass", "passes"])
}

/// The machine functions in the output.
pub(crate) fn functions(
    reader: &Reader<'_>,
    filters: Option<&Filters>,
) -> Result<Vec<Unit>, Error> {
    let output = reader.output;
    let lines: Vec<&[u8]> = output.lines().collect();
    let mut functions = Vec::new();
    for document in lines.split(|&line| line == b"---").skip(1) {
        let Some(spelling) = document
            .first()
            .and_then(|line| machine_function_name(line))
        else {
            continue;
        };
        let Some(top) = document
            .iter()
            .position(|line| line.after("body:").is_some_and(|rest| rest.trim() == b"|"))
        else {
            continue;
        };
        let Some(len) = document[top..].iter().position(|&line| line == b"...") else {
            continue;
        };
        let mut lines = document[top + 1..top + len].to_vec();
        lines.pop_if(|line| line.is_empty());
        let (body, gaps) = if filters.is_some_and(|filters| !filters.is_empty()) {
            filtered::body(reader, &lines)?
        } else {
            (registers::name(reader, &lines), Vec::new())
        };
        // Some metadata is printed as its address, which is another in every process.
        let body = pattern!(r"<0x[0-9a-f]{6,}>")
            .replace_all(&body, &b"<0x{{[0-9a-f]+}}>"[..])
            .into_owned();
        functions.push(Unit {
            name: unquote(spelling).into_owned(),
            heading: Heading::Mir {
                label: [b"name: ", &escape(spelling)[..]].concat(),
                fixed_stack: fixed_stack(&document[..top]),
                gaps,
            },
            body,
            loose_body: None,
            start: 0,
            body_range: extent(output, document[top], document[top + len - 1]),
            found: Found::by_scripts_if(spelling.is_all(is_usual_name_byte)),
        });
    }
    Ok(functions)
}

fn fixed_stack(metadata: &[&[u8]]) -> Option<Vec<u8>> {
    let start = metadata
        .iter()
        .position(|line| line.starts_with(b"fixedStack:"))?;
    let objects = metadata[start + 1..]
        .iter()
        .take_while(|line| line.is_indented());
    Some(
        objects
            .flat_map(|line| line.iter().chain(b"\n"))
            .copied()
            .collect(),
    )
}

/// How the lines of a body become checks.
#[derive(Clone, Copy)]
struct BodyStyle {
    /// Whether the first line, a block's label, is left out.
    skips_label: bool,
    /// The directive of the first line that is not empty, and that of the rest.
    directives: [&'static str; 2],
    checks_fixed_stack: bool,
}

impl BodyStyle {
    const PLAIN: Self = Self {
        skips_label: false,
        directives: [": ", "-NEXT: "],
        checks_fixed_stack: false,
    };
    const FILTERED: [&str; 2] = [": ", ": "];
}

fn place_blocks(
    job: &Job<'_>,
    merged: &Merged<'_>,
    layout: impl Fn(&MirSite<'_>) -> BodyStyle,
) -> Written {
    place::mir::place(job, |site, written| {
        let layout = layout(site);
        for (index, chosen) in merged.blocks(site.name).iter().enumerate() {
            if index > 0 {
                let indent = indentation(written.text.last_line().unwrap_or_default());
                written.text.line(format!("{:indent$};", ""));
            }
            let mut lines = chosen
                .body
                .lines()
                .skip(usize::from(layout.skips_label && site.is_in_block));
            let usual = lines.next().map_or(4, indentation);
            // YAML takes a block's indentation from its first line, and ends it at one that has less.
            let indent = match site
                .body_indent
                .filter(|_| job.rules.follows_yaml_indentation)
            {
                Some(body) if site.is_in_block => usual.max(body),
                Some(body) => body,
                None => usual,
            };
            block(chosen, layout, &format!("{:indent$};", ""), written);
        }
    })
}

/// Writes the blocks of MIR runs in a test of assembly.
pub(crate) fn write_beside_assembly(blocks: &[Chosen<'_>], leader: &str, written: &mut Written) {
    for (index, chosen) in blocks
        .iter()
        .filter(|chosen| !chosen.body.is_empty())
        .enumerate()
    {
        if index > 0 {
            written.text.line(leader);
        }
        block(chosen, BodyStyle::PLAIN, leader, written);
    }
}

fn indentation(line: &[u8]) -> usize {
    line.run_of(|byte| byte == b' ').0.len()
}

fn block(chosen: &Chosen<'_>, layout: BodyStyle, leader: &str, written: &mut Written) {
    let mut lines = chosen
        .body
        .lines()
        .enumerate()
        .skip(usize::from(layout.skips_label))
        .peekable();
    let has_gaps = layout.directives == BodyStyle::FILTERED;
    let Heading::Mir {
        label,
        fixed_stack,
        gaps,
    } = &chosen.unit.heading
    else {
        return;
    };
    if lines.peek().is_none() && !has_gaps {
        return;
    }
    let mut block = chosen.start_block(leader, written);
    block.check(BlockWriter::LABEL, label);
    if let Some(objects) = fixed_stack.as_ref().filter(|_| layout.checks_fixed_stack) {
        block.check(": ", b"fixedStack:");
        objects
            .lines()
            .for_each(|line| block.check("-NEXT: ", line));
    }

    let cut = lines.peek().map_or_default(|(_, first)| indentation(first));
    let mut directive = layout.directives[0];
    for (index, line) in lines {
        if gaps.binary_search(&index).is_ok() {
            directive = layout.directives[0];
        }
        match (line.trim_ascii(), has_gaps) {
            (b"", true) => {}
            (b"", false) => block.check("-NEXT: ", &[b"{{", line, b"$}}"].concat()),
            (text, true) => block.check(directive, text),
            // Parity: every line is cut at the column where the first one starts, so a later `bb.1:`
            // may become `.1:`.
            (_, false) => {
                let text = line.get(cut..).unwrap_or_default().trim_ascii_end();
                block.check(
                    std::mem::replace(&mut directive, layout.directives[1]),
                    text,
                );
            }
        }
    }
}
