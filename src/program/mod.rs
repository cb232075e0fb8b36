//! The linked device program: every file's device code, the runtime and the C library in one module.

pub mod runtime;

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;

use crate::codegen::Optimization;
use crate::device::Device;
use crate::diagnostics::{Error, Result};

/// One file's device code.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// What messages call it: a source file, an object or an archive member.
    pub name: &'a str,
    /// Its unoptimised bitcode.
    pub bitcode: &'a [u8],
}

/// How to finish a program.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The optimisation that will follow.
    pub optimization: Optimization,
    /// The bytes that a GPU's `malloc` can hand out, if not the default.
    pub heap_size: Option<u64>,
    /// Leaves out the checks of loads and stores on `vgpu`.
    pub unchecked: bool,
}

/// What linking found out.
#[derive(Clone, Debug, Default)]
pub struct Report {}

/// A device's whole program, ready to optimise and emit.
#[derive(Debug)]
pub struct Program<'ctx> {
    /// The code. Only what the offload plugin looks up is visible.
    pub module: Module<'ctx>,
    /// What linking found out.
    pub report: Report,
}

/// Joins the device code of `inputs` and the runtime that it needs.
pub fn link<'ctx>(
    context: &'ctx Context,
    _device: &Device,
    inputs: &[Input<'_>],
    _options: &Options,
) -> Result<Program<'ctx>> {
    let module = context.create_module("device");
    for input in inputs {
        let bitcode = [input.bitcode, &[0]].concat();
        let buffer = MemoryBuffer::create_from_memory_range(&bitcode, input.name);
        Module::parse_bitcode_from_buffer(&buffer, context)
            .and_then(|each| module.link_in_module(each))
            .map_err(|problem| Error::message(format!("{}: {problem}", input.name)))?;
    }
    Ok(Program { module, report: Report::default() })
}
