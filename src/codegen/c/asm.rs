//! GNU inline assembly.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::types::{AnyType, BasicMetadataTypeEnum, BasicType};

use super::function::FunctionGen;
use super::place::Place;
use super::types::is_signed;
use crate::cir::{Asm, Type as CType, TypeId};
use crate::device::DeviceKind;
use crate::diagnostics::Result;
use crate::llvm::{self, Type, Value};

/// The constraints and arguments of the call, in order.
#[derive(Default)]
struct Operands<'c> {
    constraints: Vec<String>,
    arguments: Vec<Value<'c>>,
    /// Which arguments are addresses, and of what.
    in_memory: Vec<(usize, Type<'c>)>,
}

impl<'c> Operands<'c> {
    fn add(&mut self, constraint: String, argument: Value<'c>, pointee: Option<Type<'c>>) {
        self.in_memory.extend(pointee.map(|ty| (self.arguments.len(), ty)));
        self.constraints.push(constraint);
        self.arguments.push(argument);
    }
}

/// A constraint in LLVM's syntax, without its direction.
fn translate(constraint: &str, is_x86: bool) -> String {
    let constraint = constraint.trim_start_matches(['=', '+']);
    if constraint.contains('{') || !is_x86 {
        return constraint.into();
    }
    if constraint.starts_with("@cc") {
        return format!("{{{constraint}}}");
    }
    let (mut text, mut letters) = (String::new(), constraint.chars());
    while let Some(letter) = letters.next() {
        match letter {
            'a' | 'b' | 'c' | 'd' => text += &format!("{{{letter}x}}"),
            'S' => text += "{si}",
            'D' => text += "{di}",
            't' => text += "{st}",
            'u' => text += "{st(1)}",
            'g' => text += "imr",
            ',' => text += "|",
            'Y' | 'W' | 'j' => text.extend(['^', letter].into_iter().chain(letters.next())),
            '*' | '?' | '!' | '=' | '+' | ' ' => {}
            _ => text.push(letter),
        }
    }
    text
}

fn is_memory_only(constraint: &str) -> bool {
    constraint.chars().all(|letter| "=+&%,moV<>".contains(letter))
}

impl<'c> FunctionGen<'_, '_, 'c> {
    pub fn assembly(&mut self, asm: &Asm) -> Result<()> {
        if self.module.side.device_kind() == Some(DeviceKind::Vgpu) {
            return Err(self.unsupported("inline assembly on the virtual GPU"));
        }
        let (unit, context, is_x86) = (self.unit, self.module.context, self.module.side.runs_on_host_cores());
        let (mut operands, mut ties) = (Operands::default(), Vec::new());
        // For each output, its place and its type in a register, unless it is in memory.
        let mut outputs: Vec<Option<(Place<'c>, Type<'c>)>> = Vec::new();
        for (index, output) in asm.outputs.iter().enumerate() {
            let (place, constraint) =
                (self.place(output.expr)?.plain(unit), translate(&output.constraint, is_x86));
            let (is_updated, storage) =
                (output.constraint.starts_with('+'), self.module.storage_type(place.ty));
            if is_memory_only(&output.constraint) {
                operands.add(format!("=*{constraint}"), place.address, Some(storage));
                ties.extend(
                    is_updated
                        .then(|| (format!("*{}", constraint.replace('&', "")), place.address, Some(storage))),
                );
                outputs.push(None);
                continue;
            }
            let tied = asm
                .inputs
                .iter()
                .filter(|input| input.constraint.trim_start_matches('%').parse() == Ok(index));
            let widest = tied.map(|input| unit[input.expr].ty).fold(place.ty, |widest, ty| {
                if self.module.size(ty) > self.module.size(widest) { ty } else { widest }
            });
            let ty = self.register_type(widest)?;
            if is_updated {
                let value = if self.is_plain(place.ty) {
                    self.load(place)
                } else {
                    self.load_as(self.part(place, 0, place.ty), ty)
                };
                ties.push((index.to_string(), self.in_register(value, place.ty, ty), None));
            }
            let in_register = if constraint.contains(['{', '^']) {
                constraint
            } else {
                constraint.replace(['i', 'm', 'o', 'V'], "")
            };
            operands.constraints.push(format!("={in_register}"));
            outputs.push(Some((place, ty)));
        }
        for input in &asm.inputs {
            let (ty, constraint) = (unit[input.expr].ty, translate(&input.constraint, is_x86));
            if is_memory_only(&input.constraint) {
                let address = self.place(input.expr)?.address;
                operands.add(format!("*{constraint}"), address, Some(self.module.storage_type(ty)));
                continue;
            }
            let tied = input
                .constraint
                .trim_start_matches('%')
                .parse()
                .ok()
                .and_then(|index: usize| *outputs.get(index)?);
            let register = tied.map_or_else(|| self.register_type(ty), |(_, ty)| Ok(ty))?;
            let value = if self.is_plain(ty) {
                self.value(input.expr)?
            } else {
                let place = self.place(input.expr)?;
                self.load_as(self.part(place, 0, ty), self.register_type(ty)?)
            };
            operands.add(constraint, self.in_register(value, ty, register), None);
        }
        ties.into_iter()
            .for_each(|(constraint, argument, pointee)| operands.add(constraint, argument, pointee));
        operands.constraints.extend(asm.labels.iter().map(|_| "!i".into()));
        let implied = ["dirflag", "fpsr", "flags"].into_iter().filter(|_| is_x86);
        let clobbers =
            asm.clobbers.iter().map(|clobber| clobber.trim_start_matches(['%', '#'])).chain(implied);
        operands.constraints.extend(clobbers.map(|clobber| format!("~{{{clobber}}}")));

        let outputs: Vec<_> = outputs.into_iter().flatten().collect();
        let parameters: Vec<BasicMetadataTypeEnum> =
            operands.arguments.iter().map(|each| each.get_type().into()).collect();
        let ty = match outputs[..] {
            [] => context.void_type().fn_type(&parameters, false),
            [(_, only)] => only.fn_type(&parameters, false),
            _ => context
                .struct_type(&outputs.iter().map(|each| each.1).collect::<Vec<_>>(), false)
                .fn_type(&parameters, false),
        };
        let has_effects = asm.volatile || asm.outputs.is_empty();
        let code = context.create_inline_asm(
            ty,
            asm.template.clone(),
            operands.constraints.join(","),
            has_effects,
            false,
            None,
            false,
        );
        let exits: Vec<_> = asm.labels.iter().map(|_| self.new_block()).collect();
        let next = (!exits.is_empty()).then(|| self.new_block());
        let call = match next {
            Some(next) => self.ir.call_and_branch((ty, code.into()), &operands.arguments, next, &exits),
            None => self.ir.call(ty, code.into(), &operands.arguments),
        };
        for (index, ty) in operands.in_memory {
            let attribute = context.create_type_attribute(
                Attribute::get_named_enum_kind_id("elementtype"),
                ty.as_any_type_enum(),
            );
            call.add_attribute(AttributeLoc::Param(index as u32), attribute);
        }
        self.mark_call(call);
        let results = call.try_as_basic_value().basic();
        for (&label, exit) in asm.labels.iter().zip(exits) {
            self.start(exit);
            self.store_outputs(&outputs, results);
            self.goto(label);
        }
        next.into_iter().for_each(|next| self.start(next));
        self.store_outputs(&outputs, results);
        Ok(())
    }

    /// Whether a value of the type goes in a register as it is.
    fn is_plain(&self, ty: TypeId) -> bool {
        matches!(self.unit[ty], CType::Int(_) | CType::Float(_) | CType::Pointer(_) | CType::Vector(..))
    }

    fn register_type(&self, ty: TypeId) -> Result<Type<'c>> {
        match self.module.size(ty) {
            _ if self.is_plain(ty) => Ok(self.module.storage_type(ty)),
            size @ (1 | 2 | 4 | 8 | 16) => Ok(self.module.int_type(size * 8)),
            _ => Err(self.unsupported("an assembly operand of this size in a register")),
        }
    }

    /// A value in the type of the register that it shares with another operand.
    fn in_register(&self, value: Value<'c>, ty: TypeId, register: Type<'c>) -> Value<'c> {
        use inkwell::values::InstructionOpcode::{IntToPtr, PtrToInt};
        match (value.get_type(), register) {
            (Type::IntType(_), Type::IntType(_)) => {
                self.ir.resize(value, register, is_signed(&self.unit.types, ty))
            }
            (Type::IntType(_), Type::PointerType(_)) => self.ir.cast(IntToPtr, value, register),
            (Type::PointerType(_), Type::IntType(_)) => self.ir.cast(PtrToInt, value, register),
            (Type::FloatType(_), Type::FloatType(_)) => self.ir.resize_float(value, register),
            _ => value,
        }
    }

    fn store_outputs(&mut self, outputs: &[(Place<'c>, Type<'c>)], results: Option<llvm::Value<'c>>) {
        let Some(results) = results else { return };
        for (index, &(place, _)) in outputs.iter().enumerate() {
            let value = if outputs.len() == 1 { results } else { self.ir.member(results, index as u32) };
            if self.is_plain(place.ty) {
                self.store(place, self.in_register(value, place.ty, self.module.value_type(place.ty)));
            } else {
                self.store_as_is(self.part(place, 0, place.ty), value);
            }
        }
    }
}
