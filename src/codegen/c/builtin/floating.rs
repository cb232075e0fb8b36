//! Builtins that classify and compare floating values.

use inkwell::values::InstructionOpcode as Op;
use inkwell::{FloatPredicate, IntPredicate};

use super::{Answer, Builtin, FunctionGen};
use crate::llvm::Value;

// LLVM's classes of floating values.
const SIGNALLING_NAN: i64 = 0x1;
const NAN: i64 = 0x3;
const INFINITE: i64 = 0x204;
const NORMAL: i64 = 0x108;
const SUBNORMAL: i64 = 0x90;
const ZERO: i64 = 0x60;

impl<'c> FunctionGen<'_, '_, 'c> {
    pub(super) fn floating_builtin(&mut self, Builtin { name, arguments, .. }: Builtin) -> Answer<'c> {
        let class = match name {
            "isnan" => Some(NAN),
            "issignaling" => Some(SIGNALLING_NAN),
            "isinf" => Some(INFINITE),
            "isfinite" => Some(NORMAL | SUBNORMAL | ZERO),
            "isnormal" => Some(NORMAL),
            "issubnormal" => Some(SUBNORMAL),
            "iszero" => Some(ZERO),
            _ => None,
        };
        let predicate = match name {
            "isgreater" => Some(FloatPredicate::OGT),
            "isgreaterequal" => Some(FloatPredicate::OGE),
            "isless" => Some(FloatPredicate::OLT),
            "islessequal" => Some(FloatPredicate::OLE),
            "islessgreater" => Some(FloatPredicate::ONE),
            "isunordered" => Some(FloatPredicate::UNO),
            _ => None,
        };
        let others = [
            "isinf_sign",
            "fpclassify",
            "isfpclass",
            "signbit",
            "signbitf",
            "signbitl",
            "complex",
            "powi",
            "powif",
            "powil",
            "canonicalize",
            "canonicalizef",
            "canonicalizel",
            "flt_rounds",
        ];
        if class.is_none() && predicate.is_none() && !others.contains(&name) {
            return Ok(None);
        }
        arguments.iter().try_for_each(|&argument| self.check_passable(self.unit[argument].ty))?;
        let int = |this: &Self, value: i32| this.module.int(32, value);
        Ok(Some(match (name, &self.values(arguments)?[..], class, predicate) {
            (_, &[value], Some(class), _) => self.is_in_class(value, class),
            (_, &[left, right], _, Some(predicate)) => self.ir.compare_floats(predicate, left, right),
            ("isfpclass", &[value, class], ..) => self.intrinsic("llvm.is.fpclass", &[value, class]),
            ("isinf_sign", &[value], ..) => {
                let sign = self.ir.select(self.sign_bit(value), int(self, -1), int(self, 1));
                self.ir.select(self.is_in_class(value, INFINITE), sign, int(self, 0))
            }
            ("fpclassify", &[nan, infinite, normal, subnormal, zero, value], ..) => {
                let classes = [(NAN, nan), (INFINITE, infinite), (NORMAL, normal), (SUBNORMAL, subnormal)];
                classes.into_iter().fold(zero, |rest, (class, answer)| {
                    self.ir.select(self.is_in_class(value, class), answer, rest)
                })
            }
            ("signbit" | "signbitf" | "signbitl", &[value], ..) => self.sign_bit(value),
            ("complex", &[real, imaginary], ..) => self.pair(real, imaginary),
            ("flt_rounds", [], ..) if self.is_x86() => self.intrinsic_of("llvm.get.rounding", &[], &[]),
            ("powi" | "powif" | "powil", &[base, power], ..) if self.is_x86() => {
                self.intrinsic_of("llvm.powi", &[base.get_type(), power.get_type()], &[base, power])
            }
            ("canonicalize" | "canonicalizef" | "canonicalizel", &[value], ..) => {
                self.intrinsic("llvm.canonicalize", &[value])
            }
            _ => return Ok(None),
        }))
    }

    fn is_in_class(&self, value: Value<'c>, class: i64) -> Value<'c> {
        self.intrinsic("llvm.is.fpclass", &[value, self.module.int(32, class)])
    }

    fn sign_bit(&self, value: Value<'c>) -> Value<'c> {
        let ty = self.module.int_type(value.get_type().into_float_type().get_bit_width().into());
        self.ir.compare(IntPredicate::SLT, self.ir.cast(Op::BitCast, value, ty), ty.const_zero())
    }
}
