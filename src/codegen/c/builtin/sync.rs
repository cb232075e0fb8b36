//! Fences and the `__sync` builtins.

use inkwell::AtomicOrdering;

use super::{Answer, Builtin, FunctionGen, Operand, Place};
use crate::cir::{AtomicOp, AtomicScope, BinaryOp, ExprId, MemoryOrder};
use crate::codegen::c::atomic::Access;
use crate::codegen::c::target;
use crate::diagnostics::Result;

impl<'c> FunctionGen<'_, '_, 'c> {
    /// An order that is not a constant is taken as the strongest.
    pub(super) fn fence(&mut self, order: ExprId, scope: AtomicScope) -> Result<()> {
        self.effects(order)?;
        let order = match self.unit.constant(order) {
            Some(0) => return Ok(()),
            Some(1 | 2) => AtomicOrdering::Acquire,
            Some(3) => AtomicOrdering::Release,
            Some(4) => AtomicOrdering::AcquireRelease,
            _ => AtomicOrdering::SequentiallyConsistent,
        };
        self.ir.fence(order, target::sync_scope(self.module.side, scope));
        Ok(())
    }

    pub(super) fn sync_builtin(&mut self, Builtin { name, arguments, .. }: Builtin) -> Answer<'c> {
        let Some(name) = name.strip_prefix("__sync_") else { return Ok(None) };
        // Clang adds the size to the name.
        let name = name.trim_end_matches(|each: char| each.is_ascii_digit() || each == '_');
        let (types, nothing) = (&self.unit.types, self.module.int(1, 0));
        let Some((&address, operands)) = arguments.split_first() else {
            self.ir.fence(AtomicOrdering::SequentiallyConsistent, "");
            return Ok(Some(nothing));
        };
        let object = types.value_type(types.pointee(self.unit[address].ty).expect("an address"));
        let ty = if types.pointee(object).is_some() { types.size() } else { object };
        let access = Access::sequential(Place::at(self.value(address)?, ty, types.align_of(ty)));
        let mut values = Vec::new();
        for &operand in operands.iter().take(if name.contains("compare") { 2 } else { 1 }) {
            let value = self.value(operand)?;
            values.push(self.convert(value, self.unit[operand].ty, ty)?);
        }
        let value = match (name, &values[..]) {
            ("lock_release", _) => {
                let zero = Operand::Value(self.module.value_type(ty).const_zero());
                return self
                    .atomic_write(Access { order: MemoryOrder::Release, ..access }, zero, false)
                    .map(|_| Some(nothing));
            }
            ("bool_compare_and_swap", &[old, new]) => {
                return Ok(Some(self.compare_and_swap(access, [old, new])?[1]));
            }
            ("val_compare_and_swap", &[old, new]) => self.compare_and_swap(access, [old, new])?[0],
            ("lock_test_and_set" | "swap", &[value]) => {
                self.atomic_write(access, Operand::Value(value), true)?.value()
            }
            (_, &[value]) => {
                let yields_new = name.strip_suffix("_and_fetch");
                let op = match yields_new.or(name.strip_prefix("fetch_and_")) {
                    Some("add") => AtomicOp::Fetch(BinaryOp::Add),
                    Some("sub") => AtomicOp::Fetch(BinaryOp::Sub),
                    Some("and") => AtomicOp::Fetch(BinaryOp::BitAnd),
                    Some("or") => AtomicOp::Fetch(BinaryOp::BitOr),
                    Some("xor") => AtomicOp::Fetch(BinaryOp::BitXor),
                    Some("min" | "umin") => AtomicOp::Fetch(BinaryOp::Min),
                    Some("max" | "umax") => AtomicOp::Fetch(BinaryOp::Max),
                    Some("nand") => AtomicOp::FetchNand,
                    _ => return Ok(None),
                };
                let old = self.fetch(access, op, value)?;
                if yields_new.is_some() { self.wrapping(op, old, value, ty) } else { old }
            }
            _ => return Ok(None),
        };
        self.convert(value, ty, object).map(Some)
    }
}
