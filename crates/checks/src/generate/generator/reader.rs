//! What a generator is given to read one run's output, and the memory of what it read.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use recheck_base::{Bytes, lock};

use super::{Property, Reading, Task, Unit};
use crate::settings::filter::Filters;
use crate::settings::release::Conventions;
use crate::settings::rules::Rules;
use crate::syntax::test::Test;
use crate::syntax::text::escape;
use crate::{Error, Options, Outputs, Run};

/// Picks one of the rules.
type RuleQuery = fn(&Rules) -> bool;

pub(crate) struct Reader<'a> {
    pub(crate) test: &'a Test<'a>,
    pub(crate) task: &'a Task,
    pub(crate) options: &'a Options,
    pub(crate) filters: &'a Filters,
    pub(crate) outputs: &'a dyn Outputs,
    /// The run's index among those of the test.
    pub(crate) index: usize,
    pub(crate) run: &'a Run,
    pub(crate) output: &'a [u8],
    /// The rules that are the same for every draft.
    pub(crate) release: &'a Conventions,
    rules: &'a Rules,
    asked: RefCell<Vec<RuleQuery>>,
}

impl Reader<'_> {
    /// Asks about a rule. Ask only where the answer matters: drafts that differ in it read anew.
    pub(crate) fn rule(&self, question: RuleQuery) -> bool {
        self.asked.borrow_mut().push(question);
        question(self.rules)
    }

    /// A tool's text as a pattern.
    pub(crate) fn literal<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        match escape(text) {
            Cow::Owned(escaped) if self.rule(|rules| rules.escapes_patterns) => escaped.into(),
            _ => text.into(),
        }
    }
}

/// The units of one run, which hold for any rules that give the same answers.
struct Remembered {
    run: usize,
    rules: Rules,
    asked: Vec<RuleQuery>,
    units: Vec<Arc<Unit>>,
}

/// Reads the outputs for one task: once, unless two drafts disagree on what one of them says.
pub(crate) struct ReadingCache {
    pub(crate) filters: Filters,
    remembered: Mutex<Vec<Remembered>>,
}

impl ReadingCache {
    pub(crate) fn new(task: &Task) -> Result<Self, Error> {
        Ok(Self {
            filters: Filters::new(&task.options, task.escapes_output())?,
            remembered: Mutex::default(),
        })
    }

    pub(crate) fn of<'a>(
        &self,
        (test, task): (&'a Test<'a>, &Task),
        outputs: &dyn Outputs,
        runs: &[usize],
        rules: &Rules,
    ) -> Result<Vec<Reading<'a>>, Error> {
        let printed = if !task.row.has(Property::MakesOwnInput) {
            outputs.outputs(runs)?
        } else {
            vec![Bytes::default(); runs.len()]
        };
        let mut readings = Vec::new();
        for (&index, output) in runs.iter().zip(printed) {
            let run = &test.runs[index];
            if !task.generator.recognises(test, run, &output) {
                continue;
            }
            let units = self.units(Reader {
                test,
                task,
                options: &task.options,
                filters: &self.filters,
                outputs,
                index,
                run,
                output: &output,
                release: rules.release,
                rules,
                asked: RefCell::default(),
            })?;
            readings.push(Reading {
                index,
                run,
                prefixes: &test.prefixes[index],
                output,
                units,
            });
        }
        Ok(readings)
    }

    /// What the reader finds, from memory if that holds under its rules.
    fn units(&self, reader: Reader<'_>) -> Result<Vec<Arc<Unit>>, Error> {
        let memory = || lock(&self.remembered);
        let holds = |known: &&Remembered| {
            known.run == reader.index
                && known
                    .asked
                    .iter()
                    .all(|ask| ask(&known.rules) == ask(reader.rules))
        };
        if let Some(known) = memory().iter().find(holds) {
            return Ok(known.units.clone());
        }
        let units: Vec<_> = reader
            .task
            .generator
            .read(&reader)?
            .into_iter()
            .map(Arc::new)
            .collect();
        memory().push(Remembered {
            run: reader.index,
            rules: *reader.rules,
            asked: reader.asked.into_inner(),
            units: units.clone(),
        });
        Ok(units)
    }
}
