//! The report as a comment on a pull request.

use itertools::Itertools;
use recheck::review::{Entry, Group};

use super::digest::{self, Digest, clip, count, number, signed};
use super::excerpt;
use crate::style::printable;

/// GitHub takes 65,536 characters. Each list has its share of bytes, and these add up to less.
const SHORT_LIST: usize = 4_000;
const LONG_LIST: usize = 18_000;
const OUTLIERS: usize = 3;
const EXAMPLE_LINES: usize = 12;
const WIDTH: usize = 140;

pub(super) fn report(digest: &Digest<'_>) -> String {
    let report = digest.report;
    let mut page = format!("## {}\n\n", escape(&clip(&digest.headline(), WIDTH)));
    page += &list(SHORT_LIST / 2, digest.unreadable, |test| {
        format!("- {}\n", code(&digest::explain(test)))
    });
    if !report.entries.is_empty() {
        page += &totals(digest);
        page += &losses(digest);
        page += &outliers(digest);
    }
    if !report.groups.is_empty() {
        page += "### Largest groups\n\n";
        page += &list(LONG_LIST, &report.groups, |group| {
            folded_group(digest, group)
        });
    }
    let ungrouped = report.ungrouped();
    if !ungrouped.is_empty() {
        page += &format!("### In no group: {}\n\n", count(ungrouped.len(), "change"));
        page += &list(LONG_LIST, &ungrouped, |&entry| {
            let summary = format!(
                "{}: {}",
                code(&entry.change.function),
                title(entry.change.title())
            );
            folded(&summary, &example(digest, entry))
        });
    }
    let edited = digest.edited_tests();
    if !edited.is_empty() {
        let tests = list(SHORT_LIST, &edited, |(path, what)| {
            format!("- {}: {what}\n", code(path))
        });
        page += &format!("### {}\n\n", digest::EDITED_TESTS);
        page += &folded(&count(edited.len(), "test"), &tests);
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

fn losses(digest: &Digest<'_>) -> String {
    let losses = digest.losses();
    let rows = list(SHORT_LIST, &losses, |loss| {
        let functions = code(&loss.functions.join(", "));
        format!(
            "- {}, {}: {functions}\n",
            code(digest.path(loss.test)),
            escape(&clip(&loss.cause, WIDTH))
        )
    });
    format!("### {}\n\n{rows}", digest::loss_heading(&losses))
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

/// The fence is longer than any run of backticks within it.
fn example(digest: &Digest<'_>, entry: Entry<'_>) -> String {
    let mut diff = String::new();
    for line in excerpt::sample(&entry.change.rows(), entry.change.title(), EXAMPLE_LINES) {
        let (sign, pieces) = line.sign_and_pieces();
        let text: String = pieces.iter().map(|piece| &*piece.text).collect();
        diff += &format!("{sign} {}\n", clip(&printable(&text), WIDTH));
    }
    let longest = diff.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{}\n\n{fence}diff\n{diff}{fence}", name(digest, entry))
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
    digest::title_parts(title).map(part).collect()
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
