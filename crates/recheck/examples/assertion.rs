//! The body of a `#[test]` that fails with a diff, or rewrites under `RECHECK_UPDATE=1`.

fn main() {
    recheck::assert_up_to_date(std::env::args_os().nth(1).unwrap_or("tests/codegen".into()));
}
