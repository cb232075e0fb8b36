//! CIR to LLVM IR. It decides nothing.
//!
//! `openmp` expands directives into plain CIR and runtime calls, and `c` translates plain CIR.

mod c;
mod options;

use inkwell::context::Context;
use inkwell::module::Module;

pub use options::*;

use crate::cir::Unit;
use crate::diagnostics::Result;
use crate::offload::Plan;

/// The unoptimised LLVM module for one file on the plan's side.
pub fn generate<'ctx>(
    context: &'ctx Context,
    unit: Unit,
    plan: &Plan,
    options: &Options,
) -> Result<Module<'ctx>> {
    c::translate(context, &unit, &plan.side, options)
}
