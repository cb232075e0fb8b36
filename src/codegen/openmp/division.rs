//! Which schedule a loop construct gets, and the code that gives each team and thread its ranges.

use super::lower::{Lowering, Threads};
use super::runtime::Routine;
use super::schedule::{Member, Range};
use super::work::Work;
use crate::cir::{Builder, Directive, ExprId, Leaf, ReductionRole, ScheduleKind, Setting, Sharing, StmtId};
use crate::diagnostics::Result;
use crate::offload::sharing::privatised;

/// How a team's threads share iterations.
#[derive(Clone, Copy)]
pub enum Division {
    Alone,
    Blocks,
    Strided,
    Chunks(ExprId),
    Dispatched(ScheduleKind, Option<ExprId>),
    InTurn(Option<ExprId>),
}

impl<'u> Lowering<'u> {
    pub fn division(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        statements: &mut Vec<StmtId>,
    ) -> Result<Division> {
        let (kind, chunk) = directive.schedule().unzip();
        let chunk = self.optional(chunk.flatten())?;
        let chunk =
            chunk.map(|chunk| build.once(statements, "chunk", build.convert(chunk, self.unit.types.long())));
        let (is_gpu, ordered) = (
            self.side().is_gpu(),
            directive.setting(Setting::Ordered).and_then(|depth| self.unit.constant(depth)),
        );
        let is_sequential = is_sequential(directive);
        // A callee's `ordered` would wait for libomp's schedule, which such a loop does not use.
        let calls_out = || self.plan.calls.may_use_directives(self.unit, directive.statement());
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

    pub fn share(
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

    pub fn has_ordered_regions(&self, directive: &Directive) -> bool {
        let is_plain =
            directive.setting(Setting::Ordered).is_some_and(|depth| self.unit.constant(depth) == Some(0));
        is_plain && self.is_host() && !is_sequential(directive)
    }
}

pub fn is_scan(directive: &Directive) -> bool {
    directive.reductions(&[ReductionRole::Scan]).next().is_some()
}

/// Whether the iterations share the original variables, and so have to run in order.
fn is_sequential(directive: &Directive) -> bool {
    is_scan(directive) || directive.lists(Sharing::ConditionalLastprivate)
}
