//! Variables by name. One with no debug information is known by its symbol, as plain numbers.

use rustc_hash::FxHashMap;

use super::locate::{ends_with_path, number};
use super::types::{Member, Shape, Types};
use super::{Address, Image, NameError, Scalar, SymbolKind, TypeId, Variable};

/// The variables at fixed addresses, each under a name of its own.
pub(super) struct Globals {
    by_address: Vec<Variable>,
    by_name: FxHashMap<String, usize>,
}

impl Globals {
    /// Takes each variable with the name of its source file, which tells namesakes apart.
    fn new(mut found: Vec<(Variable, &str)>) -> Self {
        found.sort_by_key(|(variable, _)| variable.address);
        found.dedup_by_key(|(variable, _)| variable.address);
        let renamings: [fn(&Variable, &str) -> String; 2] = [
            |variable, file| {
                if file.is_empty() {
                    variable.name.clone()
                } else {
                    format!("{file}::{}", variable.name)
                }
            },
            |variable, _| format!("{}::{}", variable.address, variable.name),
        ];
        for rename in renamings {
            let mut uses = FxHashMap::<String, u32>::default();
            found
                .iter()
                .for_each(|(variable, _)| *uses.entry(variable.name.clone()).or_default() += 1);
            for (variable, file) in
                found.iter_mut().filter(|(variable, _)| uses[&variable.name] > 1)
            {
                variable.name = rename(variable, file);
            }
        }
        let by_address: Vec<_> = found.into_iter().map(|(variable, _)| variable).collect();
        Self {
            by_name: by_address.iter().map(|variable| variable.name.clone()).zip(0..).collect(),
            by_address,
        }
    }
}

impl Variable {
    pub(super) fn member(&self, member: &Member) -> Self {
        let dot = if member.name.is_empty() { "" } else { "." };
        let name = format!("{}{dot}{}", self.name, member.name);
        Self {
            name,
            address: self.address.plus(member.offset),
            type_id: member.type_id,
            bit_field: member.bit_field,
        }
    }

    pub(super) fn element(&self, index: u32, type_id: TypeId, stride: u32) -> Self {
        let address = self.address.plus(index.wrapping_mul(stride));
        Self { name: format!("{}[{index}]", self.name), address, type_id, bit_field: None }
    }
}

impl Image {
    /// Every variable and constant at a fixed address, by address. No two have the same name.
    pub fn globals(&self) -> &[Variable] {
        &self.all_globals().by_address
    }

    /// A global, or a part of one: `a.b[3]`, `Class::member`, `function::counter`. Leading scopes
    /// may be left out where that leaves no doubt.
    pub fn variable(&self, path: &str) -> Result<Variable, NameError> {
        let path = path.trim();
        // A name may itself hold a dot, as in `main.c::count` and `count.0`.
        let ends =
            || std::iter::once(path.len()).chain(path.rmatch_indices(['.', '[']).map(|(at, _)| at));
        let globals = self.all_globals();
        for (name, steps) in ends().map(|end| path.split_at(end)) {
            if let Some(&index) = globals.by_name.get(name) {
                return self.part_of(globals.by_address[index].clone(), steps);
            }
        }
        for (name, steps) in ends().map(|end| path.split_at(end)) {
            let linked = self
                .symbols()
                .iter()
                .find(|symbol| symbol.name == name && symbol.kind == SymbolKind::Object);
            let fits = |global: &&Variable| {
                ends_with_path(&global.name, name)
                    || linked.is_some_and(|symbol| symbol.address == global.address)
            };
            match self.globals().iter().filter(fits).collect::<Vec<_>>()[..] {
                [] => {}
                [only] => return self.part_of(only.clone(), steps),
                ref several => {
                    return Err(self.ambiguous(
                        name,
                        several.iter().map(|global| format!("`{}`", global.name)),
                    ));
                }
            }
        }
        let name = ends().last().map_or(path, |end| &path[..end]);
        Err(self.unknown(
            "variable",
            name,
            self.globals().iter().map(|global| global.name.as_str()),
        ))
    }

    /// The part of `whole` that `steps` leads to: `.b[3]`.
    pub fn part_of(&self, mut whole: Variable, mut steps: &str) -> Result<Variable, NameError> {
        while !steps.is_empty() {
            let malformed = || NameError::Malformed {
                text: format!("{}{steps}", whole.name),
                expected: "a variable, then any of .member and [index]",
            };
            (whole, steps) = if let Some(rest) = steps.strip_prefix('.') {
                let (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
                (self.member_of(&whole, name)?, rest)
            } else {
                let (index, rest) = steps
                    .strip_prefix('[')
                    .and_then(|rest| rest.split_once(']'))
                    .ok_or_else(malformed)?;
                (self.element_of(&whole, number(index.trim()).ok_or_else(malformed)?)?, rest)
            };
        }
        Ok(whole)
    }

    /// Whether debug information gives the type of the variable that holds this byte.
    pub fn is_described(&self, address: Address) -> bool {
        self.global_at(address)
            .is_some_and(|it| it.type_id != TypeId::raw(self.size_of(it.type_id)))
    }

    /// The variable that holds this byte.
    pub fn global_at(&self, address: Address) -> Option<&Variable> {
        let before =
            self.globals()[..self.globals().partition_point(|it| it.address <= address)].last();
        before.filter(|it| address.0 - it.address.0 < self.size_of(it.type_id))
    }

    /// In bytes; zero if unknown.
    pub fn size_of(&self, type_id: TypeId) -> u32 {
        self.types().get(type_id).size
    }

    /// How a type is read, unless it is an aggregate.
    pub fn scalar(&self, type_id: TypeId) -> Option<Scalar> {
        match self.types().get(type_id).shape {
            Shape::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    fn member_of(&self, whole: &Variable, name: &str) -> Result<Variable, NameError> {
        let members = self.types().named_members(whole.type_id);
        if let Some(member) = members.iter().find(|member| member.name == name) {
            return Ok(whole.member(member));
        }
        Err(if !members.is_empty() {
            let names: Vec<_> = members.iter().map(|member| whole.member(member).name).collect();
            self.unknown(
                "member",
                &format!("{}.{name}", whole.name),
                names.iter().map(String::as_str),
            )
        } else if whole.type_id == TypeId::raw(self.size_of(whole.type_id)) {
            NameError::NoDebugInformation {
                path: self.path.clone(),
                name: format!("{}.{name}", whole.name),
            }
        } else {
            NameError::WrongShape {
                name: whole.name.clone(),
                wanted: "a structure",
                rest: format!(".{name}"),
            }
        })
    }

    fn element_of(&self, whole: &Variable, index: u32) -> Result<Variable, NameError> {
        let name = whole.name.clone();
        match self.types().get(whole.type_id).shape {
            Shape::Array { element, count } if index < count => {
                Ok(whole.element(index, element, self.size_of(element)))
            }
            Shape::Array { count, .. } => Err(NameError::OutOfBounds { name, index, count }),
            _ => {
                Err(NameError::WrongShape { name, wanted: "an array", rest: format!("[{index}]") })
            }
        }
    }

    pub(super) fn types(&self) -> &Types {
        &self.debug.declarations().types
    }

    fn all_globals(&self) -> &Globals {
        self.globals.get_or_init(|| {
            let described = self.debug.declarations().globals.iter();
            let mut found: Vec<_> =
                described.map(|(variable, file)| (variable.clone(), file.as_str())).collect();
            found.retain(|(variable, _)| self.size_of(variable.type_id) != 0);
            found.sort_by_key(|(variable, _)| variable.address);
            let is_described = |address: Address| {
                let before = found
                    [..found.partition_point(|(variable, _)| variable.address <= address)]
                    .last();
                before.is_some_and(|(variable, _)| {
                    address.0 - variable.address.0 < self.size_of(variable.type_id)
                })
            };
            let objects =
                self.symbols().iter().filter(|s| s.kind == SymbolKind::Object && s.size != 0);
            let bare = objects.filter(|symbol| !is_described(symbol.address)).map(|symbol| {
                let (name, type_id) = (symbol.demangled.clone(), TypeId::raw(symbol.size));
                (Variable { name, address: symbol.address, type_id, bit_field: None }, "")
            });
            found.extend(bare.collect::<Vec<_>>());
            Globals::new(found)
        })
    }
}
