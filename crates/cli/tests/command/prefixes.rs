//! Choosing prefixes. `testdata/cases/prefixes.txt` has the cases that need only one command.

use crate::sandbox::Sandbox;

const FUNCTION: &str = "define i32 @f(i32 %a) nounwind {\n  %r = xor i32 %a, 21\n  ret i32 %r\n}\n";

fn run_line(triple: &str, prefixes: &str) -> String {
    format!("; RUN: llc -mtriple={triple} < %s | FileCheck %s --check-prefixes={prefixes}\n")
}

#[test]
fn a_test_that_needs_no_fix_keeps_its_footer() {
    let sandbox = Sandbox::new();
    let runs = [
        run_line("riscv32", "ALL,RV32"),
        run_line("riscv64", "ALL,RV64"),
    ];
    sandbox.write("t.ll", runs.concat() + FUNCTION);
    sandbox.recheck(&["t.ll"]).exits(0);
    assert!(sandbox.read("t.ll").ends_with("; RV64: {{.*}}\n"));
    sandbox
        .recheck(&["--check", "--fix-prefixes", "t.ll"])
        .exits(0);
    sandbox
        .recheck(&["--check", "--optimize-prefixes", "t.ll"])
        .exits(1);
}

#[test]
fn line_endings_change_nothing_else() {
    let sandbox = Sandbox::new();
    let runs = [run_line("i686", "ALL"), run_line("x86_64", "ALL")];
    let orphan = "{\n; GONE-LABEL: f:\n; GONE:       # %bb.0:\n";
    sandbox.write("t.ll", run_line("i686", "ALL") + FUNCTION);
    sandbox.recheck(&["t.ll"]).exits(0);
    let test = sandbox
        .read("t.ll")
        .replace(&runs[0], &runs.concat())
        .replace("{\n", orphan);
    sandbox.write("lf.ll", &test);
    sandbox.write("crlf.ll", test.replace('\n', "\r\n"));

    sandbox
        .recheck(&["--optimize-prefixes", "lf.ll", "crlf.ll"])
        .exits(0);
    let result = sandbox.read("lf.ll");
    assert!(
        result.contains("X64-LABEL") && !result.contains("GONE"),
        "{result}"
    );
    assert_eq!(sandbox.read("crlf.ll"), result.replace('\n', "\r\n"));
}

#[test]
fn prefixes_from_a_substitution_are_refused() {
    let sandbox = Sandbox::new();
    let runs = [
        run_line("i686", "%{shared}"),
        run_line("x86_64", "%{shared}"),
    ];
    let test = format!("; DEFINE: %{{shared}} = ALL\n{}{FUNCTION}", runs.concat());
    sandbox.write("t.ll", &test);
    let ran = sandbox.recheck(&["--fix-prefixes", "t.ll"]).exits(2);
    ran.says("a substitution gives the RUN line its prefixes");
    assert_eq!(sandbox.read("t.ll"), test);
}
