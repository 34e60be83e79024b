//! Regenerating some functions only.

use crate::sandbox::Sandbox;
use crate::{assert_has, regenerate};

#[test]
fn named_functions_are_regenerated_and_the_rest_keep_every_byte() {
    let ir = "define i32 @NAME() {\n    ret i32 VALUE \n}\n";
    let mir = "---\nname: NAME\nbody: |\n  bb.0:\n    $x10 = ADDI $x0, VALUE\n...\n";
    let c = "int NAME() { return VALUE; } \n";
    let clang = "// RUN: %clang_cc1 -triple x86_64 -emit-llvm -o - %s";
    for (name, run, function, flags) in [
        ("opt.ll", "; RUN: opt -S < %s", ir, &[][..]),
        (
            "end.ll",
            "; RUN: opt -S < %s",
            ir,
            &["--include-generated-funcs"],
        ),
        ("llc.ll", "; RUN: llc -mtriple=riscv64 < %s", ir, &[]),
        (
            "t.mir",
            "# RUN: llc -mtriple=riscv64 -run-pass=none -o - %s",
            mir,
            &[],
        ),
        ("t.cpp", clang, c, &["--check-attributes"]),
    ] {
        let sandbox = Sandbox::new();
        let define = |(name, value)| function.replace("NAME", name).replace("VALUE", value);
        let functions = [("f", "701"), ("g", "702"), ("h", "703")]
            .map(define)
            .concat();
        sandbox.write(name, format!("{run} | FileCheck %s\n{functions}"));
        let fresh = regenerate(&sandbox, flags, name);

        // Every check is stale, and one of `g`'s ends in a blank that regenerating would take away.
        let stale_in = |values: &[&str]| {
            let spoil = |line: &str| match values.iter().find(|value| line.contains(**value)) {
                Some(value) if line.contains("CHECK") => line.replace(value, "9") + " \n",
                _ => format!("{line}\n"),
            };
            fresh.lines().map(spoil).collect::<String>()
        };
        sandbox.write(name, stale_in(&["701", "702", "703"]));
        sandbox
            .recheck(&["--function", "f", "--function", "h", name])
            .exits(0);
        assert_eq!(sandbox.read(name), stale_in(&["702"]));
        sandbox
            .recheck(&["--function", "i", name])
            .exits(2)
            .says("no function `i`");
    }
}

#[test]
fn a_named_function_defines_the_variables_that_no_other_checks_do() {
    let sandbox = Sandbox::new();
    let functions =
        "define void @f() nounwind {\n  ret void\n}\ndefine void @g() nounwind {\n  ret void\n}\n";
    sandbox.write(
        "t.ll",
        format!("; RUN: opt -S < %s | FileCheck %s\n{functions}"),
    );
    sandbox.recheck(&["--function", "g", "t.ll"]).exits(0);
    assert_has(
        &sandbox.read("t.ll"),
        "; CHECK-SAME: ) #[[ATTR0:[0-9]+]] {\n",
    );
    assert_eq!(sandbox.read("t.ll").matches("-LABEL").count(), 1);
    sandbox.lit("", &["t.ll"]).exits(0);
}
