//! The names and numbers by which libomptarget finds a program's kernels, and passes them data.

/// What the name of every kernel begins with.
pub const KERNEL_PREFIX: &str = "__omp_offloading_";

/// The section in which host objects list their kernels and device variables.
pub const ENTRIES_SECTION: &str = "llvm_offload_entries";

/// The flag of an entry that stands for a `requires` directive.
pub const REQUIREMENTS_ENTRY: u8 = 0x10;

/// The most alignment that libomptarget's copies of data keep, whatever the originals have.
pub const MAPPED_ALIGNMENT: u64 = 16;

/// The name of the constant from which a plugin learns how to launch a kernel.
pub fn environment_name(kernel: &str) -> String {
    format!("{kernel}_kernel_environment")
}
