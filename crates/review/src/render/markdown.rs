//! The report as a comment on a pull request.

use itertools::Itertools;
use recheck_base::wording::{clip, count, number, printable};

use super::digest::{self, Digest, Section, signed};
use super::excerpt::{self, DiffLine};
use super::findings::{FailingCheck, LostCoverage};
use crate::wording;
use crate::{Entry, Group};

/// GitHub takes 65,536 characters. Each list has its share of bytes, and these add up to less.
const SHORT_LIST: usize = 4_000;
const LONG_LIST: usize = 13_000;
const OUTLIERS: usize = 3;
const EXAMPLE_LINES: usize = 12;
const WIDTH: usize = 140;

pub(super) fn report(digest: &Digest<'_>) -> String {
    let mut page = format!("## {}\n\n", escape(&clip(&digest.headline(), WIDTH)));
    page += &list(SHORT_LIST / 2, digest.unreadable, |test| {
        format!("- {}\n", code(&test.to_string()))
    });
    for section in digest.sections() {
        let body = match &section {
            Section::FailingChecks(checks) => {
                list(2 * SHORT_LIST, checks, |check| failing_check(digest, check))
            }
            Section::FailingCommands(commands) => list(SHORT_LIST, commands, |failing| {
                let place = code(&format!("{}:{}", digest.path(failing.test), failing.line));
                folded(
                    &format!("{place} {}", escape(&clip(failing.message, WIDTH))),
                    &fenced("sh", &(printable(failing.command) + "\n")),
                )
            }),
            Section::Totals => totals(digest),
            Section::Flow(entries, note) => {
                let note = if note.is_empty() {
                    String::new()
                } else {
                    format!("The review {note}.\n\n")
                };
                note + &list(SHORT_LIST, entries, |&entry| {
                    let mut suspects = entry
                        .change
                        .suspects()
                        .into_iter()
                        .flatten()
                        .map(|line| code(&line));
                    format!("- {}: {}\n", name(digest, entry), suspects.join(" → "))
                })
            }
            Section::Losses(rows) => losses(digest, rows),
            Section::Outliers => outliers(digest),
            Section::Groups(groups) => list(LONG_LIST, groups, |group| folded_group(digest, group)),
            Section::Ungrouped(entries) => list(LONG_LIST, entries, |&entry| {
                let summary = format!(
                    "{}: {}",
                    code(&entry.change.function),
                    title(entry.change.title())
                );
                folded(&summary, &example(digest, entry))
            }),
            Section::EditedTests(tests) => {
                let rows = list(SHORT_LIST, tests, |(path, what)| {
                    format!("- {}: {what}\n", code(path))
                });
                folded(&count(tests.len(), "test"), &rows)
            }
        };
        if !section.heading().is_empty() {
            page += &format!("### {}\n\n", section.heading());
        }
        page += &body;
    }
    page
}

/// As many of the items as fit into `budget` bytes, and how many do not.
fn list<T>(budget: usize, items: &[T], write: impl Fn(&T) -> String) -> String {
    let mut text = String::new();
    for (index, item) in items.iter().enumerate() {
        let item = write(item);
        if text.len() + item.len() > budget {
            text += &format!("\nAnd {} more.\n", number(items.len() - index));
            break;
        }
        text += &item;
    }
    if text.is_empty() { text } else { text + "\n" }
}

fn totals(digest: &Digest<'_>) -> String {
    let mut kinds = digest
        .kinds()
        .map(|(kind, changes)| format!("**{}** {}", number(changes), kind.name()));
    let mut text = format!("{}. {}\n\n", kinds.join(" · "), digest::CAVEAT);
    let totals = digest.totals();
    if !totals.is_empty() {
        text += "| | before | after | change | | |\n|---|--:|--:|--:|--:|---|\n";
        text += &list(SHORT_LIST / 4, &totals, |total| {
            let numbers = [
                number(total.before),
                number(total.after),
                signed(total.growth()),
                total.percentage(),
            ];
            format!(
                "| {} | {} | {} |\n",
                total.figure.name(),
                numbers.join(" | "),
                total.spread
            )
        });
    }
    let opcodes = digest.opcodes();
    if !opcodes.is_empty() {
        let mut opcodes = opcodes
            .iter()
            .map(|(opcode, by)| format!("{} {}", code(&clip(opcode, 32)), signed(*by)));
        text += &format!("Opcodes: {}\n\n", opcodes.join(", "));
    }
    let folders = digest.folders();
    if !folders.is_empty() {
        let mut folders = folders
            .iter()
            .map(|(folder, changes)| format!("{} {}", code(&clip(folder, 48)), number(changes)));
        text += &format!("By folder: {}\n\n", folders.join(", "));
    }
    text
}

fn losses(digest: &Digest<'_>, losses: &[LostCoverage<'_>]) -> String {
    list(SHORT_LIST, losses, |loss| {
        let functions =
            (!loss.functions.is_empty()).then(|| format!(": {}", code(&loss.functions.join(", "))));
        let functions = functions.unwrap_or_default();
        format!(
            "- {}, {}{functions}\n",
            code(digest.path(loss.test)),
            escape(&clip(&loss.cause, WIDTH))
        )
    })
}

fn outliers(digest: &Digest<'_>) -> String {
    let mut text = String::new();
    for (heading, outliers) in digest
        .outliers(OUTLIERS)
        .iter()
        .filter(|(_, outliers)| !outliers.is_empty())
    {
        text += &format!("### {heading}\n\n| | | | function |\n|--:|---|---|---|\n");
        text += &list(SHORT_LIST, outliers, |outlier| {
            let (growth, name) = (signed(outlier.growth()), name(digest, outlier.entry));
            format!(
                "| {growth} | {} | {} | {name} |\n",
                outlier.figure.name(),
                outlier.course()
            )
        });
    }
    text
}

fn folded_group(digest: &Digest<'_>, group: &Group<'_>) -> String {
    let summary = format!(
        "<b>{}.</b> {} ({})",
        group.number,
        title(group.title),
        digest::extent(group)
    );
    folded(&summary, &example(digest, group.members[0]))
}

fn folded(summary: &str, body: &str) -> String {
    format!(
        "<details><summary>{summary}</summary>\n\n{}\n\n</details>\n",
        body.trim_end()
    )
}

fn excerpt(digest: &Digest<'_>, entry: Entry<'_>, lines: &[DiffLine<'_>]) -> String {
    let mut diff = String::new();
    for line in lines {
        let (sign, pieces) = line.sign_and_pieces();
        let text: String = pieces.iter().map(|piece| &*piece.text).collect();
        diff += &format!("{sign} {}\n", clip(&printable(&text), WIDTH));
    }
    let comment = entry
        .change
        .comment
        .as_ref()
        .map_or_default(|comment| format!("> {}\n\n", escape(comment)));
    format!(
        "{}\n\n{comment}{}",
        name(digest, entry),
        fenced("diff", &diff)
    )
}

fn example(digest: &Digest<'_>, entry: Entry<'_>) -> String {
    excerpt(
        digest,
        entry,
        &excerpt::sample(&entry.change.rows(), entry.change.title(), EXAMPLE_LINES),
    )
}

fn failing_check(digest: &Digest<'_>, check: &FailingCheck<'_>) -> String {
    let summary = format!(
        "{} {}",
        code(&format!("{}:{}", digest.path(check.test), check.line)),
        code(check.text)
    );
    let Some(entry) = check.entry else {
        return format!("\n{summary}\n\n");
    };
    let rows = entry.change.rows();
    folded(
        &summary,
        &excerpt(
            digest,
            entry,
            &excerpt::from_word(&rows, check.opcode(), EXAMPLE_LINES),
        ),
    )
}

/// The fence is longer than any run of backticks within it.
fn fenced(language: &str, lines: &str) -> String {
    let longest = lines.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}{language}\n{lines}{fence}")
}

fn name(digest: &Digest<'_>, entry: Entry<'_>) -> String {
    let [function, prefixes, place] = [
        &entry.change.function,
        &entry.change.prefixes.join(","),
        &digest.place(entry),
    ]
    .map(|text| code(text));
    let edits = digest::other_edits(entry.test).map(|what| format!(", whose {what} changed"));
    format!(
        "{function} ({prefixes}) in {place}{}",
        edits.unwrap_or_default()
    )
}

fn title(title: &str) -> String {
    let part = |(text, is_code)| if is_code { code(text) } else { escape(text) };
    wording::parts(title).map(part).collect()
}

/// Backticks would not work in a `<summary>`. Within `<code>`, GitHub links no `@name` and no `#1`.
fn code(text: &str) -> String {
    format!("<code>{}</code>", escape(&clip(text, WIDTH)))
}

/// Entities mean the same in Markdown, in a table and in HTML.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(text).chars() {
        let is_inside_word = c == '_' && escaped.ends_with(char::is_alphanumeric);
        if "&<>`*_~[]|\\$@#".contains(c) && !is_inside_word {
            escaped += &format!("&#{};", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}
