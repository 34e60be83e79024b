//! What a command reads, for the tools of which that is known.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use bstr::ByteSlice;
use recheck_base::pattern;
use recheck_base::tool::Reads;

use super::call::{Argument, Call};
use super::clang::{self, ClangCall};
use super::comments::Syntax;
use crate::cache::{Key, Observation};

/// Everything that a command reads, apart from its tool.
pub(super) struct Inputs {
    /// Covers the command and its input, less the comments that the tool ignores.
    pub(super) key: Key,
    /// Covers those comments too, for output that depends on line numbers.
    pub(super) exact: Key,
    /// The files that its arguments name, other than the test.
    pub(super) files: Vec<Observation>,
    /// Whether there are also headers, which only a run can tell.
    pub(super) has_headers: bool,
}

impl Inputs {
    /// `None` if the command may read anything else. The keys do not cover the private folder.
    pub(super) fn of(call: &Call<'_>) -> Option<Self> {
        let reads = reads(call);
        if reads == Reads::Unknown {
            return None;
        }
        let mut values = call.env.iter().filter_map(|(_, value)| value.as_ref());
        if values.any(|value| value.as_bytes().contains(&b'/'))
            || call
                .used_dir
                .is_some_and(|dir| !call.test.is_in_scratch(dir))
        {
            return None;
        }
        let operands = read_operands(call, reads)?;
        let mut sources = vec![call.stdin.as_slice()];
        sources.extend(call.names_test().then_some(call.test.text().as_slice()));
        sources.extend(operands.iter().map(|(_, text)| text.as_slice()));
        let is_known = match reads {
            Reads::Headers => ClangCall::of(call).is_some_and(ClangCall::can_list_files),
            Reads::Script => call.arguments().all(|arg| {
                is_plain_edit(arg.text)
                    || arg.is_path(call.test.path())
                    || pattern!("^-[eEnr]$").is_match(arg.text)
            }),
            _ => !sources.iter().any(|source| may_include_files(source, call)),
        };
        if !is_known {
            return None;
        }

        let observe = |(arg, text): &(Argument<'_>, Vec<u8>)| {
            Observation::Contents(arg.path().into(), Key::of(text.as_slice()))
        };
        let files: Vec<_> = operands.iter().map(observe).collect();
        let command = Key::of(&(
            (&call.tool.name, call.tool.path(), &call.args),
            (call.clears_env, &call.env, call.restrictions, call.stderr),
            ClangCall::of(call).and_then(ClangCall::recorded_folder),
            &files,
        ));
        Some(Self {
            key: Key::of(&(
                command,
                digests(call, main_syntax(call), syntax_of_test(call)),
            )),
            exact: Key::of(&(command, digests(call, Syntax::Opaque, Syntax::Opaque))),
            files,
            has_headers: reads == Reads::Headers,
        })
    }
}

fn reads(call: &Call<'_>) -> Reads {
    match &call.args[..] {
        [only] if only == "--version" || only == "-print-file-name=include" => Reads::Files,
        _ => call.tool.row.reads,
    }
}

/// The files that the arguments name, but for the test and private ones. `None` if they name more.
fn read_operands<'c>(call: &'c Call<'_>, reads: Reads) -> Option<Vec<(Argument<'c>, Vec<u8>)>> {
    let mut operands = Vec::new();
    for arg in call.arguments() {
        let (value, path) = (arg.value(), arg.path());
        let is_explained = || match reads {
            Reads::Headers => clang::search_folder(arg).is_some(),
            Reads::Script => is_plain_edit(value),
            _ => false,
        };
        if call.test.is_in_scratch(path) {
            continue;
        } else if is_opaque_option(arg) {
            return None;
        } else if arg.is_path(call.test.path()) {
            continue;
        } else if path.is_absolute() && path.is_file() {
            operands.push((arg, fs::read(path).ok()?));
        } else if value.contains(&b'/') && value != b"/dev/null" && !is_explained() {
            return None;
        }
    }
    Some(operands)
}

/// The digests of stdin and, if the call names it, of the test.
fn digests(call: &Call<'_>, of_stdin: Syntax, of_test: Syntax) -> (Key, Option<Key>) {
    let stdin = if Arc::ptr_eq(&call.stdin, call.test.text()) {
        call.test.digest(of_stdin)
    } else {
        of_stdin.digest(&call.stdin)
    };
    (stdin, call.names_test().then(|| call.test.digest(of_test)))
}

fn main_syntax(call: &Call<'_>) -> Syntax {
    let is_mir = |arg: Argument<'_>| {
        arg.text == b"mir" || arg.text.ends_with(b"x=mir") || arg.text.ends_with(b".mir")
    };
    match reads(call) {
        Reads::Ir if call.arguments().any(is_mir) => Syntax::Mir,
        Reads::Ir => Syntax::Ir,
        Reads::TimedAssembly => Syntax::Timed,
        _ => Syntax::Opaque,
    }
}

/// How the call reads the test that it names. The value of an option is not read as the main input is.
pub(super) fn syntax_of_test(call: &Call<'_>) -> Syntax {
    let is_value = |arg: Argument<'_>| {
        arg.is_path(call.test.path()) && (arg.is_option() || arg.option().ends_with(b"file"))
    };
    if call.arguments().any(is_value) {
        Syntax::Opaque
    } else {
        main_syntax(call)
    }
}

/// Whether `output` quotes a position in the input, which comments shift.
pub(super) fn cites_position(call: &Call<'_>, output: &[u8]) -> bool {
    [b"<stdin>", call.test.name().as_bytes()]
        .into_iter()
        .any(|name| {
            output
                .find_iter(name)
                .any(|at| matches!(output[at + name.len()..], [b':', b'0'..=b'9', ..]))
        })
}

/// Options that write a file, load code, or read what no argument names.
fn is_opaque_option(arg: Argument<'_>) -> bool {
    arg.option() == b"o" && arg.value() != b"-" && arg.value() != b"/dev/null"
        || ["@", "-load", "--load", "-fplugin", "-fpass-plugin"]
            .iter()
            .any(|start| arg.text.starts_with_str(start))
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
fn may_include_files(source: &[u8], call: &Call<'_>) -> bool {
    let is_bpf =
        || call.arguments().any(|arg| arg.text.contains_str("bpf")) || source.contains_str("\"bpf");
    pattern!(r"(?i)\.inc(?:lude|bin)\b").is_match(source)
        || source.contains_str("!DIFile(") && is_bpf()
}
