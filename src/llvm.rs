//! Safe wrappers for what inkwell lacks or marks unsafe. The only module that calls LLVM's C API.

#![allow(unsafe_code)]
