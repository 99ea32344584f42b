//! Chip descriptions and SVD files.

pub mod yaml;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Core {
    M0,
    M0Plus,
    M3,
    M4,
}

mod timing;

pub use timing::{
    BadTiming, BusSpec, CacheSpec, Control, FlashSpec, Replacement, TimingSpec, Validation,
};
