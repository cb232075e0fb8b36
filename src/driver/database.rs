//! `-p`: each file's flags from a project's `compile_commands.json`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clang::CompilationDatabase;
use indexmap::IndexMap;

use crate::diagnostics::{Error, Result};

/// How a project compiles one file.
pub(super) struct Entry {
    pub source: PathBuf,
    /// Where the command runs.
    pub folder: PathBuf,
    /// Without the compiler's name.
    pub arguments: Vec<OsString>,
}

/// The first entry for each of `wanted`; or if that is empty, for each C file.
pub(super) fn read(build_folder: &Path, wanted: &[&PathBuf]) -> Result<Vec<Entry>> {
    let file = build_folder.join("compile_commands.json");
    let unreadable = |why: &dyn std::fmt::Display| super::output::cannot_read(&file, why);
    // libclang prints its own complaint about a file that it cannot use, and gives no reason.
    let text = std::fs::read(&file).map_err(|error| unreadable(&error))?;
    serde_json::from_slice::<Vec<serde::de::IgnoredAny>>(&text).map_err(|error| unreadable(&error))?;
    let database = (build_folder.to_str())
        .and_then(|folder| CompilationDatabase::from_directory(folder).ok())
        .ok_or_else(|| unreadable(&"it is not a compilation database"))?;

    let mut entries = IndexMap::new();
    for command in database.get_all_compile_commands().get_commands() {
        let folder = build_folder.join(command.get_directory());
        let source = folder.join(command.get_filename());
        let arguments = command.get_arguments().into_iter().skip(1).map(OsString::from).collect();
        entries.entry(identity(&source)).or_insert(Entry { source, folder, arguments });
    }
    if wanted.is_empty() {
        return Ok(entries
            .into_values()
            .filter(|entry| entry.source.extension() == Some("c".as_ref()))
            .collect());
    }
    let find = |&source: &&PathBuf| {
        let missing = || Error::message(format!("'{}' is not in '{}'", source.display(), file.display()));
        Ok(Entry { source: source.clone(), ..entries.swap_remove(&identity(source)).ok_or_else(missing)? })
    };
    wanted.iter().map(find).collect()
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
