//! Variables by name, and the single values inside them.

use super::{Address, Image, Leaf, NameError, Parameter, Scalar, TypeId, Variable};

impl Image {
    /// Every variable at a fixed address, by address.
    pub fn globals(&self) -> &[Variable] {
        &[]
    }

    /// A global, or a part of one: `a.b[3]`, `Class::member`.
    pub fn variable(&self, path: &str) -> Result<Variable, NameError> {
        Err(self.unknown("variable", path, [].into_iter()))
    }

    /// The part of `whole` that `steps` leads to: `.b[3]`.
    pub fn part_of(&self, _whole: Variable, _steps: &str) -> Result<Variable, NameError> {
        todo!()
    }

    /// The single values of an object, by address.
    pub fn leaves(
        &self,
        _name: &str,
        _address: Address,
        _type_id: TypeId,
    ) -> impl Iterator<Item = Leaf> + use<'_> {
        [].into_iter()
    }

    /// The single values of a variable, which may be a bit-field.
    pub fn leaves_of(&self, _variable: &Variable) -> impl Iterator<Item = Leaf> + use<'_> {
        [].into_iter()
    }

    /// The single values of globals that overlap `size` bytes at `address`.
    pub fn leaves_in(&self, _address: Address, _size: u32) -> Vec<Leaf> {
        Vec::new()
    }

    /// In bytes; zero if unknown.
    pub fn size_of(&self, _type_id: TypeId) -> u32 {
        0
    }

    /// How a type is read, unless it is an aggregate.
    pub fn scalar(&self, _type_id: TypeId) -> Option<Scalar> {
        None
    }

    /// The arguments of the function that starts here, if they are known.
    pub fn parameters(&self, _function: Address) -> Option<Vec<Parameter>> {
        None
    }
}
