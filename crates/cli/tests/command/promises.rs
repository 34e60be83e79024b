//! Nothing is lost, and a passing test stays passing.
