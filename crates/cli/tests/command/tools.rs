//! Where tools come from, and when their output is taken from the cache.

use std::fs;

use crate::sandbox::{RECHECK, Ran, Sandbox, llvm_bin};
use crate::{HAND_WRITTEN, STALE};

const REAL_LLC: &str = r#"exec "$LLVM/llc" "$@""#;

#[test]
fn tools_are_sought_in_order() {
    let sandbox = Sandbox::with_stale(&["tree/test/a.ll"]);
    let uses = |variable: &str, flags: &[&str], expected: &str| {
        let mut command = sandbox.command(RECHECK);
        command
            .env("RECHECK_LLVM_BIN", variable)
            .args(flags)
            .args(["--check", "tree/test/a.ll"]);
        Ran::of(&mut command).exits(1).says(&format!("{expected})"));
    };
    uses("", &[], &llvm_bin().join("llc").display().to_string());
    sandbox.script("build/bin/llc", REAL_LLC);
    uses("", &[], "work/build/bin/llc");
    sandbox.script("tree/configured/llc", REAL_LLC);
    sandbox.write("tree/recheck.toml", "llvm-bin = 'configured'");
    uses("", &[], "configured/llc");
    for folder in ["variable", "flag", "binary"] {
        sandbox.script(&format!("{folder}/llc"), REAL_LLC);
    }
    uses("variable", &[], "variable/llc");
    uses("variable", &["--llvm-bin=flag"], "flag/llc");
    uses(
        "variable",
        &["--llvm-bin=flag", "--llc-binary=binary/llc -O2"],
        "binary/llc",
    );
}

#[test]
fn a_missing_tool_is_reported_once() {
    let sandbox = Sandbox::with_stale(&["a.ll", "b.ll"]);
    let ran = Ran::of(sandbox.command(RECHECK).env("PATH", "").arg("."))
        .exits(2)
        .says("2 failed");
    assert_eq!(ran.stderr.matches("cannot find `llc`").count(), 1);
    sandbox
        .recheck(&["--llvm-bin=nowhere", "."])
        .exits(2)
        .says("nowhere");
}

#[test]
fn a_tool_of_another_release_is_refused_unless_it_was_named() {
    let sandbox = Sandbox::with_stale(&["llvm/test/a.ll"]);
    sandbox.write(
        "cmake/Modules/LLVMVersion.cmake",
        "if(NOT DEFINED LLVM_VERSION_MAJOR)\n  set(LLVM_VERSION_MAJOR 99)\n",
    );
    sandbox
        .recheck(&["llvm"])
        .exits(2)
        .says("is from LLVM 22, but this checkout is LLVM 99");
    sandbox
        .recheck(&["--llvm-bin", llvm_bin().to_str().unwrap(), "llvm"])
        .exits(0)
        .says("1 updated");
}

#[test]
fn the_configuration_adds_substitutions_and_features() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ll",
        HAND_WRITTEN.replace("llc -mtriple=riscv64", "%if toy %{ %cc64 %}"),
    );
    sandbox.write(
        "recheck.toml",
        "features = ['toy']\n[substitutions]\n'%cc' = 'false'\n'%cc64' = 'llc -mtriple=riscv64'",
    );
    sandbox.recheck(&["a.ll"]).exits(0).says("1 updated");
    sandbox.write("recheck.toml", "feature = []");
    sandbox
        .recheck(&["a.ll"])
        .exits(2)
        .says("unknown field `feature`");
}

#[test]
fn new_checks_cost_no_second_compile_and_equal_commands_run_once() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "../bin/llc",
        &format!("echo >> '{}'; {REAL_LLC}", sandbox.path("calls").display()),
    );
    sandbox.write(
        "a.ll",
        STALE.replacen(
            "; RUN:",
            "; RUN: llc -mtriple=riscv64 -mattr=+m < %s | FileCheck %s --check-prefix=SAME\n; RUN:",
            1,
        ),
    );
    sandbox.recheck(&["a.ll"]).exits(0);
    assert_eq!(sandbox.read("calls").len(), 2);
    // A wrapper's output is never cached.
    sandbox.recheck(&["a.ll"]).exits(0);
    assert_eq!(sandbox.read("calls").len(), 4);
}

#[test]
fn the_cache_can_be_bypassed_and_emptied() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    sandbox
        .recheck(&["--no-cache", "--no-warm-start", "--check", "a.ll"])
        .exits(1);
    assert!(!sandbox.outside("cache").exists());
    sandbox.recheck(&["--check", "a.ll"]).exits(1);
    sandbox.write("../cache/theirs", "");
    assert_eq!(fs::read_dir(sandbox.outside("cache")).unwrap().count(), 2);
    sandbox.recheck(&["cache", "clean"]).exits(0);
    assert_eq!(fs::read_dir(sandbox.outside("cache")).unwrap().count(), 1);
}

#[test]
fn a_remembered_test_is_looked_at_again_after_any_change() {
    let sandbox = Sandbox::new();
    let clang = "// RUN: %clang_cc1 -triple x86_64 -emit-llvm %s -o - | FileCheck %s\n";
    sandbox.write(
        "a.c",
        format!("{clang}#include \"value.h\"\nint f(void) {{ return VALUE; }}\n"),
    );
    sandbox.write("value.h", "#define VALUE 1");
    sandbox.write(
        "b.s",
        "# RUN: llvm-mca -mtriple=x86_64 -mcpu=atom %S/input.s | FileCheck %s\n",
    );
    sandbox.write("input.s", "nop\n");
    sandbox.write("c.ll", STALE);
    let tests = ["a.c", "b.s", "c.ll"];
    for count in ["3 updated", "3 unchanged", "3 unchanged"] {
        sandbox.recheck(&tests).exits(0).says(count);
    }
    sandbox.write("value.h", "#define VALUE 2");
    sandbox.write("input.s", "ret\n");
    sandbox
        .recheck(&[&["--no_x86_scrub_sp"], &tests[..]].concat())
        .exits(0)
        .says("3 updated");
}
