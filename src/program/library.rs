//! Joining a GPU's runtime and C library, of which only what the program uses is even read.

use inkwell::GlobalVisibility;
use inkwell::module::{Linkage, Module};
use inkwell::values::{BasicValueEnum, InstructionOpcode};
use rustc_hash::FxHashSet;

use super::ir::{self, Edit};
use super::runtime;
use crate::device::DeviceKind;
use crate::diagnostics::{Error, Result};
use crate::llvm::value::{self, Value};

/// See runtime/include/libc.h.
const LIBC_PREFIX: &str = "__ompcc_libc_";
const DEFAULT_HEAP_SIZE: u64 = 128 << 20;

/// The math intrinsics that a GPU's back end cannot lower, or only roughly.
const MATH_INTRINSICS: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow \
                               powi ldexp lround llround lrint llrint";
/// Those that AMD's lowers accurately for `float`, in fewer instructions than libclc.
const AMD_FLOAT_INTRINSICS: &str = "exp exp2 exp10 log log2 log10 ldexp";

/// The names of what came from the libraries, and of what they in turn expect from the image's link.
#[derive(Default)]
pub(super) struct Library(FxHashSet<String>);

impl Library {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }
}

pub(super) fn join(module: &Module<'_>, kind: DeviceKind) -> Result<Library> {
    let Some([runtime, math]) = runtime::bitcode(kind) else { return Ok(Library::default()) };
    if kind != DeviceKind::Vgpu {
        call_library_for_math(module, kind)?;
    }
    let mut wanted = Value::globals(module);
    let own: FxHashSet<_> = wanted.iter().copied().collect();
    wanted.retain(|&each| is_undefined(each));
    let mut wanted: Vec<_> = wanted.iter().map(|each| each.name().into_owned()).collect();
    let mut library = Library::default();
    for bitcode in [runtime, math] {
        if !wanted.is_empty() {
            library.0.extend(join_bitcode(module, bitcode, &mut wanted)?);
        }
    }
    let added = Value::globals(module).into_iter().filter(|each| !own.contains(each));
    library.0.extend(added.map(|each| each.name().into_owned()));
    Ok(library)
}

pub(super) fn is_undefined(value: Value<'_>) -> bool {
    value.as_global().is_some_and(|global| global.is_declaration()) && !value.name().starts_with("llvm.")
}

/// Links what `bitcode` has of `wanted`, takes that off the list, and gives the names that it now has.
pub(super) fn join_bitcode(
    module: &Module<'_>,
    bitcode: &'static [u8],
    wanted: &mut Vec<String>,
) -> Result<Vec<String>> {
    let damaged = |problem: &str| Error::message(format!("internal error: the device runtime: {problem}"));
    let library = value::read_lazily(&module.get_context(), bitcode).ok_or_else(|| damaged("unreadable"))?;
    library.set_triple(&module.get_triple());
    library.set_data_layout(&module.get_data_layout());
    // The linker only takes a `linkonce` definition that is needed.
    let mut offered = FxHashSet::default();
    for value in Value::globals(&library) {
        if let Some(global) = value.as_global().filter(|global| !global.is_declaration())
            && !matches!(global.get_linkage(), Linkage::Internal | Linkage::Private)
        {
            global.set_linkage(Linkage::LinkOnceODR);
            offered.insert(value.name().into_owned());
        }
    }
    let mut taken = Vec::new();
    for name in std::mem::take(wanted) {
        let in_libc = format!("{LIBC_PREFIX}{name}");
        if offered.contains(&in_libc) {
            let declaration = find(module, &name).expect("a wanted symbol is declared");
            match find(module, &in_libc) {
                Some(existing) => declaration.replace_uses(existing),
                None => declaration.as_global().expect("a global").set_name(&in_libc),
            }
            taken.push(in_libc);
        } else if offered.contains(&name) {
            taken.push(name);
        } else {
            wanted.push(name);
        }
    }
    module.link_in_module(library).map_err(|problem| damaged(&problem.to_string_lossy()))?;

    // The runtime's protected variables are for the plugin. They stay `linkonce`, to vanish with their last use.
    for name in &offered {
        if let Some(global) = find(module, name).and_then(Value::as_global)
            && global.get_linkage() == Linkage::LinkOnceODR
            && global.get_visibility() != GlobalVisibility::Protected
        {
            global.set_linkage(Linkage::Internal);
        }
    }
    Ok(taken)
}

fn find<'ctx>(module: &Module<'ctx>, name: &str) -> Option<Value<'ctx>> {
    ir::function(module, name).or_else(|| module.get_global(name).map(Value::of))
}

fn call_library_for_math(module: &Module<'_>, kind: DeviceKind) -> Edit {
    let declare = |name: &str, is_float: bool, signature| {
        let name = format!("{LIBC_PREFIX}{name}{}", if is_float { "f" } else { "" });
        module.get_function(&name).unwrap_or_else(|| module.add_function(&name, signature, None))
    };
    let context = module.get_context();
    for function in module.get_functions().collect::<Vec<_>>() {
        let name = function.get_name().to_string_lossy();
        let parts: Vec<_> = name.split('.').collect();
        if let ["llvm", operation, types @ ..] = &parts[..] {
            let (is_float, is_double) = (types.contains(&"f32"), types.contains(&"f64"));
            let is_in = |list: &str| list.split_whitespace().any(|each| each == *operation);
            let is_native = kind == DeviceKind::Amdgcn && is_float && is_in(AMD_FLOAT_INTRINSICS);
            if (is_float || is_double) && is_in(MATH_INTRINSICS) && !is_native {
                let name = if *operation == "powi" { "__powi" } else { operation };
                function.replace_all_uses_with(declare(name, is_float, function.get_type()));
            }
        }
        let is_remainder = |each: &Value<'_>| each.opcode() == Some(InstructionOpcode::FRem);
        for remainder in Value::of(function).instructions().filter(is_remainder).collect::<Vec<_>>() {
            if let BasicValueEnum::FloatValue(value) = remainder.basic()
                && let Some(real) = [context.f32_type(), context.f64_type()]
                    .into_iter()
                    .find(|&real| real == value.get_type())
            {
                let fmod =
                    declare("fmod", real == context.f32_type(), real.fn_type(&[real.into(); 2], false));
                let operands: Vec<_> =
                    (0..2).filter_map(|index| Some(remainder.operand(index)?.basic().into())).collect();
                let call = ir::builder_before(module, remainder).build_call(fmod, &operands, "")?;
                ir::replace(remainder, Value::of(call));
            }
        }
    }
    Ok(())
}

/// Gives runtime/gpu/heap.c its pool, if the program uses it.
pub(super) fn define_heap(module: &Module<'_>, size: Option<u64>) -> Result<()> {
    let Some(declaration) = module.get_global("__ompcc_heap") else { return Ok(()) };
    let units = u32::try_from(size.unwrap_or(DEFAULT_HEAP_SIZE).div_ceil(16))
        .map_err(|_| Error::message("the device's heap must be smaller than 64 GiB"))?;
    let context = module.get_context();
    let pool_type = context.i8_type().array_type(16).array_type(units.max(1));
    let space = declaration.as_pointer_value().get_type().get_address_space();
    let pool = module.add_global(pool_type, Some(space), "__ompcc_heap_pool");
    pool.set_initializer(&pool_type.const_zero());
    pool.set_alignment(16);
    pool.set_linkage(Linkage::Internal);
    Value::of(declaration).replace_uses(Value::of(pool));
    if let Some(count) = module.get_global("__ompcc_heap_units") {
        count.set_initializer(&context.i32_type().const_int(units.into(), false));
        count.set_linkage(Linkage::Internal);
    }
    Ok(())
}
