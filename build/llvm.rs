//! Finding LLVM 22.

use std::path::PathBuf;
use std::process::Command;

const INSTALL_HINT: &str = "on Debian, run `make setup`, or install libclang-22-dev llvm-22-dev lld-22 liblld-22 \
                            libomp-22-dev liboffload-22-dev libclc-22 clang-22";

/// An installation of LLVM 22.
pub struct Llvm {
    /// The folder that holds `bin`, `include` and `lib`.
    pub prefix: PathBuf,
}

impl Llvm {
    /// Asks `llvm-config-22`. The accessors lean on Clang's private layouts, so no other version will do.
    pub fn find() -> Self {
        let Ok(output) = Command::new("llvm-config-22").arg("--prefix").output() else {
            fail("llvm-config-22 was not found");
        };
        let llvm = Self { prefix: String::from_utf8_lossy(&output.stdout).trim().into() };
        for needed in ["bin/clang", "include/clang/AST/Expr.h", "lib/libclangAST.a", "lib/liblldELF.a"] {
            if !llvm.prefix.join(needed).exists() {
                fail(&format!("{} is missing", llvm.prefix.join(needed).display()));
            }
        }
        println!("cargo::rerun-if-changed=build");
        llvm
    }
}

fn fail(problem: &str) -> ! {
    eprintln!("ompcc needs LLVM 22, but {problem}: {INSTALL_HINT}");
    std::process::exit(1)
}
