//! Shows a call as a user would type it into a shell.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::call::Call;
use crate::runner::Stderr;

/// `stdin` is the file that the call reads, and `stdout` the operator and the file of its output, if any.
pub(super) fn command(
    call: &Call<'_>,
    stdin: Option<&OsStr>,
    stdout: Option<(&str, OsString)>,
) -> String {
    let mut words: Vec<String> = Vec::new();
    words.extend(call.clears_env.then(|| "env -i".into()));
    for (name, value) in &call.env {
        words.extend(
            value
                .as_ref()
                .map(|value| format!("{name}={}", word(value))),
        );
    }
    words.push(word(
        call.tool
            .path()
            .map_or(call.tool.name.as_ref(), |path| path.as_os_str()),
    ));
    words.extend(
        call.arguments()
            .map(|arg| word(OsStr::from_bytes(arg.text))),
    );
    words.extend(stdin.map(|file| format!("< {}", word(file))));
    words.extend(stdout.map(|(operator, file)| format!("{operator} {}", word(&file))));
    words.extend((call.stderr == Stderr::Merged).then(|| "2>&1".into()));
    words.join(" ")
}

pub(super) fn word(text: &OsStr) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_=+,./:@%".contains(byte);
    let bytes = text.as_bytes();
    if !bytes.is_empty() && bytes.iter().all(is_plain) {
        bytes.to_str_lossy().into_owned()
    } else {
        shlex::bytes::try_quote(bytes)
            .unwrap_or_default()
            .to_str_lossy()
            .into_owned()
    }
}
