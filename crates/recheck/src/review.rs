//! What a change did to the generated tests of a repository.
