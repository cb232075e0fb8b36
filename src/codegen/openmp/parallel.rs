//! `teams` and `parallel`.

use super::lower::{Lowering, Threads};
use super::runtime::Routine;
use crate::cir::{
    Builder, Directive, ExprId, FunctionId, Leaf, ReductionRole, Rewriter, Setting, Sharing, StmtId, StmtKind,
};
use crate::diagnostics::Result;
use crate::offload::effects::Effect;
use crate::offload::{Cores, Execution};

/// A loop of fewer iterations than this, with no loop or call in its body, is over before other cores could start.
const ITERATIONS_WORTH_A_FORK: u64 = 2048;

impl<'u> Lowering<'u> {
    /// The body of a construct between the making of its private copies and the end of its reductions.
    pub fn data_environment(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let mut statements = Vec::new();
        self.privatize(build, directive, &[], &mut statements)?;
        let reductions = self.begin_reductions(build, directive, &mut statements)?;
        let exit = self.cancellation_exit(build, directive, Leaf::Parallel);
        statements.push(self.with_task_reductions(build, directive, |this| this.body(directive))?);
        statements.extend(exit);
        statements.push(self.end_reductions(build, directive, &reductions));
        Ok(build.block(statements))
    }

    /// `body`, in a taskgroup if tasks may join the directive's reductions.
    pub fn with_task_reductions(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        body: impl FnOnce(&mut Self) -> Result<StmtId>,
    ) -> Result<StmtId> {
        let (mut statements, roles) = (Vec::new(), [ReductionRole::WithTasks]);
        if !super::reduction::reduction_items(directive, &roles).is_empty() {
            self.begin_taskgroup(build, directive, &roles, &mut statements)?;
        }
        statements.push(body(self)?);
        Ok(build.block(statements))
    }

    pub fn teams(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let execution = self.context.region.map(|region| &self.plan.regions[region].execution);
        self.context.cores = execution.map(|execution| execution.cores);
        let is_blind = self.context.cores == Some(Cores::AnyTeams);
        match execution {
            // libomp would make one team in any case.
            Some(_) if self.is_host() && is_blind => self.context.league = Some((build.int(0), build.int(1))),
            _ if self.is_host() => return self.fork_teams(build, directive),
            Some(execution) if !self.side().is_gpu() => {
                return self.teams_on_cores(build, directive, execution);
            }
            _ => {}
        }
        self.data_environment(build, directive)
    }

    fn fork_teams(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let mut statements = Vec::new();
        let mut teams = self.optional(directive.setting(Setting::NumTeams))?;
        let mut limit = self.optional(directive.setting(Setting::ThreadLimit))?;
        // Outside a parallel region, libomp takes a team's sleeping threads for the caller's partners: it counts
        // them, waits for them, and crashes on a task. So a team whose callees could tell has no others.
        if self.plan.calls.any_has(self.unit, directive.statement(), Effect::UsesCallersTeam) {
            limit = Some(limit.map_or(build.int(1), |limit| build.comma(limit, build.int(1))));
            let shares_work =
                self.unit.any_directive(directive.statement(), |inner| inner.is(Leaf::Distribute));
            teams = teams.or(shares_work.then(|| self.call(build, Routine::MaxThreads, &[])));
        }
        let mut teams = teams
            .map(|teams| build.once(&mut statements, "teams", build.convert(teams, self.unit.types.int())));
        if let Some(condition) = self.optional(directive.condition())? {
            teams = Some(build.once(
                &mut statements,
                "teams",
                build.select(condition, teams.unwrap_or(build.int(0)), build.int(1)),
            ));
        }
        let limit = limit.map(|limit| build.once(&mut statements, "limit", limit));
        // libomp forgets the team's number inside a serialised parallel region, so it is asked here.
        let mut inside = Vec::new();
        let [team, count] = [Routine::TeamNum, Routine::NumTeams]
            .map(|query| build.once(&mut inside, "team", self.call(build, query, &[])));
        (self.context.league, self.context.threads) = (Some((team, count)), Threads::One);
        let body = build.block(inside.into_iter().chain([self.data_environment(build, directive)?]));
        let (function, argument, _) = self.outline_region(build, "teams", body, &mut statements);
        if teams.or(limit).is_some() {
            statements.push(self.kmpc(
                build,
                Routine::PushNumTeams,
                &[teams, limit].map(|count| count.unwrap_or(build.int(0))),
            ));
        }
        statements.push(self.run(
            build,
            Routine::ForkTeams,
            &[self.location(build), build.int(1), build.function(function), argument],
        ));
        Ok(build.block(statements))
    }

    fn teams_on_cores(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        execution: &Execution,
    ) -> Result<StmtId> {
        let (mut statements, one_per_core, one) = (Vec::new(), build.int(0), build.int(1));
        let mut teams = match (self.optional(execution.teams)?, execution.cores) {
            (Some(teams), Cores::AnyTeams) => build.select(build.equal(teams, one), one, one_per_core),
            (Some(teams), _) => teams,
            (None, Cores::Threads) => one,
            (None, _) => one_per_core,
        };
        if let (Cores::AnyTeams, Some(trips)) = (execution.cores, self.optional(execution.trip_count)?)
            && self.has_short_iterations(directive)
        {
            teams = build.select(build.below(trips, build.size(ITERATIONS_WORTH_A_FORK)), one, teams);
        }

        let limit = self.optional(execution.thread_limit)?.unwrap_or(build.int(0));
        let numbers = ["team", "teams"].map(|name| build.new_var(name, self.unit.types.int()));
        self.context.league =
            Some((build.value(build.local(numbers[0])), build.value(build.local(numbers[1]))));
        let body = self.data_environment(build, directive)?;
        let (function, closure) = self.outline(build, "teams", &numbers, body);
        let argument = closure.argument(build, &mut statements);
        statements.push(self.run(
            build,
            Routine::RunTeams,
            &[build.function(function), argument, teams, limit],
        ));
        Ok(build.block(statements))
    }

    fn has_short_iterations(&self, teams: &Directive) -> bool {
        let (unit, body) = (self.unit, teams.body.expect("teams have a body"));
        let mut loops = 0;
        let has_inner_loop = unit.any_stmt(body, |kind| {
            loops += usize::from(matches!(kind, StmtKind::Omp(inner) if !inner.nest.is_empty()));
            loops > 1 || matches!(kind, StmtKind::Loop(_) | StmtKind::Goto(_))
        });
        !has_inner_loop && !unit.any_expr(body, |kind| matches!(kind, crate::cir::ExprKind::Call(..)))
    }

    pub fn parallel(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let mut statements = Vec::new();
        let (count, condition) =
            (self.optional(directive.setting(Setting::NumThreads))?, self.optional(directive.condition())?);
        let (cores, runs_on_block) =
            (self.context.cores.take(), std::mem::take(&mut self.context.block_is_free));
        let is_nested_on_gpu =
            self.side().is_gpu() && self.context.region.is_none() && self.context.threads == Threads::Block;
        let is_team_of_one = !self.is_host()
            && !self.side().is_gpu()
            && (cores == Some(Cores::AnyTeams) || cores == Some(Cores::Teams) && count.is_none());
        self.context.region = None;
        self.context.exits.clear();
        self.context.is_in_turn = false;
        if runs_on_block {
            self.context.threads = Threads::Block;
            let body = self.data_environment(build, directive)?;
            let region = self.bracketed(build, body, |this| {
                [Routine::BlockParallelBegin, Routine::BlockParallelEnd]
                    .map(|each| this.run(build, each, &[]))
            });
            self.whole_block.insert(region);
            return Ok(region);
        }
        if is_team_of_one || is_nested_on_gpu {
            statements.extend(
                [count, condition]
                    .into_iter()
                    .flatten()
                    .filter(|&operand| self.unit.has_effects(operand))
                    .map(|operand| build.eval(operand)),
            );
            // The cores are taken, so a region inside this one has none either.
            (self.context.threads, self.context.cores) = (Threads::One, cores);
            let body = self.data_environment(build, directive)?;

            statements.push(self.bracketed(build, body, |this| this.serialized(build)));
            return Ok(build.block(statements));
        }
        let count = count
            .map(|count| build.once(&mut statements, "threads", build.convert(count, self.unit.types.int())));
        let condition = condition.map(|condition| {
            build.once(&mut statements, "condition", build.convert(condition, self.unit.types.bool()))
        });
        self.context.threads = Threads::Unknown;
        let copied_in = self.copy_in(build, directive, &mut statements)?;
        let body = build.block(copied_in.into_iter().chain([self.data_environment(build, directive)?]));
        let (function, argument, words) = self.outline_region(build, "parallel", body, &mut statements);
        let binding = directive.setting(Setting::ProcBind);
        if !self.is_host() {
            let (condition, count, binding) = (
                condition.unwrap_or(build.int(1)),
                count.unwrap_or(build.int(-1)),
                binding.unwrap_or(build.int(-1)),
            );
            statements.push(self.kmpc(
                build,
                Routine::Parallel,
                &[condition, count, binding, build.function(function), build.null(), argument, words],
            ));
            return Ok(build.block(statements));
        }
        // `primary` is 5 to Clang, and `master` to libomp.
        let binding = binding
            .map(|binding| if self.unit.constant(binding) == Some(5) { build.int(2) } else { binding });
        // Not a serialised region: in a team, libomp would forget the team's number there, and may crash after.
        let alone = |condition| build.select(condition, count.unwrap_or(build.int(0)), build.int(1));
        let requests =
            [(Routine::PushNumThreads, condition.map(alone).or(count)), (Routine::PushProcBind, binding)];
        statements.extend(
            requests.into_iter().filter_map(|(routine, value)| Some(self.kmpc(build, routine, &[value?]))),
        );
        statements.push(self.run(
            build,
            Routine::ForkCall,
            &[self.location(build), build.int(1), build.function(function), argument],
        ));
        Ok(build.block(statements))
    }

    /// The calls before and after a parallel region that the encountering thread runs alone.
    pub fn serialized(&self, build: Builder) -> [StmtId; 2] {
        [Routine::SerializedParallel, Routine::EndSerializedParallel].map(|each| self.kmpc(build, each, &[]))
    }

    /// `body`, between two calls if it may ask the runtime where it is.
    fn bracketed(&self, build: Builder, body: StmtId, brackets: impl FnOnce(&Self) -> [StmtId; 2]) -> StmtId {
        if !self.needs_state(body) {
            return body;
        }
        let [begin, end] = brackets(self);
        build.block([begin, body, end])
    }

    /// A function of the form that a fork takes, its argument, and the words that the argument points to.
    fn outline_region(
        &mut self,
        build: Builder<'u>,
        role: &str,
        body: StmtId,
        statements: &mut Vec<StmtId>,
    ) -> (FunctionId, ExprId, ExprId) {
        let types = &self.unit.types;
        let thread_numbers =
            ["global_thread", "bound_thread"].map(|name| build.new_var(name, types.pointer_to(types.int())));
        let (function, closure) = self.outline(build, role, &thread_numbers, body);
        let words = build.size(types.size_of(closure.record).unwrap_or(0).div_ceil(8));
        (function, closure.argument(build, statements), words)
    }

    /// What each thread does to start with the primary thread's `copyin` variables.
    fn copy_in(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        before: &mut Vec<StmtId>,
    ) -> Result<Vec<StmtId>> {
        let mut statements = Vec::new();
        for item in directive.items(Sharing::Copyin) {
            let own = self.expr(item.place)?;
            let primary = build.once(before, "primary", build.address_of(own));
            statements.push(build.when(
                build.unequal(primary, build.address_of(own)),
                self.copy(build, own, build.deref(primary)),
            ));
        }
        statements.extend((!statements.is_empty()).then(|| self.barrier(build)));
        Ok(statements)
    }
}
