//! lit's configuration.

use std::fs;
use std::os::unix::fs::{chown, symlink};

use crate::sandbox::{RECHECK, REPOSITORY, Ran, Sandbox};
use crate::{HAND_WRITTEN, STALE};

pub(crate) const SUITE: &str = "import lit.formats, os\nconfig.name = 'Toy'\nconfig.suffixes = ['.ll']\nconfig.test_format = lit.formats.ShTest()\n";

fn with_directive(directive: &str) -> String {
    STALE.replacen("; RUN:", &format!("; {directive}\n; RUN:"), 1)
}

#[test]
fn substitutions_features_and_excludes_are_the_suites() {
    let sandbox = Sandbox::with_stale(&["sub/data/a.ll", "sub/a.mir"]);
    sandbox.write(
        "lit.cfg",
        [
            SUITE,
            "config.recursiveExpansionLimit = 2\nconfig.substitutions.append(('%bits', '64'))",
        ]
        .concat(),
    );
    let local = "config.substitutions += [(r'%cc(?!-)', 'llc -mtriple=riscv%bits')]\n\
                 config.available_features.add('toy')\nconfig.excludes = ['data']\n";
    sandbox.write("sub/lit.local.cfg", local);
    sandbox.write(
        "sub/a.ll",
        with_directive("REQUIRES: toy && !native").replace("llc -mtriple=riscv64", "%cc"),
    );
    sandbox
        .recheck(&["."])
        .exits(0)
        .says("1 updated, 0 unchanged, 1 skipped");
    assert!(sandbox.is_fresh("sub/a.ll"));
    sandbox.recheck(&["sub/a.mir"]).says("no `*.mir` file");

    sandbox.write(
        "sub/lit.local.cfg",
        [local, "config.limit_to_features.add('other')"].concat(),
    );
    sandbox
        .recheck(&["sub/a.ll"])
        .says("only the tests that require other");
}

#[test]
fn the_configuration_is_read_anew_on_each_call() {
    let sandbox = Sandbox::new();
    let asks_shell = format!(
        "config.substitutions.append(('%bits', os.popen('cat {}').read()))",
        sandbox.path("bits").display()
    );
    sandbox.write("lit.cfg", SUITE.to_owned() + &asks_shell);
    sandbox.write("a.ll", STALE.replace("riscv64", "riscv%bits"));
    sandbox.write("bits", "64");
    sandbox.recheck(&["a.ll"]).exits(0);
    sandbox.write("bits", "32");
    sandbox
        .recheck(&["-v", "--check", "a.ll"])
        .says("-mtriple=riscv32");
}

#[test]
fn parameters_in_lit_opts_reach_the_configuration() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "lit.cfg",
        [
            SUITE,
            "config.substitutions.append(('%cpu', lit_config.params['cpu']))",
        ]
        .concat(),
    );
    sandbox.write("a.ll", STALE.replace("riscv64", "%cpu"));
    for options in [
        "--param cpu=riscv64",
        "-v -Dcpu=riscv64",
        "--param='cpu=riscv64' -j2",
    ] {
        Ran::of(
            sandbox
                .command(RECHECK)
                .env("LIT_OPTS", options)
                .args(["--check", "a.ll"]),
        )
        .exits(1);
    }
}

#[test]
fn a_substitution_may_use_its_captures() {
    let sandbox = Sandbox::new();
    let config = "from lit.TestingConfig import SubstituteCaptures\n\
                  config.substitutions.append((r'%rv\\((\\d+)\\)', SubstituteCaptures(r'riscv\\1')))";
    sandbox.write("lit.cfg", [SUITE, config].concat());
    sandbox.write("a.ll", STALE.replace("riscv64", "%rv(64)"));
    sandbox.recheck(&["a.ll"]).exits(0);
    assert!(sandbox.is_fresh("a.ll"));
}

#[test]
fn a_stage_may_fail_where_pipefail_is_off() {
    let sandbox = Sandbox::new();
    let test =
        with_directive("RUN: opt -bogus 2>&1 | FileCheck %s --check-prefix=ERR\n; ERR: Unknown");
    for (config, warns) in [("", true), ("config.pipefail = False", false)] {
        sandbox.write("lit.cfg", [SUITE, config].concat());
        sandbox.write("a.ll", &test);
        let ran = sandbox.recheck(&["a.ll"]);
        assert_eq!(
            ran.stderr.contains("lit will fail"),
            warns,
            "{}",
            ran.stderr
        );
    }
}

#[test]
fn a_run_line_in_a_shells_if_runs_when_its_condition_holds() {
    let sandbox = Sandbox::new();
    let is_said_to_fail = |condition: &str| {
        let run = format!(
            "RUN: if [ {condition} ]; then opt -S < %s | FileCheck %s --check-prefix=IR; fi"
        );
        sandbox.write("a.ll", with_directive(&run) + "; IR: unheard-of\n");
        let ran = sandbox.recheck(&["a.ll"]);
        assert!(sandbox.is_fresh("a.ll"), "{}", ran.stderr);
        ran.stderr.contains("lit will fail")
    };
    assert_eq!(["1 -lt 2", "2 -lt 1"].map(is_said_to_fail), [true, false]);
}

#[test]
fn a_configuration_that_does_not_load_is_reported_once() {
    let sandbox = Sandbox::with_stale(&["a.ll", "sub/b.ll"]);
    for (config, cause) in [
        ("raise ValueError('no ' + 'toys')", "ValueError: no toys"),
        ("lit_config.fatal('no ' + 'toys')", "no toys"),
        ("import os; os._exit(3)", "Python ended early"),
    ] {
        sandbox.write("lit.cfg", config);
        let ran = sandbox.recheck(&["."]).exits(2).says("lit.cfg");
        assert_eq!(ran.stderr.matches(cause).count(), 1, "{}", ran.stderr);
    }
    sandbox.write("lit.cfg", "import time; time.sleep(600)");
    sandbox
        .recheck(&["--timeout=1", "a.ll"])
        .exits(2)
        .says("time limit");
    assert!(!sandbox.is_fresh("a.ll"));
}

#[test]
fn a_strangers_configuration_is_not_run() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    for name in ["lit.cfg", "lit.local.cfg"] {
        let file = sandbox.write(name, "(");
        sandbox.recheck(&["--check", "a.ll"]).exits(2);
        // Only root can give a file away. To anyone else, root is the stranger.
        if chown(&file, Some(12345), None).is_err() {
            fs::remove_file(&file).unwrap();
            symlink("/etc/passwd", &file).unwrap();
        }
        sandbox.recheck(&["--check", "a.ll"]).exits(1);
    }
}

#[test]
fn tools_get_the_variables_that_lit_would_give_them() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    let seen = sandbox.outside("seen");
    sandbox.script(
        "../bin/llc",
        &format!(r#"echo "$MINE,$SET" > {seen:?}; exec "$LLVM/llc" "$@""#),
    );
    let variables = || {
        Ran::of(
            sandbox
                .command(RECHECK)
                .env("MINE", "mine")
                .args(["--check", "a.ll"]),
        )
        .exits(1);
        sandbox.read("../seen")
    };
    assert_eq!(variables(), ",\n");
    sandbox.write(
        "lit.cfg",
        [SUITE, "config.environment['SET'] = 'set'"].concat(),
    );
    assert_eq!(variables(), ",set\n");
    sandbox.write("recheck.toml", "environment = ['MINE']");
    assert_eq!(variables(), "mine,set\n");
}

#[test]
fn a_test_is_skipped_before_it_runs_and_a_feature_can_be_given() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ll",
        with_directive("REQUIRES: riscv-registered-target, native, toy"),
    );
    sandbox.write("b.ll", with_directive("UNSUPPORTED: target={{.*}}"));
    sandbox
        .recheck(&["a.ll", "b.ll"])
        .exits(0)
        .says("2 skipped")
        .says("--feature toy");
    sandbox
        .recheck(&["--feature=toy", "."])
        .exits(0)
        .says("1 updated, 0 unchanged, 1 skipped");
}

#[test]
fn features_are_those_of_the_build_under_test() {
    let sandbox = Sandbox::new();
    sandbox.script("build/bin/opt", r#"exec "$LLVM/opt" "$@""#);
    sandbox.script("../bin/llc", "echo '    csky - C-SKY'");
    for target in ["csky", "x86"] {
        let test = HAND_WRITTEN.replace("llc -mtriple=riscv64", "opt -S");
        sandbox.write(
            &format!("{target}.ll"),
            format!("; REQUIRES: {target}-registered-target\n{test}"),
        );
    }
    sandbox.recheck(&["csky.ll"]).exits(0).says("1 skipped");
    sandbox.recheck(&["x86.ll"]).exits(0).says("1 updated");
}

#[test]
fn what_opt_prints_without_the_target_is_not_written() {
    let sandbox = Sandbox::new();
    let test = |triple: &str| {
        HAND_WRITTEN.replace(
            "llc -mtriple=riscv64",
            &format!("opt -S -mtriple={triple} 2>/dev/null"),
        )
    };
    sandbox.write("a.ll", test("csky"));
    sandbox
        .recheck(&["a.ll"])
        .exits(0)
        .says("without the CSKY target");
    assert_eq!(sandbox.read("a.ll"), test("csky"));
    // No build has a back end for this one.
    sandbox.write("a.ll", test("spir"));
    sandbox.recheck(&["a.ll"]).exits(0).says("1 updated");
}

#[test]
fn the_updater_for_lit_answers_before_llvms_own() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    symlink(RECHECK, sandbox.outside("bin/recheck")).unwrap();
    let contrib = format!("{REPOSITORY}/contrib");
    let config = format!(
        "sys.dont_write_bytecode = True\nsys.path.append({contrib:?})\n\
         lit_config.test_updaters.append('the scripts ran'.format)\nimport recheck_lit\nrecheck_lit.install(lit_config)\n"
    );
    sandbox
        .lit(&config, &["--update-tests", "a.ll"])
        .says("recheck: updated");
    assert!(sandbox.is_fresh("a.ll"));
}

#[test]
fn a_folders_flags_for_filecheck_count_in_verifying() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    sandbox.write("lit.cfg", SUITE);
    let flags =
        "config.substitutions.append(('FileCheck', 'FileCheck --implicit-check-not=.text'))";
    sandbox.write("lit.local.cfg", flags);
    sandbox.recheck(&["a.ll"]).exits(2).says("excluded string");
}
