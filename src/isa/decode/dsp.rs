//! The DSP extension, whose mnemonics spell out their variants.

use super::Converted;
use super::data::extension_sources;
use super::parsed::Parsed;
use crate::isa::{Dsp, Lanes, Operation, Overflow, Product};

pub fn convert(x: &Parsed) -> Converted {
    let r = |index| x.register(index);
    let a = || x.optional_register(3);
    let name = x.name.as_str();
    let signed = !name.starts_with('u');
    let operation = match name {
        "qadd" | "qsub" | "qdadd" | "qdsub" => {
            let (subtract, double) = (name.ends_with("sub"), name.starts_with("qd"));
            Dsp::Saturating { d: r(0)?, m: r(1)?, n: r(2)?, subtract, double }
        }
        "ssat16" | "usat16" => {
            Dsp::SaturateHalves { d: r(0)?, n: r(2)?, bits: x.bit_count(1, 16)?, signed }
        }
        "sxtb16" | "uxtb16" | "sxtab16" | "uxtab16" => {
            let (m, add) = extension_sources(x)?;
            Dsp::ExtendBytes { d: r(0)?, m, rotation: x.rotation(), signed, add }
        }
        "pkhbt" | "pkhtb" => {
            Dsp::Pack { d: r(0)?, n: r(1)?, operand: x.operand(2)?, top_from_n: name == "pkhtb" }
        }
        "sel" => Dsp::Select { d: r(0)?, n: r(1)?, m: r(2)? },
        "usad8" | "usada8" => Dsp::SumOfDifferences { d: r(0)?, n: r(1)?, m: r(2)?, a: a()? },
        "smmul" | "smmulr" | "smmla" | "smmlar" | "smmls" | "smmlsr" => {
            let (subtract, round) = (name.starts_with("smmls"), name.ends_with('r'));
            Dsp::MultiplyHigh { d: r(0)?, n: r(1)?, m: r(2)?, a: a()?, subtract, round }
        }
        "umaal" => Dsp::MultiplyAddTwice { d: x.pair()?, n: r(2)?, m: r(3)? },
        _ => match (parallel(name), product(name)) {
            (Some((lanes, overflow)), _) => {
                Dsp::Parallel { lanes, overflow, signed, d: r(0)?, n: r(1)?, m: r(2)? }
            }
            (_, Some(product)) if name.starts_with("smlal") || name.starts_with("smlsl") => {
                Dsp::MultiplyLong { product, d: x.pair()?, n: r(2)?, m: r(3)? }
            }
            (_, Some(product)) => Dsp::Multiply { product, d: r(0)?, n: r(1)?, m: r(2)?, a: a()? },
            _ => return Ok(None),
        },
    };
    Ok(Some(Operation::Dsp(operation)))
}

fn parallel(name: &str) -> Option<(Lanes, Overflow)> {
    const ENDINGS: [(&str, Lanes); 6] = [
        ("add8", Lanes::AddBytes),
        ("sub8", Lanes::SubtractBytes),
        ("add16", Lanes::AddHalves),
        ("sub16", Lanes::SubtractHalves),
        ("asx", Lanes::AddSubtract),
        ("sax", Lanes::SubtractAdd),
    ];
    ENDINGS.into_iter().find_map(|(ending, lanes)| match name.strip_suffix(ending)? {
        "s" | "u" => Some((lanes, Overflow::Wrap)),
        "q" | "uq" => Some((lanes, Overflow::Saturate)),
        "sh" | "uh" => Some((lanes, Overflow::Halve)),
        _ => None,
    })
}

fn product(name: &str) -> Option<Product> {
    let rest = name.strip_prefix("sm")?;
    match rest.as_bytes() {
        [.., b'w', m] => Some(Product::WordByHalf { m_top: *m == b't' }),
        [.., n @ (b'b' | b't'), m] => {
            Some(Product::Halves { n_top: *n == b't', m_top: *m == b't' })
        }
        [.., b'd'] | [.., b'd', b'x'] => {
            Some(Product::Dual { subtract: rest.contains('s'), exchange: rest.ends_with('x') })
        }
        _ => None,
    }
}
