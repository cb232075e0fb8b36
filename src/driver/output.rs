//! Files. An output appears whole or not at all, and what is passed between tools never has a name on disk.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, MemfdFlags, Mode, OFlags, RenameFlags};

use crate::diagnostics::{Error, Result};

/// Whether an output is to be run.
#[derive(Clone, Copy)]
pub(super) enum Access {
    Data = 0o666,
    Executable = 0o777,
}

/// Replaces `path` in one step.
pub(super) fn write(path: &Path, bytes: &[u8], access: Access) -> Result<()> {
    let real_path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    match fs::metadata(path) {
        Ok(existing) if !existing.is_file() => fs::write(path, bytes),
        _ => replace(&real_path, bytes, access as u32),
    }
    .map_err(|error| Error::message(format!("cannot write '{}': {error}", path.display())))
}

fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // A file with no name vanishes if the process is killed. Network file systems have none.
    let unnamed = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let staged = match rustix::fs::open(folder, unnamed, Mode::from_raw_mode(mode)).map(File::from) {
        Ok(mut file) => {
            file.write_all(bytes)?;
            let source = descriptor_path(&file)?;
            let link =
                |name: &Path| Ok(rustix::fs::linkat(CWD, &source, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
            if link(path).is_ok() {
                return Ok(());
            }
            tempfile::Builder::new().make_in(folder, link)?
        }
        Err(_) => {
            let mut file = tempfile::Builder::new()
                .make_in(folder, |name| File::options().write(true).create_new(true).mode(mode).open(name))?;
            file.write_all(bytes)?;
            return Ok(file.into_temp_path().persist(path)?);
        }
    };
    // Renaming over a file makes ext4 wait for the disk. After an exchange, the staged name holds the old file.
    match rustix::fs::renameat_with(CWD, staged.path(), CWD, path, RenameFlags::EXCHANGE) {
        Ok(()) => Ok(()),
        Err(_) => Ok(staged.into_temp_path().persist(path)?),
    }
}

/// Refuses an output that is also an input, under any name.
pub(super) fn check_distinct<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let identity = |path: &Path| {
        Some(fs::metadata(path).ok().filter(fs::Metadata::is_file)?).map(|file| (file.dev(), file.ino()))
    };
    let Some(existing) = identity(output) else { return Ok(()) };
    match inputs.into_iter().find(|input| identity(input) == Some(existing)) {
        Some(input) => Err(Error::message(format!(
            "the output '{}' would overwrite the input '{}'",
            output.display(),
            input.display()
        ))),
        None => Ok(()),
    }
}

/// A pipe or a device may have no end.
const MOST_READ_MIB: u64 = 256;

/// The contents of a response file, or of a source that can be read only once.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    let real_path = if path.as_os_str() == "-" { Path::new("/dev/stdin") } else { path };
    let (mut bytes, limit) = (Vec::new(), MOST_READ_MIB << 20);
    match File::open(real_path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 <= limit => Ok(bytes),
        Ok(_) => Err(cannot_read(path, &format!("it is too long: the limit is {MOST_READ_MIB} MiB"))),
        Err(error) => Err(cannot_read(path, &error)),
    }
}

pub(super) fn cannot_read(path: &Path, why: &dyn std::fmt::Display) -> Error {
    Error::message(format!("cannot read '{}': {why}", path.display()))
}

/// A file in memory that other processes can open by a path.
pub(super) struct MemoryFile {
    file: File,
    pub path: PathBuf,
}

impl MemoryFile {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let create = || {
            let mut file = File::from(rustix::fs::memfd_create("ompcc", MemfdFlags::CLOEXEC)?);
            file.write_all(bytes)?;
            Ok(Self { path: descriptor_path(&file)?, file })
        };
        create().map_err(memory_error)
    }

    pub fn contents(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.file.rewind().and_then(|()| self.file.read_to_end(&mut bytes)).map_err(memory_error)?;
        Ok(bytes)
    }
}

impl AsFd for MemoryFile {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

fn memory_error(error: io::Error) -> Error {
    Error::message(format!("cannot hold an intermediate file in memory: {error}"))
}

/// The path by which any of the user's processes can open one of ours.
pub(super) fn descriptor_path(file: &impl AsRawFd) -> io::Result<PathBuf> {
    Ok(Path::new("/proc").join(fs::read_link("/proc/self")?).join("fd").join(file.as_raw_fd().to_string()))
}
