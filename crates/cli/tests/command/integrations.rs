//! recheck under the real lit and the real pre-commit.

use std::os::unix::fs::symlink;

use crate::sandbox::{RECHECK, REPOSITORY, Ran, Sandbox};
use crate::{HAND_WRITTEN, STALE};

#[test]
fn lit_updates_failing_tests() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    let failing = HAND_WRITTEN.replace("CHECK: ret", "CHECK: nop");
    sandbox.write("hand.ll", &failing);
    symlink(RECHECK, sandbox.outside("bin/recheck")).unwrap();
    let config = format!(
        "sys.dont_write_bytecode = True\nsys.path.append({:?})\nimport recheck_lit\n\
         if lit_config.update_tests: lit_config.test_updaters.append(recheck_lit.update)\n",
        format!("{REPOSITORY}/contrib")
    );
    sandbox
        .lit(&config, &["--update-tests", "."])
        .exits(1)
        .says("recheck: updated");
    sandbox.lit(&config, &["a.ll"]).exits(0);
    assert_eq!(sandbox.read("hand.ll"), failing);
}

/// A repository whose one commit is this work tree, as pre-commit installs only commits.
fn snapshot_of_work_tree() -> Sandbox {
    let source = Sandbox::new();
    source.git(&["init", "--quiet"]).exits(0);
    source
        .git(&["--work-tree", REPOSITORY, "add", "--all"])
        .exits(0);
    source
        .git(&["commit", "--quiet", "--message=Snapshot"])
        .exits(0);
    source
}

#[test]
fn pre_commit_installs_and_runs_both_hooks() {
    let sandbox = Sandbox::with_stale(&["test/a.ll", "-b.ll", "test/Inputs/c.ll"]);
    sandbox.write("test/hand.ll", HAND_WRITTEN);
    sandbox.write("image.bin", [0, 159, 146, 150]);
    let source = snapshot_of_work_tree();
    let revision = source.git(&["rev-parse", "HEAD"]).exits(0).stdout;
    let config = format!(
        "repos:\n- repo: file://{}\n  rev: {revision}  hooks:\n  - id: recheck\n  - id: recheck-check\n",
        source.path("").display()
    );
    sandbox.write(".pre-commit-config.yaml", config);
    sandbox.run("git", &["init", "--quiet"]).exits(0);
    sandbox.run("git", &["add", "."]).exits(0);

    let hook = |id: &str| {
        let mut command = sandbox.command("pre-commit");
        command
            .args(["run", id, "--all-files"])
            .env("PRE_COMMIT_HOME", sandbox.outside("pre-commit"));
        // Optimising would take most of the time of all tests.
        command.envs([
            ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"),
            ("CARGO_PROFILE_RELEASE_LTO", "off"),
        ]);
        // Dependencies are then built only the first time.
        Ran::of(command.env(
            "CARGO_TARGET_DIR",
            format!("{}/pre-commit", env!("CARGO_TARGET_TMPDIR")),
        ))
    };
    hook("recheck-check")
        .exits(1)
        .says("stale test/a.ll")
        .says("2 stale");
    assert_eq!(sandbox.read("test/a.ll"), STALE);
    hook("recheck")
        .exits(1)
        .says("files were modified by this hook");
    assert!(sandbox.is_fresh("test/a.ll") && sandbox.is_fresh("-b.ll"));
    assert_eq!(
        [
            sandbox.read("test/hand.ll"),
            sandbox.read("test/Inputs/c.ll")
        ],
        [HAND_WRITTEN, STALE]
    );
    hook("recheck-check").exits(0);
}
