//! `distribute`, `for`, `simd` and `sections`, alone or together.

use super::division::{Division, is_scan};
use super::lower::Lowering;
use super::private::CopyBack;
use super::reduction::Reduction;
use super::runtime::Routine;
use super::space::{Iteration, Space};
use super::work::Work;
use crate::cir::{
    Builder, CanonicalLoop, ClauseKind, Directive, ExprId, Flag, Leaf, LoopHints, Rewriter, Setting, Sharing,
    StmtId,
};
use crate::diagnostics::Result;
use crate::offload::Variable;
use crate::offload::loops::{run_once, value_at};
use crate::offload::uses::free_variables;
use crate::offload::variables::listed;

/// What a loop's body works on in place of the originals.
pub struct Copies<'c> {
    pub results: Vec<CopyBack>,
    pub linear: Vec<Linear>,
    pub reductions: &'c [Reduction],
}

/// A `linear` variable that is not a loop's own, as it is before any iteration.
pub struct Linear {
    variable: Variable,
    start: ExprId,
    step: ExprId,
}

impl<'u> Lowering<'u> {
    pub fn shared_loop(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let mut statements = Vec::new();
        let space = self.space(build, directive, &mut statements)?;
        let division = self.division(build, directive, &mut statements)?;
        let team_chunk = match directive.dist_schedule() {
            Some(chunk) => {
                Some(self.optional(chunk)?.map(|chunk| build.once(&mut statements, "chunk", chunk)))
            }
            None => None,
        };
        self.context.is_in_turn |= matches!(division, Division::InTurn(_));
        let linear = self.linear_starts(build, directive, &mut statements)?;
        let results = self.privatize(build, directive, &[], &mut statements)?;
        let reductions = self.begin_reductions(build, directive, &mut statements)?;
        let leaf = if directive.is(Leaf::Sections) { Leaf::Sections } else { Leaf::For };
        let exit = self.cancellation_exit(build, directive, leaf);
        statements.push(self.with_task_reductions(build, directive, |this| {
            let mut statements = Vec::new();
            let work = this.work(
                build,
                directive,
                &space,
                Copies { results, linear, reductions: &reductions },
                &mut statements,
            )?;
            statements.extend(this.reads_what_it_returns(directive).then(|| this.plain_barrier(build)));
            let shared = this.share(build, directive, &work, division, team_chunk);
            statements.push(this.with_doacross(build, &space, shared));
            Ok(build.block(statements))
        })?);
        statements.extend(exit);
        if !is_scan(directive) {
            statements.push(self.end_reductions(build, directive, &reductions));
        }
        if directive.is(leaf) && !directive.has(Flag::Nowait) || exit.is_some() {
            statements.push(self.barrier(build));
        }
        Ok(build.block(statements))
    }

    /// Whether a slow thread could read an original after the last iteration has written it.
    fn reads_what_it_returns(&self, directive: &Directive) -> bool {
        let named = |sharing| listed(self.unit, directive, sharing);
        let bounds = directive.loop_operands();
        let read: Vec<_> = named(Sharing::Firstprivate)
            .chain(bounds.flat_map(|bound| free_variables(self.unit, bound).into_keys()))
            .collect();
        (directive.is(Leaf::For) || directive.is(Leaf::Sections))
            && (named(Sharing::Lastprivate).any(|variable| read.contains(&variable))
                || directive.kinds().any(|kind| matches!(kind, ClauseKind::Linear(..))))
    }

    /// Reads the originals, which the last iteration may write while others have yet to start.
    pub fn linear_starts(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        statements: &mut Vec<StmtId>,
    ) -> Result<Vec<Linear>> {
        let mut all = Vec::new();
        for kind in directive.kinds() {
            let &ClauseKind::Linear(place, step) = kind else { continue };
            let variable = self.variable_of(&place.into())?;
            if directive.nest.iter().all(|each| Variable::of_loop(self.unit, each) != variable) {
                let start = build.once(statements, "start", self.expr(place)?);
                all.push(Linear { variable, start, step: build.once(statements, "step", self.expr(step)?) });
            }
        }
        Ok(all)
    }

    /// Expands the body, once the private copies are made.
    pub fn work<'w>(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        space: &'w Space,
        Copies { mut results, linear, reductions }: Copies,
        statements: &mut Vec<StmtId>,
    ) -> Result<Work<'w>> {
        let (unit, mut before, mut after, mut number) = (self.unit, Vec::new(), Vec::new(), None);
        let mut linear_loop_variables = Vec::new();
        for kind in directive.kinds() {
            let &ClauseKind::Linear(place, _) = kind else { continue };
            let (variable, original) = (self.variable_of(&place.into())?, self.expr(place)?);
            let Some(&Linear { start: lower, step: stride, .. }) =
                linear.iter().find(|each| each.variable == variable)
            else {
                linear_loop_variables.push((original, variable));
                continue;
            };
            let copy = self.make_private(build, directive, variable, statements)?;
            let number = *number
                .get_or_insert_with(|| build.variable(statements, "iteration", build.zero(space.index)));
            let shape =
                CanonicalLoop { variable: copy, lower, stride, descending: false, ..directive.nest[0] };
            before.push(build.set(copy, value_at(build, &shape, number)));
            results.push(CopyBack { original, copy });
        }
        let cursor = self.enter(build, directive, space, statements)?;
        results.extend(
            linear_loop_variables
                .into_iter()
                .map(|(original, variable)| CopyBack { original, copy: self.place_of(build, variable) }),
        );
        let depth = |setting| directive.setting(setting).and_then(|depth| unit.constant(depth));
        self.context.doacross = None;
        if depth(Setting::Ordered).is_some_and(|depth| depth > 0) && self.is_host() {
            // libomp aborts on a doacross loop of one thread in a host team.
            let has_partners = build.below(build.int(1), self.thread_and_count(build).1);
            let doacross = cursor.doacross(build.once(statements, "has_partners", has_partners));
            self.context.doacross = Some(
                doacross.ok_or_else(|| unit.unsupported(build.span, "a non-rectangular doacross loop"))?,
            );
        }
        if is_scan(directive) {
            self.context.scan = Some(self.scan(build, directive, reductions, &mut before, &mut after));
        }
        after.extend(
            self.has_ordered_regions(directive).then(|| self.kmpc(build, Routine::DispatchFini, &[])),
        );
        let mut body = self.body(directive)?;
        let hints = if self.side().is_gpu() {
            LoopHints::default()
        } else {
            crate::offload::vector::hints(unit, directive)
        };
        if !before.is_empty() || !after.is_empty() {
            let middle = if after.is_empty() { body } else { run_once(build, body) };
            body = build.block(before.into_iter().chain([middle]).chain(after));
        }
        let copies = results.iter().map(|result| self.copy(build, result.original, result.copy));
        let epilogue =
            (!results.is_empty()).then(|| build.block(std::iter::once(cursor.finish(build)).chain(copies)));
        let scale = space.inner_count(build, depth(Setting::Collapse).unwrap_or(1) as usize);
        Ok(Work { space, cursor, iteration: Iteration { body, hints, number }, epilogue, scale })
    }

    /// What stands in place of the `scan` directive, and around the body. The original holds the running result.
    fn scan(
        &self,
        build: Builder<'u>,
        directive: &Directive,
        reductions: &[Reduction],
        before: &mut Vec<StmtId>,
        after: &mut Vec<StmtId>,
    ) -> StmtId {
        let reset = build.block(reductions.iter().map(|each| self.reset(build, each)));
        let accumulate = build.block(
            reductions.iter().map(|each| self.combine_all(build, each, each.shared.begin, each.private)),
        );
        let fetch = build.block(reductions.iter().map(|each| {
            each.each(build, each.private, each.shared.begin, |private, shared| build.set(private, shared))
        }));
        if self.unit.any_directive(directive.statement(), |scan| scan.lists(Sharing::Exclusive)) {
            before.push(fetch);
            after.push(accumulate);
            return reset;
        }
        before.push(reset);
        build.block([accumulate, fetch])
    }

    fn with_doacross(&self, build: Builder<'u>, space: &Space, shared: StmtId) -> StmtId {
        let Some(doacross) = &self.context.doacross else { return shared };
        let mut statements = Vec::new();
        let bounds = [build.int(0), build.greater(space.total, build.int(1)), build.int(1)];
        let dimension = build.variable(
            &mut statements,
            "dimension",
            build.aggregate(self.record("kmp_dim", "lll"), bounds),
        );
        let [begin, end] = [
            self.kmpc(build, Routine::DoacrossInit, &[build.int(1), build.address_of(dimension)]),
            self.kmpc(build, Routine::DoacrossFini, &[]),
        ]
        .map(|call| build.when(doacross.has_partners, call));
        build.block(statements.into_iter().chain([begin, shared, end]))
    }
}
