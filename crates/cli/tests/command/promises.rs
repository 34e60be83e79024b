//! What is said of a test is true, and what is written is what a verified run would write.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::sandbox::Sandbox;
use crate::{HAND_WRITTEN, STALE};

const TWO_FUNCTIONS: &str = "; RUN: opt -S < %s | FileCheck %s\n\
    define i8 @one() {\n  ret i8 1\n}\ndefine i8 @two() {\n  ret i8 2\n}\n";

/// A generated test in which the check of `one` fails, and that of `two` passes but differs.
fn with_drift() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.ll", TWO_FUNCTIONS);
    sandbox.recheck(&["t.ll"]).exits(0);
    let text = sandbox
        .read("t.ll")
        .replace(":    ret i8 1", ":    ret i8 9");
    sandbox.write("t.ll", text.replace(":    ret i8 2", ":    ret i8"));
    sandbox
}

#[test]
fn only_failing_leaves_the_functions_that_pass() {
    let sandbox = with_drift();
    sandbox
        .recheck(&["--check", "-v", "t.ll"])
        .exits(1)
        .says("t.ll (fails)");
    sandbox.recheck(&["--only-failing", "t.ll"]).exits(0);
    let text = sandbox.read("t.ll");
    assert!(
        text.contains(":    ret i8 1\n") && text.contains(":    ret i8\n"),
        "{text}"
    );
    sandbox
        .recheck(&["--check", "--only-failing", "t.ll"])
        .exits(0);
    sandbox
        .recheck(&["--check", "-v", "t.ll"])
        .exits(1)
        .says("differs, but passes");
}

#[test]
fn one_function_is_regenerated_while_another_fails() {
    let sandbox = with_drift();
    sandbox
        .recheck(&["--function", "two", "t.ll"])
        .exits(0)
        .says("other functions still fail");
    let text = sandbox.read("t.ll");
    assert!(
        text.contains(":    ret i8 9\n") && text.contains(":    ret i8 2\n"),
        "{text}"
    );
}

#[test]
fn only_failing_does_not_accept_what_lit_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("t.ll", format!("; RUN: false\n{TWO_FUNCTIONS}"));
    sandbox
        .recheck(&["t.ll"])
        .exits(0)
        .says("lit will fail this RUN line");
    sandbox
        .recheck(&["--only-failing", "t.ll"])
        .exits(2)
        .says("`false` failed");
}

#[test]
fn no_verify_writes_the_verified_text() {
    let sandbox = Sandbox::new();
    let above = HAND_WRITTEN.replace("define", "; CHECK-LABEL: f:\ndefine");
    sandbox.write("a.ll", &above);
    sandbox.write("b.ll", &above);
    sandbox.recheck(&["a.ll"]).exits(0);
    sandbox.recheck(&["--no-verify", "b.ll"]).exits(0);
    assert_ne!(sandbox.read("a.ll"), above);
    assert_eq!(sandbox.read("a.ll"), sandbox.read("b.ll"));
}

#[test]
fn a_gap_is_told_of_a_named_test_every_time() {
    let sandbox = Sandbox::new();
    let second = "; RUN: opt -S -passes=instsimplify < %s | FileCheck %s\n";
    let sum = "define i8 @sum() {\n  %r = add i8 1, 2\n  ret i8 %r\n}\n";
    sandbox.write("t.ll", [second, TWO_FUNCTIONS, sum].concat());
    for _ in 0..3 {
        sandbox
            .recheck(&["t.ll"])
            .exits(0)
            .says("disagree on `sum`");
    }
    assert!(!sandbox.recheck(&["."]).exits(0).stderr.contains("sum"));
}

#[test]
fn the_same_message_is_given_once_with_a_list() {
    let sandbox = Sandbox::new();
    for (flag, status) in [("-mattr=+unheard-of", 0), ("-unheard-of", 2)] {
        for name in ["a.ll", "b.ll", "c.ll"] {
            sandbox.write(name, HAND_WRITTEN.replace("llc", &format!("llc {flag}")));
        }
        let ran = sandbox.recheck(&["a.ll", "b.ll", "c.ll"]).exits(status);
        let said = ran.says("the same in 2 more tests").stderr;
        let lines = said
            .lines()
            .filter(|it| it.contains("not a recognized") || it.contains("Unknown command"));
        assert_eq!(lines.count(), 1, "{said}");
    }
}

#[test]
fn the_log_of_a_github_job_names_each_stale_test() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    let ran = sandbox.recheck(&["--check", "--output-format", "github", "."]);
    ran.exits(1).says("::The checks of a.ll are stale");
}

#[test]
fn a_test_that_was_expected_to_fail_is_said_to_pass() {
    let sandbox = with_drift();
    sandbox.write("t.ll", sandbox.read("t.ll") + "; XFAIL: *\n");
    sandbox
        .recheck(&["t.ll"])
        .exits(0)
        .says("until its XFAIL is removed");
}

#[test]
fn a_header_is_found_below_any_amount_of_comments() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ll",
        "; This line is one of many in a licence.\n".repeat(1000) + STALE,
    );
    sandbox.recheck(&["."]).exits(0);
    assert!(sandbox.is_fresh("a.ll"));
}

#[test]
fn a_read_only_test_is_not_replaced() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    fs::set_permissions(sandbox.path("a.ll"), fs::Permissions::from_mode(0o444)).unwrap();
    sandbox.recheck(&["a.ll"]).exits(2).says("read-only");
    assert_eq!(sandbox.read("a.ll"), STALE);
}

#[test]
fn extended_attributes_survive() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    xattr::set(sandbox.path("a.ll"), "user.colour", b"green").unwrap();
    sandbox.recheck(&["a.ll"]).exits(0);
    assert!(sandbox.is_fresh("a.ll"));
    assert_eq!(
        xattr::get(sandbox.path("a.ll"), "user.colour")
            .unwrap()
            .unwrap(),
        b"green"
    );
}
