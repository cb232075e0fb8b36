//! What is handed to the `clang` command: preprocessing and assembling.

use std::ffi::OsString;
use std::path::Path;

use super::flags::{Invocation, Language};
use super::options::Sides;
use super::tools::{self, Tools};
use crate::device::Side;
use crate::diagnostics::Result;
use crate::frontend;

/// `stage` is `-E` or `-c`. The result goes to standard output.
pub(super) fn arguments(
    invocation: &Invocation,
    side: &Side,
    stage: &str,
    path: &Path,
    language: Language,
) -> Vec<OsString> {
    let mut arguments = frontend::clang_arguments(side, &invocation.compile.frontend);
    arguments.extend([stage, "-o", "-"].map(OsString::from));
    if *side == Side::Host || invocation.compile.sides == Sides::DevicesOnly {
        if invocation.dependencies.enabled {
            let target = invocation.dependency_target(path);
            arguments.extend(["-MF".into(), target.with_extension("d").into()]);
            if invocation.dependencies.targets.is_empty() {
                arguments.extend(["-MQ".into(), target.into()]);
            }
        }
        arguments.extend_from_slice(&invocation.preprocessor_arguments);
    }
    arguments.extend_from_slice(&invocation.assembler_arguments);
    arguments.extend(["-x".into(), language.name().into(), path.into()]);
    arguments
}

pub(super) fn preprocess(
    invocation: &Invocation,
    path: &Path,
    language: Language,
    tools: &Tools<'_>,
) -> Result<Vec<u8>> {
    let text_for =
        |side: &Side| tools.run(&tools::clang(), &arguments(invocation, side, "-E", path, language));
    let devices = invocation.compile.frontend.devices.iter().cloned().map(Side::Device);
    if invocation.compile.sides == Sides::DevicesOnly {
        return devices.map(|side| text_for(&side)).collect::<Result<Vec<_>>>().map(|texts| texts.concat());
    }
    let mut text = text_for(&Side::Host)?;
    // A compiler cache goes by this text, and a GPU has other macros, so it may read other lines and files.
    let is_plain_text = !invocation
        .preprocessor_arguments
        .iter()
        .any(|flag| ["-M", "-MM", "-P", "-dM"].iter().any(|each| flag == each));
    if is_plain_text && invocation.compile.sides == Sides::All && language == Language::C && path.is_file() {
        for side in devices.filter(Side::is_gpu) {
            text.extend(
                [format!("#if 0 /* {side} */\n").as_bytes(), &text_for(&side)?, b"#endif\n"].concat(),
            );
        }
    }
    Ok(text)
}
