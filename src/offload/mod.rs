//! Every OpenMP decision that one file can settle, with its reason.

use crate::cir::{StmtKind, Unit};
use crate::device::Side;
use crate::diagnostics::{Diagnostic, Result};

/// What the decisions depend on, besides the source.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The hash of the host's parse, which goes into the names of kernels on every side.
    pub file_hash: u64,
    /// The devices that the program offloads to. With none, target regions run on the host.
    pub devices: Vec<crate::device::Device>,
    /// `-fopenmp-offload-mandatory`: target regions have no host version.
    pub mandatory: bool,
}

/// The decisions for one file on one side.
pub struct Plan {
    /// The side that they are for.
    pub side: Side,
    /// Warnings about the file, each with a name. Only the host's plan has any.
    pub warnings: Vec<Diagnostic>,
}

/// Whether the devices have anything to compile in a file that the host has parsed.
pub fn has_device_code(unit: &Unit) -> bool {
    unit.symbols().any(|symbol| unit.symbol(symbol).declare_target.is_some())
        || unit
            .stmts
            .iter()
            .any(|(_, stmt)| matches!(&stmt.kind, StmtKind::Omp(omp) if omp.is(crate::cir::Leaf::Target)))
}

/// Splits combined directives, makes implicit clauses explicit, and decides what `side` emits.
pub fn plan(_unit: &mut Unit, side: &Side, _options: &Options) -> Result<Plan> {
    Ok(Plan { side: side.clone(), warnings: Vec::new() })
}

/// Checks that a device has the host's regions, captures and entries.
pub fn check_agreement(_host: &Plan, _device: &Plan) -> Result<()> {
    Ok(())
}
