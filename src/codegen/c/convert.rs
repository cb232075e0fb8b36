//! C's conversions between scalars and vectors.

use inkwell::values::InstructionOpcode as Op;

use super::function::FunctionGen;
use super::types::{is_bool, lane_type};
use crate::cir::{FloatKind, Type, TypeId};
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
}
