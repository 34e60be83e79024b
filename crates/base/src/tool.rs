//! What is known of the programs that RUN lines call: one row for each.

use Reads::{Files, Headers, Ir, Script, TimedAssembly};
use Trait::*;

/// What a program reads besides stdin. The output of one with [`Reads::Unknown`] is never cached.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reads {
    /// Anything.
    Unknown,
    /// The files that its arguments name.
    Files,
    /// The files that its arguments name, as IR or MIR. So it ignores their comments.
    Ir,
    /// The files that its arguments name, as llvm-mca reads assembly.
    TimedAssembly,
    /// The files that its arguments name, and the headers that it lists when asked.
    Headers,
    /// The files that its arguments name, and whatever its sed script says.
    Script,
}

/// Which of its arguments a program writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Writes {
    /// The values of options such as `-o`, and perhaps any other argument.
    Unknown,
    /// None.
    Nothing,
    /// Only the values of options such as `-o`.
    Options,
    /// All that are not options, as `rm` does.
    Operands,
    /// The last that is not an option, as `cp` does.
    LastOperand,
    /// The files among its operands, if it is given `-i`.
    InPlace,
    /// Any file that it is given, as `llvm-strip` does. So it is given copies.
    AnyFile,
}

/// Something that is true of only some programs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trait {
    /// It is one of LLVM's, which come from one build and can be forked.
    FromLlvm,
    /// Checks are generated from its output.
    Compiler,
    /// It is one of LLVM's, but takes no `--version`.
    Unversioned,
    /// It makes no file that its command does not name.
    LeavesNoFiles,
    /// Its output is of the same kind as its input, so it may stand between a compiler and FileCheck.
    Filter,
    /// It only judges what another program printed. When it fails, a check has failed, and nothing crashed.
    Judges,
    /// A `%` in its arguments is commonly text, and no substitution.
    TakesPercentSigns,
    /// It opens none of the paths that it is given.
    OnlyPrints,
    /// It changes a link itself, and not the file that the link leads to.
    ChangesLinks,
}

/// One row of the table.
#[derive(Debug)]
pub struct Profile {
    names: &'static [&'static str],
    /// What it reads.
    pub reads: Reads,
    /// What it writes.
    pub writes: Writes,
    traits: &'static [Trait],
}

const fn row(
    names: &'static [&'static str],
    reads: Reads,
    writes: Writes,
    traits: &'static [Trait],
) -> Profile {
    Profile {
        names,
        reads,
        writes,
        traits,
    }
}

const COMPILER: &[Trait] = &[FromLlvm, Compiler, LeavesNoFiles];
const ANY: Reads = Reads::Unknown;
const OBJECT_READERS: &[&str] = &[
    "llvm-bcanalyzer",
    "llvm-dwarfdump",
    "llvm-nm",
    "llvm-objdump",
    "llvm-readelf",
    "llvm-readobj",
    "llvm-size",
    "llvm-symbolizer",
];
const FILE_EDITORS: &[&str] = &[
    "ar",
    "clang-format",
    "clang-tidy",
    "dsymutil",
    "objcopy",
    "ranlib",
    "strip",
];

/// The compilers are in the order of how much `--version` tells of their build.
#[rustfmt::skip]
const TOOLS: &[Profile] = &[
    row(&["llc"], Ir, Writes::Options, COMPILER),
    row(&["llvm-mca"], TimedAssembly, Writes::Options, COMPILER),
    row(&["opt"], Ir, Writes::Options, COMPILER),
    row(&["clang"], Headers, Writes::Options, COMPILER),
    row(&["llvm-mc"], Files, Writes::Options, COMPILER),
    row(&["llubi"], ANY, Writes::Unknown, &[FromLlvm, Compiler]),
    row(&["llvm-as", "llvm-dis"], ANY, Writes::Unknown, &[FromLlvm, Filter]),
    row(OBJECT_READERS, ANY, Writes::Options, &[FromLlvm]),
    row(FILE_EDITORS, ANY, Writes::AnyFile, &[]),
    row(&["FileCheck"], Files, Writes::Nothing, &[FromLlvm, Judges, LeavesNoFiles, TakesPercentSigns]),
    row(&["count"], ANY, Writes::Nothing, &[FromLlvm, Judges, Unversioned, LeavesNoFiles]),
    row(&["not"], ANY, Writes::Unknown, &[FromLlvm, Unversioned]),
    row(&["split-file"], ANY, Writes::LastOperand, &[FromLlvm, Unversioned]),
    row(&["cat"], Files, Writes::Nothing, &[Filter]),
    row(&["sed"], Script, Writes::InPlace, &[Filter, TakesPercentSigns]),
    row(&["egrep", "fgrep", "grep"], ANY, Writes::Nothing, &[Filter, Judges, LeavesNoFiles, TakesPercentSigns]),
    row(&["awk"], ANY, Writes::Unknown, &[Filter, TakesPercentSigns]),
    row(&["cut", "tr"], ANY, Writes::Unknown, &[Filter]),
    row(&["tee"], ANY, Writes::Operands, &[Filter]),
    row(&["echo", "printf"], ANY, Writes::Nothing, &[OnlyPrints, TakesPercentSigns]),
    row(&["[", "cmp", "diff", "test"], ANY, Writes::Nothing, &[Judges, LeavesNoFiles]),
    row(&["false", "true"], ANY, Writes::Unknown, &[LeavesNoFiles]),
    row(&["head", "ls", "tail", "wc"], ANY, Writes::Nothing, &[]),
    row(&["chmod", "mkdir", "rmdir", "touch", "truncate"], ANY, Writes::Operands, &[]),
    row(&["mv", "rm", "unlink"], ANY, Writes::Operands, &[ChangesLinks]),
    row(&["cp", "install"], ANY, Writes::LastOperand, &[]),
    row(&["ln"], ANY, Writes::LastOperand, &[ChangesLinks]),
];

const OTHER_OF_LLVM: Profile = row(&[], ANY, Writes::AnyFile, &[FromLlvm]);
const OTHER: Profile = row(&[], ANY, Writes::Unknown, &[]);

impl Profile {
    /// Whether this is true of it.
    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }
}

/// The row of the program with this [`name`].
pub fn named(name: &str) -> &'static Profile {
    let unlisted = if name.starts_with("llvm-") {
        &OTHER_OF_LLVM
    } else {
        &OTHER
    };
    TOOLS
        .iter()
        .find(|tool| tool.names.contains(&name))
        .unwrap_or(unlisted)
}

/// Whether the program with this [`name`] is one of LLVM's.
pub fn is_from_llvm(name: &str) -> bool {
    named(name).has(FromLlvm)
}

/// The names of the programs that have a trait.
pub fn with(wanted: Trait) -> impl Iterator<Item = &'static str> {
    let tools = TOOLS.iter().filter(move |tool| tool.has(wanted));
    tools.flat_map(|tool| tool.names).copied()
}

/// What a program is known by: its file's name, without `.exe` or the version that a distribution adds
/// to LLVM's tools. Debian writes `llc-22`, MacPorts `llc-mp-22` and FreeBSD `llc22`.
pub fn name(program: &str) -> &str {
    let file = program
        .rsplit('/')
        .next()
        .unwrap_or(program)
        .trim_suffix(".exe");
    // Some projects use the Python port.
    let file = if file == "filecheck" {
        "FileCheck"
    } else {
        file
    };
    let stem = file.trim_end_matches(|char: char| char.is_ascii_digit() || char == '.');
    let name = stem.trim_end_matches("-mp-").trim_end_matches('-');
    if stem.len() < file.len() && is_from_llvm(name) {
        name
    } else {
        file
    }
}

#[cfg(test)]
mod tests {
    use super::name;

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
            programs.map(name),
            [
                "llc", "llc", "llc", "llvm-mc", "clang-cl", "tool-2", "opt", "opt"
            ]
        );
    }
}
