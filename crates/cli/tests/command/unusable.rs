//! Tests that cannot be regenerated as they are.

use crate::sandbox::Sandbox;
use crate::{ONE, assert_has, regenerate};

#[test]
fn the_number_of_lines_is_limited() {
    let sandbox = Sandbox::new();
    let test = format!("; RUN: opt -S < %s | FileCheck %s\n{ONE}");
    sandbox.write("t.ll", test + &"\n".repeat(2_000_000));
    sandbox
        .recheck(&["t.ll"])
        .exits(2)
        .says("more than 2000000 lines");
}

#[test]
fn the_run_line_that_an_error_suggests_works() {
    let c = "int f(void) { return 1; }\n";
    for (name, run, body, cause) in [
        ("t.ll", "", ONE, "has no RUN line"),
        ("t.c", "", c, "has no RUN line"),
        ("t.s", "", "nop\n", "has no RUN line"),
        (
            "t.ll",
            "; RUN: llc -mtriple=riscv64 %s -o /dev/null",
            ONE,
            "gives its tool's output to FileCheck",
        ),
        (
            "t.ll",
            "; RUN: opt -passes=dce < %s > %t",
            ONE,
            "gives its tool's output to FileCheck",
        ),
        (
            "t.ll",
            "; RUN: opt -passes=dce < %s | FileCheck %s",
            ONE,
            "opt prints bitcode",
        ),
        (
            "t.ll",
            "; RUN: opt -S -disable-output < %s | FileCheck %s",
            ONE,
            "opt prints no IR",
        ),
        (
            "t.ll",
            "; RUN: opt -passes='print<cost-model>' -disable-output < %s | FileCheck %s",
            ONE,
            "only with `2>&1`",
        ),
        (
            "t.ll",
            "; RUN: llc -mtriple=riscv64 -filetype=obj < %s | FileCheck %s",
            ONE,
            "prints no assembly",
        ),
        (
            "t.ll",
            "; RUN: not llc -mtriple=riscv64 < %s | FileCheck %s",
            ONE,
            "expects llc to fail",
        ),
        (
            "t.ll",
            "; RUN: llc -mtriple=riscv64 -filetype=obj < %s | llvm-objdump -d - | FileCheck %s",
            ONE,
            "output of llvm-objdump",
        ),
        (
            "t.c",
            "// RUN: clang -S -o - %s | FileCheck %s",
            c,
            "Clang prints no IR",
        ),
        (
            "t.c",
            "// RUN: %clang_cc1 -triple x86_64 -S %s -o - | FileCheck %s",
            c,
            "Clang prints no IR",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(name, format!("{run}\n{body}"));
        let said = sandbox.recheck(&[name]).exits(2).says(cause).stderr;
        let help = said.split_once("help:").unwrap().1;
        let suggestion = help.split('`').find(|it| it.contains("RUN:")).unwrap();
        sandbox.write(name, format!("{suggestion}\n{body}"));
        assert_has(&regenerate(&sandbox, &[], name), " CHECK");
    }
}

#[test]
fn the_warnings_of_a_conversion_have_the_numbers_of_the_old_lines() {
    let sandbox = Sandbox::new();
    let run = "; RUN: llc -mtriple=riscv32 < %s | FileCheck %s\n";
    let function = "define i32 @f(i32 %a) nounwind {\n; CHECK-LABEL: f:\n; CHECK-DAG: mul\n; CHECK: ret\n  %r = mul i32 %a, %a\n  ret i32 %r\n}\n";
    sandbox.write(
        "t.ll",
        [run, &run.replace(" <", " -mattr=+m <"), function].concat(),
    );
    sandbox
        .recheck(&["--diff", "--accept-loss", "t.ll"])
        .exits(1)
        .says("RUN lines 1 and 2")
        .says("line 5: no generated check stands in for `; CHECK-DAG: mul`")
        .says("t.ll:6");
}
