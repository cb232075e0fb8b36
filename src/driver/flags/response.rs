//! `@file` arguments.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use crate::diagnostics::{Error, Result};
use crate::driver::output;

/// Bounds the work, since files may name themselves or each other many times over.
const MOST_FILES: usize = 1000;

/// Replaces each `@file` by the words in the file.
pub(in crate::driver) fn expand_response_files(
    arguments: impl IntoIterator<Item = OsString>,
) -> Result<Vec<OsString>> {
    let mut pending: Vec<_> = arguments.into_iter().collect();
    pending.reverse();
    let (mut expanded, mut files_read) = (Vec::new(), 0);
    while let Some(argument) = pending.pop() {
        let Some(path) = argument.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes) else {
            expanded.push(argument);
            continue;
        };
        let failure = |why: &dyn std::fmt::Display| {
            Error::message(format!("cannot read response file '{}': {why}", path.display()))
        };
        files_read += 1;
        if files_read > MOST_FILES {
            return Err(failure(&"response files include each other without end"));
        }
        let text = output::read(path.as_ref())?;
        pending.extend(split(&text).ok_or_else(|| failure(&"it is not text"))?.into_iter().rev());
    }
    Ok(expanded)
}

/// Splits as GCC does. Unlike a shell, it has no comments, and a backslash escapes inside any quotes.
fn split(text: &[u8]) -> Option<Vec<OsString>> {
    let mut bytes = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).iter().copied();
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.get_or_insert_default().extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            _ if quote.is_none() && byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word);
    (!text.contains(&0)).then(|| words.into_iter().map(OsString::from_vec).collect())
}

#[test]
fn words_split_as_in_gcc() {
    let words = split("\u{feff}-DA=\"x y\"\r\n'it\\'s' #hash a\\ b \"\"".as_bytes()).unwrap();
    assert_eq!(words, ["-DA=x y", "it's", "#hash", "a b", ""]);
}
