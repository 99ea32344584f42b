//! Stand-ins for types of the rooms above, until they exist.
pub struct Image;
pub struct Target;
pub struct Snapshot;
pub struct Machine;
#[derive(Clone, Debug, Default)]
pub struct Environment;
pub struct Automaton;
pub struct Handler;
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StateId(pub u32);
#[derive(Clone, Debug)]
pub enum Scalar {
    Signed,
}
