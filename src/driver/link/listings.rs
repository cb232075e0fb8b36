//! The files that a linker writes beside its output. They come through pipes, so that each appears whole.

use std::ffi::OsStr;
use std::io::{self, PipeWriter, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use super::arguments::Arguments;
use super::inputs::split_option;
use super::lld::OUTPUT;
use crate::driver::dependencies::quote_for_make;
use crate::driver::output::descriptor_path;

/// The file of a `-Map` or a `--dependency-file`.
pub(super) struct Listing {
    pub path: PathBuf,
    is_map: bool,
    /// Open until the linker has ended, since the linker opens it by its path.
    pipe: PipeWriter,
    reader: JoinHandle<io::Result<Vec<u8>>>,
}

impl Listing {
    /// Makes the options that ask for listings name pipes.
    pub fn divert_all(arguments: &mut Arguments) -> io::Result<Vec<Self>> {
        let mut listings = Vec::new();
        let mut words = arguments.words.iter_mut();
        while let Some(word) = words.next() {
            let Some((name @ ("Map" | "dependency-file"), joined)) = split_option(word.as_bytes()) else {
                continue;
            };
            let (is_map, (mut text, pipe)) = (name == "Map", io::pipe()?);
            let pipe_path = descriptor_path(&pipe)?;
            let path = match joined.map(|path| OsStr::from_bytes(path).to_owned()) {
                Some(path) => {
                    *word = format!("--{name}={}", pipe_path.display()).into();
                    path
                }
                None if let Some(next) = words.next() => std::mem::replace(next, pipe_path.into()),
                None => break,
            };
            let reader = std::thread::Builder::new().spawn(move || {
                let mut bytes = Vec::new();
                text.read_to_end(&mut bytes).map(|_| bytes)
            })?;
            listings.push(Self { path: path.into(), is_map, pipe, reader });
        }
        Ok(listings)
    }

    /// The text, as if the linker had written `output` and read nothing from memory.
    pub fn contents(self, arguments: &Arguments, output: &Path) -> io::Result<Vec<u8>> {
        drop(self.pipe);
        let text = self.reader.join().map_err(|_| io::ErrorKind::Other)??;
        if self.is_map {
            return Ok(arguments.restore_names(&text).into_bytes());
        }
        let is_on_disk = |line: &&[u8]| {
            let line = line.trim_ascii_end();
            !arguments
                .ends_in_held_path(line.strip_suffix(b" \\").or(line.strip_suffix(b":")).unwrap_or(line))
        };
        let rule = text.strip_prefix(OUTPUT.as_bytes()).unwrap_or(&text);
        let lines = rule.split_inclusive(|&byte| byte == b'\n').filter(is_on_disk);
        Ok(quote_for_make(output.as_os_str()).into_iter().chain(lines.flatten().copied()).collect())
    }
}
