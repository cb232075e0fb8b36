//! Another front end's path, with no C: builds a kernel and its launch in LLVM IR, registers the kernel as a
//! target region, then links and runs the program.

use std::error::Error;

use ompcc::codegen::{Optimization, TargetRegion, ThreadBound, register_region};
use ompcc::device::{Device, DeviceKind, KernelMode, Side};
use ompcc::inkwell::context::Context;
use ompcc::inkwell::memory_buffer::MemoryBuffer;
use ompcc::inkwell::module::Module;
use ompcc::{backend, driver};

/// A kernel takes a hidden pointer, then one slot for each parameter.
const DEVICE: &str = "
define void @outlined(ptr %hidden, ptr %answer) {
  store i32 42, ptr %answer
  ret void
}";

/// `main` maps `answer` from the device (0x22), launches through `id`, and exits with the answer.
const HOST: &str = "
@id = external global i8
@answer = global i32 0
@addresses = global ptr @answer
@sizes = constant i64 4
@types = constant i64 u0x22
@launch = global {i32, i32, ptr, ptr, ptr, ptr, [9 x i64]}
                 {i32 3, i32 1, ptr @addresses, ptr @addresses, ptr @sizes, ptr @types, [9 x i64] zeroinitializer}
declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)

define i32 @main() {
  call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 -1, i32 0, ptr @id, ptr @launch)
  %status = load i32, ptr @answer
  ret i32 %status
}";

fn module<'ctx>(context: &'ctx Context, text: &str) -> Result<Module<'ctx>, Box<dyn Error>> {
    Ok(context
        .create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "example"))?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (context, cpu) = (Context::create(), Device::new(DeviceKind::Cpu));
    let (host, device) = (module(&context, HOST)?, module(&context, DEVICE)?);
    let region = TargetRegion {
        name: "__omp_offloading_0_0_main_l1".into(),
        mode: KernelMode::Generic,
        num_teams: None,
        threads: ThreadBound::Sequential(None),
    };
    register_region(&device, &Side::Device(cpu.clone()), &region, device.get_function("outlined"));
    let id = register_region(&host, &Side::Host, &region, None);
    host.get_global("id").ok_or("no placeholder")?.as_pointer_value().replace_all_uses_with(id);

    let folder = tempfile::tempdir()?;
    let (object, program) = (folder.path().join("example.o"), folder.path().join("example"));
    std::fs::write(&object, backend::fat_object(&host, &[(cpu, &device)], Optimization::Default)?)?;
    let (out, err) = (&mut std::io::stdout(), &mut std::io::stderr());
    let mut console = driver::Console { out, err, out_is_terminal: false, err_is_terminal: false };
    assert!(driver::run([object.into(), "-o".into(), program.clone().into()], &mut console));

    let status = std::process::Command::new(program).env("OMP_TARGET_OFFLOAD", "mandatory").status()?;
    assert_eq!(status.code(), Some(42));
    println!("the device answered 42");
    Ok(())
}
