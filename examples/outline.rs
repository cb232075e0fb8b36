//! Lists a file's target regions as kernels: each one's name, mode and parameters.

use ompcc::device::Side;
use ompcc::{frontend, offload};

fn main() -> ompcc::diagnostics::Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("examples/saxpy.c".into());
    let frontend::Parsed { mut unit, hash, .. } =
        frontend::parse(path.as_ref(), &Side::Host, &Default::default())?;
    let plan =
        offload::plan(&mut unit, &Side::Host, &offload::Options { file_hash: hash, ..Default::default() })?;
    for region in &plan.regions {
        println!("{} ({})", region.name, region.execution.mode);
        for capture in &region.captures {
            println!("  slot {}: {} as {:?}", capture.slot, capture.variable.name(&unit), capture.passing);
        }
    }
    Ok(())
}
