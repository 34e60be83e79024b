//! Tests as files: reading one, replacing it, and the patch between two texts.

pub(crate) mod diff;
pub(crate) mod read;
pub(crate) mod replace;
