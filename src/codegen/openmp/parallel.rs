//! `parallel`.

use super::lower::{Lowering, Threads};
use super::runtime::Routine;
use crate::cir::{Builder, Directive, ExprId, FunctionId, Rewriter, Setting, Sharing, StmtId};
use crate::diagnostics::Result;
use crate::offload::Cores;

impl<'u> Lowering<'u> {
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
    pub fn outline_region(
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
