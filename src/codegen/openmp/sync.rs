//! Constructs that choose among threads, or order them.

use super::lower::{Lowering, Threads};
use super::runtime::Routine;
use crate::cir::{Builder, ClauseKind, Directive, ExprId, Flag, Rewriter, Setting, Sharing, StmtId};
use crate::diagnostics::Result;

impl<'u> Lowering<'u> {
    /// A barrier that is not a cancellation point.
    pub fn plain_barrier(&self, build: Builder) -> StmtId {
        match self.context.threads {
            Threads::One => build.block([]),
            Threads::Block => self.run(build, Routine::BlockBarrier, &[self.location(build)]),
            Threads::Unknown => self.kmpc(build, Routine::Barrier, &[]),
        }
    }

    fn closing_barrier(&self, build: Builder, directive: &Directive) -> Option<StmtId> {
        (!directive.has(Flag::Nowait)).then(|| self.barrier(build))
    }

    pub fn scope(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let body = self.data_environment(build, directive)?;
        Ok(build.block(std::iter::once(body).chain(self.closing_barrier(build, directive))))
    }

    pub fn masked(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let chosen = self.optional(directive.setting(Setting::Filter))?.unwrap_or(build.int(0));
        Ok(build.when(build.equal(self.thread_and_count(build).0, chosen), self.body(directive)?))
    }

    pub fn single(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let mut statements = Vec::new();
        let is_chosen = match self.is_host() {
            true => self.kmpc_value(build, Routine::Single, &[]),
            false => build.equal(self.thread_and_count(build).0, build.int(0)),
        };
        let is_chosen = build.once(&mut statements, "is_chosen", is_chosen);
        let body = self.scoped(|this| this.data_environment(build, directive))?;
        let end = self.is_host().then(|| self.kmpc(build, Routine::EndSingle, &[]));
        statements.push(build.when(is_chosen, build.block(std::iter::once(body).chain(end))));
        for item in directive.items(Sharing::Copyprivate) {
            let place = self.expr(item.place)?;
            statements.push(self.broadcast(build, place, is_chosen));
        }
        statements.extend(self.closing_barrier(build, directive));
        Ok(build.block(statements))
    }

    /// Gives every thread's `place` the value of the source's.
    fn broadcast(&mut self, build: Builder<'u>, place: ExprId, is_source: ExprId) -> StmtId {
        let (address, size) = (build.address_of(place), build.size_of(build.type_of(place)));
        if self.context.threads == Threads::One {
            return build.block([]);
        } else if !self.is_host() {
            return self.run(build, Routine::Broadcast, &[self.location(build), address, size, is_source]);
        }
        let (mut statements, storage) = (Vec::new(), self.record("storage", "pl"));
        let copy = self.pair_function(build, "copy", |this, into, from| {
            let [into, from] = [into, from].map(|each| build.deref_as(each, storage));
            this.run(
                build,
                Routine::Memcpy,
                &[build.field(into, 0), build.field(from, 0), build.field(from, 1)],
            )
        });
        let own = build.variable(&mut statements, "storage", build.aggregate(storage, [address, size]));
        statements.push(self.kmpc(
            build,
            Routine::Copyprivate,
            &[build.size_of(storage), build.address_of(own), build.function(copy), is_source],
        ));
        build.block(statements)
    }

    /// On a device, an ordered loop's chunks run in turn, so these constructs have nothing to do.
    pub fn ordered(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        if directive.body.is_some() {
            let body = self.body(directive)?;
            let orders_threads = self.is_host()
                && !self.context.is_in_turn
                && (directive.has(Flag::Threads) || !directive.has(Flag::Simd));
            let [begin, end] = [Routine::Ordered, Routine::EndOrdered]
                .map(|each| orders_threads.then(|| self.kmpc(build, each, &[])));
            return Ok(build.block([begin, Some(body), end].into_iter().flatten()));
        }
        let Some(doacross) = self.context.doacross.clone() else { return Ok(build.block([])) };
        let mut statements = Vec::new();
        for kind in directive.kinds() {
            let (routine, (number, exists)) = match kind {
                ClauseKind::Sink(distances) if distances.is_empty() => {
                    let current = doacross.number(build, &[]).0;
                    (Routine::DoacrossWait, (build.minus(current, build.int(1)), current))
                }
                ClauseKind::Sink(distances) => (Routine::DoacrossWait, doacross.number(build, distances)),
                _ => (Routine::DoacrossPost, doacross.number(build, &[])),
            };
            let number = build.variable(&mut statements, "iteration", number);
            statements.push(build.when(exists, self.kmpc(build, routine, &[build.address_of(number)])));
        }
        Ok(build.when(doacross.has_partners, build.block(statements)))
    }
}
