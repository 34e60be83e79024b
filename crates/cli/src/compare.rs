//! `recheck compare`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use clap::ValueHint;
use itertools::Itertools;
use recheck::compare::{Compared, Comparer};
use recheck::review::render::Digest;
use recheck::review::{Comparison, Failure, Report};
use recheck::select::{SelectedTest, Sought};
use recheck::{Cancel, Error, Regenerator};
use recheck_base::lock;
use recheck_base::wording::{count, number};

use crate::args::OutputFormat;
use crate::args::selection::SelectionArgs;
use crate::args::tools::ToolArgs;
use crate::message::Message;
use crate::report::Reporter;
use crate::review::ReportArgs;
use crate::{inputs, signals};

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if all went well, 1 if --fail-on found something, \
                        2 if a command starts to fail, or on any error."
)]
#[command(group = clap::ArgGroup::new("difference").required(true).multiple(true))]
#[command(mut_arg("paths", |arg| arg.help("Tests, folders, lit's names for tests, @FILE with one on each line, or - to read names or a log")))]
pub(crate) struct CompareArgs {
    /// Take the old tools from this folder [default: the new ones, without the flags]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, group = "difference")]
    old_bin: Option<PathBuf>,
    /// Give the new tool under test this flag
    #[arg(
        long,
        value_name = "FLAG",
        allow_hyphen_values = true,
        group = "difference"
    )]
    flag: Vec<String>,
    #[command(flatten)]
    report: ReportArgs,
    /// List the tests that are skipped, and the RUN lines whose output is not read
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    tools: ToolArgs,
}

/// What is kept of the tests so far, by their indices. One that does not differ leaves only a count.
#[derive(Default)]
struct Findings {
    comparisons: BTreeMap<usize, Comparison>,
    errors: BTreeMap<usize, String>,
    compared: usize,
    skipped: usize,
    /// How many RUN lines were not read for each reason.
    unread: BTreeMap<String, usize>,
}

pub(crate) fn run(args: &CompareArgs) -> anyhow::Result<ExitCode> {
    args.report.validate()?;
    anyhow::ensure!(!args.selection.is_empty(), "no test or folder was given");
    let is_cancelled = Arc::new(AtomicBool::new(false));
    let settings = Regenerator::builder().cancel_on(Cancel::from(Arc::clone(&is_cancelled)));
    let recheck = args.tools.apply(settings).build()?;
    let mut comparer = args
        .flag
        .iter()
        .fold(Comparer::new(&recheck), Comparer::flag);
    if let Some(folder) = &args.old_bin {
        comparer = comparer
            .old_bin(folder)
            .map_err(|error| anyhow::anyhow!("{error}"))?;
    }
    let mut selection = inputs::selection(&args.selection)?;
    selection.sought = Sought::All;
    let (tests, messages) = inputs::select(&recheck, &selection, |error| {
        Message::error(error.to_string())
    })?;
    let findings =
        signals::until_signalled(is_cancelled, || compare(args, &comparer, &tests, messages))?;

    let report = Report::new(findings.comparisons.values());
    let failures = report.tests.iter().flat_map(|test| &test.failures);
    let commands = failures
        .filter(|failure| matches!(failure, Failure::Command { .. }))
        .count();
    let crashes = (commands > 0)
        .then(|| format!("only the new tools fail in {}", count(commands, "command")));
    let errors = findings.errors.values().cloned().chain(crashes).collect();
    let status = args
        .report
        .print(&report, &Digest::of_compilers(&report), errors)?;
    let mut reporter = Reporter::new(OutputFormat::Text, 0);
    findings
        .notes()
        .for_each(|message| reporter.report(Message::Note { message }));
    Ok(status)
}

fn compare(
    args: &CompareArgs,
    comparer: &Comparer<'_>,
    tests: &[SelectedTest],
    messages: Vec<Message>,
) -> anyhow::Result<Findings> {
    let (mut findings, mut reporter) = (
        Findings::default(),
        Reporter::new(OutputFormat::Text, tests.len()),
    );
    for message in messages {
        match message {
            Message::Error(error) => anyhow::bail!(error.message),
            Message::Skipped { path, reason, .. } => reporter.report(Message::Note {
                message: format!("skipped {path}: {reason}"),
            }),
            note => reporter.report(note),
        }
    }
    let shared = Mutex::new((&mut findings, &mut reporter));
    let result = comparer.compare_all(tests, |index, result| {
        let (findings, reporter) = &mut *lock(&shared);
        reporter.advance();
        let passed_over = findings.add(index, &tests[index], result);
        for message in passed_over.into_iter().filter(|_| args.verbose) {
            reporter.report(Message::Note { message });
        }
    });
    reporter.end_progress();
    result.map_err(|error| anyhow::anyhow!("{}", error.kind()))?;
    Ok(findings)
}

impl Findings {
    /// Takes in one test, and says what of it was passed over.
    fn add(
        &mut self,
        index: usize,
        test: &SelectedTest,
        result: Result<Compared, Error>,
    ) -> Vec<String> {
        let path = test.path.display();
        match result {
            Err(error) => {
                self.errors.insert(index, error.to_string());
                Vec::new()
            }
            Ok(Compared {
                skipped: Some(reason),
                ..
            }) => {
                self.skipped += 1;
                vec![format!("skipped {path}: {reason}")]
            }
            Ok(Compared {
                comparison, unread, ..
            }) => {
                self.compared += 1;
                self.comparisons
                    .extend((!comparison.is_empty()).then_some((index, comparison)));
                unread.iter().for_each(|unread| {
                    *self.unread.entry(unread.why.to_string()).or_default() += 1
                });
                unread
                    .iter()
                    .map(|unread| format!("{path}:{}: {}", unread.line, unread.why))
                    .collect()
            }
        }
    }

    fn notes(&self) -> impl Iterator<Item = String> {
        let tests = format!(
            "compared {}, and skipped {}",
            count(self.compared, "test"),
            number(self.skipped)
        );
        let mut reasons = self
            .unread
            .iter()
            .map(|(why, &lines)| format!("{} as {why}", count(lines, "RUN line")));
        let unread = (!self.unread.is_empty())
            .then(|| format!("did not read {}. `-v` lists them", reasons.join("; ")));
        [tests].into_iter().chain(unread)
    }
}
