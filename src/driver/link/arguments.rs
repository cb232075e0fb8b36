//! A linker's arguments, in which a file may be one in memory.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use crate::diagnostics::Result;
use crate::driver::output::MemoryFile;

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
    pub fn quoted(&self) -> Vec<u8> {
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

    /// Whether the text ends in the path of a file in memory.
    pub fn ends_in_held_path(&self, text: &[u8]) -> bool {
        self.held.iter().any(|(file, _)| text.ends_with(file.path.as_os_str().as_bytes()))
    }

    /// What the linker wrote, with names in place of the paths of files in memory.
    pub fn restore_names(&self, said: &[u8]) -> String {
        // Longest first, as one path may begin with another.
        let mut held: Vec<_> = self.held.iter().collect();
        held.sort_by_key(|(file, _)| std::cmp::Reverse(file.path.as_os_str().len()));
        held.iter().fold(String::from_utf8_lossy(said).into_owned(), |text, (file, name)| {
            text.replace(&*file.path.to_string_lossy(), name)
        })
    }
}
