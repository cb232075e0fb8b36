//! What to install when a header that every build relies on is not there.

use std::path::Path;

use super::arguments::RESOURCE_FOLDER;
use crate::diagnostics::{Diagnostic, Severity};

/// A header of each package, and its folder.
const PACKAGES: [(&str, &str, &str); 3] = [
    ("libc6-dev", "/usr", "stdio.h"),
    ("libclang-common-22-dev", RESOURCE_FOLDER, "stddef.h"),
    ("libomp-22-dev", RESOURCE_FOLDER, "omp.h"),
];

/// A note on the missing packages, if the parse failed to find a header.
pub fn advice(diagnostics: &[Diagnostic]) -> Option<Diagnostic> {
    diagnostics.iter().find(|each| each.message.ends_with("file not found"))?;
    let missing = PACKAGES
        .iter()
        .filter(|(_, folder, header)| !Path::new(folder).join("include").join(header).exists());
    let names: Vec<_> = missing.map(|package| package.0).collect();
    let message = format!("on Debian, install {}", names.join(" and "));
    (!names.is_empty()).then(|| Diagnostic { severity: Severity::Note, ..Diagnostic::error(None, message) })
}
