//! Plain CIR, with no directives, to LLVM IR.

use inkwell::context::Context;
use inkwell::module::Module;

use super::Options;
use crate::cir::Unit;
use crate::device::Side;
use crate::diagnostics::{Error, Result};

/// Translates the definitions that other objects can see, and everything that they use.
pub fn translate<'ctx>(_: &'ctx Context, _: &Unit, _: &Side, _: &Options) -> Result<Module<'ctx>> {
    Err(Error::message("code generation is not implemented"))
}
