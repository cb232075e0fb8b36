//! Safe wrappers for what inkwell lacks or marks unsafe. The only module that calls LLVM's C API.

#![allow(unsafe_code)]

mod builder;
mod debug;
mod values;

pub use builder::{Bounds, Instructions};
pub use debug::{DebugBuilder, DebugNode, Declared};
pub use values::*;

// ---- The back end ----

/// Registers every target, once. libclang registers them all too, and two threads doing so at the same
/// time can tie LLVM's list into a loop; so this comes before any use of either.
pub(crate) fn register_targets() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| inkwell::targets::Target::initialize_all(&Default::default()));
}

/// What LLVM said while it worked, as (is an error, text).
pub(crate) type Messages = Vec<(bool, String)>;

/// Runs `work` and collects LLVM's errors and warnings, which would otherwise print and exit.
///
/// After a fatal error there is no result, and nothing in `context` may be used or dropped.
pub(crate) fn capture_messages<T>(
    context: &inkwell::context::ContextRef<'_>,
    work: impl FnOnce() -> T,
) -> (Option<T>, Messages) {
    use std::ffi::{CStr, c_char, c_void};

    use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;
    use inkwell::llvm_sys::{LLVMDiagnosticSeverity as Severity, core};

    struct Fatal(String);

    unsafe extern "C" {
        fn LLVMInstallFatalErrorHandler(handler: extern "C-unwind" fn(*const c_char));
    }
    // LLVM exits if this returns. Its frames have unwind tables, though no clean-ups.
    extern "C-unwind" fn on_fatal(reason: *const c_char) {
        // SAFETY: LLVM passes a C string.
        let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy().into_owned();
        std::panic::resume_unwind(Box::new(Fatal(reason)));
    }
    extern "C" fn on_message(info: LLVMDiagnosticInfoRef, messages: *mut c_void) {
        // SAFETY: `messages` is the vector below, which outlives the handler's installation.
        unsafe {
            let is_error = match core::LLVMGetDiagInfoSeverity(info) {
                Severity::LLVMDSError => true,
                Severity::LLVMDSWarning => false,
                _ => return,
            };
            let text = core::LLVMGetDiagInfoDescription(info);
            (*messages.cast::<Messages>()).push((is_error, CStr::from_ptr(text).to_string_lossy().into()));
            core::LLVMDisposeMessage(text);
        }
    }

    static FATAL_HANDLER: std::sync::Once = std::sync::Once::new();
    let mut messages = Messages::new();
    // SAFETY: the context is alive, and its earlier handler is put back before `messages` moves.
    let outcome = unsafe {
        FATAL_HANDLER.call_once(|| LLVMInstallFatalErrorHandler(on_fatal));
        let context = context.raw();
        let earlier =
            (core::LLVMContextGetDiagnosticHandler(context), core::LLVMContextGetDiagnosticContext(context));
        core::LLVMContextSetDiagnosticHandler(context, Some(on_message), (&raw mut messages).cast());
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        core::LLVMContextSetDiagnosticHandler(context, earlier.0, earlier.1);
        outcome
    };
    match outcome.map_err(|panic| panic.downcast::<Fatal>()) {
        Ok(result) => return (Some(result), messages),
        Err(Ok(fatal)) => messages.push((true, fatal.0)),
        Err(Err(panic)) => std::panic::resume_unwind(panic),
    }
    (None, messages)
}

// llvm-sys declares these as unable to unwind, but a fatal error unwinds out of them.
#[allow(clashing_extern_declarations)]
unsafe extern "C-unwind" {
    fn LLVMRunPasses(
        module: inkwell::llvm_sys::prelude::LLVMModuleRef,
        passes: *const std::ffi::c_char,
        machine: inkwell::llvm_sys::target_machine::LLVMTargetMachineRef,
        options: inkwell::llvm_sys::transforms::pass_builder::LLVMPassBuilderOptionsRef,
    ) -> inkwell::llvm_sys::error::LLVMErrorRef;
    fn LLVMTargetMachineEmitToMemoryBuffer(
        machine: inkwell::llvm_sys::target_machine::LLVMTargetMachineRef,
        module: inkwell::llvm_sys::prelude::LLVMModuleRef,
        file_type: inkwell::llvm_sys::target_machine::LLVMCodeGenFileType,
        error: *mut *mut std::ffi::c_char,
        buffer: *mut inkwell::llvm_sys::prelude::LLVMMemoryBufferRef,
    ) -> i32;
}

/// Runs a pass pipeline, inside [`capture_messages`].
pub(crate) fn run_passes(
    module: &inkwell::module::Module<'_>,
    pipeline: &str,
    machine: &inkwell::targets::TargetMachine,
    options: &inkwell::passes::PassBuilderOptions,
) -> Result<(), String> {
    use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
    let pipeline = std::ffi::CString::new(pipeline).map_err(|error| error.to_string())?;
    // SAFETY: every handle is alive, and the message is copied before it is freed.
    unsafe {
        let error =
            LLVMRunPasses(module.as_mut_ptr(), pipeline.as_ptr(), machine.as_mut_ptr(), options.as_mut_ptr());
        if error.is_null() {
            return Ok(());
        }
        let message = LLVMGetErrorMessage(error);
        let text = std::ffi::CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(text)
    }
}

/// Generates an object file or assembly, inside [`capture_messages`].
pub(crate) fn emit(
    module: &inkwell::module::Module<'_>,
    machine: &inkwell::targets::TargetMachine,
    assembly: bool,
) -> Result<Vec<u8>, String> {
    use inkwell::llvm_sys::target_machine::LLVMCodeGenFileType::{LLVMAssemblyFile, LLVMObjectFile};
    let file_type = if assembly { LLVMAssemblyFile } else { LLVMObjectFile };
    let (mut error, mut buffer) = (std::ptr::null_mut(), std::ptr::null_mut());
    // SAFETY: every handle is alive; LLVM sets `error` on failure and hands over `buffer` on success.
    unsafe {
        let (machine, module) = (machine.as_mut_ptr(), module.as_mut_ptr());
        if LLVMTargetMachineEmitToMemoryBuffer(machine, module, file_type, &mut error, &mut buffer) == 0 {
            return Ok(inkwell::memory_buffer::MemoryBuffer::new(buffer).as_slice().to_vec());
        }
        let text = std::ffi::CStr::from_ptr(error).to_string_lossy().into_owned();
        inkwell::llvm_sys::core::LLVMDisposeMessage(error);
        Err(text)
    }
}

pub(crate) mod lld;
pub(crate) mod processors;

const CRASH_SIGNALS: [i32; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGTRAP];

/// Makes a fault or an abort inside LLVM or Clang print what `describe` writes, and exit with status 1.
///
/// `describe` runs in a signal handler, so it must not allocate or lock.
pub(crate) fn report_crashes(describe: fn(&mut dyn FnMut(&str))) {
    static DESCRIBE: std::sync::OnceLock<fn(&mut dyn FnMut(&str))> = std::sync::OnceLock::new();
    extern "C" fn on_signal(_: i32) {
        // SAFETY: `write` and `_exit` may be called from a signal handler.
        unsafe {
            DESCRIBE.get().inspect(|describe| {
                describe(&mut |text| _ = libc::write(2, text.as_ptr().cast(), text.len()))
            });
            libc::_exit(1);
        }
    }
    DESCRIBE.get_or_init(|| describe);
    for signal in CRASH_SIGNALS {
        // SAFETY: zero is a valid `sigaction`, and the handler has the plain signature.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_ONSTACK;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// Removes `llvm.global_ctors` or `llvm.global_dtors`, and gives its functions with their priorities.
pub(crate) fn take_structors<'ctx>(
    module: &inkwell::module::Module<'ctx>,
    name: &str,
) -> Vec<(u64, inkwell::values::PointerValue<'ctx>)> {
    use inkwell::llvm_sys::core::{LLVMConstIntGetZExtValue, LLVMGetAggregateElement};
    use inkwell::values::{AsValueRef, PointerValue};
    let Some(list) = module.get_global(name) else { return Vec::new() };
    // SAFETY: the verifier's rule for these lists is an array of {i32, ptr, ptr}, which nothing else uses.
    unsafe {
        let array = list.get_initializer().map(|array| array.as_value_ref());
        let structors = (0..)
            .map_while(|index| Some(LLVMGetAggregateElement(array?, index)).filter(|each| !each.is_null()))
            .map(|each| {
                let priority = LLVMConstIntGetZExtValue(LLVMGetAggregateElement(each, 0));
                (priority, PointerValue::new(LLVMGetAggregateElement(each, 1)))
            })
            .collect();
        list.delete();
        structors
    }
}

// ---- The device link ----

pub(crate) mod value;
