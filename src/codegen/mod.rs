//! CIR to LLVM IR. It decides nothing.
//!
//! `openmp` expands directives into plain CIR and runtime calls, and `c` translates plain CIR.

mod c;
mod openmp;
mod options;

use inkwell::context::Context;
use inkwell::module::Module;

pub use openmp::MovedLocal;
pub use openmp::register::{TargetRegion, ThreadBound, register_region};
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
    generate_with_moved_locals(context, unit, plan, options).map(|(module, _)| module)
}

/// The same, and the locals that the side keeps off the stack. Only a GPU has any.
pub fn generate_with_moved_locals<'ctx>(
    context: &'ctx Context,
    mut unit: Unit,
    plan: &Plan,
    options: &Options,
) -> Result<(Module<'ctx>, Vec<MovedLocal>)> {
    let moved = openmp::expand(&mut unit, plan)?;
    if cfg!(debug_assertions) {
        crate::cir::verify(&unit)?;
    }
    let module = c::translate(context, &unit, &plan.side, options)?;
    openmp::register::register_all(&module, &unit, plan);
    Ok((module, moved))
}
