//! Chip descriptions and SVD files.
