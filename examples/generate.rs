//! Generates an inkwell module for an NVIDIA GPU, optimises it and prints its PTX.

use ompcc::backend::{Format, Target};
use ompcc::codegen::Optimization;
use ompcc::device::{Device, DeviceKind, Side};
use ompcc::inkwell::context::Context;
use ompcc::{codegen, frontend, offload};

fn main() -> ompcc::diagnostics::Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("examples/saxpy.c".into());
    let side = Side::Device(Device::new(DeviceKind::Nvptx));
    let mut unit = frontend::parse(path.as_ref(), &side, &Default::default())?.unit;
    let plan = offload::plan(&mut unit, &side, &Default::default())?;

    let (context, optimization) = (Context::create(), Optimization::Default);
    let module =
        codegen::generate(&context, unit, &plan, &codegen::Options { optimization, ..Default::default() })?;
    assert!(plan.regions.iter().all(|region| module.get_function(&region.name).is_some()));

    let target = Target::new(&side, optimization)?;
    target.optimize(&module)?;
    print!("{}", String::from_utf8_lossy(&target.emit(&module, Format::Assembly)?));
    Ok(())
}
