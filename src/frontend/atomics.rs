//! The `__atomic` and `__c11_atomic` builtins.

use super::clang::Stmt;
use super::import::Importer;
use crate::cir::{AtomicOp, AtomicScope, BinaryOp, Builder, ExprId, ExprKind, MemoryOrder, UnaryOp};
use crate::diagnostics::Result;

impl<'t> Importer<'t> {
    pub fn atomic_builtin(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        let full_name = expr.atomic_builtin();
        let is_c11 = full_name.starts_with("__c11_atomic_");
        let Some(name) = full_name.strip_prefix("__c11_atomic_").or(full_name.strip_prefix("__atomic_"))
        else {
            return Err(self.unsupported(expr.location(), format!("'{full_name}'")));
        };
        // An order that is not known now is taken as the strongest.
        let order = match expr.atomic_order().and_then(Stmt::folded).map(|order| order.int()) {
            Some(0) => MemoryOrder::Relaxed,
            Some(1 | 2) => MemoryOrder::Acquire,
            Some(3) => MemoryOrder::Release,
            Some(4) => MemoryOrder::AcquireRelease,
            _ => MemoryOrder::SequentiallyConsistent,
        };
        let types = &self.unit.types;
        let pointer = self.value(expr.atomic_pointer())?;
        let object = types
            .value_type(types.pointee(build.type_of(pointer)).expect("an atomic builtin takes a pointer"));
        let apply = |op, operands: &[ExprId]| {
            build.atomic(op, &[&[pointer], operands].concat(), order, AtomicScope::System)
        };
        let value = |this: &mut Self, operand| {
            Ok::<_, crate::diagnostics::Error>(build.convert(this.value(operand)?, object))
        };
        let pointee =
            |this: &mut Self, operand| this.value(operand).map(|pointer| build.deref_as(pointer, object));
        let result = match (name.trim_end_matches("_n"), is_c11 || name.ends_with("_n")) {
            ("init", _) => build.assign(build.deref_as(pointer, object), value(self, expr.atomic_first())?),
            ("load", true) => apply(AtomicOp::Load, &[]),
            ("load", false) => build.assign(pointee(self, expr.atomic_first())?, apply(AtomicOp::Load, &[])),
            ("store", true) => apply(AtomicOp::Store, &[value(self, expr.atomic_first())?]),
            ("store", false) => apply(AtomicOp::Store, &[pointee(self, expr.atomic_first())?]),
            ("exchange", true) => apply(AtomicOp::Exchange, &[value(self, expr.atomic_first())?]),
            ("exchange", false) => {
                let old = apply(AtomicOp::Exchange, &[pointee(self, expr.atomic_first())?]);
                build.assign(pointee(self, expr.atomic_second())?, old)
            }
            (name, by_value) if name.starts_with("compare_exchange") => {
                let expected = build.convert(self.value(expr.atomic_first())?, types.pointer_to(object));
                let desired = if by_value {
                    value(self, expr.atomic_second())?
                } else {
                    pointee(self, expr.atomic_second())?
                };
                apply(AtomicOp::CompareExchange, &[expected, desired])
            }
            ("test_and_set" | "clear", _) => {
                let byte = build.convert(pointer, types.pointer_to(types.char()));
                let op = if name == "clear" { AtomicOp::Store } else { AtomicOp::Exchange };
                build.atomic(
                    op,
                    &[byte, build.integer(name != "clear", types.char())],
                    order,
                    AtomicScope::System,
                )
            }
            _ => self.atomic_arithmetic(build, expr, name, pointer, order)?,
        };
        Ok(build.convert(result, self.value_type_of(expr, build.span)?))
    }

    /// `fetch_op` and `op_fetch`.
    fn atomic_arithmetic(
        &mut self,
        build: Builder<'t>,
        expr: Stmt<'t>,
        name: &str,
        pointer: ExprId,
        order: MemoryOrder,
    ) -> Result<ExprId> {
        let operation = name.trim_start_matches("fetch_").trim_end_matches("_fetch");
        let op = match operation {
            "add" => BinaryOp::Add,
            "sub" => BinaryOp::Sub,
            "and" | "nand" => BinaryOp::BitAnd,
            "or" => BinaryOp::BitOr,
            "xor" => BinaryOp::BitXor,
            "min" => BinaryOp::Min,
            "max" => BinaryOp::Max,
            _ => return Err(self.unsupported(expr.location(), format!("'{}'", expr.atomic_builtin()))),
        };
        let types = &self.unit.types;
        let mut object = types.value_type(types.pointee(build.type_of(pointer)).expect("a pointer"));
        let mut operand = self.value(expr.atomic_first())?;
        if let Some(element) = types.pointee(object) {
            // C11's builtins count elements, and GNU's count bytes.
            let scale = if expr.atomic_builtin().starts_with("__c11") {
                build.size_of(element)
            } else {
                build.size(1)
            };
            (object, operand) = (types.size(), build.times(scale, operand));
        } else if let Some(int) =
            types.as_int(object).filter(|_| !matches!(op, BinaryOp::Min | BinaryOp::Max))
        {
            object = types.integer(int.bits.max(8), false);
        }
        let mut before = Vec::new();
        let operand = build.once(&mut before, "operand", build.convert(operand, object));
        let atomic = if operation == "nand" { AtomicOp::FetchNand } else { AtomicOp::Fetch(op) };
        let mut result = build.atomic(
            atomic,
            &[build.convert(pointer, types.pointer_to(object)), operand],
            order,
            AtomicScope::System,
        );
        if name.ends_with("_fetch") {
            result = build.binary(op, result, operand);
            if operation == "nand" {
                result = build.expr(ExprKind::Unary(UnaryOp::Complement, result), object);
            }
        }
        Ok(build.sequence(before, result))
    }
}
