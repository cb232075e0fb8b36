//! The libraries built from `runtime/`, embedded so that an installed `ompcc` is one file.

use crate::device::DeviceKind;

macro_rules! built {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/runtime/", $name))
    };
}

/// A static library of the host's machine code.
#[derive(Clone, Copy, Debug)]
pub struct Archive {
    /// A file name for it.
    pub name: &'static str,
    /// Its contents.
    pub bytes: &'static [u8],
    /// What `ld` must be given before it.
    pub linker_flags: &'static [&'static str],
}

/// What every executable or shared library that uses OpenMP links, before `libomptarget` and `libomp`.
pub fn host_support(_has_vgpu_image: bool) -> Archive {
    Archive {
        name: "libompcc-host.a",
        bytes: built!("host.a"),
        linker_flags: &["--wrap=omp_init_allocator", "--wrap=__kmpc_init_allocator"],
    }
}

/// What the image of a device that runs on the host's cores links, before `libomp`, `libm` and `libc`.
pub fn for_image(kind: DeviceKind) -> Option<Archive> {
    let linker_flags = &["--undefined=__ompcc_remove_image_file", "--undefined=__omp_rtl_device_environment"];
    match kind {
        DeviceKind::Cpu => Some(Archive { name: "libompcc-cpu.a", bytes: built!("cpu.a"), linker_flags }),
        DeviceKind::Vgpu => Some(Archive { name: "libompcc-vgpu.a", bytes: built!("vgpu.a"), linker_flags }),
        DeviceKind::Amdgcn | DeviceKind::Nvptx => None,
    }
}
