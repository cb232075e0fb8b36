//! Parses a C file to CIR, prints it, and counts its directives.

use ompcc::cir::StmtKind;
use ompcc::device::Side;
use ompcc::frontend;

fn main() -> ompcc::diagnostics::Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("examples/saxpy.c".into());
    let unit = frontend::parse(path.as_ref(), &Side::Host, &frontend::Options::default())?.unit;
    ompcc::cir::verify(&unit)?;
    let directives = unit.stmts.iter().filter(|(_, stmt)| matches!(stmt.kind, StmtKind::Omp(_))).count();
    println!("{unit}\ndirectives: {directives}");
    Ok(())
}
