//! A hint for the layout of replay's hot loop, where a branch that is taken costs more than one that is not.

/// Tells the compiler that control seldom comes here.
#[cold]
#[inline(always)]
pub fn rarely() {}
