//! What a link needs to know of its objects, archives and shared libraries.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{FileKind, LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol};

use crate::backend::fat::{self, DeviceCode};
use crate::backend::registration::ENTRIES_SECTION;
use crate::diagnostics::{Error, Result};
use crate::driver::output;

const ENTRY_SIZE: usize = 56;
const ENTRY_FLAGS_AT: usize = 12;
const REQUIREMENTS_ENTRY: u8 = 0x10;

/// One relocatable object or shared library.
#[derive(Clone, Default)]
pub(super) struct ObjectFile {
    /// What messages call it.
    pub name: String,
    pub bytes: Vec<u8>,
    pub device_code: Vec<DeviceCode>,
    pub has_foreign_code: bool,
    /// The kernels and variables that every image must define.
    pub entries: usize,
}

/// The global symbols of an object.
#[derive(Default)]
pub(super) struct Symbols<'a> {
    pub defined: Vec<&'a [u8]>,
    /// Weak references are left out: they pull nothing from an archive.
    pub undefined: Vec<&'a [u8]>,
}

type Elf<'a> = ElfFile64<'a, LittleEndian>;

impl ObjectFile {
    /// Anything that is not ELF, such as a linker script, is left for the linker to judge.
    pub fn new(name: String, bytes: Vec<u8>) -> Result<Self> {
        let mut file = Self { name, ..Self::default() };
        if FileKind::parse(&*bytes) == Ok(FileKind::Elf64) {
            file.inspect(&bytes)
                .map_err(|why| Error::message(format!("cannot link '{}': {why}", file.name)))?;
        }
        Ok(Self { bytes, ..file })
    }

    fn inspect(&mut self, bytes: &[u8]) -> std::result::Result<(), Box<dyn std::error::Error>> {
        let elf = Elf::parse(bytes)?;
        if elf.kind() != ObjectKind::Relocatable {
            return Ok(());
        }
        for section in elf.sections() {
            if section.name_bytes()? == fat::SECTION.as_bytes() {
                let contents = fat::read(section.data()?)?;
                self.device_code.extend(contents.code);
                self.has_foreign_code |= contents.has_foreign_code;
            }
        }
        self.entries = count_entries(bytes);
        Ok(())
    }

    pub fn offloads(&self) -> bool {
        self.entries > 0 || !self.device_code.is_empty()
    }

    pub fn calls_openmp(&self) -> bool {
        let is_openmp =
            |name: &&[u8]| [&b"omp_"[..], b"__kmpc_", b"__ompcc_"].iter().any(|each| name.starts_with(each));
        self.symbols().undefined.iter().any(is_openmp)
    }

    pub fn symbols(&self) -> Symbols<'_> {
        let mut symbols = Symbols::default();
        let Ok(elf) = Elf::parse(&self.bytes) else { return symbols };
        let table = if elf.kind() == ObjectKind::Relocatable { elf.symbols() } else { elf.dynamic_symbols() };
        for symbol in table.filter(ObjectSymbol::is_global) {
            match (symbol.name_bytes(), symbol.is_undefined()) {
                (Ok(name), false) => symbols.defined.push(name),
                (Ok(name), true) if !symbol.is_weak() => symbols.undefined.push(name),
                _ => {}
            }
        }
        symbols
    }
}

/// How many kernels and device variables an object, executable or shared library lists.
pub(super) fn count_entries(bytes: &[u8]) -> usize {
    let Ok(elf) = Elf::parse(bytes) else { return 0 };
    (elf.sections().filter(|section| section.name() == Ok(ENTRIES_SECTION)))
        .flat_map(|section| section.data().unwrap_or_default().chunks_exact(ENTRY_SIZE))
        .filter(|entry| entry[ENTRY_FLAGS_AT] & REQUIREMENTS_ENTRY == 0)
        .count()
}

/// A file on the linker's command line.
pub(super) enum Loaded {
    Object(ObjectFile),
    /// Its members count only where they define something that is needed.
    Archive(Vec<ObjectFile>),
}

impl Loaded {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = output::read(path)?;
        let name = path.display().to_string();
        if FileKind::parse(&*bytes) != Ok(FileKind::Archive) {
            return ObjectFile::new(name, bytes).map(Self::Object);
        }
        let damaged = |why: object::Error| Error::message(format!("cannot link '{name}': {why}"));
        let archive = ArchiveFile::parse(&*bytes).map_err(damaged)?;
        let members = archive.members().map(|member| {
            let member = member.map_err(damaged)?;
            let member_name = OsStr::from_bytes(member.name());
            let contents = match member.is_thin() {
                true => output::read(&path.with_file_name("").join(member_name))?,
                false => member.data(&*bytes).map_err(damaged)?.to_vec(),
            };
            ObjectFile::new(format!("{name}({})", member_name.display()), contents)
        });
        members.collect::<Result<_>>().map(Self::Archive)
    }
}
