//! What only later releases of LLVM print.

use crate::sandbox::Sandbox;
use crate::{ONE, assert_has, regenerate};

/// Stands in for a tool of this release, which prints `output` as errors are printed.
fn stand_in(sandbox: &Sandbox, tool: &str, release: u32, output: &str) {
    let version = format!("[ \"$1\" = --version ] && echo 'LLVM version {release}.1.0' && exit");
    sandbox.script(
        &format!("../bin/{tool}"),
        &format!("{version}\ncat >&2 <<END\n{output}END"),
    );
}

#[test]
fn vplans_get_variables_and_keep_their_spacing() {
    let sandbox = Sandbox::new();
    let plan = "VPlan for loop in 'f' after all\nVPlan 'First' {\n  EMIT vp<%4> =  add vp<%4>, vp<%x>\n  \nend: group0x1f\n}\n";
    stand_in(&sandbox, "opt", 23, plan);
    sandbox.write(
        "t.ll",
        format!("; RUN: opt -disable-output < %s 2>&1 | FileCheck %s\n{ONE}"),
    );
    assert_has(
        &regenerate(&sandbox, &[], "t.ll"),
        "; CHECK-LABEL: VPlan for loop in 'f'\n\
         ; CHECK:  VPlan 'First' {\n\
         ; CHECK-NEXT:    EMIT vp<[[VP4:%[0-9]+]]> =  add vp<[[VP4]]>, vp<%x>\n\
         ; CHECK:  end: group[[GRP1:0x[0-9a-f]+]]\n",
    );
}

#[test]
fn a_failing_llubi_is_checked_whole_under_its_own_prefix() {
    let sandbox = Sandbox::new();
    let trace = "printf 'Entering [[main]]\\n\\n%s: error: UB\\n' \"$0\" >&2; exit 1";
    sandbox.script("../bin/llubi", trace);
    sandbox.write(
        "t.ll",
        format!("; RUN: not llubi < %s 2>&1 | FileCheck %s --check-prefix=UB\n{ONE}"),
    );
    let text = regenerate(&sandbox, &[], "t.ll");
    assert_has(
        &text,
        "utils/update_llubi_test_checks.py UTC_ARGS: --version 6\n",
    );
    assert_has(
        &text,
        "}\n; UB: Entering {{\\[\\[}}main]]\n; UB-EMPTY:\n; UB-NEXT: llubi: error: UB\n",
    );
}

#[test]
fn later_value_tracking_has_more_kinds_of_entry() {
    let sandbox = Sandbox::new();
    stand_in(
        &sandbox,
        "llc",
        24,
        "name: @f\n  %0:_ FPClasses:(pnorm) SignBitKnown:0\n",
    );
    sandbox.write(
        "t.mir",
        "# RUN: llc -mtriple=aarch64 -passes='print<gisel-value-tracking-fpclass>' %s 2>&1 | FileCheck %s\n\
         ---\nname: f\nbody: |\n  bb.0:\n    RET\n...\n",
    );
    assert_has(
        &regenerate(&sandbox, &[], "t.mir"),
        "; CHECK-NEXT: %0:_ FPClasses:(pnorm) SignBitKnown:0\n",
    );
}
