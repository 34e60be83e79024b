//! Tells the user's own lines in a conflicted test from the generated ones.
