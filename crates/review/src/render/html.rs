//! The report as one page that needs nothing else.
//!
//! The summary is written here. The changes are data, of which the script shows only those in view.

mod data;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use recheck_base::wording::{clip, number, printable};

use super::digest::{self, Digest, LostCoverage, Outlier, Section, signed};
use super::excerpt::{self, DiffLine};
use crate::wording::Phrase;
use crate::{Entry, Group};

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
                @for test in digest.unreadable { p.up { (printable(&test.to_string())) } }
                @for part in digest.sections() { (section(digest, &part)) }
                @if !digest.report.entries.is_empty() {
                    (browser(digest))
                    script #changes type="application/json" { (data::changes(digest)?) }
                    script #rows type="application/jsonl" { (data::rows(digest)?) }
                    script { (PreEscaped(SCRIPT)) }
                }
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

fn section(digest: &Digest<'_>, section: &Section<'_>) -> Markup {
    let heading = section.heading();
    html! {
        @match section {
            Section::Totals => (totals(digest)),
            Section::Losses(losses) => section {
                h2.up[!losses.is_empty()] { (heading) }
                (folded("losses", losses, |row| loss(digest, row)))
            },
            Section::Outliers => { (outliers(digest)) section #charts {} },
            Section::Groups(groups) => section {
                // What is added or removed makes no edit, and the summary leads to it.
                @let edits = Vec::from_iter(groups.iter().filter(|group| group.kind.has_both_sides()));
                h2 { (heading) }
                (folded("columns", &edits, |group| card(digest, group)))
            },
            Section::Ungrouped(_) => p { button.link data-group="0" { (heading) } },
            Section::EditedTests(tests) => section {
                h2 { (heading) }
                (folded("edited", tests, |(path, what)| html! {
                    p { button.link data-path=(printable(path)) { (printable(path)) } " " span.muted { (what) } }
                }))
            },
        }
    }
}

fn loss(digest: &Digest<'_>, loss: &LostCoverage<'_>) -> Markup {
    let path = printable(digest.path(loss.test));
    html! {
        p.clipped {
            button.link data-kind="removed" data-path=(path) { (path) }
            " " span.muted { (printable(&loss.cause)) ": " }
            code { (printable(&loss.functions.join(", "))) }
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

fn card(digest: &Digest<'_>, group: &Group<'_>) -> Markup {
    html! {
        div.card.group.(group.kind.name()) {
            button.link data-group=(group.number) { b { (group.number) ". " } (title(group.phrase())) }
            div.muted { (digest::extent(group)) }
            pre { @for line in excerpt::sample(&group.members[0].change.rows(), group.phrase(), EXAMPLE_LINES) { (diff_line(&line)) } }
            div.clipped { (link(digest, group.members[0])) }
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
                        option value=(group.number) { (group.number) ". " (printable(&clip(group.title, 60))) }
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

fn title(title: &Phrase) -> Markup {
    html! {
        @for (text, is_code) in title.parts().into_iter() {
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
