//! Where the ARMv7-M manual promises nothing, so that we and Unicorn may differ on whether an
//! encoding runs at all. Written from the encoding tables, with no help from the decoder.

use crate::isa::ItState;

/// Whether `bits` fits a pattern of `0`, `1` and anything else for either.
fn fits(bits: u32, pattern: &str) -> bool {
    let symbols = pattern.bytes().rev().filter(|&c| c != b' ');
    let width = symbols.clone().count();
    (width == 32) == (bits > 0xffff)
        && symbols
            .zip(0..)
            .all(|(c, i)| !matches!(c, b'0' | b'1') || u32::from(c - b'0') == bits >> i & 1)
}

/// Encoding classes. A letter marks a register field that may not be PC; `o` and `z` mark bits that
/// should be one and zero.
const CLASSES: &[&str] = &[
    "0100 0111 xppp pzzz",                     // bx, blx
    "1011 0110 011x zzxx",                     // cps
    "1110 100x x0x1 nnnn xxzx xxxx xxxx xxxx", // ldm
    "1110 100x x0x0 nnnn zxzx xxxx xxxx xxxx", // stm
    "1110 1000 0100 nnnn tttt dddd xxxx xxxx", // strex
    "1110 1000 0101 nnnn tttt oooo xxxx xxxx", // ldrex
    "1110 1000 1100 nnnn tttt oooo 010x dddd", // strexb, strexh
    "1110 1000 1101 nnnn tttt oooo 010x oooo", // ldrexb, ldrexh
    "1110 1000 1101 xxxx oooo zzzz 000x mmmm", // tbb, tbh
    "1110 1001 x101 xxxx tttt uuuu xxxx xxxx", // ldrd
    "1110 1001 x100 nnnn tttt uuuu xxxx xxxx", // strd
    "1110 100x x11x nnnn tttt uuuu xxxx xxxx", // either, with write-back
    "1110 101x xxxx xxxx zxxx xxxx xxxx mmmm", // shifted register
    "1110 1010 1100 nnnn xxxx dddd xxx0 xxxx", // pack
    "1111 0x10 x010 xxxx 0xxx dddd xxxx xxxx", // subw
    "1111 0x10 xx00 xxxx 0xxx dddd xxxx xxxx", // addw, movw, movt
    "1111 0z11 0110 xxxx 0xxx dddd xxzx xxxx", // bfi, bfc
    "1111 0z11 xx00 nnnn 0xxx dddd xxzx xxxx", // bit fields, saturation
    "1111 0z11 x010 nnnn 0xxx dddd xxzx xxxx", // saturation after asr
    "1111 0011 x010 xxxx 0000 xxxx 00xz xxxx", // saturation of halves
    "1111 0011 100z nnnn 10z0 xxzz xxxx xxxx", // msr
    "1111 0011 111z oooo 10z0 dddd xxxx xxxx", // mrs
    "1111 0011 1010 oooo 10z0 z000 xxxx xxxx", // hints
    "1111 0011 1011 oooo 10z0 oooo xxxx xxxx", // barriers
    "1111 0011 1011 xxxx 10x0 xxxx 0010 oooo", // clrex
    "1111 1000 xxx0 xxxx tttt xxxx xxxx xxxx", // store
    "1111 100x 0xxx xxxx xxxx 0000 00xx mmmm", // index register
    "1111 100x 0xx1 xxxx tttt 1110 xxxx xxxx", // unprivileged load
    "1111 100x 00x1 xxxx tttt 1xx1 xxxx xxxx", // narrow load with write-back
    "1111 1010 0xxx nnnn 1111 dddd 0000 mmmm", // shift by register
    "1111 1010 0xxx xxxx 1111 dddd 1zxx mmmm", // extend
    "1111 1010 1xxx nnnn 1111 dddd xxxx mmmm", // parallel, miscellaneous
    "1111 1011 0xxx nnnn xxxx dddd xxxx mmmm", // multiply
    "1111 1011 0000 xxxx aaaa xxxx 0001 xxxx", // mls
    "1111 1011 0110 xxxx aaaa xxxx 000x xxxx", // smmls
    "1111 1011 1xx0 nnnn llll hhhh xxxx mmmm", // long multiply
    "1111 1011 1101 nnnn llll hhhh 110x mmmm", // smlsld
    "1111 1011 10x1 nnnn oooo dddd 1111 mmmm", // divide
    "1110 1110 1x11 xxxx xxxx 101x z0z0 xxxx", // vmov of a constant
    "1110 1110 1x11 0101 xxxx 101x x1z0 zzzz", // vcmp with zero
    "1110 1110 00xx xxxx tttt 101x xzz1 zzzz", // vmov of one core register
    "1110 1110 1110 zzzo tttt 1010 zzz1 zzzz", // vmsr
    "1110 1110 1111 zzzo xxxx 1010 zzz1 zzzz", // vmrs
    "1110 1100 010x uuuu tttt 101x 00x1 xxxx", // vmov of two core registers
    "1110 1101 xx00 nnnn xxxx 101x xxxx xxxx", // vstr
    "1110 1100 1xxx nnnn xxxx 101x xxxx xxxx", // vldm, vstm
];

fn breaks(bits: u32, class: &str) -> bool {
    if !fits(bits, class) {
        return false;
    }
    let field = |letter: u8| -> u32 {
        let symbols = class.bytes().filter(|&c| c != b' ');
        symbols.fold(0, |mask, c| mask << 1 | u32::from(c == letter))
    };
    let is_pc = |&letter: &u8| field(letter) != 0 && bits & field(letter) == field(letter);
    bits & field(b'z') != 0 || !bits & field(b'o') != 0 || b"adhlmnptu".iter().any(is_pc)
}

pub fn is_unpredictable(bits: u32, it: ItState) -> bool {
    CLASSES.iter().any(|class| breaks(bits, class))
        || has_bad_fields(bits)
        || is_misplaced(bits, it)
}

fn has_bad_fields(bits: u32) -> bool {
    let is = |pattern| fits(bits, pattern);
    let field = |low: u32, width: u32| bits >> low & ((1 << width) - 1);
    let (n, t, d, m) = (field(16, 4), field(12, 4), field(8, 4), field(0, 4));
    let (low, last) = (field(12, 3) << 2 | field(6, 2), field(0, 5));
    let special = matches!(field(0, 8), 0..=3 | 5..=9 | 16..=20);
    let (opcode, sets_flags) = (field(21, 4), field(20, 1) == 1);
    let data_processing = is("1110 101x xxxx xxxx xxxx xxxx xxxx xxxx")
        || is("1111 0x0x xxxx xxxx 0xxx xxxx xxxx xxxx");
    let compares = sets_flags && matches!(opcode, 0 | 4 | 8 | 13);
    let first_single = 2 * t + field(22, 1) * if field(8, 1) == 1 { 32 } else { 1 };
    let singles = field(0, 8) & !field(8, 1);
    [
        is("0100 0100 1111 1111"),                              // add pc, pc
        is("0100 0101 1xxx x111") || is("0100 0101 x111 1xxx"), // cmp with pc
        is("0100 0101 00xx xxxx"),                              // cmp's high form on low registers
        is("1011 0110 011x xx00"),                              // cps of nothing
        is("1011 x100 0000 0000") || is("1100 xxxx 0000 0000"), // an empty list
        is("1011 1111 1111 xxxx") && m != 0,                    // "never"
        is("1011 1111 1110 xxxx") && m.count_ones() > 1,        // "always", with an else
        data_processing && (d == 15 && !compares || n == 15 && !matches!(opcode, 2 | 3)),
        is("1110 100x x0xx xxxx xxxx xxxx xxxx xxxx") && field(0, 16).count_ones() < 2,
        is("1110 100x x01x xxxx xxxx xxxx xxxx xxxx") && field(n, 1) == 1, // base in the list
        is("1110 100x x11x xxxx xxxx xxxx xxxx xxxx") && (n == t || n == d), // base transferred
        is("1111 100x 0xxx xxxx xxxx 1xx1 xxxx xxxx") && n == t,           // likewise
        is("1110 1000 010x xxxx xxxx xxxx xxxx xxxx") && (t == 13 || [13, n, t].contains(&d)), // exclusives
        is("1110 1000 110x xxxx xxxx xxxx 010x xxxx") && (t == 13 || [13, n, t].contains(&m)),
        is("1111 0x11 x100 xxxx 0xxx xxxx xxxx xxxx") && low + last > 31, // ubfx, sbfx
        is("1111 0x11 0110 xxxx 0xxx xxxx xxxx xxxx") && last < low,      // bfi
        is("1111 1010 10x1 xxxx 1111 xxxx 10xx xxxx") && n != m,          // a source named twice
        is("1111 0011 111x xxxx 10x0 xxxx xxxx xxxx") && !special,        // mrs
        is("1111 0011 100x xxxx 10x0 xxxx xxxx xxxx")
            && (!special || field(10, 2) == 0 || field(10, 2) != 2 && field(0, 8) > 3),
        is("1110 1100 010x xxxx xxxx 1010 0011 1111"), // s31 and the one after
        is("1110 1110 1x11 1x1x xxxx 101x 01x0 xxxx") && 2 * m + field(5, 1) > 16, // too few bits
        (is("1110 1100 1xxx xxxx xxxx 101x xxxx xxxx")
            || is("1110 1101 0x1x xxxx xxxx 101x xxxx xxxx"))
            && (singles == 0 || first_single + singles > 32),
    ]
    .contains(&true)
}

fn is_misplaced(bits: u32, it: ItState) -> bool {
    let any = |patterns: &[&str]| patterns.iter().any(|pattern| fits(bits, pattern));
    let never_inside = any(&["1011 x0x1 xxxx xxxx", "1011 0110 011x xxxx"])
        || any(&["1011 1111 xxxx xxxx"]) && bits & 15 != 0
        || any(&["1101 xxxx xxxx xxxx"]) && bits < 0xde00
        || any(&["1111 0xxx xxxx xxxx 10x0 xxxx xxxx xxxx"]) && bits >> 23 & 7 != 7;
    let branches = any(&[
        "1110 0xxx xxxx xxxx",
        "0100 0111 xxxx xxxx",
        "0100 01x0 1xxx x111",
        "1011 1101 xxxx xxxx",
        "1111 0xxx xxxx xxxx 1xx1 xxxx xxxx xxxx",
        "1110 100x x0x1 xxxx 1xxx xxxx xxxx xxxx",
        "1110 1000 1101 xxxx xxxx xxxx 000x xxxx",
        "1111 1000 x101 xxxx 1111 xxxx xxxx xxxx",
    ]);
    it.is_active() && never_inside || it.advanced().is_active() && branches
}
