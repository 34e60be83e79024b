//! The HTML report, in a real headless Chromium.

use super::{HOSTILE, hostile, review, sample};
use crate::sandbox::{Ran, Sandbox};

/// What a test sees is logged, so a silent console cannot pass for a clean one.
const HELPERS: &str = r##"
const log = (what) => console.log(`seen: ${what}`);
const find = (selector) => document.querySelector(selector);
const logShown = () => log([...document.querySelectorAll("#list .change b")].map((name) => name.textContent).sort());
function enter(name, value) {
  const field = find(`#filter [name=${name}]`);
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  logShown();
}
async function navigate(action) {
  action();
  await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
  logShown();
}
const follow = (selector) => navigate(() => find(selector).click());
"##;

/// Opens the report at a `fragment`, runs `steps` in it, and gives every message on the console.
fn console(sandbox: &Sandbox, fragment: &str, steps: &str) -> Vec<String> {
    let page = review(sandbox, &["--output-format=html"]).exits(0).stdout;
    let page = page.replace(
        "</body>",
        &format!("<script type=module>{HELPERS}{steps}</script></body>"),
    );
    let page = sandbox.write("../report.html", page);

    let program = std::env::var("RECHECK_CHROMIUM").unwrap_or("chromium".into());
    let mut chromium = sandbox.command(&program);
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--enable-logging=stderr",
        "--window-size=480,800",
        "--virtual-time-budget=5000",
        "--dump-dom",
    ]);
    // It refuses to start its sandbox as root.
    chromium.args(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    chromium.arg(format!(
        "--user-data-dir={}",
        sandbox.outside("profile").display()
    ));
    let output = chromium
        .arg(format!("file://{}#{fragment}", page.display()))
        .output()
        .unwrap_or_else(|error| {
            panic!(
                "cannot run {program}: {error}; install Chromium, or name it in RECHECK_CHROMIUM"
            )
        });
    let message = |line: &str| {
        let (_, message) = line.split_once(":CONSOLE")?.1.split_once("] \"")?;
        Some(
            message
                .rsplit_once("\", source:")
                .map_or(message, |(text, _)| text)
                .to_owned(),
        )
    };
    Ran::from(output)
        .exits(0)
        .stderr
        .lines()
        .filter_map(message)
        .map(|text| text.trim_prefix("seen: ").to_owned())
        .collect()
}

#[test]
fn the_filter_narrows_the_changes_without_an_error() {
    let steps = r#"
        logShown();
        enter("kind", "instructions");
        enter("path", "A.ll");
        enter("function", "tw");
        log(performance.getEntriesByType("resource").length + " requests");
    "#;
    let seen = [
        "four,lost,one,three,two",
        "one,three,two",
        "one,two",
        "two",
        "0 requests",
    ];
    assert_eq!(console(&sample(), "", steps), seen);
}

#[test]
fn a_path_is_read_as_people_paste_it() {
    let steps = r#"
        for (const path of ["diff --git a/test/b.ll b/test/b.ll", "+++ b/test/b.ll", "/src/test/b.ll", "a.ll:10", "@one"]) {
          enter("path", path);
        }
    "#;
    assert_eq!(
        console(&sample(), "", steps),
        ["four,three", "four,three", "four,three", "two", "one"]
    );
}

#[test]
fn a_link_opens_its_own_change_with_the_focus_and_back_returns() {
    let steps = r#"
        await follow(".group > a");
        await follow(".chart .up");
        log(document.activeElement.textContent);
        log([...find('#list tr:has(.new .changed)').cells].map((cell) => cell.textContent));
        await navigate(() => history.back());
        log(find("[name=group]").value);
    "#;
    let seen = [
        "one,three",
        "two",
        "Old and new",
        ",,10,sd ra, 0(sp) # 8-byte Folded Spill",
        "one,three",
        "1",
    ];
    assert_eq!(console(&sample(), "", steps), seen);
}

#[test]
fn an_address_narrows_the_boxes_the_list_and_the_summary() {
    let steps = r#"
        logShown();
        log(find("[name=path]").value);
        for (const part of ["h1", ".figure span", "[data-section=losses]", ".outliers .name"]) log(find(part).textContent);
    "#;
    let seen = [
        "four",
        "b.ll",
        "2 changes in 1 test for b.ll",
        "-2",
        "Lost coverage: none",
        "three CHECK · b.ll *",
    ];
    assert_eq!(console(&sample(), "path=b.ll&kind=operands", steps), seen);
}

#[test]
fn no_link_leads_to_an_empty_list_and_the_filter_is_the_first_stop() {
    let steps = r#"
        log(find("a, input, select, button").name);
        const empty = [];
        for (const { hash } of [...document.querySelectorAll("[data-section] a")]) {
          location.hash = hash;
          await new Promise((resolve) => setTimeout(resolve, 10));
          if (!find('#list .change')) empty.push(hash);
        }
        log(`empty: ${empty}`);
    "#;
    assert_eq!(console(&sample(), "", steps), ["path", "empty: "]);
}

#[test]
fn names_and_lines_stay_text_and_fit_a_narrow_window() {
    let steps = "logShown(); log(document.images.length + ' images'); log(find('html').scrollWidth <= innerWidth);";
    let name = HOSTILE.replace('\x1b', "\\u{1b}");
    assert_eq!(
        console(&hostile(), "", steps),
        [&format!("{name},plain"), "0 images", "true"]
    );
}
