//! UF2 files: blocks of 512 bytes, each with the address of its data.

use super::{Format, part, word_at};
use crate::image::Address;
use crate::image::error::Problem;
use crate::image::load::Contents;
use crate::image::segment::Pieces;

pub(super) const MAGIC: &[u8] = b"UF2\nWQ]\x9e";
const END_MAGIC: u32 = 0x0ab1_6f30;
const BLOCK_BYTES: usize = 512;
const DATA: std::ops::Range<usize> = 32..508;
/// The flags of blocks that are comments or files, and not for flash.
const NOT_FOR_FLASH: u32 = 0x1001;

pub(super) fn parse(file: &[u8]) -> Result<Contents, Problem> {
    let mut pieces = Pieces::default();
    for offset in (0..file.len()).step_by(BLOCK_BYTES) {
        let block = part(file, "a UF2 block", offset as u64, BLOCK_BYTES as u64)?;
        let [flags, address, length, _, blocks] = [8, 12, 16, 20, 24].map(|at| word_at(block, at));
        if !block.starts_with(MAGIC) || word_at(block, DATA.end) != END_MAGIC {
            return Err(Problem::Damaged { offset, cause: "this is not a UF2 block" });
        }
        part(file, "the last UF2 block", 0, u64::from(blocks) * BLOCK_BYTES as u64)?;
        let too_long =
            Problem::Damaged { offset, cause: "the block states more data than fits in it" };
        let data = block[DATA].get(..length as usize).ok_or(too_long)?;
        if flags & NOT_FOR_FLASH == 0 {
            pieces.add(Address(address), data)?;
        }
    }
    Ok(Contents::new(Format::Uf2, pieces.join()))
}
