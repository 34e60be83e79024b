//! The report for a terminal.

use std::fmt::Display;

use anstream::adapter::strip_str;
use anstyle::Style;
use itertools::Itertools;
use recheck_base::wording::{clip, count, number, printable};

use super::digest::{self, Digest, Outlier, Section, signed};
use super::excerpt::{self, DiffLine};
use super::findings::{FailingCheck, LostCoverage};
use super::style::{BOLD, CYAN, GREEN, RED, YELLOW};
use crate::wording;
use crate::{Difference, Entry, Group, Piece};

const DIM: Style = Style::new().dimmed();

/// The summary is made to fit this many lines and, as far as names allow, columns.
const SCREEN_LINES: usize = 48;
const SCREEN_COLUMNS: usize = 110;
const OUTLIER_LINES: usize = 10;
const EXAMPLE_LINES: usize = 4;
const FAILURE_LINES: usize = 10;
/// How many rows a list has on the first screen, and below it.
const FEW: usize = 3;
const SOME: usize = 15;

pub(super) fn report(digest: &Digest<'_>, shows_all: bool) -> String {
    let mut page = Page::new(digest);
    for section in digest.sections() {
        page.section(&section, shows_all);
    }
    page.finish()
}

pub(super) fn summary(digest: &Digest<'_>) -> String {
    let mut page = Page::new(digest);
    for section in digest
        .sections()
        .iter()
        .filter(|section| section.is_in_summary())
    {
        page.section(section, false);
    }
    page.finish()
}

/// Every change of a group or, for 0, of no group.
pub(super) fn group(digest: &Digest<'_>, number: usize) -> Option<String> {
    let mut page = Page::new(digest);
    let groups = &digest.report.groups;
    let entries = match number.checked_sub(1) {
        None => digest.report.ungrouped(),
        Some(index) => {
            let group = groups.get(index)?;
            page.group_heading(group);
            group.members.clone()
        }
    };
    for entry in entries {
        page.line("");
        page.line(page.name(entry));
        page.comment(entry, "", usize::MAX);
        page.line(edit(entry));
        for line in excerpt::whole(&entry.change.rows()) {
            page.line(diff_line(&line, usize::MAX));
        }
    }
    Some(page.finish())
}

struct Page<'a> {
    digest: &'a Digest<'a>,
    lines: Vec<String>,
}

impl<'a> Page<'a> {
    fn new(digest: &'a Digest<'a>) -> Self {
        let lines = vec![paint(BOLD, printable(&digest.headline()))];
        Self { digest, lines }
    }

    fn section(&mut self, section: &Section<'a>, shows_all: bool) {
        let [few, some] = [FEW, SOME].map(|rows| if shows_all { usize::MAX } else { rows });
        let heading = section.heading();
        match section {
            Section::FailingChecks(checks) => {
                self.heading(paint(RED, heading), "");
                self.list(checks, some, Self::failing_check);
            }
            Section::FailingCommands(commands) => {
                self.heading(paint(RED, heading), "");
                self.list(commands, some, |page, failing| {
                    page.line(printable(&format!(
                        "  {}:{}  {}",
                        page.digest.path(failing.test),
                        failing.line,
                        failing.message
                    )));
                    page.line(format!("    {}", printable(failing.command)));
                });
            }
            Section::Totals => {
                if self.lines.len() > 1 {
                    self.heading("Totals", "");
                }
                self.totals();
            }
            Section::Flow(entries, note) => {
                self.heading(
                    paint(if entries.is_empty() { BOLD } else { RED }, heading),
                    note,
                );
                self.list(entries, few.saturating_mul(2), Self::flow);
            }
            Section::Losses(losses) => self.losses(&heading, losses, few),
            Section::Outliers => self.outliers(few),
            Section::Groups(groups) => {
                self.heading(heading, "`--group N` opens one");
                self.groups(groups, some);
            }
            Section::Ungrouped(entries) => {
                self.heading(heading, "`--group 0` opens them");
                self.list(entries, some, |page, &entry| {
                    page.line(format!("  {}", page.name(entry)));
                    page.comment(entry, "      ", SCREEN_COLUMNS - 8);
                    page.line(format!("      {}", edit(entry)));
                });
            }
            Section::EditedTests(tests) => {
                self.heading(heading, "marked * above");
                self.list(tests, some, |page, (path, what)| {
                    page.line(format!("  {}  {}", printable(path), paint(DIM, what)))
                });
            }
        }
    }

    /// Shows an example of each group for as long as the first screen has room. Of `rows` more, only those
    /// that make code worse have one.
    fn groups(&mut self, groups: &[&Group<'a>], rows: usize) {
        let mut groups = groups.iter().peekable();
        let has_room = |page: &Page<'_>| {
            rows == usize::MAX || page.lines.len() + 2 + EXAMPLE_LINES <= SCREEN_LINES
        };
        while let Some(group) = groups.next_if(|group| group.number <= 2 || has_room(self)) {
            self.group_heading(group);
            if group.kind.has_both_sides() {
                self.example(group.members[0]);
            }
        }
        let groups = groups.collect_vec();
        if !groups.is_empty() {
            self.heading("More groups", "");
            self.list(&groups, rows, |page, group| {
                page.group_heading(group);
                if group.is_worse() {
                    page.example(group.members[0]);
                }
            });
        }
    }

    fn failing_check(&mut self, check: &FailingCheck<'a>) {
        let place = printable(&format!("{}:{}", self.digest.path(check.test), check.line));
        self.line(format!(
            "  {}  {}",
            paint(BOLD, place),
            printable(&clip(check.text, SCREEN_COLUMNS))
        ));
        if let Some(entry) = check.entry {
            self.excerpt(
                entry,
                &excerpt::from_word(&entry.change.rows(), check.opcode(), FAILURE_LINES),
            );
        }
    }

    fn flow(&mut self, &entry: &Entry<'a>) {
        let mut suspects = entry
            .change
            .suspects()
            .into_iter()
            .flatten()
            .map(|line| code(&line, 48));
        self.line(format!("  {}  {}", self.name(entry), suspects.join(" → ")));
    }

    fn finish(self) -> String {
        self.lines
            .iter()
            .flat_map(|line| [line.trim_end(), "\n"])
            .collect()
    }

    fn line(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    fn heading(&mut self, heading: impl Display, hint: &str) {
        self.line("");
        let hint = if hint.is_empty() {
            String::new()
        } else {
            paint(DIM, format!("({hint})"))
        };
        self.line(format!("{}  {hint}", paint(BOLD, heading)));
    }

    fn list<T>(&mut self, items: &[T], limit: usize, write: impl Fn(&mut Self, &T)) {
        for item in items.iter().take(limit) {
            write(self, item);
        }
        if items.len() > limit {
            self.line(paint(
                DIM,
                format!("  and {} more", number(items.len() - limit)),
            ));
        }
    }

    fn totals(&mut self) {
        let digest = self.digest;
        let kinds = digest
            .kinds()
            .map(|(kind, changes)| format!("{} {}", kind.name(), paint(BOLD, number(changes))));
        self.line(format!("  {:13} {}", "by kind", kinds.format(" · ")));
        let folder =
            |(folder, changes)| format!("{} {}", printable(folder), paint(BOLD, number(changes)));
        self.fitting("by folder", digest.folders().into_iter().map(folder));
        let totals = digest.totals();
        let width = totals
            .iter()
            .map(|total| number(total.before.max(total.after)).len())
            .max()
            .unwrap_or(0);
        for total in totals {
            let growth = format!("{:>7} {:>7}", signed(total.growth()), total.percentage());
            self.line(format!(
                "  {:13} {:>width$} → {:>width$} {}  {}",
                total.figure.name(),
                number(total.before),
                number(total.after),
                paint(trend(total.growth()), growth),
                total.spread
            ));
        }
        let opcode = |(opcode, by): (&str, i64)| {
            format!("{} {}", code(opcode, 32), paint(trend(by), signed(by)))
        };
        self.fitting("opcodes", digest.opcodes().into_iter().map(opcode));
    }

    /// As many of the items as fit on one line.
    fn fitting(&mut self, label: &str, mut items: impl Iterator<Item = String>) {
        let Some(first) = items.next() else { return };
        let mut line = format!("  {label:13} {first}");
        for item in items {
            let longer = format!("{line} · {item}");
            if strip_str(&longer).to_string().chars().count() > SCREEN_COLUMNS {
                break;
            }
            line = longer;
        }
        self.line(line);
    }

    fn losses(&mut self, heading: &str, losses: &[LostCoverage<'_>], rows: usize) {
        let style = if losses.is_empty() { BOLD } else { RED.bold() };
        self.heading(paint(style, heading), "");
        let width = rows.saturating_mul(16);
        self.list(losses, rows.saturating_mul(2), |page, loss| {
            let mut line = format!(
                "  {}  {}",
                printable(page.digest.path(loss.test)),
                printable(&clip(&loss.cause, width.saturating_mul(2)))
            );
            if !loss.functions.is_empty() {
                line += &format!(": {}", code(&loss.functions.join(", "), width));
            }
            page.line(line);
        });
    }

    fn outliers(&mut self, rows: usize) {
        let lists = self.digest.outliers(1).map(|(_, outliers)| outliers.len());
        let fitting = (OUTLIER_LINES / (lists[0] + lists[1]).max(1)).clamp(1, FEW);
        let each = if rows == FEW { fitting } else { rows };
        for (heading, outliers) in self.digest.outliers(each) {
            let width = outliers
                .iter()
                .map(|outlier| outlier.course().chars().count())
                .max();
            let Some(width) = width else { continue };
            let is_edited =
                |outlier: &Outlier<'_>| digest::other_edits(outlier.entry.test).is_some();
            let legend = if outliers.iter().any(is_edited) {
                "* the test's code or RUN lines changed too"
            } else {
                ""
            };
            self.heading(heading, legend);
            for outlier in outliers {
                let growth = paint(
                    trend(outlier.growth()),
                    format!("{:>6}", signed(outlier.growth())),
                );
                let name = self.name(outlier.entry);
                self.line(format!(
                    "{growth} {:13} {:width$}  {name}",
                    outlier.figure.name(),
                    outlier.course()
                ));
            }
        }
    }

    fn group_heading(&mut self, group: &Group<'_>) {
        let number = paint(YELLOW.bold(), format!("{:>3}", group.number));
        self.line(format!(
            "{number}  {}  {}",
            title(group.title),
            paint(DIM, format!("({})", digest::extent(group)))
        ));
    }

    fn example(&mut self, entry: Entry<'a>) {
        self.excerpt(
            entry,
            &excerpt::sample(&entry.change.rows(), entry.change.title(), EXAMPLE_LINES),
        );
    }

    fn excerpt(&mut self, entry: Entry<'a>, lines: &[DiffLine<'_>]) {
        self.line(format!("     {}", self.name(entry)));
        self.comment(entry, "     ", SCREEN_COLUMNS - 8);
        for line in lines {
            self.line(format!("     {}", diff_line(line, SCREEN_COLUMNS - 8)));
        }
    }

    fn comment(&mut self, entry: Entry<'a>, indent: &str, width: usize) {
        if let Some(comment) = &entry.change.comment {
            self.line(paint(
                YELLOW,
                format!("{indent}; {}", printable(&clip(comment, width))),
            ));
        }
    }

    fn name(&self, entry: Entry<'a>) -> String {
        let mark = if digest::other_edits(entry.test).is_some() {
            " *"
        } else {
            ""
        };
        let prefixes = clip(&entry.change.prefixes.join(","), 20);
        let place = format!("{prefixes}  {}{mark}", self.digest.place(entry));
        format!(
            "{}  {}",
            printable(&clip(&entry.change.function, 40)),
            paint(DIM, printable(&place))
        )
    }
}

fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

fn trend(growth: i64) -> Style {
    match growth {
        ..0 => GREEN,
        0 => Style::new(),
        1.. => RED,
    }
}

fn code(text: &str, width: usize) -> String {
    paint(CYAN, printable(&clip(text, width)))
}

fn title(title: &str) -> String {
    let part = |(text, is_code)| {
        if is_code {
            format!("`{}`", code(text, 32))
        } else {
            printable(text)
        }
    };
    wording::parts(title).map(part).collect()
}

fn edit(entry: Entry<'_>) -> String {
    let growths = digest::growths(|figure| entry.change.growth(figure));
    let lines = (entry.change.size > 0).then(|| count(entry.change.size, "line"));
    let extent = lines.into_iter().chain(growths).join(", ");
    let extent = if extent.is_empty() {
        extent
    } else {
        paint(DIM, format!("({extent})"))
    };
    format!("{}  {extent}", title(entry.change.title()))
}

/// A line that is too long loses its start first, if its differences would be cut off.
fn diff_line(line: &DiffLine<'_>, width: usize) -> String {
    let colour = match line {
        DiffLine::Old(_) => RED,
        DiffLine::New(_) => GREEN,
        DiffLine::Same(_) | DiffLine::Ellipsis => DIM,
    };
    let (sign, pieces) = line.sign_and_pieces();
    let length = |pieces: &[Piece]| {
        pieces
            .iter()
            .map(|piece| piece.text.chars().count())
            .sum::<usize>()
    };
    let first = pieces
        .iter()
        .position(|piece| piece.difference == Difference::Changed);
    let lead = length(&pieces[..first.unwrap_or(0)]);
    let mut skip = lead
        .saturating_sub(width / 2)
        .min(length(pieces).saturating_sub(width));
    let mut shown = paint(colour, sign) + if skip > 0 { " …" } else { " " };
    let mut room = width;
    for piece in pieces {
        let text: String = piece.text.chars().skip(skip).collect();
        skip = skip.saturating_sub(piece.text.chars().count());
        let style = match piece.difference {
            Difference::None => Style::new(),
            Difference::Changed => colour.bold(),
            _ => colour,
        };
        shown += &paint(style, printable(&clip(&text, room)));
        room = room.saturating_sub(text.chars().count());
        if room == 0 {
            break;
        }
    }
    shown
}
