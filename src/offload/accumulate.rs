//! Lets a floating-point reduction use vector partial results, where the construct only accumulates into it.
//!
//! The specification leaves the order of combination open, so `sum += x[i]` may be reassociated with other
//! updates of `sum`. Nothing else is marked, and a variable that is used in any other way is left alone.

use super::forms::{is_same_expr, sole_statement};
use super::uses::free_variables;
use super::variables::Variable;
use crate::cir::{
    BinaryOp, Builder, ClauseKind, Combiner, CompareOp, Directive, ExprId, ExprKind, Leaf, Operator,
    ReductionRole, Rewriter, StmtId, StmtKind, Type, Unit, Update,
};
use crate::diagnostics::Result;

pub fn allow_reordering(unit: &Unit, directive: &mut Directive) -> Result<()> {
    // A task may work on the original, which need not be a number.
    for clause in directive.clauses.iter().filter(|_| !directive.leaves.contains(&Leaf::Taskloop)) {
        if let (ClauseKind::Reduction(ReductionRole::Plain, Combiner::Operator(operator), item), Some(body)) =
            (&clause.kind, directive.body)
            && let (Type::Float(_), Some(variable)) =
                (&unit[unit[item.place].ty], Variable::named_by(unit, item.place))
        {
            let mut accumulator = Accumulator { unit, variable, operator: *operator, has_other_use: false };
            let marked = accumulator.stmt(body)?;
            directive.body = Some(if accumulator.has_other_use { body } else { marked });
        }
    }
    Ok(())
}

/// A private copy starts as an infinity, so it stays a number if each NaN is first made that infinity. That test
/// is off the chain from one iteration to the next.
fn keep_extreme(build: Builder, op: BinaryOp, current: ExprId, candidate: ExprId) -> ExprId {
    let (mut statements, is_max) = (Vec::new(), op == BinaryOp::MaxOfNumbers);
    let (candidate, loser) =
        (build.once(&mut statements, "candidate", candidate), build.infinity(build.type_of(current), is_max));
    let is_number = build.compare(if is_max { CompareOp::Gt } else { CompareOp::Lt }, candidate, loser);
    build.sequence(statements, build.binary(op, current, build.select(is_number, candidate, loser)))
}

struct Accumulator<'u> {
    unit: &'u Unit,
    variable: Variable,
    operator: Operator,
    has_other_use: bool,
}

impl<'u> Rewriter<'u> for Accumulator<'u> {
    fn unit(&self) -> &'u Unit {
        self.unit
    }

    fn expr(&mut self, expr: ExprId) -> Result<ExprId> {
        self.has_other_use |= self.is_variable(expr);
        self.expr_children(expr)
    }

    fn stmt(&mut self, stmt: StmtId) -> Result<StmtId> {
        let (unit, build) = (self.unit, self.unit.at(self.unit[stmt].span));
        let marked = match &unit[stmt].kind {
            StmtKind::Eval(expr) => self.accumulations(build, *expr),
            StmtKind::If(condition, then, None) => match unit[sole_statement(unit, *then)].kind {
                StmtKind::Eval(assign) if let Some((place, value)) = self.assignment(assign) => {
                    self.extreme(build, *condition, value, true).map(|value| build.assign(place, value))
                }
                _ => None,
            },
            // An inner construct's reduction of the variable accumulates into it too.
            StmtKind::Omp(inner) if !inner.is(Leaf::Atomic) && self.is_only_reduced_by(inner) => {
                let body = inner.body.map(|body| self.stmt(body)).transpose()?;
                return Ok(build.directive(Directive { body, ..Directive::clone(inner) }));
            }
            _ => None,
        };
        marked.map_or_else(|| self.stmt_children(stmt), |marked| Ok(build.eval(marked)))
    }
}

impl Accumulator<'_> {
    fn is_variable(&self, place: ExprId) -> bool {
        Variable::named_by(self.unit, place) == Some(self.variable)
    }

    fn is_read(&self, value: ExprId) -> bool {
        matches!(self.unit[value].kind, ExprKind::Load { place, volatile: false } if self.is_variable(place))
    }

    fn is_independent(&self, expr: ExprId) -> bool {
        !free_variables(self.unit, expr).contains_key(&self.variable)
    }

    fn is_only_reduced_by(&self, directive: &Directive) -> bool {
        directive.kinds().all(|kind| {
            let mut is_unrelated = true;
            kind.each_expr(|expr| is_unrelated &= self.is_independent(expr));
            match *kind {
                ClauseKind::Reduction(ReductionRole::Plain, Combiner::Operator(operator), _) => {
                    is_unrelated || operator == self.operator
                }
                _ => is_unrelated,
            }
        })
    }

    fn assignment(&self, expr: ExprId) -> Option<(ExprId, ExprId)> {
        match self.unit[expr].kind {
            ExprKind::Assign { place, value, volatile: false } if self.is_variable(place) => {
                Some((place, value))
            }
            _ => None,
        }
    }

    fn unordered(&self, op: BinaryOp) -> Option<BinaryOp> {
        match (self.operator, op) {
            (Operator::Add, BinaryOp::Add | BinaryOp::UnorderedAdd) => Some(BinaryOp::UnorderedAdd),
            (Operator::Add, BinaryOp::Sub | BinaryOp::UnorderedSub) => Some(BinaryOp::UnorderedSub),
            (Operator::Mul, BinaryOp::Mul | BinaryOp::UnorderedMul) => Some(BinaryOp::UnorderedMul),
            _ => None,
        }
    }

    /// An expression statement, each of whose comma-separated parts accumulates or has no use of the variable.
    fn accumulations(&self, build: Builder, expr: ExprId) -> Option<ExprId> {
        let ExprKind::Comma(first, second) = self.unit[expr].kind else {
            return self.accumulation(build, expr);
        };
        let part =
            |part| if self.is_independent(part) { Some(part) } else { self.accumulations(build, part) };
        Some(build.comma(part(first)?, part(second)?))
    }

    fn accumulation(&self, build: Builder, expr: ExprId) -> Option<ExprId> {
        let unit = self.unit;
        if let ExprKind::Update(update) = &unit[expr].kind {
            let is_plain =
                self.is_variable(update.place) && update.computation == unit[expr].ty && !update.volatile;
            let op = self.unordered(update.op).filter(|_| is_plain && self.is_independent(update.operand))?;
            return Some(build.expr(ExprKind::Update(Update { op, ..update.clone() }), unit[expr].ty));
        }
        let (place, value) = self.assignment(expr)?;
        let value = match &unit[value].kind {
            &ExprKind::Conditional(condition, then, otherwise) if self.is_read(otherwise) => {
                self.extreme(build, condition, then, true)
            }
            &ExprKind::Conditional(condition, then, otherwise) if self.is_read(then) => {
                self.extreme(build, condition, otherwise, false)
            }
            ExprKind::Call(callee, arguments) => self.extreme_by_call(build, *callee, arguments),
            _ => self.chain(build, value).filter(|_| !self.is_read(value)),
        };
        Some(build.assign(place, value?))
    }

    /// `sum + a - b`, marked along the path from the variable.
    fn chain(&self, build: Builder, value: ExprId) -> Option<ExprId> {
        let ExprKind::Binary(op, left, right) = self.unit[value].kind else {
            return self.is_read(value).then_some(value);
        };
        let op = self.unordered(op)?;
        match self.is_independent(right) {
            true => Some(build.binary(op, self.chain(build, left)?, right)),
            false if op != BinaryOp::UnorderedSub && self.is_independent(left) => {
                Some(build.binary(op, left, self.chain(build, right)?))
            }
            false => None,
        }
    }

    fn extreme_operator(&self) -> Option<BinaryOp> {
        match self.operator {
            Operator::Min => Some(BinaryOp::MinOfNumbers),
            Operator::Max => Some(BinaryOp::MaxOfNumbers),
            _ => None,
        }
    }

    /// The extreme of the variable and `candidate`, if that is chosen when `condition` is `chosen_when`.
    fn extreme(
        &self,
        build: Builder,
        condition: ExprId,
        candidate: ExprId,
        chosen_when: bool,
    ) -> Option<ExprId> {
        let op = self.extreme_operator()?;
        let (test, other, current) = match self.unit[condition].kind {
            ExprKind::Compare(test, left, right) if self.is_read(right) => (test, left, right),
            ExprKind::Compare(test, left, right) if self.is_read(left) => (test.mirrored(), right, left),
            _ => return None,
        };
        let wins = match test {
            CompareOp::Gt | CompareOp::Ge => op == BinaryOp::MaxOfNumbers,
            CompareOp::Lt | CompareOp::Le => op == BinaryOp::MinOfNumbers,
            _ => return None,
        };
        if wins != chosen_when
            || !is_same_expr(self.unit, other, candidate)
            || !self.is_independent(candidate)
        {
            return None;
        }
        // A NaN that the test would choose is dropped, as it would be if its iteration had a thread to itself.
        Some(keep_extreme(build, op, current, candidate))
    }

    fn extreme_by_call(&self, build: Builder, callee: ExprId, arguments: &[ExprId]) -> Option<ExprId> {
        let (op, function) = (self.extreme_operator()?, &self.unit[self.unit.direct_callee(callee)?]);
        let name = if op == BinaryOp::MinOfNumbers { "fmin" } else { "fmax" };
        let is_extreme = function.attributes.library_builtin
            && matches!(function.symbol.name.strip_prefix(name), Some("" | "f"));
        match *arguments {
            [left, right] | [right, left]
                if is_extreme && self.is_read(left) && self.is_independent(right) =>
            {
                Some(keep_extreme(build, op, left, right))
            }
            _ => None,
        }
    }
}
