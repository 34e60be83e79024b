//! Choosing tests by what lit or git says.
