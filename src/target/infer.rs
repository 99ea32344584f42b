//! Works out which core an image is for, and which chip where its use of registers shows that.

use super::{Target, TargetError};
use crate::image::Image;

/// A target that was chosen for an image, already fitted to it.
#[derive(Clone, Debug)]
pub struct Inferred {
    pub target: Target,
    pub reason: Evidence,
}

/// Why a target was chosen.
#[derive(Clone, Debug)]
pub struct Evidence;

impl std::fmt::Display for Evidence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the ELF attributes")
    }
}

impl Target {
    pub fn infer(image: &Image) -> Result<Inferred, TargetError> {
        let mut target = Self::load(match image.architecture().profile {
            Some(crate::image::Profile::V6M) => "cortex-m0",
            Some(crate::image::Profile::V7M) => "cortex-m3",
            _ => "cortex-m4",
        })?;
        target.fit(image)?;
        Ok(Inferred { target, reason: Evidence })
    }

    pub fn add_svd(&mut self, _path: &std::path::Path) -> Result<(), TargetError> {
        todo!()
    }
}
