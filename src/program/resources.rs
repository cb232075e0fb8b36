//! Reads each kernel's registers, shared memory and scratch from a GPU's image.

use object::read::elf::{ElfFile64, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolIndex};
use rustc_hash::FxHashMap;

use super::report::Resources;
use crate::device::DeviceKind;

type Image<'a> = ElfFile64<'a, LittleEndian>;
type ByKernel = FxHashMap<String, Resources>;

pub(super) fn read(kind: DeviceKind, image: &[u8]) -> Option<ByKernel> {
    match kind {
        DeviceKind::Amdgcn => from_code_object(&Image::parse(image).ok()?),
        DeviceKind::Nvptx => from_cubin(&Image::parse(image).ok()?),
        DeviceKind::Cpu | DeviceKind::Vgpu => Some(ByKernel::default()),
    }
}

/// The HSA metadata is a MessagePack document in a note.
fn from_code_object(image: &Image<'_>) -> Option<ByKernel> {
    let section = image.section_by_name(".note")?;
    let mut notes = section.elf_section_header().notes(LittleEndian, image.data()).ok()??;
    let note = std::iter::from_fn(|| notes.next().ok()?).find(|note| note.name() == b"AMDGPU")?;
    let metadata = rmpv::decode::read_value(&mut note.desc()).ok()?;
    let describe = |kernel: &rmpv::Value| {
        let resources = Resources {
            registers: kernel[".vgpr_count"].as_u64()?,
            shared_memory: kernel[".group_segment_fixed_size"].as_u64()?,
            scratch: kernel[".private_segment_fixed_size"].as_u64()?,
        };
        Some((kernel[".name"].as_str()?.to_owned(), resources))
    };
    metadata["amdhsa.kernels"].as_array()?.iter().map(describe).collect()
}

/// `.nv.info` is a list of attributes: a format, a kind, and two bytes that are a value or the size of one.
fn from_cubin(image: &Image<'_>) -> Option<ByKernel> {
    const SIZED_FORMAT: u8 = 4;
    const STACK_SIZE: u8 = 0x12;
    const REGISTER_COUNT: u8 = 0x2f;

    let mut kernels = ByKernel::default();
    let mut rest = image.section_by_name(".nv.info").map_or(Ok(&[][..]), |section| section.data()).ok()?;
    while let Some((&[format, kind, low, high], after)) = rest.split_first_chunk() {
        let size = if format == SIZED_FORMAT { u16::from_le_bytes([low, high]).into() } else { 0 };
        let (value, after) = after.split_at_checked(size)?;
        rest = after;
        if let (STACK_SIZE | REGISTER_COUNT, (&[symbol, amount], [])) = (kind, value.as_chunks()) {
            let symbol = image.symbol_by_index(SymbolIndex(u32::from_le_bytes(symbol) as usize)).ok()?;
            let resources = kernels.entry(symbol.name().ok()?.to_owned()).or_default();
            let field = if kind == STACK_SIZE { &mut resources.scratch } else { &mut resources.registers };
            *field = u32::from_le_bytes(amount).into();
        }
    }
    for section in image.sections() {
        if let Some(resources) =
            section.name().ok()?.strip_prefix(".nv.shared.").and_then(|name| kernels.get_mut(name))
        {
            resources.shared_memory = section.size();
        }
    }
    Some(kernels)
}
