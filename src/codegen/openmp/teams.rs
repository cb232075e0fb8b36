//! `teams`.

use super::lower::{Lowering, Threads};
use super::runtime::Routine;
use crate::cir::{Builder, Directive, ExprId, ExprKind, Leaf, Setting, StmtId, StmtKind};
use crate::diagnostics::Result;
use crate::offload::effects::Effect;
use crate::offload::{Cores, Execution};

/// A loop of fewer iterations than this, with no loop or call in its body, is over before other cores could start.
const ITERATIONS_WORTH_A_FORK: u64 = 2048;

impl<'u> Lowering<'u> {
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
            teams = teams.or_else(|| shares_work.then(|| self.teams_that_fill_the_cores(build)));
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
        let [teams, limit] = [teams, limit].map(|count| count.unwrap_or(build.int(0)));
        let (location, function) = (self.location(build), build.function(function));
        if self.context.region.is_some() {
            statements.push(self.run(
                build,
                Routine::ForkRegionTeams,
                &[location, teams, limit, function, argument],
            ));
        } else {
            statements.extend([
                self.kmpc(build, Routine::PushNumTeams, &[teams, limit]),
                self.run(build, Routine::ForkTeams, &[location, build.int(1), function, argument]),
            ]);
        }
        Ok(build.block(statements))
    }

    /// One for each thread that the host would use, unless the program has set a number.
    fn teams_that_fill_the_cores(&self, build: Builder) -> ExprId {
        let [set, threads] =
            [Routine::MaxTeams, Routine::MaxThreads].map(|query| self.call(build, query, &[]));
        build.select(set, set, threads)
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
        let (unit, body) = (self.unit, teams.statement());
        let mut loops = 0;
        let has_inner_loop = unit.any_stmt(body, |kind| {
            loops += usize::from(matches!(kind, StmtKind::Omp(inner) if !inner.nest.is_empty()));
            loops > 1 || matches!(kind, StmtKind::Loop(_) | StmtKind::Goto(_))
        });
        !has_inner_loop && !unit.any_expr(body, |kind| matches!(kind, ExprKind::Call(..)))
    }
}
