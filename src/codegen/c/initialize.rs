//! Giving new storage its first value.

use inkwell::module::Linkage;
use inkwell::values::UnnamedAddress;

use super::function::FunctionGen;
use super::place::Place;
use super::target;
use super::types::is_aggregate;
use crate::cir::{ExprId, ExprKind, Storage, Type};
use crate::diagnostics::Result;

/// A constant with more scalars than this is copied, unless it is nearly all zeros.
const MOST_STORES: u64 = 6;

impl<'c> FunctionGen<'_, '_, 'c> {
    /// Evaluates into storage that the expression cannot be reading.
    pub fn initialize(&mut self, place: Place<'c>, id: ExprId) -> Result<()> {
        let plain = place.plain(self.unit);
        if self.module.size(plain.ty) != self.module.size(place.ty) {
            self.clear(place, self.module.int(64, self.module.size(place.ty)));
        }
        let operand = self.operand(id, is_aggregate(&self.unit.types, plain.ty).then_some(plain))?;
        self.write(plain, operand);
        Ok(())
    }

    /// Builds a record or an array that is `Zero`, `Bytes` or `Aggregate`.
    pub fn build_aggregate(&mut self, place: Place<'c>, id: ExprId, mut is_zeroed: bool) -> Result<()> {
        let (unit, expr) = (self.unit, &self.unit[id]);
        let size = self.module.size(expr.ty);
        match (&expr.kind, self.module.constant_weight(id)) {
            (_, Some(0)) if is_zeroed => {}
            (_, Some(0)) => {
                let size = self.size_of(if size == 0 { place.ty } else { expr.ty })?;
                self.clear(place, size);
            }
            (ExprKind::Bytes(bytes), _) if size > bytes.len() as u64 + 64 => {
                if !is_zeroed {
                    self.clear(place, self.module.int(64, size));
                }
                let bytes_only = self.module.context.const_string(bytes, false).into();
                self.copy_constant(place, bytes_only, bytes.len() as u64);
            }
            (kind, Some(weight))
                if matches!(kind, ExprKind::Bytes(_)) || weight > MOST_STORES && size / weight <= 64 =>
            {
                let constant = self.module.padded_constant(id, size)?;
                self.copy_constant(place, constant, size);
            }
            (ExprKind::Aggregate(members), _) => {
                let fields = unit.types.fields(expr.ty);
                let covered: u64 = members.iter().map(|&(_, member)| self.module.size(unit[member].ty)).sum();
                if !is_zeroed && (covered != size || fields.iter().any(|field| field.bit_width.is_some())) {
                    self.clear(place, self.module.int(64, size));
                    is_zeroed = true;
                }
                let whole = Place { ty: expr.ty, ..place };
                for &(index, member) in members {
                    let is_array = matches!(unit[expr.ty], Type::Array(..));
                    let part = |this: &Self| {
                        if is_array { this.element(whole, index) } else { this.field(whole, index as usize) }
                    };
                    match unit[member].kind {
                        ExprKind::Zero | ExprKind::Int(0) | ExprKind::Float(0) if is_zeroed => {}
                        ExprKind::Aggregate(_) | ExprKind::Bytes(_)
                            if is_aggregate(&unit.types, unit[member].ty) =>
                        {
                            self.build_aggregate(part(self), member, is_zeroed)?;
                        }
                        _ => self.initialize(part(self), member)?,
                    }
                }
            }
            _ => unreachable!("only these kinds are built"),
        }
        Ok(())
    }

    fn copy_constant(&mut self, place: Place<'c>, constant: crate::llvm::Value<'c>, size: u64) {
        let space = target::address_space(self.module.side, Storage::Static);
        let global = self.module.llvm.add_global(constant.get_type(), Some(space), ".constant");
        global.set_initializer(&constant);
        global.set_linkage(Linkage::Private);
        global.set_unnamed_address(UnnamedAddress::Global);
        global.set_constant(true);
        global.set_alignment(place.align as u32);
        self.copy(place, Place::at(self.module.generic_address(global), place.ty, place.align), size);
    }
}
