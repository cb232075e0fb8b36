//! `atomic` and `flush`.
//!
//! The body runs on a private copy of `x`. Where one instruction does the update, the copy starts as the value
//! that it replaced: `v = x += e` is `copy = fetch_add(&x, e); v = copy += e`. Anything else retries until a
//! compare-exchange succeeds, or takes a lock where there is none for the type.

use super::lower::Lowering;
use crate::cir::{
    AtomicOp, AtomicScope, BinaryOp, Builder, Directive, ExprId, ExprKind, MemoryOrder, Node, Rewriter,
    StmtId, StmtKind, Unit, VarId,
};
use crate::diagnostics::Result;
use crate::offload::Variable;
use crate::offload::uses::changed_place;

impl<'u> Lowering<'u> {
    pub fn atomic_scope(&self) -> AtomicScope {
        if self.side().is_gpu() && !self.unit.requirements.unified_shared_memory {
            AtomicScope::Device
        } else {
            AtomicScope::System
        }
    }

    pub fn flush(&self, build: Builder, directive: &Directive) -> StmtId {
        let order = directive.memory_order().unwrap_or(MemoryOrder::SequentiallyConsistent);
        build.eval(build.atomic(AtomicOp::Fence, &[], order, self.atomic_scope()))
    }

    pub fn atomic(&mut self, directive: &Directive) -> Result<StmtId> {
        let unit = self.unit;
        let atomic = directive.atomic().expect("the front end describes every atomic statement");
        let order = directive
            .memory_order()
            .or(unit.requirements.default_memory_order)
            .unwrap_or(MemoryOrder::Relaxed);
        let (x, body) = (self.expr(atomic.x)?, self.body(directive)?);
        let build = unit.at(unit[atomic.x].span);
        let mut operands = Operands { unit, copy: atomic.copy, statements: Vec::new() };
        let body = operands.stmt(body)?;
        let (mut statements, copy, scope) =
            (operands.statements, build.local(atomic.copy), self.atomic_scope());
        let is_bit_field = match unit[x].kind {
            ExprKind::Field(record, index) => {
                unit.types.fields(unit[record].ty)[index as usize].bit_width.is_some()
            }
            _ => false,
        };
        if is_bit_field || self.side().is_gpu() && !self.can_exchange(unit[atomic.copy].ty) {
            let guarded = build.block(
                [build.declare(atomic.copy, Some(x)), body]
                    .into_iter()
                    .chain(atomic.writes.then(|| build.set(x, copy))),
            );
            statements.push(self.lane_by_lane(build, self.exclusively(build, "_atomic", guarded)));
            return Ok(build.block(statements));
        }
        let address = build.once(&mut statements, "address", build.address_of(x));
        let old = match self.instruction(build, atomic.copy, body) {
            _ if !atomic.writes => Some(build.atomic(AtomicOp::Load, &[address], order, scope)),
            Some((AtomicOp::Exchange, value)) if !atomic.reads => {
                statements.push(build.eval(build.atomic(AtomicOp::Store, &[address, value], order, scope)));
                return Ok(build.block(statements));
            }
            found => found.map(|(op, value)| build.atomic(op, &[address, value], order, scope)),
        };
        match old {
            Some(old) => statements.extend([build.declare(atomic.copy, Some(old)), body]),
            // An attempt that is given up must not leave what its `else` stores.
            None if let Some(attempt) = without_else(unit, body) => {
                let old = build.variable(&mut statements, "old", build.zero(unit[atomic.copy].ty));
                let attempt = build.block([build.set(old, copy), attempt]);
                let retries = self.compare_exchange_loop(build, address, atomic.copy, attempt, order);
                statements.extend([retries, build.declare(atomic.copy, Some(old)), body]);
            }
            None => statements.push(self.compare_exchange_loop(build, address, atomic.copy, body, order)),
        }
        Ok(build.block(statements))
    }

    /// The one atomic operation that does what `body` does to `copy`, and its operand.
    fn instruction(&self, build: Builder, copy: VarId, body: StmtId) -> Option<(AtomicOp, ExprId)> {
        let (unit, ty) = (self.unit, self.unit[copy].ty);
        let is_copy = |place| Variable::named_by(unit, place) == Some(Variable::Local(copy));
        let is_conditional = unit.any_stmt(body, |kind| matches!(kind, StmtKind::If(..)));
        let write = unit.find(body, |node| match node {
            Node::Expr(expr) if !is_conditional => {
                changed_place(&unit[expr].kind).is_some_and(is_copy).then_some(expr)
            }
            _ => None,
        })?;
        let is_read =
            |value: ExprId| matches!(unit[value].kind, ExprKind::Load { place, .. } if is_copy(place));
        let (op, operand, computation) = match unit[write].kind {
            ExprKind::Update(ref update) => (update.op, update.operand, update.computation),
            ExprKind::Assign { value, .. } if !uses(unit, value, copy) => {
                return Some((AtomicOp::Exchange, value));
            }
            ExprKind::Assign { value, .. } => match unit[value].kind {
                ExprKind::Binary(op, left, right) if is_read(left) => (op, right, unit[value].ty),
                ExprKind::Binary(op, left, right) if is_read(right) && op != BinaryOp::Sub => {
                    (op, left, unit[value].ty)
                }
                _ => return None,
            },
            _ => return None,
        };
        // Integer results do not depend on the bits that a narrower type drops.
        let is_exact =
            computation == ty || unit.types.as_int(computation).is_some() && unit.types.as_int(ty).is_some();
        (is_exact && self.has_fetch(op, ty) && !uses(unit, operand, copy))
            .then(|| (AtomicOp::Fetch(op), build.convert(operand, ty)))
    }

    /// Runs `update` on `copy` until it can replace the value that it started as.
    pub fn compare_exchange_loop(
        &self,
        build: Builder,
        address: ExprId,
        copy: VarId,
        update: StmtId,
        order: MemoryOrder,
    ) -> StmtId {
        let (mut statements, scope) = (Vec::new(), self.atomic_scope());
        let seen = build.variable(
            &mut statements,
            "seen",
            build.atomic(AtomicOp::Load, &[address], MemoryOrder::Relaxed, scope),
        );
        let is_stored = build.atomic(
            AtomicOp::CompareExchange,
            &[address, build.address_of(seen), build.local(copy)],
            order,
            scope,
        );
        let attempt =
            [build.declare(copy, Some(seen)), update, build.when(is_stored, build.stmt(StmtKind::Break))];
        statements.push(build.repeat(build.int(1), None, build.block(attempt)));
        build.block(statements)
    }
}

/// The statement, if it has an `else`, without that.
fn without_else(unit: &Unit, stmt: StmtId) -> Option<StmtId> {
    let build = unit.at(unit[stmt].span);
    match &unit[stmt].kind {
        &StmtKind::If(condition, then, Some(_)) => Some(build.when(condition, then)),
        StmtKind::Block(statements) => {
            let (&last, others) = statements.split_last()?;
            Some(build.block(others.iter().copied().chain([without_else(unit, last)?])))
        }
        _ => None,
    }
}

fn uses(unit: &Unit, expr: ExprId, var: VarId) -> bool {
    unit.any_expr(expr, |kind| matches!(kind, ExprKind::Local(found) if *found == var))
}

/// Evaluates everything in an atomic statement that does not depend on `x`, once and beforehand.
struct Operands<'u> {
    unit: &'u Unit,
    copy: VarId,
    statements: Vec<StmtId>,
}

impl<'u> Rewriter<'u> for Operands<'u> {
    fn unit(&self) -> &'u Unit {
        self.unit
    }

    fn expr(&mut self, expr: ExprId) -> Result<ExprId> {
        let (unit, kind) = (self.unit, &self.unit[expr].kind);
        if uses(unit, expr, self.copy) || kind.is_place() {
            return self.expr_children(expr);
        }
        Ok(unit.at(unit[expr].span).once(&mut self.statements, "operand", expr))
    }

    fn stmt(&mut self, stmt: StmtId) -> Result<StmtId> {
        match self.unit[stmt].kind {
            // `if (r)` reads the result that the statement before it stored.
            StmtKind::If(condition, then, otherwise) if !uses(self.unit, condition, self.copy) => {
                let (then, otherwise) =
                    (self.stmt(then)?, otherwise.map(|otherwise| self.stmt(otherwise)).transpose()?);
                Ok(self.unit.at(self.unit[stmt].span).stmt(StmtKind::If(condition, then, otherwise)))
            }
            _ => self.stmt_children(stmt),
        }
    }
}
