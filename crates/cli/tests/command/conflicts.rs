//! Tests that git left with conflicts.
