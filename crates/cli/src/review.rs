//! `recheck review`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, bail};
use recheck::review::render::Digest;
use recheck::review::{Change, Failure, Figure, Report, Review};
use recheck_base::wording::count;

use crate::style::for_stdout;
use crate::{FAILED, report};

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if all went well, 1 if --fail-on found something, 2 on any error."
)]
pub(crate) struct ReviewArgs {
    /// REV or REV..REV, as for `git diff` [default: HEAD]
    #[arg(value_name = "REV", num_args = ..=2)]
    revisions: Vec<OsString>,
    /// Review only these tests or folders
    #[arg(value_name = "PATH", last = true)]
    paths: Vec<OsString>,
    #[command(flatten)]
    report: ReportArgs,
}

/// How a review or a comparison is reported.
#[derive(clap::Args)]
pub(crate) struct ReportArgs {
    /// Show every change of the group with this number or, for 0, of those in no group
    #[arg(short, long, value_name = "N")]
    group: Option<usize>,
    /// Cut no list short
    #[arg(short, long, conflicts_with = "group")]
    all: bool,
    /// Exit with 1 on these findings, or if these figures grow in any function
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    fail_on: Vec<Gate>,
    /// How to report
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output_format: ReviewFormat,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ReviewFormat {
    Text,
    Markdown,
    Html,
    Json,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Gate {
    LostCoverage,
    Flow,
    FailingChecks,
    Instructions,
    Spills,
    Cost,
}

impl Gate {
    /// Why the report does not pass, if it does not.
    fn objection(self, report: &Report<'_>) -> Option<String> {
        let grown = |figures: &[Figure]| {
            let has_grown =
                |change: &Change| figures.iter().any(|&figure| change.growth(figure) > 0);
            report
                .entries
                .iter()
                .filter(|entry| has_grown(entry.change))
                .count()
        };
        let (what, offending, unit) = match self {
            Self::LostCoverage => (
                "lost coverage",
                report
                    .tests
                    .iter()
                    .filter(|test| test.has_lost_coverage())
                    .count(),
                "test",
            ),
            Self::FailingChecks => {
                let is_check = |failure: &Failure| matches!(failure, Failure::Check { .. });
                (
                    "checks that start to fail",
                    report
                        .tests
                        .iter()
                        .filter(|test| test.failures.iter().any(is_check))
                        .count(),
                    "test",
                )
            }
            Self::Flow => (
                "another data flow",
                report.flow_differences().len(),
                "change",
            ),
            Self::Instructions => (
                "more instructions",
                grown(&[Figure::Instructions]),
                "change",
            ),
            Self::Spills => ("more spills", grown(&[Figure::Spills]), "change"),
            Self::Cost => (
                "a higher cost",
                grown(&[Figure::Cost, Figure::InvalidCosts]),
                "change",
            ),
        };
        (offending > 0).then(|| format!("{what} in {}", count(offending, unit)))
    }
}

pub(crate) fn run(args: &ReviewArgs) -> anyhow::Result<ExitCode> {
    args.report.validate()?;
    let names_a_path = args
        .revisions
        .iter()
        .any(|revision| Path::new(revision).exists());
    let hint = if names_a_path {
        " (paths go after `--`)"
    } else {
        ""
    };
    let review = Review::of_repository(".", &args.revisions, &args.paths)
        .with_context(|| format!("cannot tell what has changed{hint}"))?;
    let report = Report::new(&review.tests);
    let errors = review.unreadable.iter().map(ToString::to_string).collect();
    args.report
        .print(&report, &Digest::new(&report, &review.unreadable), errors)
}

impl ReportArgs {
    pub(crate) fn validate(&self) -> anyhow::Result<()> {
        if self.group.is_some() && self.output_format != ReviewFormat::Text {
            bail!("--group is for text; the other formats hold their groups already");
        }
        Ok(())
    }

    /// Prints the report and then the `errors`, and gives the exit status.
    pub(crate) fn print(
        &self,
        report: &Report<'_>,
        digest: &Digest<'_>,
        errors: Vec<String>,
    ) -> anyhow::Result<ExitCode> {
        let page = match (self.output_format, self.group) {
            (ReviewFormat::Text, Some(number)) => {
                let missing = || {
                    format!(
                        "there is no group {number}; the review has {}",
                        count(report.groups.len(), "group")
                    )
                };
                for_stdout(digest.group(number).with_context(missing)?)
            }
            (ReviewFormat::Text, None) => for_stdout(digest.text(self.all)),
            (ReviewFormat::Markdown, _) => digest.markdown(),
            (ReviewFormat::Html, _) => digest.html()?,
            (ReviewFormat::Json, _) => digest.json()?,
        };
        match io::stdout().write_all(page.as_bytes()) {
            // A reader that has seen enough must not turn a failing gate into a passing one.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            written => written.context("cannot print the report")?,
        }

        let objections: Vec<String> = self
            .fail_on
            .iter()
            .filter_map(|gate| gate.objection(report))
            .collect();
        errors
            .iter()
            .chain(&objections)
            .for_each(|message| report::error(message));
        Ok(if errors.is_empty() {
            u8::from(!objections.is_empty())
        } else {
            FAILED
        }
        .into())
    }
}
