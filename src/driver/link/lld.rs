//! One run of lld. It starts before the compiler's threads do, and later reads its arguments from a pipe.

use std::ffi::{CStr, OsStr, OsString};
use std::io::{PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use crate::diagnostics::{Error, Result};
use crate::driver::output::{MemoryFile, descriptor_path};
use crate::driver::tools::{self, Tools};
use crate::llvm;

/// A linker that waits for its arguments.
pub(super) struct Linker {
    process: Process,
    input: PipeWriter,
    emulation: &'static CStr,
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
    pub const HOST: &CStr = c"elf_x86_64";
    pub const AMDGPU: &CStr = c"elf64_amdgpu";

    /// Cheapest while this is the only thread.
    pub fn start(emulation: &'static CStr) -> Result<Self> {
        let (out, err) = (MemoryFile::new(&[])?, MemoryFile::new(&[])?);
        // Without `-m`, lld would read the pipe once to choose a format, and find it empty the second time.
        let words = [c"-m", emulation, c"@/dev/stdin"];
        let start = || {
            let ((reader, writer), out, err) = (std::io::pipe()?, out.share()?, err.share()?);
            if let Some(child) = llvm::lld::fork(&words, [reader.as_fd(), out.as_fd(), err.as_fd()]) {
                return Ok((child, writer));
            }
            let mut command = Command::new(tools::lld());
            command.args(words.map(|word| OsStr::from_bytes(word.to_bytes())));
            Ok((Pid::from_child(&command.stdin(reader).stdout(out).stderr(err).spawn()?), writer))
        };
        let (child, input) = start().map_err(|error| tools::cannot_start(&tools::lld(), &error))?;
        Ok(Self { process: Process(Some(child)), input, emulation, out, err })
    }

    /// Links, and gives the result; which is empty if lld was told to write `destination` itself.
    pub fn link(
        self,
        mut arguments: Arguments,
        destination: Option<&Path>,
        tools: &Tools<'_>,
    ) -> Result<Vec<u8>> {
        let Self { mut process, mut input, emulation, mut out, mut err } = self;
        let converse = || {
            let (mut result_reader, result_writer) = std::io::pipe()?;
            let result_path = descriptor_path(&result_writer)?;
            arguments.words.splice(..0, ["-o".into(), destination.unwrap_or(&result_path).into()]);
            let format = ["-m".into(), OsStr::from_bytes(emulation.to_bytes()).into()];
            tools.announce(&tools::lld(), &[&format, &arguments.words[..]].concat());
            // If the linker has gone, its status says why.
            let _ = input.write_all(&arguments.quoted());
            drop(input);
            std::thread::scope(|scope| {
                let exit = std::thread::Builder::new().spawn_scoped(scope, || {
                    let _open_until_exit = result_writer;
                    process.wait()
                })?;
                let mut result = Vec::new();
                result_reader.read_to_end(&mut result)?;
                Ok((exit.join().map_err(|_| std::io::ErrorKind::Other)??, result))
            })
        };
        let (status, result) = converse()
            .map_err(|error: std::io::Error| Error::message(format!("cannot talk to the linker: {error}")))?;
        let said = arguments.restore_names(&err.contents()?);
        if !status.success() {
            return Err(tools::failure(&said, format!("the linker failed ({status})")));
        }
        tools.record(&arguments.restore_names(&out.contents()?), &said);
        Ok(result)
    }
}

/// A child, which is ended if nobody has waited for it.
struct Process(Option<Pid>);

impl Process {
    fn wait(&mut self) -> std::io::Result<ExitStatus> {
        let child = self.0.take().ok_or(std::io::ErrorKind::NotFound)?;
        let ended = rustix::io::retry_on_intr(|| waitpid(Some(child), WaitOptions::empty()))?;
        Ok(ExitStatus::from_raw(ended.ok_or(std::io::ErrorKind::NotFound)?.1.as_raw()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.0.is_some_and(|child| kill_process(child, Signal::KILL).is_ok()) {
            let _ = self.wait();
        }
    }
}
