//! Builtins on integers: counting and moving bits, and arithmetic that reports overflow.

use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode as Op;

use super::{Answer, Builtin, FunctionGen, Place};
use crate::cir::ExprId;
use crate::codegen::c::types::integer;
use crate::diagnostics::Result;
use crate::llvm::Value;

impl<'c> FunctionGen<'_, '_, 'c> {
    pub(super) fn bit_builtin(&mut self, Builtin { name, arguments, result }: Builtin) -> Answer<'c> {
        if let (Some(stem), &[left, right, out]) = (name.strip_suffix("_overflow"), arguments) {
            let op = ["add", "sub", "mul"].into_iter().find(|op| stem.contains(op));
            return op.map(|op| self.checked(op, [left, right], out)).transpose();
        }
        let is = |stem: &str| {
            let width = name.strip_prefix(stem);
            width.is_some_and(|width| ["", "b", "s", "l", "ll", "g", "8", "16", "32", "64"].contains(&width))
        };
        let stems = [
            "clz",
            "ctz",
            "clrsb",
            "ffs",
            "popcount",
            "parity",
            "bswap",
            "bitreverse",
            "rotateleft",
            "rotateright",
            "addc",
            "subc",
        ];
        let Some(stem) = stems.into_iter().find(|stem| is(stem)) else { return Ok(None) };
        let values = self.values(arguments)?;
        let (value, ty) = (values[0], values[0].get_type());
        let (yes, is_zero) =
            (self.module.int(1, 1), || self.ir.compare(IntPredicate::EQ, value, ty.const_zero()));
        Ok(Some(match stem {
            "clz" | "ctz" => {
                let count =
                    self.intrinsic(if stem == "clz" { "llvm.ctlz" } else { "llvm.cttz" }, &[value, yes]);
                values
                    .get(1)
                    .map_or(count, |&fallback| self.ir.select(is_zero(), fallback, self.fit(count, result)))
            }
            "clrsb" => {
                let is_negative = self.ir.compare(IntPredicate::SLT, value, ty.const_zero());
                let magnitude = self.ir.select(is_negative, self.ir.not(value), value);
                self.ir.binary(
                    Op::Sub,
                    self.intrinsic("llvm.ctlz", &[magnitude, self.module.int(1, 0)]),
                    integer(ty, 1),
                )
            }
            "ffs" => {
                let position =
                    self.ir.binary(Op::Add, self.intrinsic("llvm.cttz", &[value, yes]), integer(ty, 1));
                self.ir.select(is_zero(), ty.const_zero(), position)
            }
            "popcount" => self.intrinsic("llvm.ctpop", &[value]),
            "parity" => self.ir.binary(Op::And, self.intrinsic("llvm.ctpop", &[value]), integer(ty, 1)),
            "bswap" if ty.into_int_type().get_bit_width() <= 8 => value,
            "bswap" | "bitreverse" => self.intrinsic(&format!("llvm.{stem}"), &[value]),
            "rotateleft" | "rotateright" => {
                let name = if stem == "rotateleft" { "llvm.fshl" } else { "llvm.fshr" };
                self.intrinsic(name, &[value, value, self.ir.resize(values[1], ty, false)])
            }
            _ => {
                let name = format!("llvm.u{}.with.overflow", &stem[..3]);
                let [partial, first] = self.parts(self.intrinsic(&name, &[value, values[1]]));
                let [whole, second] = self.parts(self.intrinsic(&name, &[partial, values[2]]));
                let carry = self.ir.resize(self.ir.binary(Op::Or, first, second), ty, false);
                self.store(Place::at(values[3], result, self.unit.types.align_of(result)), carry);
                whole
            }
        }))
    }

    /// Works in a type that holds both operands and the result, and gives whether the result did not fit.
    fn checked(&mut self, op: &str, operands: [ExprId; 2], out: ExprId) -> Result<Value<'c>> {
        let types = &self.unit.types;
        let result = types.pointee(self.unit[out].ty).expect("a pointer");
        let ints = [self.unit[operands[0]].ty, self.unit[operands[1]].ty, result]
            .map(|ty| types.as_int(ty).expect("an integer"));
        let signed = ints.iter().any(|int| int.signed);
        let bits = ints.iter().map(|int| int.bits + u32::from(signed && !int.signed)).max().unwrap_or(1);
        let (wide, values) = (self.module.int_type(bits.into()), self.values(&operands)?);
        let widened = [0, 1].map(|index| self.ir.resize(values[index], wide, ints[index].signed));
        let name = format!("llvm.{}{op}.with.overflow", if signed { 's' } else { 'u' });
        let [exact, mut overflowed] = self.parts(self.intrinsic(&name, &widened));
        let narrow = self.ir.resize(exact, self.module.value_type(result), false);
        if ints[2].bits != bits {
            let differs =
                self.ir.compare(IntPredicate::NE, self.ir.resize(narrow, wide, ints[2].signed), exact);
            overflowed = self.ir.binary(Op::Or, overflowed, differs);
        }
        let out = self.value(out)?;
        self.store(Place::at(out, result, types.align_of(result)), narrow);
        Ok(overflowed)
    }
}
