//! Changes in which values reach other instructions.

use super::*;

#[test]
fn another_value_or_width_is_noticed_and_other_registers_are_not() {
    for case in include_str!("flows.txt").split("\n\n").skip(1) {
        let [heading, old, new] = case.lines().collect_array().unwrap();
        let [expected, triple] = heading.split(' ').next_array().unwrap();
        let label = if old.contains(" = ") && old.starts_with('$') {
            "name: f"
        } else {
            "f:"
        };
        let found = match change(triple, label, old, new).flow {
            Flow::Differs { .. } => "differs",
            Flow::NoneFound => "same",
            Flow::UnknownTarget => "unknown",
            _ => "other",
        };
        assert_eq!(found, expected, "{case}");
    }
}

#[test]
fn the_first_instruction_that_differs_is_named() {
    let change = change(
        "riscv64",
        "f:",
        "li a2, 1|sub a0, a0, a1|neg a0, a0|ret",
        "li a2, 1|sub a0, a1, a0|neg a0, a0|ret",
    );
    assert_eq!(
        change.suspects().map(Option::unwrap),
        ["sub a0, a0, a1", "sub a0, a1, a0"]
    );
    assert!(matches!(change.flow, Flow::Differs { causes: 1, .. }));
}
