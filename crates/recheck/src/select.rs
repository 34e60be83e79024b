//! Chooses tests by what lit or git says of them.
