//! How Clang is shown a text at the test's own path, and asked which files it read.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::ByteSlice;
use recheck_base::pattern;

use super::call::{Argument, Call};
use crate::cache::Observation;

/// The options whose value is a folder of headers.
const SEARCH_OPTIONS: &[&str] = &[
    "-I",
    "-idirafter",
    "-internal-externc-isystem",
    "-internal-isystem",
    "-iquote",
    "-isystem",
];

/// A call of Clang that takes options of ours without showing them.
#[derive(Clone, Copy)]
pub(super) struct ClangCall<'a> {
    call: &'a Call<'a>,
    is_front_end: bool,
}

impl<'a> ClangCall<'a> {
    pub(super) fn of(call: &'a Call<'a>) -> Option<Self> {
        let is_front_end = call.args.first().is_some_and(|first| first == "-cc1");
        let assembles = || {
            call.has_argument("-cc1as")
                || call.has_argument("assembler")
                || call
                    .test
                    .path()
                    .extension()
                    .is_some_and(|extension| extension == "s")
        };
        let is_clang = call.tool.name == "clang" && call.tool.path().is_some();
        (is_clang && (is_front_end || !assembles())).then_some(Self { call, is_front_end })
    }

    /// Whether it should be shown the test through an overlay, were the file to hold other text.
    pub(super) fn takes_overlay(self) -> bool {
        let Call { test, .. } = self.call;
        // A precompiled header also checks the test that it was made from. The driver looks for its
        // input before it reads any overlay.
        let reads_test = self.call.names_test() || self.is_front_end && self.call.uses_scratch();
        reads_test && test.path().to_str().is_some() && (self.is_front_end || test.path().exists())
    }

    /// The folder that debug info and coverage should name, if the call may record one.
    pub(super) fn recorded_folder(self) -> Option<&'a Path> {
        let records = |arg: Argument<'_>| {
            pattern!("^-(?:g|debug-info-kind|fcoverage-mapping)").is_match(arg.text)
        };
        let chooses = |arg: Argument<'_>| arg.text.contains_str("-compilation-dir");
        let Call {
            test,
            used_dir,
            lit_folder,
            ..
        } = self.call;
        let is_where_lit_starts =
            used_dir.is_none_or(|dir| test.scratch().is_ok_and(|scratch| scratch == dir));
        let mut arguments = self.call.arguments();
        (is_where_lit_starts && arguments.clone().any(records) && !arguments.any(chooses))
            .then_some(lit_folder)
    }

    /// The call's arguments, with ours.
    pub(super) fn args(self, overlay: Option<&Path>, list: Option<&Path>) -> Vec<OsString> {
        let mut ours: Vec<OsString> = Vec::new();
        if let Some(overlay) = overlay {
            ours.extend(["-ivfsoverlay".into(), overlay.into()]);
        }
        if let Some(list) = list {
            ours.extend(["-MT", "x", "-sys-header-deps", "-dependency-file"].map(OsString::from));
            ours.push(list.into());
        }
        let folder = self.recorded_folder().map(Path::as_os_str);
        let naming = |option: &str| {
            folder.map(|folder| [option.as_ref(), folder].into_iter().collect::<OsString>())
        };
        if self.is_front_end {
            ours.extend(naming("-fdebug-compilation-dir="));
            ours.extend(naming("-fcoverage-compilation-dir="));
        } else {
            ours = ours
                .into_iter()
                .flat_map(|arg| ["-Xclang".into(), arg])
                .collect();
            ours.extend(naming("-ffile-compilation-dir="));
        }
        let (mode, rest) = self.call.args.split_at(self.is_front_end.into());
        [mode, &ours, rest].concat()
    }

    /// Whether it can list all that it reads, and seeks headers only where its arguments say.
    pub(super) fn can_list_files(self) -> bool {
        let interferes = |arg: Argument<'_>| {
            pattern!(r"^-(?:M|v$|dependency-|f\S*module|fembed-bitcode|gcodeview|i(?:framework|prefix|sysroot|vfs|with)|F)").is_match(arg.text)
        };
        self.is_front_end
            && self.call.has_argument("-nostdsysteminc")
            && !self.call.arguments().any(interferes)
    }

    /// What the result depends on, given the `list` that Clang wrote in a run that began at `started`.
    ///
    /// Those are the files that it read, and those that it would have preferred had they existed.
    pub(super) fn observations(self, list: &[u8], started: SystemTime) -> Option<Vec<Observation>> {
        let test = self.call.test;
        let files = prerequisites(list)?;
        let searched = self.call.arguments().filter_map(search_folder);
        let folders: BTreeSet<&Path> = searched
            .chain(files.iter().filter_map(|file| file.parent()))
            .collect();

        let (mut observations, mut names) = (Vec::new(), BTreeSet::new());
        names.extend(sought_names(&self.call.stdin)?);
        for file in &files {
            if file == test.path() && self.call.names_test() {
                names.extend(sought_names(test.text())?);
            } else if !test.is_in_scratch(file) {
                names.extend(sought_names(
                    &fs::read(file).ok().filter(|_| file.is_absolute())?,
                )?);
                names.extend(
                    folders
                        .iter()
                        .filter_map(|folder| file.strip_prefix(folder).ok())
                        .map(PathBuf::from),
                );
                observations.push(Observation::stamp(file.clone(), started)?);
            }
        }
        for folder in folders.iter().filter(|folder| !test.is_in_scratch(folder)) {
            let candidates = names.iter().map(|name| folder.join(name));
            observations.extend(
                candidates
                    .filter(|candidate| !files.contains(candidate))
                    .map(Observation::existence),
            );
        }
        Some(observations)
    }
}

/// The folder of headers that an argument names.
pub(super) fn search_folder(arg: Argument<'_>) -> Option<&Path> {
    let is_value = SEARCH_OPTIONS
        .iter()
        .any(|option| arg.previous == option.as_bytes());
    let folder = if is_value {
        arg.text
    } else {
        arg.text.strip_prefix(b"-I")?
    };
    Some(Path::new(OsStr::from_bytes(folder))).filter(|folder| folder.is_absolute())
}

/// The files in a rule for make.
fn prerequisites(rule: &[u8]) -> Option<BTreeSet<PathBuf>> {
    let words = pattern!(r"(?:\\[ #]|[^\s\\])+").find_iter(rule.strip_prefix(b"x:")?);
    let unescape = |word: &[u8]| {
        word.replace(r"\ ", " ")
            .replace(r"\#", "#")
            .replace("$$", "$")
    };
    Some(
        words
            .map(|word| OsString::from_vec(unescape(word.as_bytes())).into())
            .collect(),
    )
}

/// The names that `source` tests for, which Clang lists only if it finds them. `None` if the source
/// may depend on more than files that can be named.
fn sought_names(source: &[u8]) -> Option<Vec<PathBuf>> {
    if pattern!(r"__(?:DATE|TIME|TIMESTAMP)__|\.inc(?:lude|bin)\b|__has_embed").is_match(source) {
        return None;
    }
    let tests =
        pattern!(r#"__has_include(?:_next)?\s*\(\s*(?:[<"]([^>"\n]+))?"#).captures_iter(source);
    tests
        .map(|test| Some(OsStr::from_bytes(test.get(1)?.as_bytes()).into()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_for_make_is_read_with_its_escapes() {
        let files = prerequisites(b"x: /a\\ b.c /c\\#$$.h \\\n  /d.h\n").unwrap();
        assert_eq!(
            Vec::from_iter(files),
            ["/a b.c", "/c#$.h", "/d.h"].map(PathBuf::from)
        );
    }
}
