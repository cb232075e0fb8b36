//! The convention of GPU sides, which `runtime/include/interface.h` describes.

use super::{Abi, FunctionGen, ModuleGen, Passing, Place, Shape};
use crate::cir::{Type, TypeId};
use crate::codegen::c::aliasing::Aliasing;
use crate::llvm::Value;

pub struct Gpu;

impl Abi for Gpu {
    fn classify<'c>(&self, module: &ModuleGen<'_, 'c>, shape: Shape) -> (Passing<'c>, Vec<Passing<'c>>) {
        let passing = |&ty: &TypeId| match module.unit[module.unit.types.value_type(ty)] {
            Type::Void => Passing::Ignore,
            Type::Record(_) | Type::Array(..) | Type::Complex(_) => Passing::ByAddress,
            _ => Passing::Direct(module.value_type(ty)),
        };
        (passing(&shape.result), shape.arguments.iter().map(passing).collect())
    }

    fn packs_variadics(&self) -> bool {
        true
    }

    fn list_size(&self) -> u64 {
        8
    }

    fn next_variadic<'c>(
        &self,
        function: &mut FunctionGen<'_, '_, 'c>,
        list: Value<'c>,
        ty: TypeId,
    ) -> Place<'c> {
        let address = function.next_in_memory(list, ty, 1);
        Place { aliasing: Aliasing::Anything, ..Place::at(address, ty, function.unit.types.align_of(ty)) }
    }
}
