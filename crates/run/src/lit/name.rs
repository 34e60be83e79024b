//! The name by which a tool is known, however a command spells it.

/// Whether the tool is one of LLVM's, which come from one build, and can be forked.
pub(crate) fn is_part_of_llvm(name: &str) -> bool {
    const COMPILERS: [&str; 4] = ["clang", "llc", "llubi", "opt"];
    const FOR_TESTS: [&str; 4] = ["FileCheck", "count", "not", "split-file"];
    name.starts_with("llvm-") || COMPILERS.contains(&name) || FOR_TESTS.contains(&name)
}

/// The last component of a path, less the version that distributions add to LLVM's tools.
pub(crate) fn tool_name(program: &str) -> &str {
    let file = program.rsplit('/').next().unwrap_or(program);
    let stem = file.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    // Debian writes `llc-22`, MacPorts `llc-mp-22` and FreeBSD `llc22`.
    let name = stem.trim_end_matches("-mp-").trim_end_matches('-');
    if stem.len() < file.len() && is_part_of_llvm(name) {
        name
    } else {
        file
    }
}

#[cfg(test)]
mod tests {
    use super::tool_name;

    #[test]
    fn folders_and_versions_are_no_part_of_a_name() {
        let programs = [
            "llc",
            "/x/bin/llc",
            "llc-22",
            "./llvm-mc-6.0",
            "clang-cl",
            "tool-2",
            "opt22",
            "opt-mp-22",
        ];
        assert_eq!(
            programs.map(tool_name),
            [
                "llc", "llc", "llc", "llvm-mc", "clang-cl", "tool-2", "opt", "opt"
            ]
        );
    }
}
