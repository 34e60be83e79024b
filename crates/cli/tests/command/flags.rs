//! What each flag does, and what is reported.

use std::os::unix::fs::symlink;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::sandbox::{RECHECK, Ran, Sandbox, llvm_bin};
use crate::{HAND_WRITTEN, STALE};

#[test]
fn one_error_stops_no_other_test_and_reports_keep_their_order() {
    let sandbox = Sandbox::with_stale(&["a.ll", "c.ll"]);
    sandbox.write("b.ll", STALE.repeat(2));
    sandbox.write("list", "c.ll\r\n\nb.ll\n");
    let ran = sandbox
        .recheck(&["@list", "missing.ll", "a.ll", "./a.ll"])
        .exits(2);
    assert_eq!(ran.stdout, "updated c.ll\nupdated a.ll\n");
    ran.says(&format!(
        "2 updated, 0 unchanged, 0 skipped, 2 failed (using {})",
        llvm_bin().join("llc").display()
    ));
    assert!(sandbox.is_fresh("a.ll") && sandbox.is_fresh("c.ll"));
}

#[test]
fn a_folder_yields_only_its_generated_tests() {
    let sandbox = Sandbox::with_stale(&[
        "t/a.ll",
        "t/sub/b.ll",
        "t/Inputs/c.ll",
        "t/ignored.ll",
        "t/old/d.ll",
    ]);
    sandbox.write("t/.gitignore", "ignored.ll\n");
    sandbox.write("recheck.toml", "exclude = ['t/old']\n");
    sandbox.write("t/hand.ll", HAND_WRITTEN);
    assert_eq!(
        sandbox.recheck(&["t"]).exits(0).stdout,
        "updated t/a.ll\nupdated t/sub/b.ll\n"
    );

    let named = ["t/hand.ll", "t/Inputs/c.ll", "t/old/d.ll"];
    sandbox
        .recheck(&[&["-u", "--force-exclude"], &named[..]].concat())
        .exits(0)
        .says("0 updated, 0 unchanged, 1 skipped");
    sandbox.recheck(&named).exits(0).says("3 updated");
}

#[test]
fn check_lists_stale_tests_and_writes_nothing() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    assert_eq!(
        sandbox.recheck(&["--check", "a.ll"]).exits(1).stdout,
        "stale a.ll\n"
    );
    assert_eq!(sandbox.read("a.ll"), STALE);
    sandbox.recheck(&["--check", "a.ll", "missing.ll"]).exits(2);
    assert_eq!(sandbox.recheck(&["--quiet", "a.ll"]).exits(0).stderr, "");
    sandbox
        .recheck(&["--check", "a.ll"])
        .exits(0)
        .says("1 unchanged");
}

#[test]
fn git_applies_the_diff() {
    let names = [
        "plain.ll",
        "sub/a b.ll",
        "tab\t\"q\".ll",
        "crlf.ll",
        "latin1.ll",
    ];
    let sandbox = Sandbox::with_stale(&names);
    sandbox.write("crlf.ll", STALE.replace('\n', "\r\n"));
    sandbox.write("latin1.ll", [STALE.as_bytes(), b"; \xE9"].concat());
    let patch = sandbox
        .command(RECHECK)
        .args(["--diff", "."])
        .output()
        .unwrap();
    assert_eq!(patch.status.code(), Some(1));
    assert_eq!(sandbox.read("plain.ll"), STALE);
    sandbox.write("../patch", patch.stdout);
    sandbox.run("git", &["apply", "../patch"]).exits(0);
    sandbox
        .recheck(&["--check", "."])
        .exits(0)
        .says("5 unchanged");
}

#[test]
fn colours_come_only_when_wanted() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    let is_coloured = |variables: &[&str]| {
        let mut command = sandbox.command(RECHECK);
        let ran = Ran::of(
            command
                .args(["--diff", "a.ll"])
                .envs(variables.iter().map(|name| (name, "1"))),
        );
        [ran.stdout, ran.stderr].map(|text| text.contains('\x1b'))
    };
    assert_eq!(is_coloured(&[]), [false; 2]);
    assert_eq!(is_coloured(&["CLICOLOR_FORCE"]), [true; 2]);
    assert_eq!(is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]), [false; 2]);
}

#[test]
fn only_failing_leaves_a_passing_test_alone() {
    let sandbox = Sandbox::with_stale(&["fails.ll"]);
    let passing = format!("{}\n{HAND_WRITTEN}", STALE.lines().next().unwrap());
    sandbox.write("passes.ll", &passing);
    assert_eq!(
        sandbox.recheck(&["--only-failing", "."]).exits(0).stdout,
        "updated fails.ll\n"
    );
    assert_eq!(
        sandbox.recheck(&["."]).exits(0).stdout,
        "updated passes.ll\n"
    );
}

#[test]
fn verifying_can_be_turned_off() {
    let sandbox = Sandbox::new();
    let failing = HAND_WRITTEN.replace("FileCheck", "FileCheck --implicit-check-not=.size");
    sandbox.write("a.ll", &failing);
    sandbox.write("xfail.ll", format!("; XFAIL: *\n{failing}"));
    assert_eq!(
        sandbox.recheck(&["a.ll", "xfail.ll"]).exits(2).stdout,
        "updated xfail.ll\n"
    );
    sandbox
        .recheck(&["--no-verify", "a.ll"])
        .exits(0)
        .says("1 updated");
}

#[test]
fn json_is_one_object_a_line() {
    let sandbox = Sandbox::with_stale(&["a \"b\".ll"]);
    sandbox.write("bad.ll", HAND_WRITTEN.replace("ret void", "ret"));
    let ran = sandbox
        .recheck(&["--output-format=json", "--diff", "a \"b\".ll", "bad.ll"])
        .exits(2);
    let messages: Vec<Value> = ran
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        messages
            .iter()
            .map(|it| it["type"].as_str().unwrap())
            .collect::<Vec<_>>(),
        ["stale", "diff", "error", "summary"]
    );
    assert_eq!(messages[0], json!({"type": "stale", "path": "a \"b\".ll"}));
    assert_eq!(
        (&messages[2]["path"], &messages[2]["line"]),
        (&json!("bad.ll"), &json!(1))
    );
    assert_eq!(ran.stderr, "");
}

#[test]
fn annotations_escape_their_text() {
    let sandbox = Sandbox::with_stale(&["a,b:c%\n::error::.ll"]);
    sandbox.write("bad.ll", HAND_WRITTEN.replace("ret void", "ret"));
    let ran = sandbox
        .recheck(&["--output-format=github", "--check", ".", "bad.ll"])
        .exits(2);
    assert_eq!(ran.stdout.lines().count(), 2);
    ran.says("::error file=a%2Cb%3Ac%25%0A%3A%3Aerror%3A%3A.ll,title=recheck::")
        .says("::error file=bad.ll,line=1,");
}

#[test]
fn verbose_commands_can_be_pasted() {
    let sandbox = Sandbox::with_stale(&["it's $x.ll"]);
    sandbox.recheck(&["."]).exits(0);
    sandbox.recheck(&["."]).exits(0);
    let ran = sandbox.recheck(&["-v", "-j1", "."]).exits(0);
    let command = ran
        .stderr
        .lines()
        .find(|line| line.contains("+zba"))
        .unwrap();
    sandbox.run("sh", &["-c", command]).exits(0).says("sh2add");
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let sandbox = Sandbox::with_stale(&["a.ll", "b.ll"]);
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    assert_eq!(
        Ran::of(
            sandbox
                .command(RECHECK)
                .args(["--diff", "."])
                .stdout(closed())
        )
        .exits(1)
        .stderr,
        ""
    );
    assert_eq!(
        Ran::of(sandbox.command(RECHECK).arg(".").stdout(closed()))
            .exits(0)
            .stderr,
        ""
    );
    assert!(sandbox.is_fresh("a.ll") && sandbox.is_fresh("b.ll"));
}

#[test]
fn help_completions_and_the_manual_know_the_flags() {
    let sandbox = Sandbox::new();
    sandbox
        .recheck(&["--help"])
        .exits(0)
        .says("Guards:")
        .says("--filter-out-after");
    sandbox
        .recheck(&["completions", "zsh"])
        .exits(0)
        .says("--fix-prefixes");
    sandbox.recheck(&["man"]).exits(0).says("fix\\-prefixes");
    for flag in ["--version", "-V"] {
        sandbox
            .recheck(&[flag])
            .exits(0)
            .says(env!("CARGO_PKG_VERSION"));
    }
    sandbox
        .recheck(&["--check"])
        .exits(2)
        .says("no test or folder");
}

#[test]
fn a_link_stands_in_for_a_script() {
    let sandbox = Sandbox::with_stale(&["a.ll", "b.ll"]);
    sandbox.write("hand.ll", HAND_WRITTEN);
    for script in ["llc_test", "test", "any_test"] {
        symlink(
            RECHECK,
            sandbox.outside(&format!("bin/update_{script}_checks.py")),
        )
        .unwrap();
    }
    sandbox
        .run("update_test_checks.py", &["a.ll"])
        .exits(0)
        .says("generated by utils/update_llc_test_checks.py");
    sandbox
        .run("update_llc_test_checks.py", &["--no_x86_scrub_s", "a.l?"])
        .exits(0);
    assert!(
        sandbox
            .read("a.ll")
            .contains("UTC_ARGS: --no_x86_scrub_sp --version 6\n")
    );

    let bin = llvm_bin().display().to_string();
    let args = [
        "--utc-dir",
        "x",
        "y",
        "--path",
        &bin,
        "--jobs",
        "2",
        "b.ll",
        "hand.ll",
    ];
    sandbox
        .run("update_any_test_checks.py", &args)
        .exits(0)
        .says("1 updated, 0 unchanged, 1 skipped");
}

#[test]
fn the_generator_can_be_forced() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ll",
        STALE.replace("llc -m", "llc -stop-after=finalize-isel -m"),
    );
    sandbox.recheck(&["--generator=mir", "a.ll"]).exits(0);
    assert!(
        sandbox
            .read("a.ll")
            .starts_with("; NOTE: Assertions have been autogenerated by utils/update_mir_")
    );
}

#[test]
fn an_option_that_the_header_overrides_is_told() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", HAND_WRITTEN);
    sandbox.recheck(&["--version=4", "a.ll"]).exits(0);
    sandbox
        .recheck(&["--version=6", "a.ll"])
        .exits(0)
        .says("`--version 6` has no effect")
        .says("UTC_ARGS");
    assert!(
        !sandbox
            .recheck(&["--version=4", "a.ll"])
            .stderr
            .contains("no effect")
    );
}

#[test]
fn a_new_test_without_a_triple_is_said_to_depend_on_the_host() {
    let sandbox = Sandbox::new();
    let without = HAND_WRITTEN.replace(" -mtriple=riscv64", "");
    sandbox.write("a.ll", &without);
    sandbox
        .recheck(&["--default-march=x86", "a.ll"])
        .says("depend on the host");
    sandbox.write(
        "b.ll",
        without.replace("define", "target triple = \"riscv64\"\ndefine"),
    );
    assert!(!sandbox.recheck(&["b.ll"]).exits(0).stderr.contains("host"));
}
