//! Ranges as sets, and each transfer function forward and backward.

use fastrand::Rng;

use crate::value::random::*;
use crate::value::{Domain, Range, Ranges};

fn sample(rng: &mut Rng) -> (u32, Range) {
    let centre = word(rng);
    let range = range_around(rng, centre);
    assert!(range.contains(centre), "{centre:#x} {range:?}");
    (member(rng, range), range)
}

#[test]
fn small_ranges_agree_with_their_lists_of_members() {
    for mut rng in cases(20_000).map(Rng::with_seed) {
        let start = word(&mut rng).wrapping_sub(20);
        let window = || (0..96).map(|step| start.wrapping_add(step));
        let [a, b] = [(); 2].map(|()| {
            let (low, span) = (start.wrapping_add(rng.u32(..48)), rng.u32(..48));
            let mask = rng.u32(..64) & rng.u32(..64);
            let range = Range::between(low, low.wrapping_add(span));
            let range = range.meet(Range::with_bits(mask, low)).unwrap();
            let is_member = |x: &u32| x.wrapping_sub(low) <= span && (x ^ low) & mask == 0;
            let mut members: Vec<_> = window().filter(is_member).collect();
            members.sort_unstable();
            assert_eq!(range.values().collect::<Vec<_>>(), members);
            assert_eq!(range.count(), members.len() as u64);
            assert_eq!(range.unsigned(), (members[0], members[members.len() - 1]));
            let signed = members.iter().map(|&x| x as i32);
            assert_eq!(range.signed(), (signed.clone().min().unwrap(), signed.max().unwrap()));
            range
        });
        let common: Vec<_> = a.values().filter(|&x| b.contains(x)).collect();
        assert_eq!(a.meet(b).into_iter().flat_map(Range::values).collect::<Vec<_>>(), common);
        assert_eq!(a.within(b), common.len() as u64 == a.count(), "{a:?} {b:?}");
    }
    assert_eq!((Range::FULL.count(), size_of::<Range>()), (1 << 32, 16));
}

#[test]
fn set_operations_keep_their_members() {
    for mut rng in cases(200_000).map(Rng::with_seed) {
        let ((x, a), (y, b)) = (sample(&mut rng), sample(&mut rng));
        assert!(a.join(b).contains(x) && a.join(b).contains(y), "{a:?} {b:?}");
        assert!(!b.contains(x) || a.meet(b).is_some_and(|both| both.contains(x)), "{a:?} {b:?}");
        assert!(!a.within(b) || b.contains(x), "{a:?} {b:?}");
        assert!((a.unsigned().0..=a.unsigned().1).contains(&x));
        assert!((a.signed().0..=a.signed().1).contains(&(x as i32)));
    }
}

#[test]
fn transfer_functions_keep_the_true_value() {
    for mut rng in cases(30_000).map(Rng::with_seed) {
        let ((x, a), (y, mut b)) = (sample(&mut rng), sample(&mut rng));
        if rng.u8(..3) == 0 {
            b = Range::exactly(y);
        }
        let holds = |range: Option<Range>, word| range.is_some_and(|range| range.contains(word));
        for op in UNARY {
            let result = range_around(&mut rng, op.apply(x));
            assert!(Ranges.unary(op, a).contains(op.apply(x)), "{op:?} {a:?}");
            assert!(holds(a.before_unary(op, result), x), "{op:?} {a:?} {x:#x} {result:?}");
        }
        for op in BINARY {
            let result = range_around(&mut rng, op.apply(x, y));
            let case = (op, a, b, x, y, result);
            assert!(Ranges.binary(op, a, b).contains(op.apply(x, y)), "{case:x?}");
            assert!(holds(a.left_of(op, b, result), x), "{case:x?}");
            assert!(holds(b.right_of(op, a, result), y), "{case:x?}");
        }
        for op in COMPARE {
            assert_ne!(Ranges.compare(op, a, b), Some(!op.apply(x, y)), "{op:?} {a:?} {b:?}");
            let (left, right) = Range::compared(op, op.apply(x, y), a, b).unzip();
            assert!(holds(left, x) && holds(right, y), "{op:?} {a:?} {b:?}");
        }
    }
}

#[test]
fn float_ranges_keep_the_true_value() {
    for mut rng in cases(100_000).map(Rng::with_seed) {
        let (op, rounding) = (pick(&mut rng, &FLOAT), pick(&mut rng, &ROUNDING));
        let ranges = [(); 3].map(|()| float(&mut rng)).map(|x| range_around(&mut rng, x));
        let operands = ranges.map(|range| member(&mut rng, range));
        let result = op.apply(operands, rounding);
        let case = (op, rounding, ranges, operands);
        assert!(Ranges.float(op, ranges, rounding).contains(result), "{case:x?}");
    }
}
