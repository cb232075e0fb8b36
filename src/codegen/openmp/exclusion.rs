//! Mutual exclusion: `critical`, and locks among the lanes of a warp.

use super::lower::Lowering;
use super::runtime::Routine;
use crate::cir::{Builder, Directive, ExprId, ExprKind, Linkage, Rewriter, StmtId, StmtKind};
use crate::device::DeviceKind;
use crate::diagnostics::Result;
use crate::offload::forms::is_same_expr;
use crate::offload::jumps::leaves_by_a_jump;

impl<'u> Lowering<'u> {
    pub fn critical(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let body = self.body(directive)?;
        Ok(self.lane_by_lane(
            build,
            self.exclusively(build, directive.critical_name().unwrap_or_default(), body),
        ))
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
}
