//! Building `runtime/` into the archives and bitcode libraries that `src/program/runtime.rs` embeds.

use std::ffi::OsStr;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::llvm::Llvm;

const COMMON_FLAGS: &[&str] =
    &["-c", "-std=gnu23", "-O2", "-Wall", "-fvisibility=hidden", "-Iruntime/include", "-Iruntime/common"];
const NATIVE_FLAGS: &[&str] = &["-fPIC", "-ffunction-sections", "-fdata-sections", "-D_GNU_SOURCE"];

/// One file to embed, made from all the C files in some folders of `runtime/`.
struct Library {
    name: &'static str,
    folders: &'static [&'static str],
}

const ARCHIVES: [Library; 3] = [
    Library { name: "host.a", folders: &["host"] },
    Library { name: "cpu.a", folders: &["cpu", "common", "image"] },
    Library { name: "vgpu.a", folders: &["vgpu", "image"] },
];

/// Builds the libraries whose sources changed.
pub fn build(llvm: &Llvm) {
    println!("cargo::rerun-if-changed=runtime");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("runtime");
    let builder = Builder { tools: llvm.prefix.join("bin"), out };
    std::thread::scope(|scope| {
        for library in &ARCHIVES {
            scope.spawn(|| builder.refresh(library, || builder.archive(library)));
        }
    });
}

struct Builder {
    tools: PathBuf,
    out: PathBuf,
}

impl Builder {
    /// Runs `make` unless the library was already built from the same sources and recipe.
    fn refresh(&self, library: &Library, make: impl FnOnce()) {
        let mut hasher = DefaultHasher::new();
        include_str!("runtime.rs").hash(&mut hasher);
        for file in files_in(library.folders).iter().chain(&files_in(&["include"])) {
            (file, fs::read(file).expect("a readable source")).hash(&mut hasher);
        }
        let stamp = self.objects_folder(library).join(format!("{:x}", hasher.finish()));
        if !stamp.exists() {
            let _ = fs::remove_dir_all(self.objects_folder(library));
            let _ = fs::remove_file(self.out.join(library.name));
            fs::create_dir_all(self.objects_folder(library)).expect("a writable OUT_DIR");
            make();
            fs::write(stamp, "").expect("a writable OUT_DIR");
        }
    }

    fn archive(&self, library: &Library) {
        let objects = self.compile(library, NATIVE_FLAGS);
        run(self.tool("llvm-ar").arg("rcsD").arg(self.out.join(library.name)).args(objects));
    }

    fn compile(&self, library: &Library, flags: &[&str]) -> Vec<PathBuf> {
        let includes: Vec<_> = library.folders.iter().map(|folder| format!("-Iruntime/{folder}")).collect();
        let mut sources = files_in(library.folders);
        sources.retain(|file| file.extension() == Some(OsStr::new("c")));
        let compile_one = |source: &PathBuf| {
            let name = source.with_extension("o").to_string_lossy().replace('/', "-");
            let object = self.objects_folder(library).join(name);
            let mut clang = self.tool("clang");
            run(clang.args(&includes).args(COMMON_FLAGS).args(flags).arg(source).arg("-o").arg(&object));
            object
        };
        sources.iter().map(compile_one).collect()
    }

    fn objects_folder(&self, library: &Library) -> PathBuf {
        self.out.join(format!("{}.objects", library.name))
    }

    fn tool(&self, name: &str) -> Command {
        Command::new(self.tools.join(name))
    }
}

fn files_in(folders: &[&str]) -> Vec<PathBuf> {
    let entries = folders.iter().flat_map(|folder| fs::read_dir(Path::new("runtime").join(folder))).flatten();
    let mut files: Vec<_> =
        entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    files.sort();
    files
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|problem| panic!("cannot run {command:?}: {problem}"));
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{messages}");
    messages.lines().for_each(|line| println!("cargo::warning={line}"));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
