//! The task that a target construct makes: `nowait`, `depend` and `in_reduction`.

use super::items::{Base, root_of};
use super::mapping::is_resident;
use super::sharing::category_of;
use super::uses::free_variables;
use crate::cir::{
    Builder, Category, Clause, ClauseKind, Directive, Flag, Leaf, ReductionRole, Setting, Sharing, StmtId,
};

/// The construct alone if it simply runs; else after a wait, or inside a task. A task with `nowait` is one
/// that a helper thread may run.
pub fn with_target_task(build: Builder, mut target: Directive) -> StmtId {
    let unit = build.unit;
    let reduced = target.reductions(&[ReductionRole::Participant]);
    let reduced: Vec<_> = reduced.filter_map(|(_, item)| root_of(unit, item)).collect();
    let is_for_task = |clause: &Clause| {
        matches!(
            clause.kind,
            ClauseKind::Flag(Flag::Nowait) | ClauseKind::Depend(..) | ClauseKind::Reduction(..)
        )
    };
    let (mut clauses, rest): (Vec<_>, Vec<_>) = target.clauses.into_iter().partition(is_for_task);
    target.clauses = rest;
    if clauses.is_empty() {
        return build.directive(target);
    }
    if clauses.iter().all(|clause| matches!(clause.kind, ClauseKind::Depend(..))) {
        return build.block([
            build.directive(Directive::new(Leaf::Taskwait, clauses, None)),
            build.directive(target),
        ]);
    }
    let implied = |kind, reason| Clause::implied(kind, build.span, reason);
    if !clauses.iter().any(|clause| matches!(clause.kind, ClauseKind::Flag(Flag::Nowait))) {
        clauses
            .push(implied(ClauseKind::If(None, build.int(0)), "without nowait the target task is included"));
    }
    let mut statements = evaluate_operands(build, &mut target);
    let is_mapped = |variable| {
        target
            .maps()
            .any(|map| matches!(Base::of(unit, &map.item), Base::Variable(mapped) if mapped == variable))
            || target
                .items(Sharing::HasDeviceAddr)
                .any(|item| matches!(Base::of(unit, item), Base::Variable(named) if named == variable))
    };
    let construct = build.directive(target.clone());
    for variable in free_variables(unit, construct).into_keys() {
        let is_copied = target.items(Sharing::Firstprivate).any(|item| root_of(unit, item) == Some(variable));
        let is_reduced = reduced.contains(&variable);
        let is_value = category_of(unit, variable) != Category::Aggregate
            && !is_mapped(variable)
            && !is_resident(unit, variable);
        let is_own = variable.is_artificial(unit) || variable.is_static_inside(unit, build.span);
        if (is_copied || is_value) && !is_reduced && !is_own {
            let kind = ClauseKind::Sharing(Sharing::Firstprivate, variable.place(build).into());
            clauses.push(implied(kind, "a target task takes the values that it is made with"));
        }
    }
    statements.push(build.directive(Directive::new(Leaf::Task, clauses, Some(construct))));
    build.block(statements)
}

/// Evaluates the construct's bounds and settings now, as the task may run later.
fn evaluate_operands(build: Builder, target: &mut Directive) -> Vec<StmtId> {
    let mut statements = Vec::new();
    for clause in &mut target.clauses {
        match &mut clause.kind {
            ClauseKind::If(_, value) | ClauseKind::Setting(Setting::Device, value) => {
                *value = build.once(&mut statements, "operand", *value)
            }
            ClauseKind::Map(map) if map.iterators.is_empty() => {
                for section in &mut map.item.sections {
                    section.lower = build.once(&mut statements, "lower", section.lower);
                    section.length = build.once(&mut statements, "length", section.length);
                }
            }
            _ => {}
        }
    }
    statements
}
