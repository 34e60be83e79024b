//! What changed between two texts of a generated test.
