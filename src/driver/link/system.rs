//! The system's part of a link: start-up files, library folders, the C library and the OpenMP runtimes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::arguments::Arguments;
use crate::diagnostics::{Diagnostic, Error, Result};
use crate::driver::flags::LinkFlags;
use crate::driver::tools::LLVM_PREFIX;

const LIBRARY_FOLDERS: [&str; 6] =
    ["/usr/lib/x86_64-linux-gnu", "/lib/x86_64-linux-gnu", "/usr/lib64", "/lib64", "/usr/lib", "/lib"];

/// Where this machine keeps the C library and GCC's support files.
pub(super) struct System {
    /// Searched after the user's.
    pub folders: Vec<PathBuf>,
}

impl System {
    pub fn find() -> Result<Self> {
        let list =
            |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|each| each.path());
        let version = |folder: &PathBuf| folder.file_name()?.to_str()?.split('.').next()?.parse::<u32>().ok();
        let gcc = list(Path::new("/usr/lib/gcc"))
            .filter(|folder| {
                folder.to_str().is_some_and(|name| name.contains("x86_64") && name.contains("linux"))
            })
            .flat_map(|folder| list(&folder))
            .filter(|folder| folder.join("crtbegin.o").exists())
            .max_by_key(version)
            .ok_or_else(|| missing("GCC's start-up files", "gcc"))?;
        let from_environment = std::env::var_os("LIBRARY_PATH").filter(|list| !list.is_empty());
        let folders = [gcc].into_iter().chain(LIBRARY_FOLDERS.map(PathBuf::from));
        Ok(Self { folders: folders.chain(from_environment.iter().flat_map(std::env::split_paths)).collect() })
    }

    fn start_file(&self, name: &str) -> Result<PathBuf> {
        let mut candidates = self.folders.iter().map(|folder| folder.join(name));
        candidates.find(|path| path.exists()).ok_or_else(|| missing(name, "libc6-dev"))
    }

    /// What goes before the user's inputs.
    pub fn begin(&self, flags: &LinkFlags, arguments: &mut Arguments) -> Result<()> {
        if flags.relocatable {
            arguments.add(["-r"]);
            return Ok(());
        }
        // Garbage collection must keep the offload entries, which only the section's bounds refer to.
        arguments.add(["--hash-style=gnu", "--build-id", "--eh-frame-hdr", "-z", "nostart-stop-gc"]);
        // Version scripts are written for GNU ld, which lets them name what is not there.
        arguments.add(["--undefined-version"]);
        let dynamic_linker = ["-dynamic-linker", "/lib64/ld-linux-x86-64.so.2"];
        let (first, begin) = match (flags.shared, flags.fully_static, is_position_independent(flags)) {
            (true, ..) => (None, "crtbeginS.o"),
            (false, true, true) => (Some("rcrt1.o"), "crtbeginS.o"),
            (false, true, false) => (Some("crt1.o"), "crtbeginT.o"),
            (false, false, true) => (Some("Scrt1.o"), "crtbeginS.o"),
            (false, false, false) => (Some("crt1.o"), "crtbegin.o"),
        };
        arguments.add(flags.shared.then_some("-shared"));
        arguments.add((!flags.shared && is_position_independent(flags)).then_some("-pie"));
        arguments.add(flags.fully_static.then_some("-static"));
        arguments.add(dynamic_linker.iter().filter(|_| !flags.shared && !flags.fully_static));
        let flush_subnormals = (flags.fast_math && !flags.shared).then_some("crtfastmath.o");
        for name in first.into_iter().chain(["crti.o", begin]).chain(flush_subnormals) {
            if !flags.no_start_files {
                arguments.add([self.start_file(name)?]);
            }
        }
        Ok(())
    }

    /// What goes after the user's inputs and the OpenMP runtimes.
    pub fn end(&self, flags: &LinkFlags, arguments: &mut Arguments) -> Result<()> {
        self.add_folders(arguments);
        if flags.relocatable {
            return Ok(());
        }
        if !flags.no_default_libraries {
            let unwinder = if flags.fully_static || flags.static_libgcc { "-lgcc_eh" } else { "-lgcc_s" };
            arguments.add((!flags.fully_static).then_some("-Bdynamic"));
            arguments.add(["--no-whole-archive", "--as-needed"]);
            arguments.add(self.atomic_library());
            arguments.add(["-lgcc", unwinder, "--no-as-needed", "-lc"]);
        }
        if !flags.no_start_files {
            let end = if is_position_independent(flags) { "crtendS.o" } else { "crtend.o" };
            arguments.add([self.start_file(end)?, self.start_file("crtn.o")?]);
        }
        Ok(())
    }

    /// What the image of a device that runs on the host's cores may use.
    pub fn add_image_libraries(&self, arguments: &mut Arguments) {
        self.add_folders(arguments);
        arguments.add(["--as-needed", "-lm", "-lgcc", "-lc"].into_iter().chain(self.atomic_library()));
    }

    fn atomic_library(&self) -> Option<&'static str> {
        self.start_file("libatomic.so").is_ok().then_some("-latomic")
    }

    fn add_folders(&self, arguments: &mut Arguments) {
        arguments
            .add(self.folders.iter().map(|folder| OsString::from_iter(["-L".as_ref(), folder.as_os_str()])));
    }

    /// Links `libomp` or `libomptarget` if anything needs it.
    pub fn add_openmp_library(&self, name: &str, arguments: &mut Arguments) -> Result<()> {
        let folder = Path::new(LLVM_PREFIX).join("lib");
        let library = folder.join(format!("lib{name}.so"));
        let real = library
            .canonicalize()
            .map_err(|_| missing(library.display(), "libomp-22-dev and liboffload-22-dev"))?;
        arguments.add(["--as-needed".as_ref(), library.as_os_str()]);
        // Without need, a run path would slow every program's start, and put LLVM's libgomp before GCC's.
        let file_name = real.file_name().unwrap_or_default();
        if !LIBRARY_FOLDERS.iter().any(|usual| Path::new(usual).join(file_name).exists()) {
            arguments.add(["-rpath".as_ref(), folder.as_os_str()]);
        }
        Ok(())
    }
}

fn is_position_independent(flags: &LinkFlags) -> bool {
    flags.shared || flags.pie.unwrap_or(!flags.fully_static)
}

fn missing(what: impl std::fmt::Display, package: &str) -> Error {
    Diagnostic::error(None, format!("cannot find {what}"))
        .with_note(None, format!("on Debian, install {package}"))
        .into()
}
