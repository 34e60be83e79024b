//! A set of runs.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// One bit for each run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Runs(u128);

impl Runs {
    pub(super) const CAPACITY: usize = u128::BITS as usize;
    pub(super) const NONE: Self = Self(0);

    /// A run past the capacity makes an empty set.
    pub(super) fn only(run: usize) -> Self {
        Self(if run < Self::CAPACITY { 1 << run } else { 0 })
    }

    pub(super) fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub(super) fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    pub(super) fn is_within(self, other: Self) -> bool {
        (self - other).is_empty()
    }

    /// Whether they overlap, though neither holds the other.
    pub(super) fn crosses(self, other: Self) -> bool {
        self.overlaps(other) && !self.is_within(other) && !other.is_within(self)
    }

    pub(super) fn iter(mut self) -> impl Iterator<Item = usize> + Clone {
        std::iter::from_fn(move || {
            let run = self.0.lowest_one()? as usize;
            self = self - Self::only(run);
            Some(run)
        })
    }

    /// A key that sorts wider sets first, and equally wide ones in the order of the test.
    pub(super) fn widest_first(self) -> impl Ord {
        (self.0.count_zeros(), self.0.trailing_zeros(), self)
    }
}

impl BitAnd for Runs {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Runs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Runs {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Sub for Runs {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<usize> for Runs {
    fn from_iter<I: IntoIterator<Item = usize>>(runs: I) -> Self {
        runs.into_iter().map(Self::only).collect()
    }
}

impl FromIterator<Self> for Runs {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}
