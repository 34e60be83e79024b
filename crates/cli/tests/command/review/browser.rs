//! The HTML report, in a real headless Chromium.

use super::{HOSTILE, hostile, review, sample};
use crate::sandbox::{Ran, Sandbox};

/// What a test does to the page is logged, so a silent console cannot pass for a clean one.
const HELPERS: &str = r##"
const log = (what) => console.log(`seen: ${what}`);
const logShown = () => log([...document.querySelectorAll(".change b")].map((name) => name.textContent).sort());
function enter(name, value) {
  const field = document.querySelector(`#filter [name=${name}]`);
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  logShown();
}
"##;

/// Opens the report, runs `steps` in it, and gives every message on the console.
fn console(sandbox: &Sandbox, steps: &str) -> Vec<String> {
    let page = review(sandbox, &["--output-format=html"]).exits(0).stdout;
    let page = page.replace(
        "</body>",
        &format!("<script>{HELPERS}{steps}</script></body>"),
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
        .arg(format!("file://{}", page.display()))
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
        .collect()
}

#[test]
fn the_filter_narrows_the_changes_without_an_error() {
    let steps = r#"
        logShown();
        enter("kind", "instructions");
        enter("path", "A.ll");
        enter("function", "tw");
        document.querySelector("[data-group='1']").click();
        logShown();
        document.querySelector(".chart .up").click();
        logShown();
        log(document.querySelector(".change .new .changed").textContent);
        log(performance.getEntriesByType("resource").length + " requests");
    "#;
    let seen = [
        "four,lost,one,three,two",
        "one,three,two",
        "one,two",
        "two",
        "one,three",
        "two",
        "sd ra, 0(sp) # 8-byte Folded Spill",
        "0 requests",
    ];
    assert_eq!(
        console(&sample(), steps),
        seen.map(|what| format!("seen: {what}"))
    );
}

#[test]
fn names_and_lines_stay_text() {
    let steps = "logShown(); log(document.images.length + ' images');";
    let name = HOSTILE.replace('\x1b', "\\u{1b}");
    assert_eq!(
        console(&hostile(), steps),
        [format!("seen: {name},plain"), "seen: 0 images".into()]
    );
}
