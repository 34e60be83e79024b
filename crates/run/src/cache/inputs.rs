//! What a command reads, for the tools of which that is known.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::comments::Syntax;
use crate::session::Call;
use crate::{Key, Stamp, pattern};

/// How a tool comes by input other than stdin.
#[derive(Clone, Copy, PartialEq)]
enum Reads {
    /// The files that its arguments name.
    Operands(Syntax),
    /// Those, and what its source includes.
    Headers,
    /// Those, and whatever its script says.
    Script,
}

const TOOLS: &[(&str, Reads)] = &[
    ("llc", Reads::Operands(Syntax::Ir)),
    ("opt", Reads::Operands(Syntax::Ir)),
    ("llvm-mca", Reads::Operands(Syntax::Timed)),
    ("llvm-mc", Reads::Operands(Syntax::Opaque)),
    ("FileCheck", Reads::Operands(Syntax::Opaque)),
    ("cat", Reads::Operands(Syntax::Opaque)),
    ("clang", Reads::Headers),
    ("sed", Reads::Script),
];

/// A folder with more files than this is not worth listing for each command.
const MAX_FOLDER_ENTRIES: usize = 2000;

/// Everything that a command reads, apart from its tool.
pub(crate) struct Inputs {
    /// Covers the command and its input, less the comments that the tool ignores.
    pub(crate) key: Key,
    /// Covers those comments too, for output that depends on line numbers.
    pub(crate) exact: Key,
    /// The files and folders that it reads, other than the test.
    pub(crate) files: Vec<(PathBuf, Key)>,
    /// Whether it may also read or write the test's private folder, which the keys do not cover.
    pub(crate) uses_scratch: bool,
}

impl Inputs {
    /// `None` if the command may read anything else, or may write outside the private folder.
    pub(crate) fn of(call: &Call<'_>) -> Option<Self> {
        let reads = TOOLS.iter().find(|(name, _)| *name == call.tool.name)?.1;
        let test = call.test.path().as_os_str().as_bytes();
        let mut args: Vec<&[u8]> = Vec::new();
        let mut uses_scratch = call.used_dir.is_some();
        for arg in call
            .tool
            .leading_args
            .iter()
            .chain(call.args)
            .map(|arg| arg.as_bytes())
        {
            if call
                .test
                .is_in_scratch(Path::new(OsStr::from_bytes(value_of(arg))))
            {
                uses_scratch = true;
                args.pop_if(|option| {
                    ["-o", "-include-pch", "-fopenmp-host-ir-file-path"]
                        .iter()
                        .any(|it| *option == it.as_bytes())
                });
            } else {
                args.push(arg);
            }
        }
        let names_file = |(_, value): &(_, Option<OsString>)| {
            value
                .as_ref()
                .is_some_and(|it| it.as_bytes().contains(&b'/'))
        };
        if call
            .used_dir
            .is_some_and(|dir| !call.test.is_in_scratch(dir))
            || call.env.iter().any(names_file)
        {
            return None;
        }
        let names_test = args.contains(&test);
        let syntax = match reads {
            Reads::Operands(Syntax::Ir) if is_mir(&args) => Syntax::Mir,
            Reads::Operands(syntax) => syntax,
            Reads::Headers | Reads::Script => Syntax::Opaque,
        };

        let mut files = Vec::new();
        let mut test_syntax = names_test.then_some(syntax);
        let mut sources = vec![call.stdin.as_slice()];
        sources.extend(names_test.then_some(call.test.text().as_slice()));
        let mut operands = Vec::new();
        for (&previous, &arg) in [&&b""[..]].into_iter().chain(&args).zip(&args) {
            let value = value_of(arg);
            let path = Path::new(OsStr::from_bytes(value));
            if is_opaque_option(previous, arg) {
                return None;
            } else if value == test {
                // As the value of an option it is not read as the main input is.
                if arg != test || previous.starts_with(b"-") && previous.ends_with(b"file") {
                    test_syntax = Some(Syntax::Opaque);
                }
            } else if path.is_absolute() && path.is_file() {
                operands.push(fs::read(path).ok()?);
                files.push((path.into(), Key::of(operands.last()?.as_slice())));
            } else if previous == b"-internal-isystem" && path.is_absolute() {
                files.push((path.into(), fingerprint(path)?));
            } else if value.contains(&b'/')
                && value != b"/dev/null"
                && !(reads == Reads::Script && is_plain_edit(value))
            {
                return None;
            }
        }

        sources.extend(operands.iter().map(Vec::as_slice));
        let is_known = match reads {
            Reads::Operands(_) => !sources
                .iter()
                .any(|source| may_include_files(source, &args)),
            Reads::Headers => has_only_builtin_headers(&sources, &args),
            Reads::Script => args.iter().all(|arg| {
                is_plain_edit(arg) || *arg == test || pattern!("^-[eEnr]$").is_match(arg)
            }),
        };
        let stdin_is_test = std::sync::Arc::ptr_eq(call.stdin, call.test.text());
        let key = |stdin_syntax: Syntax, test_syntax: Option<Syntax>| {
            let of_test = |syntax| call.test.digests.get(syntax, call.test.text());
            let stdin = if stdin_is_test {
                of_test(stdin_syntax)
            } else {
                stdin_syntax.digest(call.stdin)
            };
            Key::of(&(
                &call.tool.name,
                &args,
                call.env,
                call.stderr,
                stdin,
                test_syntax.map(of_test),
                &files,
            ))
        };
        let exact = key(Syntax::Opaque, test_syntax.map(|_| Syntax::Opaque));
        is_known.then(|| key(syntax, test_syntax)).map(|key| Self {
            key,
            exact,
            files,
            uses_scratch,
        })
    }

    /// Whether `output` quotes a position in the input, which comments shift.
    pub(crate) fn cites_position(call: &Call<'_>, output: &[u8]) -> bool {
        [b"<stdin>", call.test.name().as_bytes()]
            .into_iter()
            .any(|name| {
                output
                    .find_iter(name)
                    .any(|at| matches!(output[at + name.len()..], [b':', b'0'..=b'9', ..]))
            })
    }
}

/// The digest of a file's bytes, or of the stamps of everything in a folder.
pub(crate) fn fingerprint(path: &Path) -> Option<Key> {
    if !path.is_dir() {
        return Some(Key::of(fs::read(path).ok()?.as_slice()));
    }
    let (mut stamps, mut folders) = (Vec::new(), vec![path.to_path_buf()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).ok()? {
            let path = entry
                .ok()
                .filter(|_| stamps.len() < MAX_FOLDER_ENTRIES)?
                .path();
            let metadata = fs::metadata(&path).ok()?;
            stamps.push((path.clone(), Stamp::from(&metadata)));
            folders.extend(metadata.is_dir().then_some(path));
        }
    }
    Some(Key::of(&stamps))
}

/// What follows the `=` of an option, or else the whole argument.
fn value_of(arg: &[u8]) -> &[u8] {
    arg.split_once_str("=")
        .filter(|_| arg.starts_with(b"-"))
        .map_or(arg, |(_, value)| value)
}

fn is_mir(args: &[&[u8]]) -> bool {
    args.iter()
        .any(|arg| *arg == b"mir" || arg.ends_with(b"x=mir") || arg.ends_with(b".mir"))
}

/// Options that write a file, load code, or read what no argument names.
fn is_opaque_option(previous: &[u8], arg: &[u8]) -> bool {
    let is_discarded = |file: &[u8]| file == b"-" || file == b"/dev/null";
    previous == b"-o" && !is_discarded(arg)
        || arg
            .strip_prefix(b"-o=")
            .is_some_and(|file| !is_discarded(file))
        || ["@", "-load", "--load", "-fplugin", "-fpass-plugin"]
            .iter()
            .any(|start| arg.starts_with_str(start))
}

/// A sed script that only substitutes, deletes or prints.
fn is_plain_edit(script: &[u8]) -> bool {
    const TEXT: &str = r"(?:[^/\\\[]|\\.|\[[^/\]]*\])*";
    pattern!(&format!(
        r"^(?:(?:s/{TEXT}/{TEXT}/[gIp0-9]*|/{TEXT}/[dp]) *;? *)+$"
    ))
    .is_match(script)
}

/// Assembly can include files, and BPF's debug info quotes the source files that it names.
fn may_include_files(source: &[u8], args: &[&[u8]]) -> bool {
    let is_bpf = || args.iter().any(|arg| arg.contains_str("bpf")) || source.contains_str("\"bpf");
    pattern!(r"(?i)\.inc(?:lude|bin)\b").is_match(source)
        || source.contains_str("!DIFile(") && is_bpf()
}

/// Whether Clang can only reach headers in the folders that were fingerprinted.
fn has_only_builtin_headers(sources: &[&[u8]], args: &[&[u8]]) -> bool {
    let reaches_out = pattern!(
        r"#\s*(?:include|import)\w*\s*(?:[^<\s\w]|\s\w|</|<[^>]*\.\.)|#\s*embed|__has_(?:include|embed)|__(?:DATE|TIME)|@import|\.inc(?:lude|bin)\b"
    );
    let adds_search = |arg: &&[u8]| {
        pattern!(r"^-(?:I|i(?:nclude|macros|quote|system|dirafter)|f\S*module|fopenmp-host)")
            .is_match(arg)
    };
    matches!(args, [b"-print-file-name=include" | b"--version"])
        || args.contains(&&b"-cc1"[..])
            && args.contains(&&b"-nostdsysteminc"[..])
            && !args.iter().any(adds_search)
            && !sources.iter().any(|source| reaches_out.is_match(source))
}
