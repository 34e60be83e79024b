//! The three things that a merge starts from.

/// A text on both sides of a merge, and where they parted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Versions<T = Vec<u8>> {
    /// The common ancestor, if it is known.
    pub base: Option<T>,
    /// The side that is checked out. In a rebase, that is upstream.
    pub ours: T,
    /// The side that is brought in.
    pub theirs: T,
}

impl<T> Versions<T> {
    /// Ours, theirs, and any base.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        [&self.ours, &self.theirs].into_iter().chain(&self.base)
    }

    pub(super) fn map<'a, U>(&'a self, mut change: impl FnMut(&'a T) -> U) -> Versions<U> {
        Versions {
            base: self.base.as_ref().map(&mut change),
            ours: change(&self.ours),
            theirs: change(&self.theirs),
        }
    }
}
