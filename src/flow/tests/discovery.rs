//! Functions found in raw binaries, against what objdump reads in the ELF files with symbols.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::code;
use crate::flow::{Function, Program};
use crate::image::tests::{Sample, binutils, converted, open, parse};
use crate::image::{Address, Image, SymbolKind};

/// The disassembly of an ELF file.
#[derive(Default)]
struct Listing {
    functions: BTreeSet<Address>,
    /// The functions that a vector, a branch or a stored pointer leads to.
    reachable: BTreeSet<Address>,
    instructions: BTreeSet<Address>,
}

impl Listing {
    fn read(elf: &Path) -> Self {
        let image = open(elf);
        let functions = image.symbols().iter().filter(|symbol| symbol.kind == SymbolKind::Function);
        let mut listing =
            Self { functions: functions.map(|symbol| symbol.address).collect(), ..Self::default() };
        let holder = |address| listing.functions.range(..=address).next_back().copied();
        let number = |text: &str| u32::from_str_radix(text.trim(), 16).ok().map(Address);
        let mut branches = BTreeMap::<_, Vec<_>>::new();
        for line in binutils("objdump", elf, &["-d"]).lines() {
            let [place, _, name, rest @ ..] = &line.split('\t').collect::<Vec<_>>()[..] else {
                continue;
            };
            let Some(address) =
                place.strip_suffix(':').and_then(number).filter(|_| !name.starts_with('.'))
            else {
                continue;
            };
            listing.instructions.insert(address);
            let target = rest
                .first()
                .filter(|_| name.starts_with('b'))
                .and_then(|to| number(to.split_once(" <")?.0));
            branches
                .entry(holder(address))
                .or_default()
                .extend(target.filter(|to| listing.functions.contains(to)));
        }
        let words = image.segments().iter().flat_map(|segment| segment.bytes.as_chunks().0);
        let pointers = words.map(|word| Address(u32::from_le_bytes(*word) ^ 1));
        let mut pending: Vec<_> =
            pointers.filter(|target| listing.functions.contains(target)).collect();
        while let Some(function) = pending.pop() {
            listing.reachable.insert(function);
            pending.extend(branches.remove(&Some(function)).unwrap_or_default());
        }
        listing
    }
}

fn discover_stripped(elf: &Path) -> Program {
    Program::discover(&mut code(&parse(&converted(elf, "binary")).unwrap()), &[], &[])
}

fn function<'a>(program: &'a Program, image: &Image, name: &str) -> &'a Function {
    program.function(image.locate(name).unwrap()).expect(name)
}

#[test]
fn stripped_images_give_every_function_and_case_and_no_data() {
    let builds =
        ["m0 -O0", "m0 -Os", "m0 -O2", "m3 -O0", "m3 -Os", "m4 -O2", "m4 -O2 -mslow-flash-data"];
    for build in builds {
        let sample =
            Sample::build("control.c", &format!("-mcpu=cortex-{build} -ffunction-sections"));
        let (image, listing) = (&sample.image, Listing::read(sample.image.path()));
        let program = discover_stripped(image.path());
        assert_eq!(
            program.functions().map(|function| function.start).collect::<BTreeSet<_>>(),
            listing.functions,
            "{build}"
        );
        let mut decoded = program.functions().flat_map(Function::instructions);
        assert_eq!(
            decoded.find(|instruction| !listing.instructions.contains(&instruction.address)),
            None,
            "{build}"
        );
        let actions = |name| {
            let callees = function(&program, image, name)
                .callees()
                .into_iter()
                .map(|callee| image.describe(callee));
            callees
                .filter_map(|name| name.strip_prefix("action")?.parse().ok())
                .collect::<Vec<u8>>()
        };
        for name in ["near_cases", "far_cases", "looped_cases"] {
            assert_eq!(actions(name), [0, 1, 2, 3, 4, 5], "{name} {build}");
        }
        assert_eq!(function(&program, image, "huge_loop").graph.loops().len(), 1, "{build}");
        assert_eq!(actions("through_table"), [6, 7], "{build}");
    }
}

#[test]
fn functions_know_their_loops_calls_and_accesses() {
    let image = Sample::build("control.c", "-mcpu=cortex-m3 -O0").image;
    let program = Program::discover(&mut code(&image), &[], &[]);
    let function = |name| function(&program, &image, name);
    let nested = function("nested");
    assert_eq!(nested.graph.loops().iter().map(|found| found.2).collect::<Vec<_>>(), [0, 1]);
    assert_eq!(nested.cyclomatic_complexity(), 3);
    let touched: Vec<_> = function("only_jumped_to")
        .accesses
        .iter()
        .map(|(_, at)| (at.address, at.is_store))
        .collect();
    assert_eq!(touched, [(Address(0x4001_0810), true)]);
    assert!(!function("fail").graph.may_return() && function("checked").graph.may_return());
    assert_eq!(function("call_back").calls[0].target, None);
    // It pushes r7 and LR, and makes room for its argument in eight bytes.
    assert_eq!(
        (function("jumper").frame_bytes, function("jumper").calls[0].stack_bytes),
        (Some(16), Some(16))
    );
    let reached = program.reachable_from(function("main").start);
    assert!(reached.iter().any(|callee| callee.start == function("action8").start));
}

#[test]
fn random_bytes_never_panic() {
    let mut random = fastrand::Rng::with_seed(8);
    for base in [0, 0xffff_f000].into_iter().cycle().take(60) {
        let image =
            Image::from_bytes(Address(base), (0..4096).map(|_| random.u8(..)).collect::<Vec<_>>());
        let entries: Vec<_> = (0..40).map(|_| Address(base + 2 * random.u32(..2048))).collect();
        assert!(Program::discover(&mut code(&image), &entries, &[]).functions().len() > 0);
    }
}

#[test]
#[ignore = "measures the ELF files in the folder that THUMBSCREW_IMAGES names"]
fn recall_on_other_images() {
    for file in std::fs::read_dir(std::env::var("THUMBSCREW_IMAGES").unwrap()).unwrap() {
        let path = file.unwrap().path();
        let (listing, program) = (Listing::read(&path), discover_stripped(&path));
        let found =
            listing.reachable.iter().filter(|&&start| program.function(start).is_some()).count();
        let unnamed = program
            .functions()
            .filter(|function| !listing.functions.contains(&function.start))
            .count();
        println!(
            "{}: {found} of {} found, and {unnamed} with no symbol",
            path.display(),
            listing.reachable.len()
        );
        assert!(10 * found >= 9 * listing.reachable.len());
    }
}
