//! The difference between two texts, as a patch that `git apply` takes.

use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use similar::{Algorithm, ChangeTag, DiffOp, DiffTag};

use crate::git::top_of_repository;

/// A unified diff. Its paths are relative to the current folder or, outside that, to the test's repository.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff(Vec<u8>);

impl Diff {
    pub(crate) fn new(path: &Path, old: &[u8], new: &[u8]) -> Self {
        // Lines end only at LF, as they do for git.
        let [old, new] = [old, new].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
        // Past the deadline the patch is still right, only longer.
        let deadline = std::time::Instant::now() + Duration::from_secs(2);
        let operations =
            similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, Some(deadline));
        if operations
            .iter()
            .all(|operation| operation.tag() == DiffTag::Equal)
        {
            return Self::default();
        }

        let path = relative(path);
        let mut patch = [
            b"--- ",
            &quote("a", &path)[..],
            b"\n+++ ",
            &quote("b", &path),
            b"\n",
        ]
        .concat();
        for hunk in similar::group_diff_ops(operations, 3) {
            patch.extend(format!("{}\n", similar::udiff::UnifiedHunkHeader::new(&hunk)).bytes());
            for change in hunk
                .iter()
                .flat_map(|operation: &DiffOp| operation.iter_changes(&old, &new))
            {
                patch.push(match change.tag() {
                    ChangeTag::Equal => b' ',
                    ChangeTag::Delete => b'-',
                    ChangeTag::Insert => b'+',
                });
                patch.extend(change.value());
                if !patch.ends_with(b"\n") {
                    patch.extend(b"\n\\ No newline at end of file\n");
                }
            }
        }
        Self(patch)
    }

    /// The exact patch. Displaying it instead replaces bytes that are not UTF-8.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_bstr().fmt(f)
    }
}

/// git follows no links, and takes no path that is absolute or goes up.
fn relative(path: &Path) -> PathBuf {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    let here = Path::new(".")
        .canonicalize()
        .ok()
        .filter(|here| real.starts_with(here));
    let base = here.or_else(|| top_of_repository(real.parent()?));
    let rest = base
        .and_then(|base| real.strip_prefix(base).ok())
        .unwrap_or(&real);
    rest.components()
        .filter(|part| matches!(part, Component::Normal(_)))
        .collect()
}

fn quote(side: &str, path: &Path) -> Vec<u8> {
    let path = Path::new(side).join(path);
    let name = path.as_os_str().as_bytes();
    let is_special = |byte: &u8| byte.is_ascii_control() || b"\"\\".contains(byte);
    if !name.iter().any(is_special) {
        return [name, if name.contains(&b' ') { b"\t" } else { b"" }].concat();
    }
    let escape = |byte: &u8| {
        if is_special(byte) {
            format!("\\{byte:03o}").into_bytes()
        } else {
            vec![*byte]
        }
    };
    let escaped: Vec<u8> = name.iter().flat_map(escape).collect();
    [b"\"", &escaped[..], b"\""].concat()
}
