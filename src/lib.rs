//! An OpenMP target-offload compiler for C.
//!
//! Each *side*, the host or one device, runs the same stages:
//! [`frontend::parse`], [`offload::plan`], [`codegen::generate`].

pub mod backend;
pub mod cir;
pub mod codegen;
pub mod device;
pub mod diagnostics;
pub mod driver;
pub mod explain;
pub mod frontend;
mod llvm;
pub mod offload;
pub mod program;
