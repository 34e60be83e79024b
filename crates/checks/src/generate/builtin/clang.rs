//! IR from Clang, with each function's checks above the line of its name.

mod ast;
mod by_name;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::pattern;
use recheck_base::scan::Scan;
use recheck_base::tool::Trait;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ir::{Ir, Phase, Producer, Writer, with_writer};
use crate::generate::generator::{
    Found, Generate, Job, Merging, Property, Reader, Reading, Row, Shape, Unit, Written, emitted,
};
use crate::generate::shared::place::anchors::{Anchor, follow_emission_order, in_order};
use crate::settings::filter::UserPattern;
use crate::settings::options::Opt;
use crate::syntax::layout::Placement;
use crate::syntax::source::Line;
use crate::{Definition, Error, ToolCall};

pub use ast::AstScanner;

pub(crate) struct Clang;

impl Generate for Clang {
    fn row(&self) -> &'static Row {
        &Row {
            name: "cc",
            script: "update_cc_test_checks.py",
            tool: "clang",
            options: &[
                Opt::ClangArgs,
                Opt::Functions,
                Opt::X86ExtraScrub,
                Opt::FunctionSignature,
                Opt::CheckAttributes,
                Opt::CheckGlobals,
            ],
            marker: "//",
            shape: Shape::First,
            placement: Placement::AboveFunctions,
            merging: Merging::AsWritten,
            properties: &[
                Property::ChecksIr,
                Property::FixedMarker,
                Property::ResolvesIfAndEscapesOutput,
            ],
        }
    }

    fn suits(&self, clang: &ToolCall) -> bool {
        !clang.must_fail && clang.has(&["emit-llvm", "emit-llvm-bc"])
    }

    fn read(&self, reader: &Reader<'_>) -> Result<Vec<Unit>, Error> {
        Ir.read(reader)
    }

    fn write<'a>(&self, job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
        let definitions = if job.options.has(Opt::IncludeGeneratedFuncs) {
            Vec::new()
        } else {
            definitions(job, readings)?
        };
        let mut anchors = anchors(job, &definitions)?;
        if job.rules.follows_emission_order {
            follow_emission_order(&mut anchors, readings);
        }
        let anchors = in_order(anchors);
        let kept = if job.options.has(Opt::Functions) {
            left_out(job, readings, &anchors)
        } else {
            FxHashSet::default()
        };
        let written = with_writer(job, readings, Producer::Clang, |writer| {
            place(job, &anchors, &kept, writer)
        })?;
        let source_names = definitions
            .into_iter()
            .map(|definition| (definition.symbol, definition.name))
            .collect();
        Ok(Written {
            source_names,
            ..written
        })
    }

    fn suits_pipeline(&self, clang: &ToolCall, later: &[ToolCall]) -> bool {
        self.suits(clang)
            && later
                .iter()
                .all(|stage| stage.is_a(Trait::Filter) || stage.is("opt"))
    }

    fn nearly_equal(&self, one: &Unit, other: &Unit) -> bool {
        Ir.nearly_equal(one, other)
    }
}

/// The numbers of the lines that check functions which `--functions` leaves out.
fn left_out(job: &Job<'_>, readings: &[Reading<'_>], anchors: &[Anchor]) -> FxHashSet<usize> {
    let names = emitted(readings).without(anchors.iter().map(|anchor| &anchor.name[..]));
    let is_left_out = |line: &Line<'_>| {
        job.managed
            .check(line.text)
            .is_some_and(|check| names.labelled_by(&check).is_some())
    };
    let blocks = job
        .lines
        .chunk_by(|one, next| job.managed.owns(one.text) && job.managed.owns(next.text));
    blocks
        .filter(|block| job.rules.keeps_hand_written && block.iter().any(is_left_out))
        .flatten()
        .map(|line| line.number)
        .collect()
}

fn place(
    job: &Job<'_>,
    anchors: &[Anchor],
    kept: &FxHashSet<usize>,
    writer: &mut Writer<'_>,
) -> Written {
    let mut written = Written::default();
    let mut anchors = anchors.iter().peekable();
    for line in &job.lines {
        if !job.is_frozen(line)
            && !kept.contains(&line.number)
            && (job.managed.owns(line.text) || line.text.trim_ascii() == b"//.")
        {
            continue;
        }
        for (index, anchor) in anchors
            .peeking_take_while(|anchor| anchor.line <= line.number)
            .enumerate()
        {
            written.text.pop_while(|line| line.trim_ascii() == b"//");
            if written.placed.is_empty() {
                writer.globals(Phase::Leading, job.options_at(line), &mut written.text);
            }
            if index > 0 {
                written.text.line("//");
            }
            writer.function(
                &anchor.name,
                anchor.found,
                job.options_at(line),
                &mut written,
            );
            written.placed.push(anchor.name.clone());
        }
        written.text.line(line.text);
    }
    written
}

fn definitions(job: &Job<'_>, readings: &[Reading<'_>]) -> Result<Vec<Definition>, Error> {
    match by_name::definitions(job, readings) {
        Some(definitions) => Ok(definitions),
        None => readings
            .iter()
            .map(|reading| from_syntax_tree(job, reading))
            .flatten_ok()
            .try_collect(),
    }
}

fn anchors(job: &Job<'_>, definitions: &[Definition]) -> Result<Vec<Anchor>, Error> {
    let wanted = UserPattern::each(job.options.list(Opt::Functions), "{}")?;
    let lines: FxHashMap<usize, _> = job
        .lines
        .iter()
        .filter(|line| !job.is_frozen(line))
        .map(|line| (line.number, line))
        .collect();

    let mut anchors = Vec::new();
    let (mut on_lines, mut with_body) = (FxHashSet::default(), FxHashSet::default());
    for definition in definitions
        .iter()
        .sorted_by_key(|definition| definition.found == Found::OnlyByUs)
    {
        let Some(line) = lines.get(&definition.line) else {
            continue;
        };
        let is_usual =
            definition.found == Found::ByScripts && line.text.contains_str(&definition.name);
        let is_extra = job.rules.finds_every_function
            && definition.is_in_test
            && definition.has_body
            && !with_body.contains(&definition.symbol);
        if (is_usual || is_extra)
            && (wanted.is_empty() || UserPattern::any_matches(&wanted, &definition.name)?)
            && on_lines.insert((definition.line, &definition.symbol))
        {
            with_body.extend(definition.has_body.then_some(&definition.symbol));
            let name = if definition.has_body || !job.rules.finds_every_function {
                definition.symbol.clone()
            } else {
                Vec::new()
            };
            anchors.push(Anchor {
                line: definition.line,
                rank: (anchors.len(), 0),
                name,
                found: Found::by_scripts_if(is_usual),
            });
        }
    }
    Ok(anchors)
}

/// The definitions of one run, under the names that they have in its IR.
fn from_syntax_tree(job: &Job<'_>, reading: &Reading<'_>) -> Result<Vec<Definition>, Error> {
    let adds_underscore =
        pattern!(r#"(?m)^target datalayout = ".*m:[ox]"#).is_match(&reading.output);
    let emitted: FxHashSet<&[u8]> = reading
        .units
        .iter()
        .map(|function| &function.name[..])
        .collect();
    let mut definitions = Vec::new();
    for mut definition in job.outputs.definitions(reading.index)? {
        // In IR, a symbol that the front end has decorated, as for `__stdcall`, starts with byte 1.
        let verbatim = [&[1], &definition.symbol[..]].concat();
        if emitted.contains(&verbatim[..]) {
            definition.symbol = verbatim;
        } else if let Some(bare) = definition.symbol.after("_").filter(|_| adds_underscore) {
            definition.symbol = bare.into();
            definition.found = if definition.is_static {
                Found::OnlyByUs
            } else {
                definition.found
            };
        }
        // The tree names one variant of a constructor or a destructor, and the IR may hold others.
        let swaps = [("C1", "C2"), ("D1", "D2"), ("D1", "D0")]
            .into_iter()
            .filter(|_| definition.is_in_test);
        let symbol = &definition.symbol;
        let variants = swaps.flat_map(|(from, to)| {
            symbol
                .find_iter(from)
                .map(move |at| [&symbol[..at], to.as_bytes(), &symbol[at + 2..]].concat())
        });
        let variants = variants
            .filter(|variant| definition.is_structor && emitted.contains(&variant[..]))
            .collect_vec();
        definitions.extend(variants.into_iter().map(|symbol| Definition {
            symbol,
            found: Found::OnlyByUs,
            ..definition.clone()
        }));
        if emitted.contains(&definition.symbol[..]) {
            definitions.push(definition);
        } else if definition.found == Found::ByScripts {
            definitions.push(Definition {
                is_in_test: false,
                ..definition
            });
        }
    }
    Ok(definitions)
}
