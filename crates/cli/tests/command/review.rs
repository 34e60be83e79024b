//! `recheck review`.
