//! Reads a test's outputs as its generators would, without regard to its checks or its prefixes.

use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::pattern;
use recheck_base::scan::{Scan, outside};

use super::planner::Planner;
use super::{Request, kinds};
use crate::filecheck::{self, Verdict};
use crate::generate::generator::{
    Heading, Reading, ReadingCache, Role, Task, Unit, mark_generated,
};
use crate::syntax::label::{Language, Names};
use crate::syntax::layout::Placement;
use crate::syntax::test::Test;
use crate::{Checker, Error, Outputs, Run, Strategy};

/// The lines of one function in a tool's output, or of whatever else gets one block of checks.
#[derive(Debug, PartialEq)]
pub struct Listing {
    /// The function's name.
    pub name: Vec<u8>,
    /// What it is written in.
    pub language: Language,
    /// The lines, as the generator scrubs and filters them.
    pub text: Vec<u8>,
}

/// What one run printed.
#[derive(Debug, Default)]
pub struct Listings {
    /// The functions, in order.
    pub functions: Vec<Listing>,
    /// The lines outside them that define constants or variables.
    pub data: Vec<u8>,
}

/// The index of a check's line, and the name of the function that it is about.
pub type FailingCheck = (usize, Option<Vec<u8>>);

/// A test, and the generator that reads each of its runs.
pub struct Lister<'a> {
    /// The test.
    pub test: Test<'a>,
    /// Those that the headers name come first.
    tasks: Vec<Task>,
}

impl<'a> Lister<'a> {
    /// Reads a test whose file name has this `extension`.
    ///
    /// # Errors
    ///
    /// Fails if a header has bad options.
    pub fn new(
        extension: &'a str,
        text: &'a [u8],
        runs: &'a [Run],
        request: &Request,
    ) -> Result<Self, Error> {
        let mut test = Test::new(extension, text, runs);
        let planner = Planner {
            test: &test,
            request,
        };
        let mut tasks = planner.named_by_headers()?;
        let (named, others) = (tasks.len(), kinds::candidates(&planner)?);
        tasks.extend(others);
        kinds::part_runs(&test, &mut tasks[..named]);
        mark_generated(&mut test, &tasks[..named]);
        Ok(Self { test, tasks })
    }

    fn task(&self, run: usize) -> Option<&Task> {
        let takes = |task: &&Task| {
            task.header.is_some() && task.roles[run] != Role::Foreign
                || kinds::suits(&self.test, task, run)
        };
        self.tasks.iter().find(takes)
    }

    /// The program whose output a generator reads in this run, if any does.
    pub fn tool(&self, run: usize) -> Option<&'a str> {
        Some(&self.task(run)?.call_in(&self.test.runs[run])?.program)
    }

    /// What a run prints with the old tools and the new, unless no generator finds anything in it.
    ///
    /// # Errors
    ///
    /// Fails if `outputs` do, or on a bad filter.
    pub fn read(
        &self,
        run: usize,
        outputs: [&dyn Outputs; 2],
    ) -> Result<Option<[Listings; 2]>, Error> {
        let Some(task) = self.task(run) else {
            return Ok(None);
        };
        let rules = task.rules(&Strategy::Extended.rules());
        let (mut readings, mut sides) = (Vec::new(), Vec::new());
        for (side, outputs) in outputs.into_iter().enumerate() {
            for reading in
                ReadingCache::new(task)?.of((&self.test, task), outputs, &[run], &rules)?
            {
                readings.push(reading);
                sides.push(side);
            }
        }
        task.generator.align(&mut readings);
        let mut listings: [Listings; 2] = Default::default();
        for (side, Reading { units, output, .. }) in sides.into_iter().zip(readings) {
            listings[side] = Listings {
                functions: units
                    .iter()
                    .map(|unit| listing(unit, task.row.placement))
                    .collect(),
                data: data(&output, units.iter().map(|unit| unit.body_range.clone())),
            };
        }
        let has_any = listings
            .iter()
            .any(|side| !side.functions.is_empty() || !side.data.is_empty());
        Ok(has_any.then_some(listings))
    }

    /// Whether a run has checks that regenerating would not replace.
    pub fn has_hand_written_checks(&self, run: usize) -> bool {
        self.test.checks_of(run).any(|check| !check.is_generated)
    }

    /// Whether a run has checks that regenerating would replace.
    pub fn has_generated_checks(&self, run: usize) -> bool {
        self.test.checks_of(run).any(|check| check.is_generated)
    }

    /// The hand-written checks that fail in a run, which prints these `functions`.
    ///
    /// # Errors
    ///
    /// Fails if `checker` does.
    pub fn failing_checks(
        &self,
        run: usize,
        checker: &dyn Checker,
        functions: &[Listing],
    ) -> Result<Vec<FailingCheck>, Error> {
        let verdicts = filecheck::trace(checker, &self.test, &[run])?
            .pop()
            .flatten()
            .unwrap_or_default();
        let names = Names(
            functions
                .iter()
                .map(|function| &function.name[..])
                .collect(),
        );
        let failing = self.test.subjects(run, &names).filter(|(check, _)| {
            !check.is_generated && verdicts.get(&check.index).is_some_and(Verdict::is_failure)
        });
        Ok(failing
            .map(|(check, function)| (check.index, function.map(Vec::from)))
            .collect())
    }
}

fn listing(unit: &Unit, placement: Placement) -> Listing {
    let (language, heading) = match &unit.heading {
        Heading::None if placement == Placement::BelowLines => (Language::Assembly, Vec::new()),
        Heading::None => (Language::Other, Vec::new()),
        Heading::Label { text, .. } => (Language::of(text), Vec::new()),
        Heading::Mir { fixed_stack, .. } => {
            (Language::Mir, fixed_stack.clone().unwrap_or_default())
        }
        Heading::Ir(ir) => (
            Language::Ir,
            [
                &b"define "[..],
                &ir.head,
                b"@",
                &ir.name,
                &ir.signature,
                b"\n",
            ]
            .concat(),
        ),
    };
    let text = [&heading[..], &unit.body].concat();
    Listing {
        name: unit.name.clone(),
        language,
        text: if language == Language::Ir {
            without_numbers(&text)
        } else {
            text
        },
    }
}

/// The numbers of attributes and metadata shift whenever an earlier function gains or loses one.
fn without_numbers(ir: &[u8]) -> Vec<u8> {
    pattern!(r"([ {][#!])\d+").replace_all(ir, b"${1}N").into()
}

/// The lines of `output` that lie in none of the `functions`, and define data in assembly, IR or MIR.
fn data(output: &[u8], functions: impl Iterator<Item = Range<usize>>) -> Vec<u8> {
    let defines_data = pattern!(
        r"^(?:\s*\.(?:[248]?byte|short|half|[hxd]?word|long|quad|vbyte|int\d+|zero|space|fill|asci[iz]|string|l?comm)\s|@\S+ = |attributes #|\s+value: )"
    );
    // These only describe the code, and so change with it.
    let describes_code =
        pattern!(r"debug|DWARF|eh_frame|except|stack_?(?:sizes|maps)|\.note|\.AMDGPU\.|\.[px]data");
    let (mut data, mut is_wanted) = (Vec::new(), true);
    let pieces = outside(output, functions.sorted_by_key(|range| range.start));
    for line in pieces.flat_map(ByteSlice::lines_with_terminator) {
        if line
            .trim_ascii_start()
            .starts_with_any(&[".section", ".text", ".data", ".bss"])
        {
            is_wanted = !describes_code.is_match(line);
        } else if is_wanted && defines_data.is_match(line) {
            data.extend(if line.is_indented() {
                line.into()
            } else {
                without_numbers(line)
            });
        }
    }
    data
}
