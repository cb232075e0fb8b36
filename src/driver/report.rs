//! Showing diagnostics: each once, and under the user's `-W` flags.

use std::io::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostics::{Diagnostic, Error, Result, Severity};

/// Where the driver's text goes.
pub struct Console<'a> {
    /// Standard output.
    pub out: &'a mut dyn Write,
    /// Standard error.
    pub err: &'a mut dyn Write,
    /// Whether reports may be coloured.
    pub out_is_terminal: bool,
    /// Whether diagnostics may be coloured.
    pub err_is_terminal: bool,
}

impl Console<'_> {
    pub(super) fn print(&mut self, bytes: &[u8]) -> Result<()> {
        let written = self.out.write_all(bytes).and_then(|()| self.out.flush());
        written.map_err(|error| Error::message(format!("cannot write to standard output: {error}")))
    }

    /// A failure to write to standard error has nowhere to be reported.
    pub(super) fn remark(&mut self, text: &str) {
        let _ = self.err.write_all(text.as_bytes());
    }

    pub(super) fn show(&mut self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            self.remark(&diagnostic.render(self.err_is_terminal));
        }
    }
}

/// Drops the repeats that come from parsing one file for several sides.
pub(super) fn merge_sides(sides: impl IntoIterator<Item = Vec<Diagnostic>>) -> Vec<Diagnostic> {
    let identity = |each: &Diagnostic| (each.location.clone(), each.message.clone());
    let (mut merged, mut seen) = (Vec::new(), FxHashSet::default());
    for mut side in sides {
        side.retain(|each| !seen.contains(&identity(each)));
        seen.extend(side.iter().map(identity));
        merged.extend(side);
    }
    merged
}

/// What the `-W` flags say about ompcc's own warnings. Clang applies them to its own.
#[derive(Default)]
pub(super) struct WarningPolicy {
    silent: bool,
    all_are_errors: bool,
    enabled: FxHashMap<String, bool>,
    is_error: FxHashMap<String, bool>,
}

impl WarningPolicy {
    /// `-w`.
    pub fn silence(&mut self) {
        self.silent = true;
    }

    /// Takes the text after `-W`, and says whether Clang should see the flag too.
    pub fn add(&mut self, flag: &str) -> bool {
        let (on, name) = flag.strip_prefix("no-").map_or((true, flag), |name| (false, name));
        let name = match name.strip_prefix("error=") {
            Some(name) => {
                self.is_error.insert(name.to_owned(), on);
                self.enabled.extend(on.then(|| (name.to_owned(), true)));
                name
            }
            None if name == "error" => {
                self.all_are_errors = on;
                name
            }
            None => {
                self.enabled.insert(name.to_owned(), on);
                name
            }
        };
        name != crate::backend::WARNING_NAME && !name.starts_with("omp-")
    }

    /// The warnings to show; or an error that holds them, if one counts as an error.
    pub fn apply(&self, mut warnings: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
        warnings.retain_mut(|warning| {
            let Some(name) = warning.name.filter(|_| warning.severity == Severity::Warning) else {
                return true;
            };
            if *self.is_error.get(name).unwrap_or(&self.all_are_errors) {
                warning.severity = Severity::Error;
            }
            !self.silent && *self.enabled.get(name).unwrap_or(&true)
        });
        match warnings.iter().any(|each| each.severity == Severity::Error) {
            true => Err(Error { diagnostics: warnings }),
            false => Ok(warnings),
        }
    }
}
