//! Constructs that choose among threads, or order them.

use super::lower::{Lowering, Threads};
use super::runtime::Routine;
use crate::cir::{
    Builder, ClauseKind, Directive, ExprId, ExprKind, Flag, Linkage, Rewriter, Setting, Sharing, StmtId,
    StmtKind,
};
use crate::device::DeviceKind;
use crate::diagnostics::Result;
use crate::offload::jumps::leaves_by_a_jump;
use crate::offload::variables::is_same_expr;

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

    pub fn critical(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let name = directive
            .kinds()
            .find_map(|kind| if let ClauseKind::Name(name) = kind { Some(name.as_str()) } else { None });
        let body = self.body(directive)?;
        Ok(self.lane_by_lane(build, self.exclusively(build, name.unwrap_or_default(), body)))
    }

    /// `body` under the lock of that name.
    pub fn exclusively(&self, build: Builder, name: &str, body: StmtId) -> StmtId {
        let [take, release] = [Routine::Critical, Routine::EndCritical]
            .map(|each| self.kmpc(build, each, &[self.lock(build, name)]));
        build.block([take, body, release])
    }

    /// The address of a lock that every file has under the same name, as Clang's and GCC's objects do.
    pub fn lock(&self, build: Builder, name: &str) -> ExprId {
        let lock = *self.locks.borrow_mut().entry(name.to_owned()).or_insert_with(|| {
            let ty = self.unit.types.array_of(self.unit.types.long(), 4);
            let (symbol, linkage) = match self.is_host() {
                true => (format!(".gomp_critical_user_{name}.var"), Linkage::Common),
                false => (format!("__ompcc_critical_{name}"), Linkage::Weak),
            };
            self.unit.globals.push(build.new_global(&symbol, linkage, ty, Some(build.zero(ty))))
        });
        build.address_of(build.global(lock))
    }

    /// The lanes of a warp may run in lockstep, where one cannot wait for a lock that another holds.
    pub fn lane_by_lane(&self, build: Builder, body: StmtId) -> StmtId {
        if !self.side().is_gpu() {
            return body;
        }
        let mut statements = Vec::new();
        let turns = build.variable(&mut statements, "turns", self.call(build, Routine::FirstTurn, &[]));
        let next = build.assign(turns, self.call(build, Routine::NextTurn, &[turns]));
        statements.push(build.repeat(
            turns,
            Some(next),
            build.when(self.call(build, Routine::IsMyTurn, &[turns]), body),
        ));
        build.block(statements)
    }

    /// A GPU's block, in which lanes take turns from each `omp_set_lock` to its `omp_unset_lock`.
    pub fn block_with_locks(&mut self, build: Builder<'u>, sources: &[StmtId]) -> Result<StmtId> {
        let (unit, mut statements, mut next) = (self.unit, Vec::new(), 0);
        let lock_of = |stmt: StmtId, action: &str| match unit[stmt].kind {
            StmtKind::Eval(call) if let ExprKind::Call(callee, arguments) = &unit[call].kind => {
                let name = unit[unit.direct_callee(*callee)?].symbol.name.strip_prefix(action)?;
                arguments.first().copied().filter(|_| matches!(name, "lock" | "nest_lock"))
            }
            _ => None,
        };
        while let Some(&source) = sources.get(next) {
            let held = lock_of(source, "omp_set_")
                .filter(|_| self.side().device_kind() != Some(DeviceKind::Nvptx))
                .and_then(|lock| {
                    let mut depth = 0;
                    let is_it = |stmt, action| {
                        lock_of(stmt, action).is_some_and(|other| is_same_expr(unit, lock, other))
                    };
                    let length = sources[next..].iter().position(|&each| {
                        depth += i32::from(is_it(each, "omp_set_")) - i32::from(is_it(each, "omp_unset_"));
                        depth == 0
                    })?;
                    Some(&sources[next..=next + length])
                        .filter(|held| !leaves_by_a_jump(unit, build.block(held.iter().copied())))
                });
            let mut turn = Vec::new();
            for &each in held.unwrap_or(&[source]) {
                let lowered = self.stmt(each)?;
                match unit[lowered].kind {
                    // The rest of the block may use it.
                    StmtKind::Declare(var, init) if held.is_some() => {
                        statements.push(build.declare(var, None));
                        turn.extend(init.map(|init| build.set(build.local(var), init)));
                    }
                    _ => turn.push(lowered),
                }
                next += 1;
            }
            statements.extend(if held.is_some() {
                vec![self.lane_by_lane(build, build.block(turn))]
            } else {
                turn
            });
        }
        Ok(build.block(statements))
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
        Ok(build.block(statements))
    }

    pub fn error(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let message = self.optional(directive.setting(Setting::Message))?.unwrap_or(build.null());
        let severity = build.int(if directive.has(Flag::Fatal) { 2 } else { 1 });
        Ok(self.run(build, Routine::Error, &[self.location(build), severity, message]))
    }
}
