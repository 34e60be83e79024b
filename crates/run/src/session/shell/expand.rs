//! Gives words their values.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::Shell;
use crate::error::Error;
use crate::lit::{PathForm, Segment, Word};
use crate::session::writes;

impl<'a> Shell<'a> {
    pub(super) fn working_dir(self) -> Result<&'a Path, Error> {
        self.dir.map_or_else(|| self.test.scratch(), Ok)
    }

    /// The absolute path of a file or folder that should exist.
    pub(in crate::session) fn path_to_read(self, word: &Word) -> Result<PathBuf, Error> {
        let path = PathBuf::from(self.expand(word)?);
        let path = if path.is_absolute() {
            path
        } else if self.is_only_in_lit_folder(&path) {
            self.session.lit_folder(self.test).join(path)
        } else {
            self.working_dir()?.join(path)
        };
        Ok(writes::private_or_same(self.test, path))
    }

    pub(super) fn expand(self, word: &Word) -> Result<OsString, Error> {
        word.segments()
            .iter()
            .map(|segment| self.expand_segment(segment))
            .collect()
    }

    fn expand_segment(self, segment: &Segment) -> Result<OsString, Error> {
        let test = self.test;
        Ok(match segment {
            Segment::Text(text) => OsString::from_vec(text.to_vec()),
            Segment::Wildcard(byte) => OsString::from_vec(vec![*byte]),
            Segment::Test => test.path().into(),
            Segment::TestDir | Segment::TestParent => test.dir().into(),
            Segment::TestName => test.name().into(),
            Segment::TestStem => test.path().file_stem().unwrap_or_default().into(),
            Segment::Temp => test
                .scratch()?
                .join(test.name())
                .with_added_extension("tmp")
                .into(),
            Segment::ClangHeaders => {
                let clang = self.session.tool("clang")?;
                clang.headers(|| {
                    let answer = self.session.query(&clang, &["-print-file-name=include"])?;
                    Ok(OsString::from_vec(answer.stdout.trim().into()))
                })?
            }
            Segment::Reshaped(form, path) => reshape(self.expand_segment(path)?, *form),
            Segment::FileText(file) => OsString::from_vec(self.read(file)?.to_vec()),
        })
    }

    /// The files that a word with wildcards matches, or else the word itself.
    pub(super) fn glob(self, word: &Word) -> Result<Vec<OsString>, Error> {
        let literal = self.expand(word)?;
        if !word
            .segments()
            .iter()
            .any(|segment| matches!(segment, Segment::Wildcard(_)))
        {
            return Ok(vec![literal]);
        }
        let escape = |text: &OsStr| glob::Pattern::escape(&text.to_string_lossy());
        let mut pattern = String::new();
        for segment in word.segments() {
            match segment {
                Segment::Wildcard(byte) => pattern.push(char::from(*byte)),
                _ => pattern += &escape(&self.expand_segment(segment)?),
            }
        }
        if pattern.contains('/') {
            self.session.memory.depend_on_unknown();
        }
        let pattern = Path::new(&escape(self.working_dir()?.as_os_str())).join(pattern);
        let paths = glob::glob(&pattern.to_string_lossy()).into_iter().flatten();
        let matches: Vec<OsString> = paths.flatten().map(OsString::from).collect();
        Ok(if matches.is_empty() {
            vec![literal]
        } else {
            matches
        })
    }
}

fn reshape(path: OsString, form: PathForm) -> OsString {
    let bytes = path.as_bytes();
    match form {
        PathForm::Real => std::fs::canonicalize(&path).map_or(path, OsString::from),
        PathForm::Rootless => OsStr::from_bytes(bytes.trim_prefix(b"/")).into(),
        PathForm::Replacement => OsString::from_vec(bytes.replace("@", r"\@").replace("&", r"\&")),
    }
}
