//! Chip descriptions and SVD files.

pub mod yaml;
