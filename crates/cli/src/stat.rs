//! `--stat`: the summary of a review, for the new texts of this run.

use std::cmp::Reverse;

use recheck::Outcome;
use recheck::review::render::Digest;
use recheck::review::{self, Comparison, Figure, Kind, Report};
use serde::{Serialize, Serializer};

use crate::style::for_stdout;

/// The changes in one test.
pub(crate) fn changes(outcome: &Outcome) -> Comparison {
    let compare = |new| review::compare(outcome.path().to_string_lossy(), outcome.old_text(), new);
    outcome.new_text().map_or_default(compare)
}

pub(crate) struct Stat(pub(crate) Vec<Comparison>);

impl Stat {
    pub(crate) fn render(&self) -> String {
        for_stdout(Digest::new(&Report::new(&self.0), &[]).summary())
    }
}

/// The instructions of one block of checks.
#[derive(Serialize)]
struct BlockRecord<'a> {
    path: &'a str,
    function: &'a str,
    prefix: &'a str,
    kind: Kind,
    before: i64,
    after: i64,
}

#[derive(Serialize)]
struct StatRecord<'a> {
    functions: Vec<BlockRecord<'a>>,
    before: i64,
    after: i64,
}

impl Serialize for Stat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut entries = Report::new(&self.0).entries;
        entries.sort_by_key(|entry| Reverse(entry.change.growth(Figure::Instructions)));
        let mut functions = Vec::new();
        for entry in entries {
            functions.extend(entry.change.prefixes.iter().map(|prefix| BlockRecord {
                path: &entry.test.path,
                function: &entry.change.function,
                prefix,
                kind: entry.change.kind,
                before: entry.change.before.instructions,
                after: entry.change.after.instructions,
            }));
        }
        let record = StatRecord {
            before: functions.iter().map(|block| block.before).sum(),
            after: functions.iter().map(|block| block.after).sum(),
            functions,
        };
        record.serialize(serializer)
    }
}
