//! The LLVM types of C types.

use std::num::NonZeroU32;

use inkwell::AddressSpace;
use inkwell::types::VectorType;

use super::ModuleGen;
use crate::cir::{FloatKind, IntKind, Length, Type as CType, TypeId, Types};
use crate::llvm::{self, Type, Value};

/// Whether values of the type live in memory, never in a register.
pub fn is_aggregate(types: &Types, ty: TypeId) -> bool {
    matches!(types[types.value_type(ty)], CType::Record(_) | CType::Array(..))
}

/// The type of a vector's lanes or of a complex number's parts; otherwise the type itself.
pub fn lane_type(types: &Types, ty: TypeId) -> TypeId {
    if let CType::Vector(lane, _) | CType::Complex(lane) = types[ty] { lane } else { ty }
}

pub fn is_signed(types: &Types, ty: TypeId) -> bool {
    types.as_int(lane_type(types, ty)).is_some_and(|int| int.signed)
}

pub fn is_floating(types: &Types, ty: TypeId) -> bool {
    matches!(types[lane_type(types, ty)], CType::Float(_))
}

pub fn is_bool(types: &Types, ty: TypeId) -> bool {
    types.as_int(ty).is_some_and(|int| int.kind == IntKind::Bool)
}

/// An integer constant of any width, or a vector of it in every lane.
pub fn integer(ty: Type<'_>, value: i128) -> Value<'_> {
    if let Type::VectorType(vector) = ty {
        let lanes = vec![integer(vector.get_element_type(), value); vector.get_size() as usize];
        return VectorType::const_vector(&lanes).into();
    }
    let ty = ty.into_int_type();
    if ty.get_bit_width() <= 64 {
        return ty.const_int(value as u64 & (u64::MAX >> (64 - ty.get_bit_width())), false).into();
    }
    let words = (0..ty.get_bit_width().div_ceil(64)).map(|word| (value >> (64 * word).min(127)) as u64);
    ty.const_int_arbitrary_precision(&words.collect::<Vec<_>>()).into()
}

impl<'c> ModuleGen<'_, 'c> {
    pub fn int_type(&self, bits: u64) -> Type<'c> {
        let bits = NonZeroU32::new(bits as u32).expect("an integer has bits");
        self.context.custom_width_int_type(bits).expect("a width that LLVM has").into()
    }

    pub fn pointer_type(&self) -> Type<'c> {
        self.context.ptr_type(AddressSpace::default()).into()
    }

    pub fn bytes_type(&self, size: u64) -> Type<'c> {
        llvm::array_type(self.int_type(8), size)
    }

    pub fn int(&self, bits: u64, value: impl Into<i128>) -> Value<'c> {
        integer(self.int_type(bits), value.into())
    }

    /// The size of a type that has a fixed one, or 0.
    pub fn size(&self, ty: TypeId) -> u64 {
        self.unit.types.size_of(ty).unwrap_or(0)
    }

    /// Whether the side can only copy values of this type.
    pub fn lacks_arithmetic(&self, ty: TypeId) -> bool {
        let lane = &self.unit[lane_type(&self.unit.types, ty)];
        matches!(lane, CType::Float(FloatKind::X87 | FloatKind::Quad)) && self.side.is_gpu()
    }

    /// The type of a value in a register. A complex number is a pair.
    pub fn value_type(&self, ty: TypeId) -> Type<'c> {
        match self.unit[ty] {
            CType::Int(int) => self.int_type(int.bits.into()),
            CType::Float(FloatKind::BFloat) => self.context.bf16_type().into(),
            CType::Float(FloatKind::Half) => self.context.f16_type().into(),
            CType::Float(FloatKind::Single) => self.context.f32_type().into(),
            CType::Float(FloatKind::Double) => self.context.f64_type().into(),
            CType::Float(_) if self.side.is_gpu() => self.int_type(128),
            CType::Float(FloatKind::X87) => self.context.x86_f80_type().into(),
            CType::Float(FloatKind::Quad) => self.context.f128_type().into(),
            CType::Pointer(_) => self.pointer_type(),
            CType::Complex(part) => self.context.struct_type(&[self.value_type(part); 2], false).into(),
            CType::Vector(lane, lanes) => llvm::vector_type(self.value_type(lane), lanes),
            CType::Atomic(value) => self.value_type(value),
            CType::Void | CType::Function(_) | CType::Array(..) | CType::Record(_) => self.storage_type(ty),
        }
    }

    /// A type of exactly the object's size.
    pub fn storage_type(&self, ty: TypeId) -> Type<'c> {
        let size = self.size(ty);
        match self.unit[ty] {
            CType::Int(_) if size <= 16 => self.int_type(size * 8),
            CType::Float(_) | CType::Pointer(_) | CType::Vector(..) => self.value_type(ty),
            CType::Complex(part) => llvm::array_type(self.storage_type(part), 2),
            CType::Array(element, Length::Fixed(length)) => {
                llvm::array_type(self.storage_type(element), length)
            }
            CType::Atomic(value) if self.size(value) == size => self.storage_type(value),
            _ => self.bytes_type(size),
        }
    }
}
