//! The automaton and its expressions; benchmark files.
