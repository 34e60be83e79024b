//! The report as one JSON object a line.

use std::collections::BTreeMap;

use serde::Serialize;

use super::digest::Digest;
use super::findings;
use crate::{Figures, Flow, Kind, Weakening};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum JsonLine<'a> {
    Error {
        path: &'a str,
        message: String,
    },
    Test {
        path: &'a str,
        deleted: bool,
        code_changed: bool,
        runs_changed: bool,
        unchecked_runs: &'a [usize],
        removed_runs: &'a [usize],
        weakenings: &'a [Weakening],
    },
    FailingCheck {
        path: &'a str,
        line: usize,
        check: &'a str,
        function: Option<&'a str>,
    },
    FailingCommand {
        path: &'a str,
        line: usize,
        command: &'a str,
        message: &'a str,
    },
    Change {
        path: &'a str,
        function: &'a str,
        prefixes: &'a [String],
        line: usize,
        kind: Kind,
        title: &'a str,
        group: Option<usize>,
        flow_differs: bool,
        /// Whether it was looked at for that.
        flow_compared: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        comment: Option<&'a str>,
        before: Figures,
        after: Figures,
    },
    Group {
        group: usize,
        title: &'a str,
        kind: Kind,
        changes: usize,
        tests: usize,
    },
    Summary {
        tests: usize,
        changes: usize,
        kinds: &'a BTreeMap<Kind, usize>,
        before: Figures,
        after: Figures,
    },
}

pub(super) fn report(digest: &Digest<'_>) -> serde_json::Result<String> {
    let report = digest.report;
    let errors = digest.unreadable.iter().map(|test| JsonLine::Error {
        path: &test.path,
        message: test.to_string(),
    });
    let tests = report.tests.iter().map(|test| JsonLine::Test {
        path: &test.path,
        deleted: test.is_deleted,
        code_changed: test.code_changed,
        runs_changed: test.runs_changed,
        unchecked_runs: &test.unchecked_runs,
        removed_runs: &test.removed_runs,
        weakenings: &test.weakenings,
    });
    let changes = report.entries.iter().map(|entry| JsonLine::Change {
        path: &entry.test.path,
        function: &entry.change.function,
        prefixes: &entry.change.prefixes,
        line: entry.change.line,
        kind: entry.change.kind,
        title: entry.change.title(),
        group: entry.group,
        flow_differs: entry.change.flow.differs(),
        flow_compared: !matches!(entry.change.flow, Flow::NotCompared | Flow::UnknownTarget),
        comment: entry.change.comment.as_deref(),
        before: entry.change.before,
        after: entry.change.after,
    });
    let groups = report.groups.iter().map(|group| JsonLine::Group {
        group: group.number,
        title: group.title,
        kind: group.kind,
        changes: group.members.len(),
        tests: group.tests,
    });
    let summary = JsonLine::Summary {
        tests: report.tests.len(),
        changes: report.entries.len(),
        kinds: &report.kinds,
        before: report.before,
        after: report.after,
    };
    let (checks, commands) = findings::failures(report);
    let checks = checks.iter().map(|check| JsonLine::FailingCheck {
        path: &check.test.path,
        line: check.line,
        check: check.text,
        function: check.entry.map(|entry| &*entry.change.function),
    });
    let commands = commands.iter().map(|failing| JsonLine::FailingCommand {
        path: &failing.test.path,
        line: failing.line,
        command: failing.command,
        message: failing.message,
    });
    let records = errors
        .chain(checks)
        .chain(commands)
        .chain(tests)
        .chain(changes)
        .chain(groups)
        .chain([summary]);
    records
        .map(|record| Ok(serde_json::to_string(&record)? + "\n"))
        .collect()
}
