//! What several generators use to write their blocks.

pub(super) mod inst_variables;
pub(crate) mod merge;
pub(super) mod numbering;
pub(super) mod place;
pub(super) mod transcript;
