//! Reports on tests in order, counts them, and says no thing twice.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::process::ExitCode;

use itertools::Itertools;
use recheck::review::Comparison;

use crate::FAILED;
use crate::args::{Args, OutputFormat};
use crate::message::{Diagnostic, Message, Summary};
use crate::report::Reporter;
use crate::stat::Stat;

/// The sum of a folder's skips names this many reasons.
const MAX_REASONS: usize = 3;

/// What is kept of an outcome until its turn comes.
#[derive(Default)]
pub(crate) struct TestReport {
    pub(crate) messages: Vec<Message>,
    pub(crate) stat: Option<Comparison>,
    pub(crate) tool: Option<String>,
    pub(crate) interest: Interest,
}

/// How much the user wants to hear of a test that is skipped.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Interest {
    /// The skip was asked for.
    None,
    /// The test is one of a folder or a list.
    #[default]
    InBulk,
    Named,
}

pub(crate) struct Tally<'a> {
    args: &'a Args,
    reporter: Reporter,
    summary: Summary,
    stat: Vec<Comparison>,
    /// Reports that wait for an earlier test, and the index of that test.
    waiting: BTreeMap<usize, TestReport>,
    next: usize,
    /// The notes and errors so far that concern no test in particular.
    said: HashSet<String>,
    /// Errors and warnings wait for the end, each with the tests that it also holds for.
    held: Vec<Message>,
    held_by_gist: HashMap<String, usize>,
    skips_by_reason: HashMap<String, usize>,
}

impl<'a> Tally<'a> {
    pub(crate) fn new(args: &'a Args, test_count: usize) -> Self {
        Self {
            args,
            reporter: Reporter::new(args.output_format, test_count),
            summary: Summary::default(),
            stat: Vec::new(),
            waiting: BTreeMap::new(),
            next: 0,
            said: HashSet::new(),
            held: Vec::new(),
            held_by_gist: HashMap::new(),
            skips_by_reason: HashMap::new(),
        }
    }

    /// Whether the status can no longer be 0, and nobody reads the report.
    pub(crate) fn is_decided_and_unread(&self) -> bool {
        self.reporter.is_closed() && self.summary.stale > 0
    }

    pub(crate) fn add(&mut self, index: usize, report: TestReport) {
        self.reporter.advance();
        self.waiting.insert(index, report);
        while let Some(report) = self.waiting.remove(&self.next) {
            self.record(report);
            self.next += 1;
        }
    }

    pub(crate) fn record(&mut self, report: TestReport) {
        self.stat.extend(report.stat);
        self.summary.tools.extend(report.tool);
        for message in report.messages {
            self.summary.count(&message);
            if !self.is_worth_saying(&message, report.interest) {
                continue;
            }
            match message {
                Message::Error(_) | Message::Warning(_)
                    if self.args.output_format == OutputFormat::Text =>
                {
                    self.hold(message)
                }
                Message::Skipped { reason, .. }
                    if report.interest == Interest::InBulk && !self.lists_every_test() =>
                {
                    *self.skips_by_reason.entry(reason).or_default() += 1;
                }
                _ => self.reporter.report(message),
            }
        }
    }

    fn lists_every_test(&self) -> bool {
        self.args.verbose || self.args.output_format == OutputFormat::Json
    }

    fn is_worth_saying(&mut self, message: &Message, interest: Interest) -> bool {
        let args = self.args;
        match message {
            Message::Updated { .. } => !args.quiet && args.stdin_filename.is_none(),
            Message::Warning(_) => !args.quiet,
            Message::Stale { .. } => !(args.diff && args.output_format == OutputFormat::Text),
            Message::Unchanged { .. } => self.lists_every_test(),
            Message::Skipped { .. } => {
                self.lists_every_test() || !args.quiet && interest != Interest::None
            }
            Message::Note { message } => !args.quiet && self.said.insert(message.clone()),
            Message::Error(error) => {
                error.path.is_some() || self.said.insert(error.message.clone())
            }
            _ => true,
        }
    }

    fn hold(&mut self, message: Message) {
        let (Message::Error(diagnostic) | Message::Warning(diagnostic)) = &message else {
            return;
        };
        let at = *self
            .held_by_gist
            .entry(gist(diagnostic, matches!(message, Message::Warning(_))))
            .or_insert(self.held.len());
        match self.held.get_mut(at) {
            Some(Message::Error(first) | Message::Warning(first)) => {
                let is_elsewhere = |path: &&String| first.path.as_ref() != Some(path);
                if let Some(path) = diagnostic.path.as_ref().filter(is_elsewhere) {
                    first.others.push(
                        diagnostic
                            .line
                            .map_or(path.clone(), |line| format!("{path}:{line}")),
                    );
                }
            }
            _ => self.held.push(message),
        }
    }

    fn sum_up_skips(&self) -> Option<String> {
        let mut skips = self.skips_by_reason.iter().collect_vec();
        skips.sort_by_key(|&(reason, count)| (Reverse(count), reason));
        let (named, rest) = skips.split_at(skips.len().min(MAX_REASONS));
        let mut parts = named
            .iter()
            .map(|(reason, count)| format!("{count} as {reason}"))
            .collect_vec();
        if !rest.is_empty() {
            let count: usize = rest.iter().map(|(_, count)| *count).sum();
            parts.push(format!("{count} for other reasons"));
        }
        (!parts.is_empty()).then(|| format!("skipped {}. `-v` lists them", parts.join("; ")))
    }

    pub(crate) fn finish(mut self) -> anyhow::Result<ExitCode> {
        // After an interruption, some of these were waiting for tests that never ran.
        for report in std::mem::take(&mut self.waiting).into_values() {
            self.record(report);
        }
        let skips = self.sum_up_skips().map(|message| Message::Note { message });
        let status = if self.summary.failed > 0 {
            FAILED
        } else {
            u8::from(self.summary.stale > 0)
        };

        // Errors come last, where they are seen.
        self.held
            .sort_by_key(|message| matches!(message, Message::Error(_)));
        let stat = self.args.stat.then_some(Message::Stat(Stat(self.stat)));
        let summary = (!self.args.quiet).then_some(Message::Summary(self.summary));
        self.reporter.end_progress();
        for message in stat
            .into_iter()
            .chain(self.held)
            .chain(skips)
            .chain(summary)
        {
            self.reporter.report(message);
        }
        self.reporter.finish()?;
        Ok(status.into())
    }
}

/// What a diagnostic says, whichever test it is about.
/// The notes of a warning list further cases. Those of an error follow from its message, or show the command.
fn gist(diagnostic: &Diagnostic, is_warning: bool) -> String {
    let path = diagnostic.path.as_deref().unwrap_or_default();
    let names_test = |word: &&str| !path.is_empty() && word.contains(path);
    let output = diagnostic.output.as_deref().unwrap_or_default();
    let output = output
        .split_whitespace()
        .filter(|word| !names_test(word))
        .join(" ");
    let details = diagnostic.notes.iter().filter(|_| is_warning);
    format!("{}\n{output}\n{}", diagnostic.message, details.format("\n"))
}
