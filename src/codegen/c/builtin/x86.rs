//! The builtins behind `immintrin.h`, up to AVX2. Most stand for one intrinsic; the rest are generic operations.

use inkwell::intrinsics::Intrinsic;
use inkwell::types::VectorType;
use inkwell::values::InstructionOpcode as Op;

use super::{Answer, Builtin, FunctionGen};
use crate::codegen::c::types::integer;
use crate::llvm::{self, Type, Value};

/// The comparisons, in the order of their immediates.
const COMPARISONS: [&str; 8] = ["eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord"];

fn lanes_of(value: Value<'_>) -> u64 {
    if let Type::VectorType(vector) = value.get_type() { vector.get_size().into() } else { 1 }
}

impl<'c> FunctionGen<'_, '_, 'c> {
    pub(super) fn x86_builtin(&mut self, Builtin { name, arguments, result }: Builtin) -> Answer<'c> {
        if !self.is_x86() || !["llvm.x86.", "ia32_", "_mm_"].iter().any(|prefix| name.starts_with(prefix)) {
            return Ok(None);
        }
        let (mut values, ty) = (self.values(arguments)?, self.module.value_type(result));
        let value = match name {
            "_mm_getcsr" | "ia32_stmxcsr" | "_mm_setcsr" | "ia32_ldmxcsr" => {
                let word = self.slot(self.unit.types.int());
                let name = values.pop().map(|new| self.store(word, new)).map_or("stmxcsr", |_| "ldmxcsr");
                self.call_intrinsic(&format!("llvm.x86.sse.{name}"), &[], &[word.address]);
                Some(self.load(word))
            }
            "_mm_sfence" => self.machine_intrinsic("llvm.x86.sse.sfence", &values),
            "_mm_pause" | "_mm_lfence" | "_mm_mfence" | "_mm_clflush" => {
                self.machine_intrinsic(&name.replace("_mm_", "llvm.x86.sse2."), &values)
            }
            _ if name.starts_with("llvm.x86.") => self.machine_intrinsic(name, &values),
            _ => name.strip_prefix("ia32_").and_then(|name| self.generic_operation(name, values, ty)),
        };
        let reshaped =
            |value: Value<'c>| if ty.is_vector_type() { self.ir.cast(Op::BitCast, value, ty) } else { value };
        Ok(value.map(reshaped))
    }

    /// Calls an intrinsic whose parameters have the sizes of the arguments.
    fn machine_intrinsic(&self, name: &str, values: &[Value<'c>]) -> Option<Value<'c>> {
        let intrinsic = Intrinsic::find(name).filter(|found| !found.is_overloaded())?;
        let ty = intrinsic.get_declaration(&self.module.llvm, &[])?.get_type();
        if ty.count_param_types() as usize != values.len()
            || matches!(ty.get_return_type(), Some(Type::StructType(_)))
        {
            return None;
        }
        let pass = |(parameter, &value): (inkwell::types::BasicMetadataTypeEnum<'c>, &Value<'c>)| {
            let parameter: Type = parameter.try_into().ok()?;
            Some(match value.is_int_value() && parameter.is_int_type() {
                true => self.ir.resize(value, parameter, false),
                false => self.ir.cast(Op::BitCast, value, parameter),
            })
        };
        let arguments = ty.get_param_types().into_iter().zip(values).map(pass).collect::<Option<Vec<_>>>()?;
        Some(
            self.call_intrinsic(name, &[], &arguments)
                .try_as_basic_value()
                .basic()
                .unwrap_or(self.module.int(1, 0)),
        )
    }

    fn generic_operation(&self, name: &str, mut values: Vec<Value<'c>>, ty: Type<'c>) -> Option<Value<'c>> {
        let wrapped = |vector, index: Value<'c>| {
            self.ir.binary(Op::And, index, integer(index.get_type(), (lanes_of(vector) - 1).into()))
        };
        if let Some(form) = name.strip_prefix("cmp") {
            let (condition, shape) = form
                .trim_end_matches("256")
                .split_at_checked(form.trim_end_matches("256").len().checked_sub(2)?)?;
            if !condition.is_empty() {
                values
                    .push(self.module.int(8, COMPARISONS.iter().position(|&each| each == condition)? as u8));
            }
            let set = if form.ends_with("256") {
                "avx"
            } else if shape.ends_with('s') {
                "sse"
            } else {
                "sse2"
            };
            return self.machine_intrinsic(
                &format!("llvm.x86.{set}.cmp.{shape}{}", if set == "avx" { ".256" } else { "" }),
                &values,
            );
        }
        if let Some(shape) = name.strip_prefix("round") {
            let name = shape
                .strip_suffix("256")
                .map_or(format!("sse41.round.{shape}"), |shape| format!("avx.round.{shape}.256"));
            return self.machine_intrinsic(&format!("llvm.x86.{name}"), &values);
        }
        Some(match (name, &values[..]) {
            ("undef128" | "undef256" | "undef512", []) => ty.const_zero(),
            (_, &[vector, index]) if name.starts_with("vec_ext_") => {
                self.ir.lane(vector, wrapped(vector, index))
            }
            (_, &[vector, lane, index]) if name.starts_with("vec_set_") => {
                self.ir.with_lane(vector, wrapped(vector, index), lane)
            }
            ("lzcnt_u16" | "lzcnt_u32" | "lzcnt_u64", &[value]) => {
                self.intrinsic("llvm.ctlz", &[value, self.module.int(1, 0)])
            }
            ("tzcnt_u16" | "tzcnt_u32" | "tzcnt_u64", &[value]) => {
                self.intrinsic("llvm.cttz", &[value, self.module.int(1, 0)])
            }
            ("movnti" | "movnti64", &[address, value]) => {
                self.ir.store(address, value, 1);
                value
            }
            ("pmuludq128" | "pmuludq256" | "pmuldq128" | "pmuldq256", &[left, right]) => {
                let (half, down) =
                    (integer(ty, 32), if name.starts_with("pmulu") { Op::LShr } else { Op::AShr });
                let low_half = |each| {
                    self.ir.binary(
                        down,
                        self.ir.binary(Op::Shl, self.ir.cast(Op::BitCast, each, ty), half),
                        half,
                    )
                };
                self.ir.binary(Op::Mul, low_half(left), low_half(right))
            }
            (_, [first @ Value::VectorValue(_), middle @ .., Value::IntValue(immediate)])
                if middle.len() < 2 =>
            {
                let second = middle.first().copied().unwrap_or(first.get_type().const_zero());
                self.permutation(name, *first, second, immediate.get_zero_extended_constant()? & 0xff)?
            }
            _ => return None,
        })
    }

    /// A shuffle that an immediate describes. Most work within each 128 bits.
    fn permutation(
        &self,
        name: &str,
        first: Value<'c>,
        mut second: Value<'c>,
        immediate: u64,
    ) -> Option<Value<'c>> {
        let (lanes, stem) =
            (lanes_of(first), name.trim_end_matches("_byteshift").trim_end_matches(char::is_numeric));
        let bits = |index: u64, width: u64| immediate >> (index * width % 8) & ((1 << width) - 1);
        let shuffle = |left, right, count: u64, source: &dyn Fn(u64) -> u64| {
            let mask: Vec<_> = (0..count).map(|lane| self.module.int(32, source(lane))).collect();
            self.ir.shuffle(left, right, VectorType::const_vector(&mask).into())
        };
        let (half, zero) = (lanes / 2, first.get_type().const_zero());
        let is_bytes = first.get_type() == llvm::vector_type(self.module.int_type(8), lanes as u32);
        let source: &dyn Fn(u64) -> u64 = match stem {
            "pshufd" | "vpermilps" | "permdi" | "permdf" => &|lane| lane / 4 * 4 + bits(lane, 2),
            "vpermilpd" => &|lane| lane / 2 * 2 + bits(lane, 1),
            "pshuflw" => &|lane| if lane % 8 < 4 { lane / 4 * 4 + bits(lane, 2) } else { lane },
            "pshufhw" => &|lane| if lane % 8 < 4 { lane } else { lane / 4 * 4 + bits(lane, 2) },
            "shufps" => &|lane| lane / 4 * 4 + bits(lane, 2) + lane / 2 % 2 * lanes,
            "shufpd" => &|lane| lane / 2 * 2 + bits(lane, 1) + lane % 2 * lanes,
            "blendps" | "blendpd" | "pblendw" | "pblendd" => &|lane| lane + bits(lane, 1) * lanes,
            "pslldqi" if is_bytes => &|lane| if lane % 16 < immediate { lanes } else { lane - immediate },
            "psrldqi" if is_bytes => {
                &|lane| if lane % 16 + immediate < 16 { lane + immediate } else { lanes }
            }
            "palignr" if is_bytes => {
                let (low, high, shift) =
                    if immediate < 16 { (second, first, immediate) } else { (first, zero, immediate - 16) };
                let source =
                    |lane| if lane % 16 + shift < 16 { lane + shift } else { lanes + lane + shift - 16 };
                return Some(if shift < 16 { shuffle(low, high, lanes, &source) } else { zero });
            }
            "vextractf128_ps" | "vextractf128_pd" | "vextractf128_si" | "extract128i" => {
                return Some(shuffle(first, zero, half, &|lane| lane + bits(0, 1) * half));
            }
            "vinsertf128_ps" | "vinsertf128_pd" | "vinsertf128_si" | "insert128i" => {
                second = shuffle(second, second, lanes, &|lane| lane);
                &|lane| if lane / half == bits(0, 1) { lanes + lane % half } else { lane }
            }
            "vperm2f128_ps" | "vperm2f128_pd" | "vperm2f128_si" | "permti" => {
                let picked =
                    shuffle(first, second, lanes, &|lane| bits(lane / half * 2, 2) * half + lane % half);
                return Some(shuffle(picked, zero, lanes, &|lane| {
                    lane + bits(lane / half * 4 + 3, 1) * lanes
                }));
            }
            _ => return None,
        };
        Some(shuffle(first, second, lanes, source))
    }
}
