//! Finding C functions by name must give the same file as asking Clang for its syntax tree.

use crate::sandbox::Sandbox;

/// Further options make recheck ask for the tree, and this one changes nothing else.
const ASKS_FOR_TREE: &str = "// UTC_ARGS: --enable\n";

/// The regenerated test, and whether Clang was asked for its tree.
fn regenerate(name: &str, source: &str) -> (String, bool) {
    let sandbox = Sandbox::new();
    let spy = format!(
        r#"case "$*" in *ast-dump*) : >'{}' ;; esac; exec "$LLVM/clang" "$@""#,
        sandbox.path("asked").display()
    );
    sandbox.script("../bin/clang", &spy);
    let run = "// RUN: %clang_cc1 -triple x86_64-linux-gnu -emit-llvm -o - %s | FileCheck %s\n";
    sandbox.write(name, [run, source].concat());
    sandbox.recheck(&[name]).exits(0);
    (sandbox.read(name), sandbox.path("asked").exists())
}

/// Returns whether the names alone were enough.
#[track_caller]
fn agrees_with_tree(name: &str, source: &str) -> bool {
    let (by_tree, has_asked) = regenerate(name, &[source, ASKS_FOR_TREE].concat());
    assert!(has_asked && by_tree.contains("-LABEL: define"), "{by_tree}");
    let (usual, has_asked) = regenerate(name, source);
    assert_eq!(usual, by_tree.replace(ASKS_FOR_TREE, ""));
    !has_asked
}

#[test]
fn plain_functions_are_found_by_name() {
    let c = r#"#define TWICE(x) \
  ((x) + (x))
int elsewhere(int);
struct pair { int (*first)(void), second; };

// Calls late(), /* and this { is no brace.
static int early(int a) { return TWICE(a); }

unsigned long
split(int a,
      int b)
{
  return "}"[0] + '{' + early(a) + elsewhere(b); /* late() { */
}
//
__attribute__((noinline)) int late(void) { return 1; }
"#;
    assert!(agrees_with_tree("plain.c", c));
    let cpp = "int one(int a) { return a; }\n\nlong two(long &a) {\n  return a;\n}\n";
    assert!(agrees_with_tree("plain.cpp", cpp));
}

#[test]
fn anything_less_plain_is_left_to_the_tree() {
    let sources = [
        ("declared.c", "int f(void);\nint f(void) { return 1; }\n"),
        (
            "one-line.c",
            "int f(void) { return 1; } int g(void) { return 2; }\n",
        ),
        (
            "macro.c",
            "#define MAKE(name) int name(void) { return 1; }\nMAKE(f)\n",
        ),
        (
            "twice.c",
            "#if 0\nint f(void) { return 0; }\n#else\nint f(void) { return 1; }\n#endif\n",
        ),
        (
            "overloads.cpp",
            "int f(int a) { return a; }\nint f(long a) { return 1; }\n",
        ),
        ("nested.cpp", "namespace n {\nint f() { return 1; }\n}\n"),
    ];
    for (name, source) in sources {
        assert!(!agrees_with_tree(name, source), "{name}");
    }
}
