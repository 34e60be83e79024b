//! The releases of LLVM whose scripts are followed, as one table.

use std::fmt;

struct Row {
    major: u32,
}

/// Oldest first.
const RELEASES: &[Row] = &[Row { major: 22 }, Row { major: 23 }, Row { major: 24 }];

/// A release of LLVM, whose scripts' bytes are to be written. The default is the oldest, 22.
///
/// ```
/// use recheck_checks::Release;
///
/// assert_eq!(Release::serving(23).to_string(), "23");
/// assert_eq!(Release::serving(17), Release::default());
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Release {
    row: usize,
}

impl Release {
    /// The followed release that is nearest to the one with this major version.
    pub fn serving(major: u32) -> Self {
        let row = RELEASES.iter().rposition(|row| row.major <= major);
        Self {
            row: row.unwrap_or(0),
        }
    }

    /// Its major version.
    pub fn major(self) -> u32 {
        RELEASES[self.row].major
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.major().fmt(f)
    }
}

impl fmt::Debug for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LLVM {self}")
    }
}
