//! What every format says about a report, in words. Nothing here is escaped yet.

use std::cmp::Reverse;

use itertools::Itertools;
use recheck_base::wording::{count, number};

use super::findings::{self, FailingCheck, FailingCommand, LostCoverage};
use crate::{Comparison, Entry, Figure, Flow, Group, Kind, Report, Unreadable};

pub(super) const CAVEAT: &str =
    "The kinds describe text: other registers or another order can be a miscompile.";

/// How many opcodes and folders the summary names.
const NAMED: usize = 7;

/// A report, ready to be printed in any format.
pub struct Digest<'a> {
    pub(super) report: &'a Report<'a>,
    pub(super) unreadable: &'a [Unreadable],
    /// The folder that holds every test, with its slash. Paths are shown without it.
    pub(super) folder: &'a str,
    /// Whether the changes are between the outputs of two compilers, and not between two sets of checks.
    pub(super) is_of_compilers: bool,
}

/// A part of the report. Every format shows these, in the order of [`Digest::sections`].
pub(super) enum Section<'a> {
    /// The hand-written checks that start to fail.
    FailingChecks(Vec<FailingCheck<'a>>),
    FailingCommands(Vec<FailingCommand<'a>>),
    Totals,
    Losses(Vec<LostCoverage<'a>>),
    /// The changes whose data flow differs, and a note on those that were not looked at.
    Flow(Vec<Entry<'a>>, String),
    Outliers,
    Groups(Vec<&'a Group<'a>>),
    Ungrouped(Vec<Entry<'a>>),
    /// The tests whose checks may differ for a reason of their own, each with that reason.
    EditedTests(Vec<(&'a str, &'static str)>),
}

impl Section<'_> {
    pub(super) fn heading(&self) -> String {
        match self {
            Self::Totals | Self::Outliers => String::new(),
            Self::Losses(losses) if losses.is_empty() => "Lost coverage: none".into(),
            Self::Losses(losses) => format!(
                "Lost coverage: {}",
                count(
                    losses.iter().map(|loss| &loss.test.path).unique().count(),
                    "test"
                )
            ),
            Self::FailingChecks(checks) => format!(
                "Hand-written checks that start to fail: {}",
                number(checks.len())
            ),
            Self::FailingCommands(commands) => {
                format!("Commands that start to fail: {}", number(commands.len()))
            }
            Self::Flow(entries, _) if entries.is_empty() => "Data flow: no difference found".into(),
            Self::Flow(entries, _) => {
                format!("Data flow differs: {}", count(entries.len(), "change"))
            }
            Self::Groups(groups) if groups.iter().any(|group| group.is_worse()) => {
                "Largest groups, and those that make code worse".into()
            }
            Self::Groups(_) => "Largest groups".into(),
            Self::Ungrouped(entries) => format!("In no group: {}", count(entries.len(), "change")),
            Self::EditedTests(tests) => format!(
                "Tests whose code or RUN lines changed too: {}",
                number(tests.len())
            ),
        }
    }

    /// Whether `--stat` shows it too.
    pub(super) fn is_in_summary(&self) -> bool {
        matches!(
            self,
            Self::Totals | Self::Losses(_) | Self::Flow(..) | Self::Outliers
        )
    }
}

/// The sums of one figure.
pub(super) struct Total {
    pub(super) figure: Figure,
    pub(super) before: i64,
    pub(super) after: i64,
    /// In how many changes it grew and shrank.
    pub(super) spread: String,
}

impl Total {
    pub(super) fn growth(&self) -> i64 {
        self.after.saturating_sub(self.before)
    }

    pub(super) fn percentage(&self) -> String {
        match (self.before, self.growth()) {
            (0, _) | (_, 0) => String::new(),
            (before, growth) => format!("{:+.1}%", 100.0 * growth as f64 / before as f64),
        }
    }
}

/// A change that stands out for one figure.
pub(super) struct Outlier<'a> {
    pub(super) figure: Figure,
    pub(super) entry: Entry<'a>,
}

impl Outlier<'_> {
    pub(super) fn growth(&self) -> i64 {
        self.entry.change.growth(self.figure)
    }

    pub(super) fn course(&self) -> String {
        let change = self.entry.change;
        let [before, after] =
            [change.before, change.after].map(|figures| number(self.figure.of(&figures)));
        format!("{before} → {after}")
    }
}

impl<'a> Digest<'a> {
    /// Words a `report`, which leaves out the `unreadable` tests.
    pub fn new(report: &'a Report<'a>, unreadable: &'a [Unreadable]) -> Self {
        let mut folder = report
            .tests
            .first()
            .map_or_default(|test| folder_of(&test.path));
        for test in &report.tests {
            while !test.path.starts_with(folder) {
                folder = folder_of(&folder[..folder.len() - 1]);
            }
        }
        Self {
            report,
            unreadable,
            folder,
            is_of_compilers: false,
        }
    }

    /// Words a `report` on the outputs of two compilers, in which no checks have changed.
    pub fn of_compilers(report: &'a Report<'a>) -> Self {
        Self {
            is_of_compilers: true,
            ..Self::new(report, &[])
        }
    }

    pub(super) fn headline(&self) -> String {
        let (changes, tests) = (self.report.entries.len(), self.report.tests.len());
        let headline = match (tests, self.folder) {
            (0, _) if self.is_of_compilers => "No compared output differs".into(),
            (0, _) => "No checks have changed".into(),
            (_, "") => format!("{} in {}", count(changes, "change"), count(tests, "test")),
            (_, folder) => format!(
                "{} in {} of {folder}",
                count(changes, "change"),
                count(tests, "test")
            ),
        };
        match self.unreadable.len() {
            0 => headline,
            unread => format!(
                "{headline}, not counting {} that cannot be read",
                count(unread, "test")
            ),
        }
    }

    pub(super) fn path(&self, test: &'a Comparison) -> &'a str {
        &test.path[self.folder.len()..]
    }

    pub(super) fn place(&self, entry: Entry<'a>) -> String {
        let is_old = entry.change.kind == Kind::Removed && !self.is_of_compilers;
        format!(
            "{}:{}{}",
            self.path(entry.test),
            entry.change.line,
            if is_old { " of the old file" } else { "" }
        )
    }

    /// The kinds that occur, the most serious first.
    pub(super) fn kinds(&self) -> impl Iterator<Item = (Kind, usize)> {
        self.report
            .kinds
            .iter()
            .rev()
            .map(|(kind, changes)| (*kind, *changes))
    }

    /// The totals of the figures that apply.
    pub(super) fn totals(&self) -> Vec<Total> {
        let total = |&figure: &Figure| {
            let growths = self
                .report
                .entries
                .iter()
                .map(|entry| entry.change.growth(figure));
            let signs = growths.map(i64::signum).counts();
            let spread = [(1, "up"), (-1, "down")]
                .into_iter()
                .filter_map(|(sign, way)| Some(format!("{way} in {}", number(*signs.get(&sign)?))));
            Total {
                figure,
                before: figure.of(&self.report.before),
                after: figure.of(&self.report.after),
                spread: spread.collect_vec().join(", "),
            }
        };
        Figure::ALL
            .iter()
            .map(total)
            .filter(|total| total.before != 0 || total.after != 0)
            .collect()
    }

    pub(super) fn opcodes(&self) -> Vec<(&'a str, i64)> {
        self.report
            .opcode_growth()
            .into_iter()
            .take(NAMED)
            .collect()
    }

    /// The folders with the most changes, unless all are in one.
    pub(super) fn folders(&self) -> Vec<(&'a str, usize)> {
        let changes = self
            .report
            .entries
            .iter()
            .counts_by(|entry| folder_of(self.path(entry.test)));
        if changes.len() < 2 {
            return Vec::new();
        }
        let name = |folder: &'a str| folder.strip_suffix('/').unwrap_or("(top)");
        let folders = changes
            .into_iter()
            .map(|(folder, changes)| (name(folder), changes));
        folders
            .sorted_by_key(|&(folder, changes)| (Reverse(changes), folder))
            .take(NAMED)
            .collect()
    }

    /// The worst growth and the best gains, `each` at most for every figure.
    pub(super) fn outliers(&self, each: usize) -> [(&'static str, Vec<Outlier<'a>>); 2] {
        let rank = |ranking: fn(&Report<'a>, Figure) -> Vec<Entry<'a>>| {
            let mut outliers = Vec::new();
            // Reloads follow spills.
            for &figure in Figure::ALL
                .iter()
                .filter(|&&figure| figure != Figure::Reloads)
            {
                // One function would otherwise fill the list with its prefixes.
                let entries = ranking(self.report, figure).into_iter();
                let entries = entries.unique_by(|entry| (&entry.test.path, &entry.change.function));
                outliers.extend(entries.take(each).map(|entry| Outlier { figure, entry }));
            }
            outliers
        };
        [
            ("Worst growth", rank(Report::growth)),
            ("Best gains", rank(Report::gains)),
        ]
    }

    /// The two largest groups, then those that make code worse, and then the others.
    fn groups(&self) -> Vec<&'a Group<'a>> {
        let groups = self.report.groups.iter();
        groups
            .sorted_by_key(|group| (group.number > 2, group.number > 2 && !group.is_worse()))
            .collect()
    }

    /// The sections that have something to say.
    pub(super) fn sections(&self) -> Vec<Section<'a>> {
        let report = self.report;
        let edited = report
            .tests
            .iter()
            .filter_map(|test| Some((self.path(test), other_edits(test)?)));
        let unseen = report
            .entries
            .iter()
            .filter(|entry| entry.change.flow == Flow::UnknownTarget)
            .count();
        let unseen = (unseen > 0).then(|| {
            format!(
                "did not look at {} of an unknown target",
                count(unseen, "change")
            )
        });
        let (checks, commands) = findings::failures(report);
        let mut sections = vec![
            Section::FailingChecks(checks),
            Section::FailingCommands(commands),
            Section::Totals,
            Section::Losses(findings::losses(report)),
            Section::Flow(report.flow_differences(), unseen.unwrap_or_default()),
            Section::Outliers,
            Section::Groups(self.groups()),
            Section::Ungrouped(report.ungrouped()),
            Section::EditedTests(edited.collect()),
        ];
        sections.retain(|section| match section {
            Section::FailingChecks(checks) => !checks.is_empty(),
            Section::FailingCommands(commands) => !commands.is_empty(),
            Section::Totals | Section::Outliers => !report.entries.is_empty(),
            Section::Losses(_) => !report.tests.is_empty() && !self.is_of_compilers,
            Section::Flow(..) => report
                .entries
                .iter()
                .any(|entry| entry.change.flow != Flow::NotCompared),
            Section::Groups(groups) => !groups.is_empty(),
            Section::Ungrouped(entries) => !entries.is_empty(),
            Section::EditedTests(tests) => !tests.is_empty(),
        });
        sections
    }
}

pub(super) fn other_edits(test: &Comparison) -> Option<&'static str> {
    match (test.code_changed, test.runs_changed) {
        (true, true) => Some("code and RUN lines"),
        (true, false) => Some("code"),
        (false, true) => Some("RUN lines"),
        (false, false) => None,
    }
}

/// The counts of a group, and what it comes to.
pub(super) fn extent(group: &Group<'_>) -> String {
    let size = format!(
        "{} in {}",
        count(group.members.len(), "change"),
        count(group.tests, "test")
    );
    [size]
        .into_iter()
        .chain(growths(|figure| group.growth(figure)))
        .join(", ")
}

/// A phrase such as `instructions +3` for each figure that has changed.
pub(super) fn growths(growth: impl Fn(Figure) -> i64) -> Vec<String> {
    let changed = Figure::ALL
        .iter()
        .map(|&figure| (figure, growth(figure)))
        .filter(|(_, by)| *by != 0);
    changed
        .map(|(figure, by)| format!("{} {}", figure.name(), signed(by)))
        .collect()
}

fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or_default(|slash| slash + 1)]
}

pub(super) fn signed(value: i64) -> String {
    format!("{}{}", if value > 0 { "+" } else { "" }, number(value))
}

#[cfg(test)]
mod tests {
    #[test]
    fn thousands_are_parted() {
        let numbers = [0, 999, 1000, -123, -1234, 1_234_567].map(super::signed);
        assert_eq!(
            numbers,
            ["0", "+999", "+1,000", "-123", "-1,234", "+1,234,567"]
        );
    }
}
