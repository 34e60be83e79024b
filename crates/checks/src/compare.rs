//! Two texts side by side: the guards that a draft must pass.

mod coverage;
pub(crate) mod guard;
pub(crate) mod stat;
