//! Terms to Bitwuzla, with slicing, caching and time limits.
