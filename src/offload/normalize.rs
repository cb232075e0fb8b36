//! Puts each directive in the form that code generation reads: one construct, with its loops taken out of
//! its body, and with a clause for everything that the specification implies.

use super::effects::CallGraph;
use super::forms::sole_statement;
use super::loops::{final_values, take_nest};
use super::sharing::{Scopes, names};
use super::split::{shares_a_loop, split};
use super::variables::{Variable, listed};
use super::{accumulate, deferred, mapping, transform};
use crate::cir::{
    Binding, Builder, CanonicalLoop, Clause, ClauseKind, Directive, ExprId, ExprKind, Flag, Leaf, Rewriter,
    ScheduleKind, Setting, Sharing, Span, StmtId, StmtKind, Unit,
};
use crate::diagnostics::Result;

pub fn normalize(unit: &Unit, calls: &CallGraph, body: StmtId) -> Result<StmtId> {
    Normalizer { unit, calls, scopes: Scopes::default(), before_launch: Vec::new() }.stmt(body)
}

struct Normalizer<'u> {
    unit: &'u Unit,
    calls: &'u CallGraph,
    scopes: Scopes,
    /// Values that the host works out for the enclosing target region.
    before_launch: Vec<StmtId>,
}

impl<'u> Rewriter<'u> for Normalizer<'u> {
    fn unit(&self) -> &'u Unit {
        self.unit
    }

    fn stmt(&mut self, stmt: StmtId) -> Result<StmtId> {
        let span = self.unit[stmt].span;
        match &self.unit[stmt].kind {
            StmtKind::Omp(directive) if transform::is_transformation(directive.leaf()) => {
                self.stmt(transform::apply_alone(self.unit, directive, span)?)
            }
            StmtKind::Omp(directive) => self.directive(Directive::clone(directive), span),
            StmtKind::Declare(var, _) | StmtKind::Alias(var, _) => {
                self.scopes.depths.insert(*var, self.scopes.directives.len());
                self.stmt_children(stmt)
            }
            _ => self.stmt_children(stmt),
        }
    }
}

impl<'u> Normalizer<'u> {
    fn directive(&mut self, mut whole: Directive, span: Span) -> Result<StmtId> {
        let (unit, build) = (self.unit, self.unit.at(span));
        if whole.is(Leaf::Sections) {
            sections_as_loop(build, &mut whole);
        } else if whole.leaves.iter().any(|&leaf| shares_a_loop(leaf) || leaf == Leaf::Loop) {
            self.take_loops(&mut whole, span)?;
        }
        accumulate::allow_reordering(unit, &mut whole)?;
        settle_simd_condition(build, &mut whole);
        let before = evaluate_before(build, &mut whole);
        let nested = self.nest(&mut split(unit, whole).into_iter(), build)?.expect("a directive has a leaf");
        Ok(preceded_by(build, before, nested))
    }

    fn nest(
        &mut self,
        parts: &mut std::vec::IntoIter<Directive>,
        build: Builder<'u>,
    ) -> Result<Option<StmtId>> {
        let (unit, Some(mut part)) = (self.unit, parts.next()) else { return Ok(None) };
        let is_target = part.is(Leaf::Target);
        let outer_values = is_target.then(|| std::mem::take(&mut self.before_launch));
        if is_target
            || part.is(Leaf::Teams)
                && self.scopes.directives.last().is_some_and(|outer| outer.is(Leaf::Target))
        {
            self.evaluate_counts_on_host(build, &mut part);
        }
        self.scopes.directives.push(part.clone());
        let body = match part.body {
            Some(body) => self.stmt(body).map(Some),
            None => self.nest(parts, build),
        };
        self.scopes.directives.pop();
        part.body = body?;
        self.scopes.add_implicit_clauses(unit, &mut part);
        if !part.leaf().addresses_a_device() {
            return Ok(Some(build.directive(part)));
        }
        let before =
            outer_values.map(|outer| std::mem::replace(&mut self.before_launch, outer)).unwrap_or_default();
        mapping::complete(build, &mut part)?;
        Ok(Some(preceded_by(build, before, deferred::with_target_task(build, part)?)))
    }

    /// A launch needs the numbers of teams and threads before the device runs.
    fn evaluate_counts_on_host(&mut self, build: Builder, directive: &mut Directive) {
        let is_teams = directive.is(Leaf::Teams);
        for clause in &mut directive.clauses {
            if let (true, ClauseKind::If(_, condition)) = (is_teams, &mut clause.kind) {
                *condition = build.once(
                    &mut self.before_launch,
                    "if",
                    build.convert(*condition, self.unit.types.bool()),
                );
            }
            if let ClauseKind::Setting(setting @ (Setting::NumTeams | Setting::ThreadLimit), count) =
                &mut clause.kind
            {
                *count = build.once(
                    &mut self.before_launch,
                    setting.keyword(),
                    build.convert(*count, self.unit.types.int()),
                );
            }
        }
    }

    fn take_loops(&mut self, whole: &mut Directive, span: Span) -> Result<()> {
        let unit = self.unit;
        let count = |setting| whole.setting(setting).and_then(|count| unit.constant(count)).unwrap_or(1);
        let depth = count(Setting::Collapse).max(count(Setting::Ordered)) as usize;
        let nest = take_nest(unit, whole.statement(), depth)?;
        let keeps_final_values = whole.is(Leaf::Simd) || whole.is(Leaf::Loop);
        for each in nest.loops.iter().filter(|each| keeps_final_values && !each.declares_variable) {
            let variable = Variable::of_loop(unit, each);
            if !names(unit, whole, variable) {
                let kind = ClauseKind::Sharing(Sharing::Lastprivate, each.variable.into());
                whole.clauses.push(Clause::implied(kind, span, "it is the loop's variable"));
            }
        }
        // The variable of a transformed loop is otherwise never set.
        let (build, last): (_, Vec<_>) = (unit.at(span), listed(unit, whole, Sharing::Lastprivate).collect());
        let is_shared_out =
            |variable| nest.loops.iter().any(|each| Variable::of_loop(unit, each) == variable);
        let replaced = final_values(build, &nest.affected, |each| {
            last.contains(&Variable::of_loop(unit, each)) && !is_shared_out(Variable::of_loop(unit, each))
        });
        whole.body = Some(replaced.map_or(nest.body, |replaced| build.block([replaced, nest.body])));
        whole.nest = nest.loops;
        if whole.is(Leaf::Loop) {
            self.bind_loop(whole, span);
        }
        Ok(())
    }

    /// Replaces `loop` by the constructs that share its iterations among the threads that it binds to.
    fn bind_loop(&self, whole: &mut Directive, span: Span) {
        whole.leaves.pop();
        let mut constructs = self.scopes.directives.iter().filter(|each| !each.is_allocation());
        let enclosing = whole.leaves.last().copied().or(constructs.next_back().map(Directive::leaf));
        let binding = whole.binding().unwrap_or(match enclosing {
            Some(Leaf::Teams) => Binding::Teams,
            Some(Leaf::Parallel) => Binding::Parallel,
            _ => Binding::Thread,
        });
        let body = whole.statement();
        let needs_threads = self.calls.may_use_directives(self.unit, body)
            || self.unit.any_directive(body, |inner| inner.binding() == Some(Binding::Parallel));
        whole.leaves.extend(match binding {
            Binding::Teams if needs_threads => &[Leaf::Distribute][..],
            Binding::Teams => &[Leaf::Distribute, Leaf::Parallel, Leaf::For],
            Binding::Parallel => &[Leaf::For],
            Binding::Thread => &[Leaf::Simd],
        });
        let rule = "the iterations of a loop construct are independent";
        whole.clauses.push(Clause::implied(ClauseKind::Flag(Flag::Concurrent), span, rule));
    }
}

/// Evaluates, before a combined directive, a condition that several leaves use, and settings that a device could not.
fn evaluate_before(build: Builder, whole: &mut Directive) -> Vec<StmtId> {
    let (unit, mut before) = (build.unit, Vec::new());
    let (is_combined, is_target) = (whole.leaves.len() > 1, whole.is(Leaf::Target));
    let reads_memory = |value| {
        unit.any_expr(value, |kind| match *kind {
            ExprKind::Load { place, .. } => !matches!(unit[place].kind, ExprKind::Local(_)),
            _ => false,
        })
    };
    for clause in whole.clauses.iter_mut().filter(|_| is_combined) {
        let (name, value) = match &mut clause.kind {
            ClauseKind::If(None, value) => ("condition", value),
            _ if !is_target => continue,
            ClauseKind::If(Some(Leaf::Parallel), value) => ("condition", value),
            ClauseKind::Setting(Setting::NumThreads, value) => ("num_threads", value),
            ClauseKind::Schedule(_, Some(value), _) | ClauseKind::DistSchedule(Some(value)) => {
                ("chunk", value)
            }
            ClauseKind::Linear(_, value) => ("step", value),
            _ => continue,
        };
        // A pointer would be translated on its way to the device.
        let is_pointer = unit.types.pointee(unit[*value].ty).is_some();
        if unit.has_effects(*value) || is_target && (is_pointer || reads_memory(*value)) {
            *value = build.once(
                &mut before,
                name,
                if is_pointer { build.convert(*value, unit.types.bool()) } else { *value },
            );
        }
    }
    before
}

/// Where a condition may turn `simd` off, the iterations may depend on each other.
fn settle_simd_condition(build: Builder, whole: &mut Directive) {
    let may_be_false = |kind: &ClauseKind| matches!(*kind, ClauseKind::If(None | Some(Leaf::Simd), condition) if build.unit.constant(condition).is_none_or(|value| value == 0));
    if whole.is(Leaf::Simd) && whole.kinds().any(may_be_false) {
        let kind = ClauseKind::Setting(Setting::Safelen, build.int(1));
        whole.clauses.push(Clause::implied(kind, build.span, "the if clause may be false"));
    }
    whole.clauses.retain(|clause| !matches!(clause.kind, ClauseKind::If(Some(Leaf::Simd), _)));
}

fn preceded_by(build: Builder, before: Vec<StmtId>, last: StmtId) -> StmtId {
    if before.is_empty() { last } else { build.block(before.into_iter().chain([last])) }
}

/// `sections` is a loop over their numbers.
fn sections_as_loop(build: Builder, whole: &mut Directive) {
    let unit = build.unit;
    let body = sole_statement(unit, whole.statement());
    let statements =
        if let StmtKind::Block(statements) = &unit[body].kind { statements.clone() } else { vec![body] };
    let mut sections: Vec<Vec<StmtId>> = Vec::new();
    for stmt in statements {
        match (&unit[stmt].kind, sections.last_mut()) {
            (StmtKind::Omp(section), _) if section.is(Leaf::Section) => {
                sections.push(section.body.into_iter().collect())
            }
            (_, Some(current)) => current.push(stmt),
            (_, None) => sections.push(vec![stmt]),
        }
    }
    let (variable, count): (ExprId, _) =
        (build.local(build.new_var("section", unit.types.int())), sections.len() as i128);
    let arms = sections.into_iter().zip(0..).flat_map(|(section, number)| {
        [build.stmt(StmtKind::Case(number, number)), build.block(section), build.stmt(StmtKind::Break)]
    });
    whole.body = Some(build.stmt(StmtKind::Switch(build.value(variable), build.block(arms))));
    whole.nest = vec![CanonicalLoop {
        variable,
        declares_variable: true,
        lower: build.int(0),
        bound: build.int(count),
        stride: build.int(1),
        descending: false,
        inclusive: false,
        until_equal: false,
    }];
    let kind = ClauseKind::Schedule(ScheduleKind::Dynamic, None, false);
    whole.clauses.push(Clause::implied(kind, build.span, "each section goes to a free thread"));
}
