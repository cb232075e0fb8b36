//! C's conversions between scalars and vectors.

use inkwell::values::InstructionOpcode as Op;
use inkwell::{FloatPredicate, IntPredicate};

use super::function::FunctionGen;
use super::types::{is_bool, lane_type};
use crate::cir::{FloatKind, IntType, Type, TypeId};
use crate::device::DeviceKind;
use crate::diagnostics::Result;
use crate::llvm::{self, Value};

impl<'c> FunctionGen<'_, '_, 'c> {
    pub fn convert(&self, value: Value<'c>, from: TypeId, to: TypeId) -> Result<Value<'c>> {
        if from == to {
            return Ok(value);
        }
        self.check_passable(from).and(self.check_passable(to))?;
        let (types, target) = (&self.unit.types, self.module.value_type(to));
        match (&types[from], &types[to]) {
            _ if is_bool(types, to) => return self.is_nonzero(value, from),
            (&Type::Complex(from), &Type::Complex(to)) => {
                let [real, imaginary] = self.parts(value);
                return Ok(self.pair(self.convert(real, from, to)?, self.convert(imaginary, from, to)?));
            }
            (&Type::Complex(from), _) => return self.convert(self.ir.member(value, 0), from, to),
            (_, &Type::Complex(to)) => {
                return Ok(self.pair(self.convert(value, from, to)?, self.module.value_type(to).const_zero()));
            }
            (&Type::Int(int), Type::Float(_)) if self.lacks_conversion(int) => {
                return Ok(self.wide_to_real(value, int, target));
            }
            (Type::Float(_), &Type::Int(int)) if self.lacks_conversion(int) => {
                return Ok(self.ir.resize(self.real_to_wide(value), target, false));
            }
            (Type::Vector(..), _) => {}
            (_, &Type::Vector(lane, lanes)) => {
                let first = self.ir.with_lane(
                    llvm::poison(target),
                    self.module.int(32, 0),
                    self.convert(value, from, lane)?,
                );
                let mask = llvm::vector_type(self.module.int_type(32), lanes).const_zero();
                return Ok(self.ir.shuffle(first, llvm::poison(target), mask));
            }
            _ => {}
        }
        Ok(match (&types[lane_type(types, from)], &types[lane_type(types, to)]) {
            (Type::Int(int), Type::Int(_)) => self.ir.resize(value, target, int.signed),
            (Type::Int(int), Type::Float(_)) => {
                self.ir.cast(if int.signed { Op::SIToFP } else { Op::UIToFP }, value, target)
            }
            (Type::Float(_), Type::Int(int)) => {
                self.ir.cast(if int.signed { Op::FPToSI } else { Op::FPToUI }, value, target)
            }
            // Neither 16-bit format holds the other.
            (
                Type::Float(FloatKind::Half | FloatKind::BFloat),
                Type::Float(FloatKind::Half | FloatKind::BFloat),
            ) => {
                let single = types.intern(Type::Float(FloatKind::Single));
                let wide = if let Type::Vector(_, lanes) = types[to] {
                    types.intern(Type::Vector(single, lanes))
                } else {
                    single
                };
                self.ir.resize_float(self.ir.resize_float(value, self.module.value_type(wide)), target)
            }
            (Type::Float(_), Type::Float(_)) => self.ir.resize_float(value, target),
            (Type::Pointer(_), Type::Pointer(_)) => value,
            (Type::Pointer(_), Type::Int(_)) => self.ir.cast(Op::PtrToInt, value, target),
            (Type::Int(int), Type::Pointer(_)) => self.ir.cast(
                Op::IntToPtr,
                self.ir.resize(value, self.module.int_type(64), int.signed),
                target,
            ),
            _ => return Err(self.unsupported("this conversion")),
        })
    }

    /// LLVM would call a support library that NVIDIA's GPUs do not have. The virtual GPU tests what stands in.
    fn lacks_conversion(&self, int: IntType) -> bool {
        int.bits > 64 && matches!(self.module.side.device_kind(), Some(DeviceKind::Nvptx | DeviceKind::Vgpu))
    }

    /// Converts the top 64 bits, with the lowest set if any below them is, so that it rounds once; then scales.
    fn wide_to_real(&self, value: Value<'c>, int: IntType, target: llvm::Type<'c>) -> Value<'c> {
        let (ir, wide, long) = (&self.ir, |value| self.module.int(128, value), self.module.int_type(64));
        let value = ir.resize(value, self.module.int_type(128), int.signed);
        let is_negative =
            if int.signed { ir.compare(IntPredicate::SLT, value, wide(0)) } else { self.module.int(1, 0) };
        let magnitude = ir.select(is_negative, ir.binary(Op::Sub, wide(0), value), value);
        let shift = self.intrinsic(
            "llvm.usub.sat",
            &[wide(64), self.intrinsic("llvm.ctlz", &[magnitude, self.module.int(1, 0)])],
        );
        let top = ir.binary(Op::LShr, magnitude, shift);
        let is_inexact = ir.compare(IntPredicate::NE, ir.binary(Op::Shl, top, shift), magnitude);
        let top = ir.binary(Op::Or, ir.resize(top, long, false), ir.resize(is_inexact, long, false));
        let exponent = ir.binary(Op::Add, ir.resize(shift, long, false), self.module.int(64, 1023));
        let scale = ir.cast(
            Op::BitCast,
            ir.binary(Op::Shl, exponent, self.module.int(64, 52)),
            self.module.context.f64_type().into(),
        );
        let real = ir.binary(Op::FMul, ir.cast(Op::UIToFP, top, target), ir.resize_float(scale, target));
        ir.select(is_negative, ir.negate_float(real), real)
    }

    /// Splits the magnitude into two words, which is exact.
    fn real_to_wide(&self, value: Value<'c>) -> Value<'c> {
        let (ir, double) = (&self.ir, self.module.context.f64_type());
        let (long, wide, word) =
            (self.module.int_type(64), self.module.int_type(128), double.const_float(2f64.powi(64)).into());
        let value = ir.resize_float(value, double.into());
        let magnitude = self.intrinsic("llvm.fabs", &[value]);
        let high = self.intrinsic("llvm.trunc", &[ir.binary(Op::FDiv, magnitude, word)]);
        let low = ir.binary(Op::FSub, magnitude, ir.binary(Op::FMul, high, word));
        let [high, low] = [high, low].map(|half| ir.resize(ir.cast(Op::FPToUI, half, long), wide, false));
        let whole = ir.binary(Op::Or, ir.binary(Op::Shl, high, self.module.int(128, 64)), low);
        let is_negative = ir.compare_floats(FloatPredicate::OLT, value, double.const_zero().into());
        ir.select(is_negative, ir.binary(Op::Sub, wide.const_zero(), whole), whole)
    }
}
