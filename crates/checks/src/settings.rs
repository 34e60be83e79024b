//! What shapes the checks: a test's options and filters, and the rules in force.

pub(crate) mod filter;
pub(crate) mod options;
pub(crate) mod release;
pub(crate) mod rules;
pub(crate) mod targets;
