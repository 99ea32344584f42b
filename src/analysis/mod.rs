//! One module per command. Each returns data and formats nothing.
