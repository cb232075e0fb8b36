//! What `simd` and `order(concurrent)` let the vectoriser assume.

use super::effects::ignores_memory;
use super::sharing::privatised;
use super::variables::{Variable, changed_place};
use crate::cir::{
    ClauseKind, Directive, ExprKind, Flag, Leaf, LoopHints, ReductionRole, Setting, Sharing, StmtKind, Unit,
};

pub fn hints(unit: &Unit, directive: &Directive) -> LoopHints {
    let constant = |setting| directive.setting(setting).and_then(|value| unit.constant(value));
    let is_promised = (directive.is(Leaf::Simd) || directive.has(Flag::Concurrent))
        && directive.condition().is_none()
        && constant(Setting::Safelen).is_none();
    let independent = is_promised && !reuses_storage(unit, directive);
    let width = constant(Setting::Simdlen)
        .map(|width| width as u32)
        .filter(|width| independent && width.is_power_of_two());
    LoopHints { independent, vector_width: width, ..LoopHints::default() }
}

/// Whether iterations take turns with some memory. OpenMP gives each lane its own, but LLVM would not.
fn reuses_storage(unit: &Unit, directive: &Directive) -> bool {
    let body = directive.body.expect("a loop has a body");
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
                (&ExprKind::Call(callee, _), _) => {
                    unit.direct_callee(callee).is_none_or(|callee| !ignores_memory(&unit[callee]))
                }
                (ExprKind::AddressOf(_), Some(variable)) => own.contains(&variable),
                (_, Some(written)) => !own.contains(&written),
                _ => false,
            }
        })
}
