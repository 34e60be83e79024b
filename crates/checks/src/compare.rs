//! Two texts side by side: the guards that a draft must pass.

pub mod conflict;

pub(crate) mod guard;
pub mod review;
