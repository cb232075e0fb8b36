//! The object that hands a program's device images to libomptarget. It is only data, so LLVM is not needed.

use object::write::{Object, Relocation, SectionId, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};

use crate::device::Device;
use crate::diagnostics::{Error, Result};
use crate::entries::ENTRIES_SECTION;

/// An object with the images, their descriptor, and a reference to the runtime's constructor, which registers them.
pub fn object(images: &[(Device, Vec<u8>)]) -> Result<Vec<u8>> {
    write(images).map_err(|error| Error::message(format!("cannot embed the device images: {error}")))
}

fn write(images: &[(Device, Vec<u8>)]) -> object::write::Result<Vec<u8>> {
    let mut file = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    file.add_file_symbol(b"ompcc-images".to_vec());
    let mut section = |name: &str, kind| file.add_section(Vec::new(), name.into(), kind);
    let constants = section(".rodata", SectionKind::ReadOnlyData);
    let tables = section(".data.rel.ro", SectionKind::ReadOnlyDataWithRel);
    // The linker bounds only a section that exists.
    let entries = section(ENTRIES_SECTION, SectionKind::Data);
    section(".note.GNU-stack", SectionKind::Other);
    file.append_section_data(entries, &[], 8);

    let [first_entry, entries_end] =
        ["start", "stop"].map(|end| (add_symbol(&mut file, &format!("__{end}_{ENTRIES_SECTION}"), None), 0));
    let (constants_start, tables_start) = (file.section_symbol(constants), file.section_symbol(tables));
    for (_, image) in images {
        let at = file.append_section_data(constants, image, 64);
        let bounds = [at, at + image.len() as u64].map(|offset| (constants_start, offset));
        append_pointers(&mut file, tables, &[bounds[0], bounds[1], first_entry, entries_end])?;
    }
    let descriptor = file.append_section_data(tables, &(images.len() as u64).to_le_bytes(), 8);
    append_pointers(&mut file, tables, &[(tables_start, 0), first_entry, entries_end])?;
    add_symbol(&mut file, "__ompcc_descriptor", Some((tables, descriptor)));

    let names: Vec<_> =
        images.iter().map(|(device, _)| format!("{}:{}", device.kind.name(), device.arch)).collect();
    let devices = file.append_section_data(constants, format!("{}\0", names.join(",")).as_bytes(), 1);
    add_symbol(&mut file, "__ompcc_devices", Some((constants, devices)));

    add_symbol(&mut file, "__ompcc_register", None);
    file.write()
}

/// Symbols are hidden, so that each shared library registers its own images and entries.
fn add_symbol(file: &mut Object<'_>, name: &str, place: Option<(SectionId, u64)>) -> SymbolId {
    file.add_symbol(Symbol {
        name: name.into(),
        value: place.map_or(0, |(_, offset)| offset),
        size: 0,
        kind: SymbolKind::Data,
        scope: SymbolScope::Linkage,
        weak: false,
        section: place.map_or(SymbolSection::Undefined, |(section, _)| SymbolSection::Section(section)),
        flags: SymbolFlags::None,
    })
}

fn append_pointers(
    file: &mut Object<'_>,
    section: SectionId,
    targets: &[(SymbolId, u64)],
) -> object::write::Result<()> {
    targets.iter().try_for_each(|&(symbol, addend)| {
        let offset = file.append_section_data(section, &[0; 8], 8);
        let flags = RelocationFlags::Elf { r_type: elf::R_X86_64_64 };
        file.add_relocation(section, Relocation { offset, symbol, addend: addend as i64, flags })
    })
}
