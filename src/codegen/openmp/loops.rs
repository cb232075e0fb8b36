//! `distribute`, `for`, `simd` and `sections`, alone or together.

use super::lower::{Lowering, Threads};
use super::private::CopyBack;
use super::reduction::Reduction;
use super::runtime::Routine;
use super::schedule::{Member, Range};
use super::space::{Cursor, Iteration, Space};
use crate::cir::{
    Builder, ClauseKind, Directive, ExprId, Flag, Leaf, LoopHints, ReductionRole, Rewriter, ScheduleKind,
    Setting, Sharing, StmtId, StmtKind,
};
use crate::diagnostics::Result;
use crate::offload::Variable;
use crate::offload::loops::run_once;
use crate::offload::sharing::privatised;
use crate::offload::variables::free_variables;

/// A loop construct's iterations, ready to be shared out.
pub struct Work<'w> {
    space: &'w Space,
    cursor: Cursor,
    iteration: Iteration,
    /// What the thread that runs the last iteration then does.
    epilogue: Option<StmtId>,
    /// The iterations in each unit of a schedule: a doacross loop's inner loops are not shared out.
    scale: ExprId,
}

impl Work<'_> {
    pub fn run(&self, build: Builder, range: Range) -> StmtId {
        let [begin, end] = [range.begin, range.end].map(|bound| build.times(bound, self.scale));
        let is_last = build.and(build.below(begin, end), build.equal(end, self.space.total));
        let epilogue = self.epilogue.map(|epilogue| build.when(is_last, epilogue));
        build
            .block(std::iter::once(self.cursor.run_range(build, begin, end, &self.iteration)).chain(epilogue))
    }

    fn run_strided(&self, build: Builder, range: Range, member: Member) -> StmtId {
        let iterations = range.strided(build, member, self.space.is_small(build.unit), |number| {
            self.cursor.run_one(build, number, &self.iteration)
        });
        let is_last = build.and(build.equal(range.end, self.space.total), range.ends_with(build, member));
        build.block(
            std::iter::once(iterations).chain(self.epilogue.map(|epilogue| build.when(is_last, epilogue))),
        )
    }
}

/// How a team's threads share iterations.
#[derive(Clone, Copy)]
enum Division {
    Alone,
    Blocks,
    Strided,
    Chunks(ExprId),
    Dispatched(ScheduleKind, Option<ExprId>),
    InTurn(Option<ExprId>),
}

impl<'u> Lowering<'u> {
    pub fn shared_loop(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let mut statements = Vec::new();
        let space = self.space(build, directive, &mut statements)?;
        let division = self.division(build, directive, &mut statements)?;
        let team_chunk = directive
            .kinds()
            .find_map(|kind| if let ClauseKind::DistSchedule(chunk) = kind { Some(*chunk) } else { None });
        let team_chunk = team_chunk
            .map(|chunk| self.optional(chunk))
            .transpose()?
            .map(|chunk| chunk.map(|chunk| build.once(&mut statements, "chunk", chunk)));
        self.context.is_in_turn |= matches!(division, Division::InTurn(_));
        let results = self.privatize(build, directive, &[], &mut statements)?;
        let reductions = self.begin_reductions(build, directive, &mut statements)?;
        let leaf = if directive.is(Leaf::Sections) { Leaf::Sections } else { Leaf::For };
        let exit = self.cancellation_exit(build, directive, leaf);
        statements.push(self.with_task_reductions(build, directive, |this| {
            let mut statements = Vec::new();
            let work = this.work(build, directive, &space, results, &reductions, &mut statements)?;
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
        let named =
            |sharing| directive.items(sharing).filter_map(|item| Variable::named_by(self.unit, item.place));
        let bounds = directive.nest.iter().flat_map(|each| [each.lower, each.bound, each.stride]);
        let read: Vec<_> = named(Sharing::Firstprivate)
            .chain(bounds.flat_map(|bound| free_variables(self.unit, bound).into_keys()))
            .collect();
        (directive.is(Leaf::For) || directive.is(Leaf::Sections))
            && (named(Sharing::Lastprivate).any(|variable| read.contains(&variable))
                || directive.kinds().any(|kind| matches!(kind, ClauseKind::Linear(..))))
    }

    fn division(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        statements: &mut Vec<StmtId>,
    ) -> Result<Division> {
        let schedule = directive.kinds().find_map(|kind| {
            if let ClauseKind::Schedule(kind, chunk, _) = kind { Some((*kind, *chunk)) } else { None }
        });
        let (kind, chunk) =
            (schedule.map(|(kind, _)| kind), self.optional(schedule.and_then(|(_, chunk)| chunk))?);
        let chunk =
            chunk.map(|chunk| build.once(statements, "chunk", build.convert(chunk, self.unit.types.long())));
        let (is_gpu, ordered) = (
            self.side().is_gpu(),
            directive.setting(Setting::Ordered).and_then(|depth| self.unit.constant(depth)),
        );
        // These share the original variables, and so run in order.
        let is_sequential =
            is_scan(directive) || directive.items(Sharing::ConditionalLastprivate).next().is_some();
        // A callee's `ordered` would wait for libomp's schedule, which such a loop does not use.
        let calls_out =
            || directive.body.is_some_and(|body| self.plan.calls.may_use_directives(self.unit, body));
        if is_sequential && ordered == Some(0) && self.is_host() && calls_out() {
            let what = "an ordered loop with a conditional lastprivate, and a call that may have directives,";
            return Err(self.unit.unsupported(build.span, what));
        }
        for item in directive.items(Sharing::ConditionalLastprivate) {
            let variable = self.variable_of(item)?;
            if privatised(self.unit, directive).filter(|&each| each == variable).count() > 1 {
                let what = "a conditional lastprivate that is also firstprivate or a loop's variable";
                return Err(self.unit.unsupported(self.unit[item.place].span, what));
            }
        }
        Ok(match kind {
            _ if !directive.is(Leaf::For) && !directive.is(Leaf::Sections)
                || self.context.threads == Threads::One =>
            {
                Division::Alone
            }
            _ if is_sequential || ordered.is_some() && !self.is_host() => Division::InTurn(chunk),
            _ if ordered == Some(0) => Division::Dispatched(kind.unwrap_or(ScheduleKind::Static), chunk),
            Some(ScheduleKind::Static) if chunk.is_none() => Division::Blocks,
            // On a GPU, taking chunks in turn balances the load as well as asking for them would.
            Some(kind @ (ScheduleKind::Dynamic | ScheduleKind::Guided | ScheduleKind::Runtime))
                if !is_gpu =>
            {
                Division::Dispatched(kind, chunk)
            }
            Some(ScheduleKind::Runtime) => {
                let [kind, chunk] =
                    ["kind", "chunk"].map(|name| build.variable(statements, name, build.int(0)));
                statements.push(self.run(
                    build,
                    Routine::GetSchedule,
                    &[build.address_of(kind), build.address_of(chunk)],
                ));
                Division::Chunks(build.value(chunk))
            }
            _ => match chunk {
                Some(chunk) if !is_gpu || self.unit.constant(chunk) != Some(1) => Division::Chunks(chunk),
                _ if is_gpu => Division::Strided,
                _ => Division::Blocks,
            },
        })
    }

    fn share(
        &self,
        build: Builder<'u>,
        directive: &Directive,
        work: &Work,
        division: Division,
        team_chunk: Option<Option<ExprId>>,
    ) -> StmtId {
        let (mut statements, index, unit) = (Vec::new(), work.space.index, self.unit);
        let units = build.over(work.space.total, build.greater(work.scale, build.int(1)));
        let whole = Range {
            begin: build.zero(index),
            end: if unit.constant(work.scale) == Some(1) {
                units
            } else {
                build.once(&mut statements, "units", units)
            },
        };
        let alone = (build.int(0), build.int(1));
        let thread = if matches!(division, Division::Alone | Division::Dispatched(..)) {
            alone
        } else {
            self.thread_and_count(build)
        };
        let thread = Member::new(build, thread, &mut statements);
        let team = Member::new(
            build,
            if directive.is(Leaf::Distribute) { self.team_and_count(build) } else { alone },
            &mut statements,
        );
        let within_team = |range: Range| match division {
            Division::Alone => work.run(build, range),
            Division::Blocks => {
                let mut statements = Vec::new();
                let share = range.block(build, thread, &mut statements);
                build.block(statements.into_iter().chain([work.run(build, share)]))
            }
            Division::Strided => work.run_strided(build, range, thread),
            Division::Chunks(chunk) => {
                range.round_robin(build, thread, chunk, |chunk, _| work.run(build, chunk))
            }
            Division::Dispatched(kind, chunk) => {
                self.dispatched(build, range, (kind, chunk), self.has_ordered_regions(directive), |chunk| {
                    work.run(build, chunk)
                })
            }
            Division::InTurn(chunk) => {
                self.in_turn(build, range, thread, chunk, |chunk| work.run(build, chunk))
            }
        };
        let shared = match (team_chunk, division) {
            _ if team.is_alone(build) && team_chunk.flatten().is_none() => within_team(whole),
            (None, Division::Strided | Division::Alone) if self.side().is_gpu() => {
                let [team_number, teams] = [team.number, team.of].map(|each| build.convert(each, index));
                let in_grid = (
                    build.plus(build.times(team_number, thread.of), thread.number),
                    build.times(teams, thread.of),
                );
                let in_grid = Member::new(build, in_grid, &mut statements);
                work.run_strided(build, whole, in_grid)
            }
            (Some(Some(chunk)), _) => whole.round_robin(build, team, chunk, |chunk, _| within_team(chunk)),
            _ => within_team(whole.block(build, team, &mut statements)),
        };
        build.block(statements.into_iter().chain([shared]))
    }

    fn has_ordered_regions(&self, directive: &Directive) -> bool {
        let is_plain =
            directive.setting(Setting::Ordered).is_some_and(|depth| self.unit.constant(depth) == Some(0));
        is_plain
            && self.is_host()
            && !is_scan(directive)
            && directive.items(Sharing::ConditionalLastprivate).next().is_none()
    }

    /// Expands the body, once the private copies are made.
    pub fn work<'w>(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        space: &'w Space,
        mut results: Vec<CopyBack>,
        reductions: &[Reduction],
        statements: &mut Vec<StmtId>,
    ) -> Result<Work<'w>> {
        let (unit, mut before, mut after, mut number) = (self.unit, Vec::new(), Vec::new(), None);
        let mut linear_loop_variables = Vec::new();
        for kind in directive.kinds() {
            let &ClauseKind::Linear(place, step) = kind else { continue };
            let (variable, original) = (self.variable_of(&place.into())?, self.expr(place)?);
            if directive.nest.iter().any(|each| Variable::named_by(unit, each.variable) == Some(variable)) {
                linear_loop_variables.push((original, variable));
                continue;
            }
            let (lower, stride) =
                (build.once(statements, "start", original), build.once(statements, "step", self.expr(step)?));
            let copy = self.make_private(build, directive, variable, statements)?;
            let number = *number
                .get_or_insert_with(|| build.variable(statements, "iteration", build.zero(space.index)));
            let shape = crate::cir::CanonicalLoop {
                variable: copy,
                lower,
                stride,
                descending: false,
                ..directive.nest[0]
            };
            before.push(build.set(copy, crate::offload::loops::value_at(build, &shape, number)));
            results.push(CopyBack { original, copy });
        }
        let cursor = self.enter(build, directive, space, statements)?;
        results.extend(
            linear_loop_variables
                .into_iter()
                .map(|(original, variable)| CopyBack { original, copy: self.place_of(build, variable) }),
        );
        let depth = |setting| directive.setting(setting).and_then(|depth| unit.constant(depth));
        let is_doacross = depth(Setting::Ordered).is_some_and(|depth| depth > 0) && self.is_host();
        self.context.doacross = None;
        if is_doacross {
            self.context.doacross = Some(
                cursor
                    .doacross()
                    .ok_or_else(|| unit.unsupported(build.span, "a non-rectangular doacross loop"))?,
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
        let is_exclusive = |kind: &StmtKind| matches!(kind, StmtKind::Omp(scan) if scan.items(Sharing::Exclusive).next().is_some());
        if directive.body.is_some_and(|body| self.unit.any_stmt(body, is_exclusive)) {
            before.push(fetch);
            after.push(accumulate);
            return reset;
        }
        before.push(reset);
        build.block([accumulate, fetch])
    }

    fn with_doacross(&self, build: Builder<'u>, space: &Space, shared: StmtId) -> StmtId {
        if self.context.doacross.is_none() {
            return shared;
        }
        let mut statements = Vec::new();
        let bounds = [build.int(0), build.greater(space.total, build.int(1)), build.int(1)];
        let dimension = build.variable(
            &mut statements,
            "dimension",
            build.aggregate(self.record("kmp_dim", "lll"), bounds),
        );
        statements.push(self.kmpc(
            build,
            Routine::DoacrossInit,
            &[build.int(1), build.address_of(dimension)],
        ));
        build.block(statements.into_iter().chain([shared, self.kmpc(build, Routine::DoacrossFini, &[])]))
    }
}

fn is_scan(directive: &Directive) -> bool {
    directive.kinds().any(|kind| matches!(kind, ClauseKind::Reduction(ReductionRole::Scan, ..)))
}
