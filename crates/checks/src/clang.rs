//! IR from Clang, with each function's checks above the line of its name.

mod ast;
mod by_name;

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

pub use ast::{AstScanner, Definition};

use crate::Error;
use crate::filter::UserPattern;
use crate::function::{Found, Reading};
use crate::ir::{Phase, Writer, with_writer};
use crate::job::{Job, Written};
use crate::options::Opt;
use crate::outline::Names;
use crate::scan::{Scan, pattern};
use crate::source::Line;

/// A place for one function's checks.
struct Slot {
    line: usize,
    /// Orders the slots of a line.
    rank: (usize, usize),
    /// The function's name in IR, or nothing for a declaration that only looks like a definition.
    name: Vec<u8>,
    found: Found,
}

pub(crate) fn write<'a>(job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
    let mut slots =
        if job.options.has(Opt::IncludeGeneratedFuncs) { Vec::new() } else { slots(job, readings)? };
    if job.extends() {
        follow_emission_order(&mut slots, readings);
    }
    slots.sort_by_key(|slot| (slot.line, slot.rank));
    let kept =
        if job.options.has(Opt::Functions) { left_out(job, readings, &slots) } else { FxHashSet::default() };
    with_writer(job, readings, "//", |writer| place(job, &slots, &kept, writer))
}

/// The numbers of the lines that check functions which `--functions` leaves out.
fn left_out(job: &Job<'_>, readings: &[Reading<'_>], slots: &[Slot]) -> FxHashSet<usize> {
    let names = Names::emitted(readings).without(slots.iter().map(|slot| &slot.name[..]));
    let is_left_out =
        |line: &Line<'_>| job.managed.check(line.text).is_some_and(|it| names.labelled_by(&it).is_some());
    let blocks = job.lines.chunk_by(|one, next| job.managed.owns(one.text) && job.managed.owns(next.text));
    blocks
        .filter(|block| job.extends() && block.iter().any(is_left_out))
        .flatten()
        .map(|line| line.number)
        .collect()
}

fn place(job: &Job<'_>, slots: &[Slot], kept: &FxHashSet<usize>, writer: &mut Writer<'_>) -> Written {
    let mut written = Written::default();
    let mut slots = slots.iter().peekable();
    for line in &job.lines {
        if !job.is_frozen(line)
            && !kept.contains(&line.number)
            && (job.managed.owns(line.text) || line.text.trim_ascii() == b"//.")
        {
            continue;
        }
        for (index, slot) in slots.peeking_take_while(|slot| slot.line <= line.number).enumerate() {
            written.text.pop_while(|line| line.trim_ascii() == b"//");
            if written.placed.is_empty() {
                writer.globals(Phase::Leading, job.options_at(line), &mut written.text);
            }
            if index > 0 {
                written.text.line("//");
            }
            writer.function(&slot.name, slot.found, job.options_at(line), &mut written);
            written.placed.push(slot.name.clone());
        }
        written.text.line(line.text);
    }
    written
}

fn slots(job: &Job<'_>, readings: &[Reading<'_>]) -> Result<Vec<Slot>, Error> {
    let definitions = match by_name::definitions(job, readings) {
        Some(definitions) => definitions,
        None => readings.iter().map(|reading| from_syntax_tree(job, reading)).flatten_ok().try_collect()?,
    };
    let wanted = UserPattern::each(job.options.list(Opt::Functions), "{}")?;
    let lines: FxHashMap<usize, _> =
        job.lines.iter().filter(|line| !job.is_frozen(line)).map(|line| (line.number, line)).collect();

    let mut slots = Vec::new();
    let (mut on_lines, mut with_body) = (FxHashSet::default(), FxHashSet::default());
    for definition in definitions.iter().sorted_by_key(|definition| definition.found == Found::OnlyByUs) {
        let Some(line) = lines.get(&definition.line) else { continue };
        let is_usual = definition.found == Found::ByScripts && line.text.contains_str(&definition.name);
        let is_extra = job.extends()
            && definition.is_in_test
            && definition.has_body
            && !with_body.contains(&definition.symbol);
        if (is_usual || is_extra)
            && (wanted.is_empty() || UserPattern::any_matches(&wanted, &definition.name)?)
            && on_lines.insert((definition.line, &definition.symbol))
        {
            with_body.extend(definition.has_body.then_some(&definition.symbol));
            let name =
                if definition.has_body || !job.extends() { definition.symbol.clone() } else { Vec::new() };
            slots.push(Slot {
                line: definition.line,
                rank: (slots.len(), 0),
                name,
                found: Found::by_scripts_if(is_usual),
            });
        }
    }
    Ok(slots)
}

/// The definitions of one run, under the names that they have in its IR.
fn from_syntax_tree(job: &Job<'_>, reading: &Reading<'_>) -> Result<Vec<Definition>, Error> {
    let adds_underscore = pattern!(r#"(?m)^target datalayout = ".*m:[ox]"#).is_match(&reading.output);
    let emitted: FxHashSet<&[u8]> = reading.functions.iter().map(|function| &function.name[..]).collect();
    let mut definitions = Vec::new();
    for mut definition in job.outputs.definitions(reading.index)? {
        if let Some(bare) = definition.symbol.after("_").filter(|_| adds_underscore) {
            definition.symbol = bare.into();
            definition.found = if definition.is_static { Found::OnlyByUs } else { definition.found };
        }
        // The tree names one variant of a constructor or a destructor, and the IR may hold others.
        let swaps = [("C1", "C2"), ("D1", "D2"), ("D1", "D0")].into_iter().filter(|_| definition.is_in_test);
        let symbol = &definition.symbol;
        let variants = swaps.flat_map(|(from, to)| {
            symbol.find_iter(from).map(move |at| [&symbol[..at], to.as_bytes(), &symbol[at + 2..]].concat())
        });
        let variants =
            variants.filter(|variant| definition.is_structor && emitted.contains(&variant[..])).collect_vec();
        definitions.extend(variants.into_iter().map(|symbol| Definition {
            symbol,
            found: Found::OnlyByUs,
            ..definition.clone()
        }));
        if emitted.contains(&definition.symbol[..]) {
            definitions.push(definition);
        } else if definition.found == Found::ByScripts {
            definitions.push(Definition { is_in_test: false, ..definition });
        }
    }
    Ok(definitions)
}

/// Moves each block that FileCheck would look for too early, to just after the one emitted before it.
fn follow_emission_order(slots: &mut [Slot], readings: &[Reading<'_>]) {
    let indices: FxHashMap<Vec<u8>, Vec<usize>> = slots
        .iter()
        .zip(0..)
        .map(|(slot, index)| (slot.name.clone(), index))
        .into_group_map()
        .into_iter()
        .collect();
    for reading in readings {
        let own_slot = |name| indices.get(name).and_then(|slots| slots.iter().exactly_one().ok());
        for (&before, &after) in
            reading.functions.iter().filter_map(|function| own_slot(&function.name)).tuple_windows()
        {
            let Slot { line, rank, .. } = slots[before];
            if (slots[after].line, slots[after].rank) < (line, rank) {
                (slots[after].line, slots[after].rank) = (line, (rank.0, rank.1 + 1));
            }
        }
    }
}
