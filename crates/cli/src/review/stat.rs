//! `--stat`: what the new texts of this run change.

use std::cmp::Reverse;

use recheck::Outcome;
use serde::Serialize;

use crate::style::printable;

/// The changes in one test.
#[derive(Default)]
pub(crate) struct TestStat(Vec<Row>);

impl TestStat {
    pub(crate) fn of(outcome: &Outcome) -> Self {
        let row = |it: recheck::Change| Row {
            path: outcome.path().display().to_string(),
            function: it.function,
            prefix: it.prefix,
            before: it.before,
            after: it.after,
        };
        Self(outcome.changes().into_iter().map(row).collect())
    }
}

#[derive(Serialize)]
struct Row {
    path: String,
    function: String,
    prefix: String,
    before: usize,
    after: usize,
}

#[derive(Serialize)]
pub(crate) struct Stat {
    functions: Vec<Row>,
    before: usize,
    after: usize,
}

impl Stat {
    pub(crate) fn new(tests: Vec<TestStat>) -> Self {
        let mut functions: Vec<Row> = tests.into_iter().flat_map(|test| test.0).collect();
        functions.sort_by_key(|row| Reverse(row.after as i128 - row.before as i128));
        Self {
            before: functions.iter().map(|row| row.before).sum(),
            after: functions.iter().map(|row| row.after).sum(),
            functions,
        }
    }

    pub(crate) fn render(&self, _is_coloured: bool) -> String {
        let line = |row: &Row| {
            format!(
                "{:6}  {:6}  {}\n",
                row.before,
                row.after,
                printable(&row.function)
            )
        };
        self.functions.iter().map(line).collect()
    }
}
