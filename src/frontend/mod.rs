//! Clang's tree to CIR. The only module that knows Clang.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::cir::Unit;
use crate::device::{Device, Side};
use crate::diagnostics::{Diagnostic, Error, Result};

/// How to parse.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Clang's flags for the preprocessor, the language and warnings. Every side gets them.
    pub arguments: Vec<OsString>,
    /// Clang's flags for the host's parse alone, such as `-MD`.
    pub host_arguments: Vec<OsString>,
    /// `-march=`, `-mavx2` and the like. A GPU's parse sees the macros that they define.
    pub machine_arguments: Vec<OsString>,
    /// How much of OpenMP is understood.
    pub openmp: OpenMp,
    /// `-fopenmp-version=`, such as 51. Without it, the spellings of 4.5 to 5.2 are all accepted.
    pub openmp_version: Option<u32>,
    /// The devices that the program offloads to.
    pub devices: Vec<Device>,
    /// The main file's contents, if they are not to be read from its path.
    pub contents: Option<Vec<u8>>,
    /// Whether Clang's diagnostics are rendered in colour.
    pub colour: bool,
}

/// How much of OpenMP is understood.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OpenMp {
    /// All of it.
    #[default]
    On,
    /// Only `simd`.
    SimdOnly,
    /// Directives are ignored.
    Off,
}

/// A file that was parsed without errors.
pub struct Parsed {
    /// The program.
    pub unit: Unit,
    /// Clang's warnings.
    pub warnings: Vec<Diagnostic>,
    /// A hash of the contents of the files that were read and of the macro options, but not of any path.
    pub hash: u64,
    /// The files that were read, the main one first.
    pub files: Vec<PathBuf>,
}

/// Parses one C file as `side` sees it.
///
/// Deeply nested source needs a deep stack: see [`STACK_SIZE`].
pub fn parse(_path: &Path, _side: &Side, _options: &Options) -> Result<Parsed> {
    Err(Error::message("the front end is not implemented"))
}

/// The stack that a thread needs to compile any source within the nesting limit.
pub const STACK_SIZE: usize = 1 << 30;
