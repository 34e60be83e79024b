//! Calls from git's hooks, editors and CI.

use std::fs;

use crate::checkout::SUITE;
use crate::sandbox::{RECHECK, Ran, Sandbox};
use crate::{FRESH_CHECK, HAND_WRITTEN, STALE};

#[test]
fn a_hook_in_a_linked_work_tree_stops_a_stale_test() {
    let sandbox = Sandbox::with_stale(&["test/a.ll"]);
    sandbox.recheck(&["test"]).exits(0);
    sandbox.git(&["init", "--quiet"]).exits(0);
    sandbox.commit_all();
    sandbox
        .git(&["worktree", "add", "--quiet", "../topic"])
        .exits(0);
    sandbox.script(
        ".git/hooks/pre-commit",
        &format!("exec {RECHECK:?} --check --staged test"),
    );

    sandbox.write("../topic/test/a.ll", STALE);
    sandbox
        .git(&["-C", "../topic", "commit", "--all", "--message=Stale"])
        .exits(1)
        .says("stale test/a.ll");
}

#[test]
fn the_staged_text_is_the_one_that_is_checked() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    sandbox.git(&["init", "--quiet"]).exits(0);
    sandbox.git(&["add", "a.ll"]).exits(0);
    sandbox.recheck(&["a.ll"]).exits(0);
    sandbox
        .recheck(&["--check", "--staged"])
        .exits(1)
        .says("not staged");

    sandbox.git(&["add", "a.ll"]).exits(0);
    sandbox.write("a.ll", STALE);
    sandbox.recheck(&["--check", "--staged"]).exits(0);
    sandbox
        .git(&[
            "commit",
            "--quiet",
            "--allow-empty",
            "--only",
            "--message=Start",
        ])
        .exits(0);
    sandbox
        .recheck(&["--check", "--since=HEAD", "--staged"])
        .exits(0);
    assert_eq!(sandbox.read("a.ll"), STALE);
}

#[test]
fn an_annotation_names_its_file_from_the_top_of_the_repository() {
    let sandbox = Sandbox::with_stale(&["llvm/test/a.ll"]);
    sandbox.git(&["init", "--quiet"]).exits(0);
    let mut below = sandbox.command(RECHECK);
    below
        .current_dir(sandbox.path("llvm"))
        .env("GITHUB_WORKSPACE", sandbox.path(""));
    Ran::of(below.args(["--check", "--output-format=github", "test"]))
        .says("::error file=llvm/test/a.ll,");
}

#[test]
fn an_editor_gets_the_new_text_of_what_it_pipes() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", "; on disk\n");
    let filter = |text: &str| sandbox.piping(text, &["--stdin-filename", "a.ll"]);
    let fresh = filter(STALE).exits(0).stdout;
    assert!(fresh.contains(FRESH_CHECK));
    assert_eq!(filter(&fresh).exits(0).stdout, fresh);

    // An editor replaces its buffer with the output, so a skipped test comes back whole.
    let skipped = format!("; REQUIRES: unheard-of\n{HAND_WRITTEN}");
    assert_eq!(filter(&skipped).exits(0).stdout, skipped);
    filter(&STALE.replace("define", "defin")).exits(2);
    assert_eq!(sandbox.read("a.ll"), "; on disk\n");
}

#[test]
fn checking_runs_no_tool_that_changes_a_file_in_place() {
    let sandbox = Sandbox::new();
    let object = sandbox.write("Inputs/a.o", "as it was");
    for tool in ["llvm-objcopy", "llvm-strip", "llvm-ranlib"] {
        sandbox.script(&format!("../bin/{tool}"), r#"echo changed > "$1""#);
        sandbox.write("a.ll", format!("{STALE}; RUN: {tool} %S/Inputs/a.o\n"));
        for mode in ["--check", "--diff"] {
            sandbox.recheck(&[mode, "a.ll"]).exits(1);
            assert_eq!(fs::read(&object).unwrap(), b"as it was", "{tool} {mode}");
        }
    }
}

#[test]
fn lit_is_not_started_for_files_that_the_hook_passes_over() {
    let sandbox = Sandbox::with_stale(&["generated.ll"]);
    let trace = sandbox.outside("asked");
    sandbox.write("lit.cfg", format!("{SUITE}open({trace:?}, 'w')\n"));
    sandbox.write("hand.ll", HAND_WRITTEN);
    let starts_lit = |file: &str| {
        sandbox
            .recheck(&["--update-only", "--force-exclude", "lit.cfg", file])
            .exits(0);
        trace.exists()
    };
    assert_eq!(["hand.ll", "generated.ll"].map(starts_lit), [false, true]);
}
