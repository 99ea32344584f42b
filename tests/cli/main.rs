//! Tests of the `thumbscrew` binary, as one program so that they link once.

mod bad_input;
mod deadlines;
mod html;
mod output;
mod support;
