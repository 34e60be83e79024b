//! The report as one page that needs nothing else.
//!
//! This is only its frame. The script fills in each section from the data, for the tests that the filter leaves.

mod data;

use maud::{DOCTYPE, Html, html};
use recheck_base::wording::{clip, printable};

use super::digest::{self, Digest, Section};

const STYLE: &str = include_str!("html/page.css");
/// In the order in which they use each other.
const SCRIPTS: [&str; 4] = [
    include_str!("html/view.js"),
    include_str!("html/changes.js"),
    include_str!("html/summary.js"),
    include_str!("html/page.js"),
];
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub(super) fn report(digest: &Digest<'_>) -> serde_json::Result<String> {
    let headline = printable(&digest.headline());
    let sections = digest.sections();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (headline) }
                style { (Html::from_already_escaped_const(STYLE)) }
            }
            body {
                @if !sections.is_empty() { (filter(digest)) }
                h1 #headline tabindex="-1" { (headline) }
                @for test in digest.unreadable { p.up { (printable(&test.to_string())) } }
                @if !sections.is_empty() {
                    @for section in &sections { section data-section=(name(section)) {} }
                    (browser())
                    script #report type="application/json" { (data::report(digest, &sections)?) }
                    script #rows type="application/jsonl" { (data::rows(digest)?) }
                    script { @for script in SCRIPTS { (Html::from_already_escaped_const(script)) } }
                }
            }
        }
    };
    Ok(page.into_string() + "\n")
}

/// The function of the script that fills a section.
fn name(section: &Section<'_>) -> &'static str {
    match section {
        Section::FailingChecks(_) => "failingChecks",
        Section::FailingCommands(_) => "failingCommands",
        Section::Totals => "totals",
        Section::Losses(_) => "losses",
        Section::Flow(..) => "flow",
        Section::Outliers => "outliers",
        Section::Groups(_) => "groups",
        Section::Ungrouped(_) => "ungrouped",
        Section::EditedTests(_) => "editedTests",
    }
}

fn filter(digest: &Digest<'_>) -> Html {
    html! {
        form #filter role="search" autocomplete="off" {
            input name="path" type="search" placeholder="Folder, path or path:line" aria-label="Path";
            input name="function" type="search" placeholder="Function" aria-label="Function";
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
            a href="#" { "Clear" }
            a #count {}
        }
    }
}

fn browser() -> Html {
    html! {
        section #browser {
            h2 #opened tabindex="-1" { "Old and new" }
            p.list.key {
                span.old { span.changed { "old" } }
                span.new { span.changed { "new" } }
                span.moved { "moved" }
                span.renamed { "another register or name" }
                span.suspect { "the data flow first differs" }
            }
            p.muted { (digest::CAVEAT) }
            div #list {}
            button #more { "Show more" }
        }
    }
}
