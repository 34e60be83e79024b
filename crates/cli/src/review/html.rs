//! The report as one page that needs nothing else.
//!
//! The summary is written here. The changes are data, of which the script shows only those in view.

mod data;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use recheck::review::{Entry, Group};

use super::digest::{self, Digest, Outlier, number, signed};
use super::excerpt::{self, DiffLine};
use crate::style::printable;

const STYLE: &str = include_str!("html/page.css");
const SCRIPT: &str = include_str!("html/page.js");
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

const OUTLIERS: usize = 3;
/// How many groups and losses show before the rest is unfolded.
const UNFOLDED: usize = 6;
const EXAMPLE_LINES: usize = 6;

pub(super) fn report(digest: &Digest<'_>) -> serde_json::Result<String> {
    let headline = printable(&digest.headline());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (headline) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header { p.muted { "recheck review" } h1 { (headline) } }
                @for test in digest.unreadable { p.up { (printable(&digest::explain(test))) } }
                @if !digest.report.entries.is_empty() {
                    (totals(digest))
                    (losses(digest))
                    (outliers(digest))
                    section #charts {}
                    (groups(digest))
                    (browser(digest))
                    script #changes type="application/json" { (data::changes(digest)?) }
                    script #rows type="application/jsonl" { (data::rows(digest)?) }
                    script { (PreEscaped(SCRIPT)) }
                }
                (edited_tests(digest))
            }
        }
    };
    Ok(page.into_string() + "\n")
}

fn totals(digest: &Digest<'_>) -> Markup {
    html! {
        section {
            div.kinds {
                @for (kind, changes) in digest.kinds() {
                    button.kind.(kind.name()) data-kind=(kind.name()) style={ "flex-grow:" (changes) } {
                        b { (number(changes)) } " " (kind.name())
                    }
                }
            }
            p.muted { (digest::CAVEAT) }
            div.totals {
                @for total in digest.totals() {
                    div.card {
                        div.muted { (total.figure.name()) }
                        div.figure { (growth(total.growth())) " " small.muted { (total.percentage()) } }
                        div { (number(total.before)) " → " (number(total.after)) }
                        div.muted { (total.spread) }
                    }
                }
            }
            @if let opcodes @ [_, ..] = &digest.opcodes()[..] {
                p.list {
                    span.muted { "opcodes" }
                    @for (opcode, by) in opcodes { span { code { (printable(opcode)) } " " (growth(*by)) } }
                }
            }
            @if let folders @ [_, ..] = &digest.folders()[..] {
                p.list {
                    span.muted { "by folder" }
                    @for (folder, changes) in folders { span { (printable(folder)) " " b { (number(changes)) } } }
                }
            }
        }
    }
}

fn losses(digest: &Digest<'_>) -> Markup {
    let losses = digest.losses();
    html! {
        section {
            h2.up[!losses.is_empty()] { (digest::loss_heading(&losses)) }
            (folded("losses", &losses, |loss| html! {
                p.clipped {
                    button.link data-kind="removed" data-path=(printable(digest.path(loss.test))) { (printable(digest.path(loss.test))) }
                    " " span.muted { (printable(&loss.cause)) ": " }
                    code { (printable(&loss.functions.join(", "))) }
                }
            }))
        }
    }
}

fn outliers(digest: &Digest<'_>) -> Markup {
    let row = |outlier: &Outlier<'_>| {
        html! {
            tr {
                td.number { (growth(outlier.growth())) }
                td { (outlier.figure.name()) }
                td.muted { (outlier.course()) }
                td.clipped { (link(digest, outlier.entry)) }
            }
        }
    };
    html! {
        section.columns {
            @for (heading, outliers) in digest.outliers(OUTLIERS) {
                @if !outliers.is_empty() {
                    div { h2 { (heading) } table.outliers { @for outlier in &outliers { (row(outlier)) } } }
                }
            }
        }
    }
}

fn groups(digest: &Digest<'_>) -> Markup {
    let card = |group: &&Group<'_>| {
        html! {
            div.card.group.(group.kind.name()) {
                button.link data-group=(group.number) { b { (group.number) ". " } (title(group.title)) }
                div.muted { (digest::extent(group)) }
                pre { @for line in excerpt::sample(&group.members[0].change.rows(), group.title, EXAMPLE_LINES) { (diff_line(&line)) } }
                div.clipped { (link(digest, group.members[0])) }
            }
        }
    };
    // What is added or removed makes no edit, and the summary leads to it.
    let edits = digest
        .report
        .groups
        .iter()
        .filter(|group| group.kind.has_both_sides());
    let edits: Vec<_> = edits.collect();
    let ungrouped = digest.report.ungrouped().len();
    html! {
        section {
            h2 { "Groups" }
            (folded("columns", &edits, card))
            p { button.link data-group="0" { (digest::count(ungrouped, "change")) " in no group" } }
        }
    }
}

fn browser(digest: &Digest<'_>) -> Markup {
    html! {
        section #browser {
            h2 { "Old and new" }
            form #filter {
                select name="kind" aria-label="Kind" {
                    option value="" { "Every kind" }
                    @for (kind, _) in digest.kinds() { option { (kind.name()) } }
                }
                select name="group" aria-label="Group" {
                    option value="" { "Every group" }
                    option value="0" { "In no group" }
                    @for group in &digest.report.groups {
                        option value=(group.number) { (group.number) ". " (printable(&digest::clip(group.title, 60))) }
                    }
                }
                input name="path" type="search" placeholder="Path" aria-label="Path";
                input name="function" type="search" placeholder="Function" aria-label="Function";
                button type="reset" { "Clear" }
                output #count .muted {}
            }
            div #list {}
            button #more { "Show more" }
        }
    }
}

fn edited_tests(digest: &Digest<'_>) -> Markup {
    let tests = digest.edited_tests();
    html! {
        @if !tests.is_empty() {
            section {
                h2 { (digest::EDITED_TESTS) }
                (folded("edited", &tests, |(path, what)| html! {
                    p { button.link data-path=(printable(path)) { (printable(path)) } " " span.muted { (what) } }
                }))
            }
        }
    }
}

fn folded<T>(class: &str, items: &[T], show: impl Fn(&T) -> Markup) -> Markup {
    let (first, rest) = items.split_at(items.len().min(UNFOLDED));
    html! {
        div.(class) { @for item in first { (show(item)) } }
        @if !rest.is_empty() {
            details {
                summary { (number(rest.len())) " more" }
                div.(class) { @for item in rest { (show(item)) } }
            }
        }
    }
}

fn link(digest: &Digest<'_>, entry: Entry<'_>) -> Markup {
    let (function, path) = (
        printable(&entry.change.function),
        printable(digest.path(entry.test)),
    );
    html! {
        button.link data-path=(path) data-function=(function) { code { (function) } }
        " " span.muted { (entry.change.prefixes.join(", ")) " · " (path) }
    }
}

fn growth(by: i64) -> Markup {
    html! { span.up[by > 0].down[by < 0] { (signed(by)) } }
}

fn title(title: &str) -> Markup {
    html! {
        @for (text, is_code) in digest::title_parts(title) {
            @if is_code { code { (printable(text)) } } @else { (text) }
        }
    }
}

fn diff_line(line: &DiffLine<'_>) -> Markup {
    let (sign, pieces) = line.sign_and_pieces();
    html! {
        div.old[sign == '-'].new[sign == '+'] {
            (sign) " "
            @for piece in pieces { span.(data::class_of(piece.difference)) { (printable(&piece.text)) } }
        }
    }
}
