//! The task that a target construct makes: `nowait`, `depend` and `in_reduction`.

use std::cell::LazyCell;

use super::forms::is_same_expr;
use super::items::{Base, root_of};
use super::mapping::is_resident;
use super::sharing::category_of;
use super::uses::{free_variables, variables_in_body};
use super::variables::Variable;
use crate::cir::{
    Builder, Category, Clause, ClauseKind, Directive, ExprId, ExprKind, Flag, Leaf, Map, ReductionRole,
    Rewriter, Setting, Sharing, StmtId, Unit,
};
use crate::diagnostics::Result;

/// The construct alone if it simply runs; else after a wait, or inside a task. A task with `nowait` is one
/// that a helper thread may run.
pub fn with_target_task(build: Builder, mut target: Directive) -> Result<StmtId> {
    let unit = build.unit;
    if target.is(Leaf::Target) && maps_through_unused_variable(unit, &target) {
        target.clauses.retain(|clause| !matches!(clause.kind, ClauseKind::Flag(Flag::Nowait)));
    }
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
        return Ok(build.directive(target));
    }
    if clauses.iter().all(|clause| matches!(clause.kind, ClauseKind::Depend(..))) {
        return Ok(build.block([
            build.directive(Directive::new(Leaf::Taskwait, clauses, None)),
            build.directive(target),
        ]));
    }
    let implied = |kind, reason| Clause::implied(kind, build.span, reason);
    if !clauses.iter().any(|clause| matches!(clause.kind, ClauseKind::Flag(Flag::Nowait))) {
        clauses
            .push(implied(ClauseKind::If(None, build.int(0)), "without nowait the target task is included"));
    }
    let mut statements = evaluate_operands(build, &mut target)?;
    let is_mapped = |variable| {
        target
            .maps()
            .any(|map| matches!(Base::of(unit, &map.item), Base::Variable(mapped) if mapped == variable))
            || target
                .maps()
                .any(|map| map.attached.and_then(|place| Variable::named_by(unit, place)) == Some(variable))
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
        let is_own = variable.is_artificial(unit) || variable.is_static_inside(&target);
        if (is_copied || is_value) && !is_reduced && !is_own {
            let kind = ClauseKind::Sharing(Sharing::Firstprivate, variable.place(build).into());
            clauses.push(implied(kind, "a target task takes the values that it is made with"));
        }
    }
    statements.push(build.directive(Directive::new(Leaf::Task, clauses, Some(construct))));
    Ok(build.block(statements))
}

/// Whether a region maps what a stored pointer leads to, and the program is free to change that pointer meanwhile.
fn maps_through_unused_variable(unit: &Unit, target: &Directive) -> bool {
    let used = LazyCell::new(|| variables_in_body(unit, target));
    target.has(Flag::Nowait) && target.maps().any(|map| {
        matches!(Base::of(unit, &map.item), Base::Pointer(place) if Variable::named_by(unit, place).is_none())
            && root_of(unit, &map.item).is_none_or(|root| !used.contains_key(&root))
    })
}

/// Evaluates the construct's settings, and what says where its items are, now, as the task may run later.
fn evaluate_operands(build: Builder, target: &mut Directive) -> Result<Vec<StmtId>> {
    let mut operands =
        Operands { build, statements: Vec::new(), condition: None, known: Vec::new(), iterators: Vec::new() };
    for clause in &mut target.clauses {
        match &mut clause.kind {
            ClauseKind::If(_, value) => {
                *value = build.once(&mut operands.statements, "condition", *value);
                operands.condition = Some(*value);
            }
            ClauseKind::Setting(Setting::Device, value) => {
                *value = build.once(&mut operands.statements, "device", *value)
            }
            _ => {}
        }
    }
    let is_region = target.is(Leaf::Target);
    for clause in &mut target.clauses {
        let ClauseKind::Map(map) = &mut clause.kind else { continue };
        operands.iterators = map.iterators.iter().map(|range| Variable::Local(range.variable)).collect();
        let ranges =
            map.iterators.iter_mut().flat_map(|range| [&mut range.begin, &mut range.end, &mut range.step]);
        let sections =
            map.item.sections.iter_mut().flat_map(|section| [&mut section.lower, &mut section.length]);
        for bound in ranges.chain(sections) {
            *bound =
                operands.copy(*bound).map_or_else(|| operands.expr(*bound), |copy| Ok(build.value(copy)))?;
        }
        // A region's items have to stay those of the variables that it uses.
        if !is_region {
            operands.fix_place(map)?;
        }
    }
    Ok(operands.statements)
}

/// Replaces what is read from memory by copies.
struct Operands<'u> {
    build: Builder<'u>,
    statements: Vec<StmtId>,
    /// A false `if` clause may guard the items from being evaluated.
    condition: Option<ExprId>,
    /// Each value and its copy, so that items of one struct stay alike.
    known: Vec<(ExprId, ExprId)>,
    iterators: Vec<Variable>,
}

impl Operands<'_> {
    /// The variable that holds the value, unless it is constant or depends on an iterator.
    fn copy(&mut self, value: ExprId) -> Option<ExprId> {
        let (build, unit) = (self.build, self.build.unit);
        if unit.constant(value).is_some()
            || free_variables(unit, value).keys().any(|used| self.iterators.contains(used))
        {
            return None;
        }
        if let Some(&(_, copy)) = self.known.iter().find(|&&(known, _)| is_same_expr(unit, known, value)) {
            return Some(copy);
        }
        let guarded =
            self.condition.map_or(value, |holds| build.select(holds, value, build.zero(unit[value].ty)));
        let copy = build.variable(&mut self.statements, "operand", guarded);
        self.known.push((value, copy));
        Some(copy)
    }

    fn fix_place(&mut self, map: &mut Map) -> Result<()> {
        let (build, unit) = (self.build, self.build.unit);
        if let Base::Pointer(pointer) = Base::of(unit, &map.item) {
            map.attached = Some(self.expr(pointer)?);
            if pointer == map.item.place
                && let Some(copy) = self.copy(build.value(pointer))
            {
                map.item.place = copy;
                return Ok(());
            }
        }
        map.item.place = self.expr(map.item.place)?;
        Ok(())
    }
}

impl<'u> Rewriter<'u> for Operands<'u> {
    fn unit(&self) -> &'u Unit {
        self.build.unit
    }

    fn expr(&mut self, expr: ExprId) -> Result<ExprId> {
        match self.build.unit[expr].kind {
            ExprKind::Load { .. } | ExprKind::Call(..) if let Some(copy) = self.copy(expr) => {
                Ok(self.build.value(copy))
            }
            _ => self.expr_children(expr),
        }
    }
}
