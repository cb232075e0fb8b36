//! What a reduction does to one element: its first value, and how two are combined.

use super::lower::Lowering;
use crate::cir::{
    AtomicOp, BinaryOp, Builder, Combiner, ExprId, FloatKind, IntKind, MemoryOrder, Operator, StmtId, Type,
    TypeId,
};

impl Lowering<'_> {
    /// Gives a private element its first value.
    pub fn initialize(
        &self,
        build: Builder,
        combiner: Combiner,
        private: ExprId,
        original: ExprId,
    ) -> StmtId {
        let ty = self.unit.types.value_type(build.type_of(private));
        match combiner {
            Combiner::Operator(operator) => build.set(private, identity(build, operator, ty)),
            Combiner::Declared(declared) => match self.unit[declared].initializer {
                Some(function) => {
                    build.eval(build.call(function, &[build.address_of(private), build.address_of(original)]))
                }
                None => build.set(private, build.zero(ty)),
            },
        }
    }

    /// `into = into op from`.
    pub fn combine(&self, build: Builder, combiner: Combiner, into: ExprId, from: ExprId) -> StmtId {
        let operator =
            match combiner {
                Combiner::Operator(operator) => operator,
                Combiner::Declared(declared) => {
                    return build.eval(build.call(
                        self.unit[declared].combiner,
                        &[build.address_of(into), build.address_of(from)],
                    ));
                }
            };
        let types = &self.unit.types;
        // Partial sums may overflow where the whole does not, so integers wrap.
        let wrapping = match (types.as_int(types.value_type(build.type_of(into))), operator) {
            (Some(int), Operator::Add | Operator::Mul) => {
                build.convert(into, types.integer(int.bits.max(32), false))
            }
            _ => into,
        };
        let combined = match arithmetic(operator) {
            Some(op) => build.binary(op, wrapping, from),
            None if operator == Operator::And => build.and(into, from),
            None => build.or(into, from),
        };
        build.set(into, combined)
    }

    /// Whether one compare-exchange can replace a value of the type.
    pub fn can_exchange(&self, ty: TypeId) -> bool {
        let types = &self.unit.types;
        types.size_of(ty).is_some_and(|size| matches!(size, 1 | 2 | 4 | 8) && types.align_of(ty) == size)
    }

    /// A declared combiner needs a lock, as it may change what its operands point to.
    pub fn can_combine_atomically(&self, combiner: Combiner, element: TypeId) -> bool {
        matches!(combiner, Combiner::Operator(_)) && self.can_exchange(element)
    }

    pub fn combine_atomically(
        &self,
        build: Builder,
        combiner: Combiner,
        into: ExprId,
        from: ExprId,
    ) -> StmtId {
        let (ty, order) = (self.unit.types.value_type(build.type_of(into)), MemoryOrder::Relaxed);
        let op = if let Combiner::Operator(operator) = combiner { arithmetic(operator) } else { None };
        match op.filter(|&op| self.has_fetch(op, ty)) {
            Some(op) => build.eval(build.atomic(
                AtomicOp::Fetch(op),
                &[build.address_of(into), from],
                order,
                self.atomic_scope(),
            )),
            None => {
                let copy = build.new_var("combined", ty);
                self.compare_exchange_loop(
                    build,
                    build.address_of(into),
                    copy,
                    self.combine(build, combiner, build.local(copy), from),
                    order,
                )
            }
        }
    }

    /// Whether the hardware, or LLVM, has the operation as one atomic instruction.
    pub fn has_fetch(&self, op: BinaryOp, ty: TypeId) -> bool {
        use BinaryOp::*;
        match self.unit[ty] {
            Type::Int(int) if int.bits <= 64 && !matches!(int.kind, IntKind::Bool | IntKind::BitInt) => {
                matches!(op, Add | Sub | BitAnd | BitOr | BitXor | Min | Max)
            }
            Type::Float(FloatKind::Single | FloatKind::Double) => op == Add,
            _ => false,
        }
    }
}

fn arithmetic(operator: Operator) -> Option<BinaryOp> {
    Some(match operator {
        Operator::Add => BinaryOp::Add,
        Operator::Mul => BinaryOp::Mul,
        Operator::BitAnd => BinaryOp::BitAnd,
        Operator::BitOr => BinaryOp::BitOr,
        Operator::BitXor => BinaryOp::BitXor,
        Operator::Min => BinaryOp::Min,
        Operator::Max => BinaryOp::Max,
        Operator::And | Operator::Or => return None,
    })
}

fn identity(build: Builder, operator: Operator, ty: TypeId) -> ExprId {
    let is_min = operator == Operator::Min;
    match (operator, &build.unit[ty]) {
        (Operator::Mul | Operator::And, _) => build.convert(build.int(1), ty),
        (Operator::BitAnd, _) => build.convert(build.int(-1), ty),
        // Infinity rather than the largest number, so that a reduction of infinities is right.
        (Operator::Min | Operator::Max, Type::Float(_)) => build.infinity(ty, !is_min),
        (Operator::Min | Operator::Max, Type::Int(int)) if int.signed => {
            let lowest = i128::MIN >> (128 - int.bits.min(128));
            build.integer(if is_min { !lowest } else { lowest }, ty)
        }
        (Operator::Min, _) => build.convert(build.integer(-1, build.unit.types.long()), ty),
        _ => build.zero(ty),
    }
}
