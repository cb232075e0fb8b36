//! Builds what is not Rust: the accessors into Clang's tree, and the runtime that programs link.

#[path = "build/llvm.rs"]
mod llvm;

fn main() {
    let llvm = llvm::Llvm::find();
    println!("cargo::rustc-env=OMPCC_LLVM_PREFIX={}", llvm.prefix.display());
}
