//! What the source declared: variables, functions, and where functions were inlined.

use std::ops::Range;
use std::sync::Arc;

use gimli::constants as dw;
use rustc_hash::FxHashMap;

use super::arguments::Signature;
use super::entries::{Anchor, Entries, Location};
use super::folded::Signatures;
use super::layout::Layouts;
use super::{DebugInfo, SourceLine};
use crate::image::locate::{MOST_LISTED, ends_with_path};
use crate::image::types::Types;
use crate::image::{Address, Image, Parameter, SymbolKind, Variable};

/// A function, perhaps inlined, and the line that it is at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function: String,
    pub line: Option<SourceLine>,
}

/// A run of instructions of an inlined function.
struct Inlined {
    code: Range<u32>,
    function: Arc<str>,
    /// The inlined call begins with this run.
    is_first: bool,
    /// Inner calls have later entries.
    entry: u32,
    unit: usize,
    call_file: u32,
    call_line: u32,
}

#[derive(Default)]
pub(in crate::image) struct Declarations {
    pub types: Types,
    /// Each with the name of its source file.
    pub globals: Vec<(Variable, String)>,
    pub anchors: FxHashMap<Address, Anchor>,
    signatures: Signatures,
    /// By start.
    inlined: Vec<Inlined>,
    longest_inlined: u32,
    is_char_signed: bool,
}

impl Declarations {
    pub(super) fn read(debug: &DebugInfo) -> Self {
        let entries = Entries::read(debug);
        let mut layouts = Layouts::new(&entries);
        let mut found = Self::default();
        let mut names = FxHashMap::<u32, Arc<str>>::default();
        for (entry, index) in entries.all.iter().zip(0..) {
            let declaration = entries.origins(index).last().unwrap_or(index);
            match (entry.tag, entry.location, entry.code.first()) {
                (dw::DW_TAG_variable, Some(Location::Fixed(address)), _) => {
                    let Some(name) = entries.qualified_name(index) else { continue };
                    found.anchors.insert(address, entries.sources[entry.unit].anchor);
                    let variable = Variable {
                        name,
                        address,
                        type_id: layouts.type_of(index),
                        bit_field: None,
                    };
                    found
                        .globals
                        .push((variable, entries.sources[entries[declaration].unit].file.clone()));
                }
                (dw::DW_TAG_subprogram, _, code)
                    if code.is_some()
                        || !entry.has(dw::DW_AT_declaration) && !entry.has(dw::DW_AT_inline) =>
                {
                    found.signatures.add(
                        code.map(|code| Address(code.start)),
                        entries.link_name(index).unwrap_or_default(),
                        Signature::read(&entries, index, &mut layouts),
                    );
                }
                (dw::DW_TAG_base_type, ..) if entry.name.as_deref() == Some("char") => {
                    found.is_char_signed |=
                        entry.number(dw::DW_AT_encoding) == Some(dw::DW_ATE_signed_char.0.into());
                }
                (dw::DW_TAG_inlined_subroutine, _, Some(first)) => {
                    let name = || entries.qualified_name(index).unwrap_or_default().into();
                    let function = names.entry(declaration).or_insert_with(name);
                    found.inlined.extend(entry.code.iter().map(|code| Inlined {
                        code: code.clone(),
                        function: function.clone(),
                        is_first: code == first,
                        entry: index,
                        unit: entries.sources[entry.unit].lines,
                        call_file: entry.unsigned(dw::DW_AT_call_file).unwrap_or(0),
                        call_line: entry.unsigned(dw::DW_AT_call_line).unwrap_or(0),
                    }));
                }
                _ => {}
            }
        }
        found.types = layouts.finish();
        found.inlined.sort_by_key(|inlined| inlined.code.start);
        found.longest_inlined =
            found.inlined.iter().map(|inlined| inlined.code.len() as u32).max().unwrap_or(0);
        found
    }
}

impl Image {
    /// The arguments of the function that starts here. `None` unless all of them, and where they
    /// are, is known. A function that returns a structure first takes a pointer named `return`.
    pub fn parameters(&self, function: Address) -> Option<Vec<Parameter>> {
        // A specialised copy, such as `name.constprop.0`, has the declaration of the original.
        if self.function_at(function).is_some_and(|symbol| symbol.demangled.contains('.')) {
            return None;
        }
        let later = &self.symbols()[self.symbols().partition_point(|it| it.address < function)..];
        let here = later.iter().take_while(|symbol| symbol.address == function);
        let here: Vec<_> = here.filter(|symbol| symbol.kind == SymbolKind::Function).collect();
        let Declarations { signatures, types, .. } = self.debug.declarations();
        signatures.parameters(function, &here, types, self.architecture.hard_float)
    }

    /// The functions that an instruction belongs to: the innermost inlined one first, and last the
    /// one that was really called.
    pub fn frames_at(&self, address: Address) -> Vec<Frame> {
        let Declarations { inlined, longest_inlined, .. } = self.debug.declarations();
        let earlier = inlined[..inlined.partition_point(|inlined| inlined.code.start <= address.0)]
            .iter()
            .rev();
        let near = earlier.take_while(|inlined| address.0 - inlined.code.start < *longest_inlined);
        let mut calls: Vec<_> = near.filter(|inlined| inlined.code.contains(&address.0)).collect();
        calls.sort_by_key(|call| std::cmp::Reverse(call.entry));
        let mut line = self.line_at(address);
        let mut frames = Vec::new();
        for call in calls {
            frames.push(Frame { function: call.function.to_string(), line });
            line = self.debug.lines().in_unit(call.unit, call.call_file, call.call_line);
        }
        frames.extend(
            self.function_at(address)
                .map(|symbol| Frame { function: symbol.demangled.clone(), line }),
        );
        frames
    }

    /// Whether some part was compiled with a plain `char` that is signed, against the ABI's default.
    pub fn is_char_signed(&self) -> bool {
        self.debug.declarations().is_char_signed
    }

    /// Where each inlined copy of a function begins.
    pub fn inlined_copies(&self, name: &str) -> Vec<Address> {
        let runs = self.debug.declarations().inlined.iter();
        let copies = runs.filter(|run| run.is_first && ends_with_path(&run.function, name));
        copies.map(|copy| Address(copy.code.start)).collect()
    }

    /// Each run of inlined code, with the function that it was written in.
    pub(in crate::image) fn inlined_functions(&self) -> impl Iterator<Item = (&str, Address)> {
        self.debug
            .declarations()
            .inlined
            .iter()
            .map(|run| (&*run.function, Address(run.code.start)))
    }

    /// Some of the functions that hold an inlined copy of this one.
    pub(in crate::image) fn inlined_into(&self, name: &str) -> Vec<String> {
        let copies = self
            .debug
            .declarations()
            .inlined
            .iter()
            .filter(|inlined| ends_with_path(&inlined.function, name));
        let callers = copies.filter_map(|copy| self.function_at(Address(copy.code.start)));
        let mut callers: Vec<_> = callers.map(|caller| format!("`{}`", caller.demangled)).collect();
        callers.dedup();
        callers.truncate(MOST_LISTED);
        callers
    }
}
