//! Tests of the `thumbscrew` binary, as one program so that they link once.

mod audit;
mod bad_input;
mod cases;
mod deadlines;
mod export;
mod html;
mod init;
mod output;
mod programs;
mod reach;
mod reach_properties;
mod prune;
mod replay;
mod suite;
mod support;
mod tutorial;
