//! Choosing prefixes.
