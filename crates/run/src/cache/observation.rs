//! What a result was made from, beyond what its key covers.

use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Key;
use crate::system::Stamp;

/// A fact that must still hold for a result to be used again.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Observation {
    Contents(PathBuf, Key),
    Stamp(PathBuf, Option<Stamp>),
    Exists(PathBuf, bool),
}

impl Observation {
    /// The stamp of a file that was read after `since`, unless it may have changed since then.
    pub(crate) fn stamp(path: PathBuf, since: SystemTime) -> Option<Self> {
        let stamp = Stamp::of(&path).ok();
        stamp
            .is_none_or(|stamp| stamp.predates(since))
            .then_some(Self::Stamp(path, stamp))
    }

    pub(crate) fn existence(path: PathBuf) -> Self {
        let exists = path.exists();
        Self::Exists(path, exists)
    }

    pub(crate) fn holds(&self) -> bool {
        match self {
            Self::Contents(path, key) => {
                std::fs::read(path).is_ok_and(|text| Key::of(text.as_slice()) == *key)
            }
            Self::Stamp(path, stamp) => Stamp::of(path).ok() == *stamp,
            Self::Exists(path, exists) => path.exists() == *exists,
        }
    }
}
