//! One run of `ld.lld`. It starts early and loads LLVM while we compile, then reads its arguments from a pipe.

use std::ffi::{OsStr, OsString};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::diagnostics::{Error, Result};
use crate::driver::output::{MemoryFile, descriptor_path};
use crate::driver::tools::{self, Tools};

/// A linker that waits for its arguments.
pub(super) struct Linker {
    process: Child,
    emulation: &'static str,
    out: MemoryFile,
    err: MemoryFile,
}

/// A linker's arguments, with the files in memory that they name.
#[derive(Default)]
pub(super) struct Arguments {
    pub words: Vec<OsString>,
    /// Each with the name that messages should use.
    held: Vec<(MemoryFile, String)>,
}

impl Arguments {
    pub fn add(&mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        self.words.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
    }

    pub fn add_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let file = MemoryFile::new(bytes)?;
        self.words.push(file.path.clone().into());
        self.held.push((file, name.to_owned()));
        Ok(())
    }

    /// A response file, in which every byte of an argument is literal.
    fn quoted(&self) -> Vec<u8> {
        let mut text = Vec::new();
        for word in &self.words {
            text.push(b'"');
            for &byte in word.as_bytes() {
                text.extend(b"\\\"".contains(&byte).then_some(b'\\').into_iter().chain([byte]));
            }
            text.extend(b"\"\n");
        }
        text
    }

    fn restore_names(&self, said: &[u8]) -> String {
        // Longest first, as one path may begin with another.
        let mut held: Vec<_> = self.held.iter().collect();
        held.sort_by_key(|(file, _)| std::cmp::Reverse(file.path.as_os_str().len()));
        held.iter().fold(String::from_utf8_lossy(said).into_owned(), |text, (file, name)| {
            text.replace(&*file.path.to_string_lossy(), name)
        })
    }
}

impl Linker {
    pub const HOST: &str = "elf_x86_64";
    pub const AMDGPU: &str = "elf64_amdgpu";

    pub fn start(emulation: &'static str) -> Result<Self> {
        let (out, err) = (MemoryFile::new(&[])?, MemoryFile::new(&[])?);
        // Without `-m`, lld would read the pipe once to choose a format, and find it empty the second time.
        let start = || {
            Command::new(tools::lld())
                .args(["-m", emulation, "@/dev/stdin"])
                .stdin(Stdio::piped())
                .stdout(out.share()?)
                .stderr(err.share()?)
                .spawn()
        };
        let process = start().map_err(|error| tools::cannot_start(&tools::lld(), &error))?;
        Ok(Self { process, emulation, out, err })
    }

    /// Links, and gives the result; which is empty if lld was told to write `destination` itself.
    pub fn link(
        mut self,
        mut arguments: Arguments,
        destination: Option<&Path>,
        tools: &Tools<'_>,
    ) -> Result<Vec<u8>> {
        let mut converse = || {
            let (mut result_reader, result_writer) = std::io::pipe()?;
            let result_path = descriptor_path(&result_writer)?;
            arguments.words.splice(..0, ["-o".into(), destination.unwrap_or(&result_path).into()]);
            tools.announce(
                &tools::lld(),
                &[&["-m".into(), self.emulation.into()], &arguments.words[..]].concat(),
            );
            self.process.stdin.take().map(|mut pipe| pipe.write_all(&arguments.quoted()));
            std::thread::scope(|scope| {
                let exit = std::thread::Builder::new().spawn_scoped(scope, || {
                    let _open_until_exit = result_writer;
                    self.process.wait()
                })?;
                let mut result = Vec::new();
                result_reader.read_to_end(&mut result)?;
                Ok((exit.join().map_err(|_| std::io::ErrorKind::Other)??, result))
            })
        };
        let (status, result) = converse()
            .map_err(|error: std::io::Error| Error::message(format!("cannot talk to the linker: {error}")))?;
        let said = arguments.restore_names(&self.err.contents()?);
        if !status.success() {
            return Err(tools::failure(&said, format!("the linker failed ({status})")));
        }
        tools.record(&arguments.restore_names(&self.out.contents()?), &said);
        Ok(result)
    }
}

impl Drop for Linker {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
