//! What `simd` and `order(concurrent)` let the vectoriser assume.

use super::effects::{ignores_memory, lasting_body};
use super::sharing::privatised;
use super::uses::changed_place;
use super::variables::Variable;
use crate::cir::{
    ClauseKind, Directive, ExprId, ExprKind, Flag, Leaf, LoopHints, ReductionRole, Setting, Sharing,
    StmtKind, Type, Unit, VarId,
};

/// How far calls are followed.
const CALL_DEPTH: u32 = 3;

pub fn hints(unit: &Unit, directive: &Directive) -> LoopHints {
    let constant = |setting| directive.setting(setting).and_then(|value| unit.constant(value));
    let is_promised =
        (directive.is(Leaf::Simd) || directive.has(Flag::Concurrent)) && constant(Setting::Safelen).is_none();
    let independent = is_promised && !reuses_storage(unit, directive);
    let width = constant(Setting::Simdlen)
        .map(|width| width as u32)
        .filter(|width| independent && width.is_power_of_two());
    let is_asked_for = is_promised && directive.is(Leaf::Simd) && !directive.has(Flag::Concurrent);
    LoopHints {
        vectorize: is_asked_for.then_some(true),
        independent,
        vector_width: width,
        ..LoopHints::default()
    }
}

/// Whether iterations take turns with some memory. OpenMP gives each lane its own, but LLVM would not.
fn reuses_storage(unit: &Unit, directive: &Directive) -> bool {
    let body = directive.statement();
    let is_in_memory = |variable: Variable| !unit.types.is_scalar(variable.ty(unit));
    let has_such_clause = directive.kinds().any(|kind| match kind {
        ClauseKind::Reduction(role, _, item) => {
            *role == ReductionRole::Scan
                || !item.sections.is_empty()
                || Variable::named_by(unit, item.place).is_none()
        }
        ClauseKind::Sharing(Sharing::ConditionalLastprivate, _) | ClauseKind::Allocate(..) => true,
        _ => false,
    });
    let mut own: Vec<_> = privatised(unit, directive).collect();
    let has_such_statement = unit.any_stmt(body, |kind| match kind {
        StmtKind::Declare(var, _) => {
            own.push(Variable::Local(*var));
            false
        }
        StmtKind::Omp(inner) => {
            own.extend(privatised(unit, inner));
            !inner.is(Leaf::Simd)
        }
        _ => false,
    });
    has_such_clause
        || has_such_statement
        || own.iter().copied().any(is_in_memory)
        || unit.any_expr(body, |kind| {
            match (kind, changed_place(kind).and_then(|place| Variable::named_by(unit, place))) {
                (&ExprKind::Call(callee, _), _) => has_storage_of_its_own(unit, callee, CALL_DEPTH),
                (ExprKind::AddressOf(_), Some(variable)) => own.contains(&variable),
                (_, Some(written)) => !own.contains(&written),
                _ => false,
            }
        })
}

/// Whether a callee may use memory that, once it is inlined, every iteration would share.
fn has_storage_of_its_own(unit: &Unit, callee: ExprId, depth: u32) -> bool {
    let Some(function) = unit.direct_callee(callee).map(|callee| &unit[callee]) else { return true };
    let Some(body) = lasting_body(function).filter(|_| depth > 0) else { return !ignores_memory(function) };
    let is_in_memory = |var: &VarId| !unit.types.is_scalar(unit[*var].ty);
    unit.types
        .signature(function.ty)
        .is_some_and(|signature| matches!(unit[signature.result], Type::Record(_)))
        || body.parameters.iter().any(is_in_memory)
        || unit.any_stmt(body.block, |kind| {
            matches!(kind, StmtKind::Omp(_)) || matches!(kind, StmtKind::Declare(var, _) if is_in_memory(var))
        })
        || unit.any_expr(body.block, |kind| match *kind {
            ExprKind::Call(inner, _) => has_storage_of_its_own(unit, inner, depth - 1),
            ExprKind::AddressOf(place) => {
                matches!(Variable::containing(unit, place), Some(Variable::Local(_)))
            }
            _ => changed_place(kind)
                .is_some_and(|place| matches!(Variable::named_by(unit, place), Some(Variable::Global(_)))),
        })
}
