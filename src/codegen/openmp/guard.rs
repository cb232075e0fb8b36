//! Makes a kernel's sequential code fit to run on every thread of the block.
//!
//! Code without side effects is simply repeated by each thread, on scalars of its own. Everything else is
//! guarded, so that one thread does it, on variables that the team shares:
//!
//! ```c
//! s = 2 * d[i];  count[i]++;  parallel   becomes   s = 2 * d[i]; barrier; if (thread == 0) count[i]++; barrier; parallel
//! ```

use rustc_hash::FxHashSet;

use super::lower::Lowering;
use super::placement::{TEAM_MEMORY_BUDGET, team_storage};
use super::runtime::Routine;
use crate::cir::{Builder, ExprId, ExprKind, Function, Loop, Node, Purity, StmtId, StmtKind, Unit, VarId};
use crate::diagnostics::Result;
use crate::offload::jumps::each_left_by_a_jump;
use crate::offload::uses::{changed_place, changed_variables};
use crate::offload::{Escape, Variable};

/// What has touched memory since the last barrier.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Since {
    Nothing,
    Reads,
    MainThread,
    AllThreads,
}

pub fn run_on_every_thread<'u>(
    lowering: &mut Lowering<'u>,
    build: Builder<'u>,
    body: StmtId,
) -> Result<StmtId> {
    let unit = lowering.unit;
    let mut guard = Guard {
        unit,
        lowering,
        followed: FxHashSet::default(),
        repeated: FxHashSet::default(),
        since: Since::Nothing,
        team_bytes: 0,
        moved: Vec::new(),
    };
    each_left_by_a_jump(unit, body, |stmt| _ = guard.followed.insert(stmt));
    guard.follow_to_parallels(body.into());
    guard.find_repeated_variables(body);
    let guarded = guard.scope(build, &[body]);
    let moved = guard.moved;
    for var in moved.into_iter().filter(|&var| !unit[var].artificial) {
        lowering
            .note_moved(var, Escape { span: unit[var].span, reason: "the team's threads share it".into() });
    }
    Ok(build.block(guarded))
}

struct Guard<'g, 'u> {
    unit: &'u Unit,
    lowering: &'g Lowering<'u>,
    /// The statements that hold a parallel region, or that a jump enters or leaves.
    followed: FxHashSet<StmtId>,
    /// The scalars that every thread has an equal copy of.
    repeated: FxHashSet<VarId>,
    since: Since,
    team_bytes: u64,
    moved: Vec<VarId>,
}

impl<'u> Guard<'_, 'u> {
    fn is_parallel(&self, stmt: StmtId) -> bool {
        self.lowering.whole_block.contains(&stmt)
    }

    /// Notes each statement that holds a parallel region, and says whether the node does.
    fn follow_to_parallels(&mut self, node: Node) -> bool {
        let mut holds_one = matches!(node, Node::Stmt(stmt) if self.is_parallel(stmt));
        if !holds_one {
            self.unit.each_child(node, |child| holds_one |= self.follow_to_parallels(child));
        }
        if let (true, Node::Stmt(stmt)) = (holds_one, node) {
            self.followed.insert(stmt);
        }
        holds_one
    }

    /// Whether every thread has to follow the statement's control flow.
    fn is_followed_by_all(&self, stmt: StmtId) -> bool {
        matches!(self.unit[stmt].kind, StmtKind::Declare(..) | StmtKind::Alias(..) | StmtKind::Defer(_))
            || self.followed.contains(&stmt)
    }

    /// Starts with every scalar, and drops those that only some threads write, until nothing changes.
    fn find_repeated_variables(&mut self, body: StmtId) {
        let unit = self.unit;
        let (mut parts, mut pending) = (Vec::<Node>::new(), vec![body]);
        while let Some(stmt) = pending.pop() {
            if self.is_parallel(stmt) || !self.is_followed_by_all(stmt) {
                parts.push(stmt.into());
                continue;
            }
            if let StmtKind::Declare(var, _) = unit[stmt].kind {
                self.repeated.extend(unit.types.is_scalar(unit[var].ty).then_some(var));
            }
            unit.each_child(stmt, |child| match child {
                Node::Stmt(child) => pending.push(child),
                Node::Expr(_) => parts.push(child),
            });
        }
        unit.each_expr(body, |_, expr| {
            if let ExprKind::AddressOf(place) = expr.kind
                && let Some(Variable::Local(var)) = Variable::containing(unit, place)
            {
                self.repeated.remove(&var);
            }
        });
        loop {
            let is_one_sided = |&&part: &&Node| {
                matches!(part, Node::Stmt(stmt) if self.is_parallel(stmt)) || !self.is_repeatable(part)
            };
            let written: FxHashSet<_> =
                parts.iter().filter(is_one_sided).flat_map(|&part| changed_variables(unit, part)).collect();
            let before = self.repeated.len();
            self.repeated.retain(|&var| !written.contains(&Variable::Local(var)));
            if self.repeated.len() == before {
                return;
            }
        }
    }

    /// Whether all threads can run the node, and will get the same result.
    fn is_repeatable(&self, root: Node) -> bool {
        let (unit, mut own) = (self.unit, Vec::new());
        let mut is_obstacle = |node| match node {
            Node::Stmt(stmt) => match unit[stmt].kind {
                StmtKind::Declare(var, _) => {
                    own.push(Variable::Local(var));
                    false
                }
                StmtKind::Asm(_) => true,
                _ => false,
            },
            Node::Expr(expr) => match &unit[expr].kind {
                ExprKind::AddressOf(_) => false,
                ExprKind::Call(callee, _) => {
                    unit.direct_callee(*callee).is_none_or(|callee| !answers_all_alike(&unit[callee]))
                }
                ExprKind::Builtin(name, _) => !name.starts_with("__builtin_expect"),
                ExprKind::Atomic(_) | ExprKind::VaArg(_) | ExprKind::Load { volatile: true, .. } => true,
                kind => changed_place(kind).is_some_and(|place| match Variable::containing(unit, place) {
                    Some(Variable::Local(var)) if self.repeated.contains(&var) => false,
                    variable => variable.is_none_or(|variable| !own.contains(&variable)),
                }),
            },
        };
        unit.find(root, |node| is_obstacle(node).then_some(())).is_none()
    }

    fn reads_memory(&self, root: Node) -> bool {
        let unit = self.unit;
        let is_own = |place: ExprId| match unit[place].kind {
            ExprKind::Local(var) => {
                !self.moved.contains(&var) && (self.repeated.contains(&var) || unit[var].artificial)
            }
            _ => false,
        };
        unit.any_expr(root, |kind| match *kind {
            ExprKind::Load { place, .. } => !is_own(place),
            ExprKind::Call(callee, _) => {
                unit.direct_callee(callee).is_none_or(|callee| unit[callee].attributes.purity == Purity::Pure)
            }
            _ => false,
        })
    }

    /// Adds a barrier if what comes `next` could race with what has happened since the last one.
    fn prepare(&mut self, build: Builder, next: Since, statements: &mut Vec<StmtId>) {
        if self.since != Since::Nothing && (self.since != next || next == Since::AllThreads) {
            statements.push(self.lowering.run(
                build,
                Routine::BlockBarrier,
                &[self.lowering.location(build)],
            ));
        }
        self.since = next;
    }

    fn guarded(&mut self, build: Builder, stmt: StmtId, statements: &mut Vec<StmtId>) {
        self.prepare(build, Since::MainThread, statements);
        statements.push(build.when(build.not(self.lowering.call(build, Routine::ThreadInBlock, &[])), stmt));
    }

    /// A value that all threads get, after `statements`.
    fn value(&mut self, expr: ExprId, statements: &mut Vec<StmtId>) -> ExprId {
        let (unit, build) = (self.unit, self.unit.at(self.unit[expr].span));
        if self.is_repeatable(expr.into()) {
            if self.reads_memory(expr.into()) {
                self.prepare(build, Since::Reads, statements);
            }
            return expr;
        }
        let shared = team_storage(build, "broadcast", unit[expr].ty, unit.types.align_of(unit[expr].ty));
        self.guarded(build, build.set(shared, expr), statements);
        self.prepare(build, Since::Reads, statements);
        build.value(shared)
    }

    fn scope(&mut self, build: Builder<'u>, sources: &[StmtId]) -> Vec<StmtId> {
        let mut statements = Vec::new();
        sources.iter().for_each(|&source| {
            self.statement(
                if self.unit[source].span.file.is_some() {
                    self.unit.at(self.unit[source].span)
                } else {
                    build
                },
                source,
                &mut statements,
            )
        });
        statements
    }

    /// A statement that control enters and leaves with, at most, reads since the last barrier.
    fn branch(&mut self, build: Builder<'u>, source: StmtId) -> StmtId {
        let mut statements = self.scope(build, &[source]);
        self.prepare(build, Since::Reads, &mut statements);
        build.block(statements)
    }

    /// The same for an expression of a loop.
    fn loop_operand(&mut self, build: Builder<'u>, expr: ExprId) -> ExprId {
        let mut statements = Vec::new();
        let value = self.value(expr, &mut statements);
        if statements.is_empty() { value } else { build.sequence(statements, value) }
    }

    fn statement(&mut self, build: Builder<'u>, stmt: StmtId, statements: &mut Vec<StmtId>) {
        let unit = self.unit;
        if self.is_parallel(stmt) {
            self.prepare(build, Since::AllThreads, statements);
            return statements.push(stmt);
        }
        if !self.is_followed_by_all(stmt) {
            if !self.is_repeatable(stmt.into()) {
                return self.guarded(build, stmt, statements);
            } else if self.reads_memory(stmt.into()) {
                self.prepare(build, Since::Reads, statements);
            }
            return statements.push(stmt);
        }
        let rebuilt = match unit[stmt].kind.clone() {
            StmtKind::Block(inner) => StmtKind::Block(self.scope(build, &inner)),
            StmtKind::Declare(var, init) if self.repeated.contains(&var) => {
                StmtKind::Declare(var, init.map(|init| self.value(init, statements)))
            }
            StmtKind::Declare(var, init) => return self.declare_shared(build, var, init, statements),
            StmtKind::Alias(var, address) => StmtKind::Alias(var, self.value(address, statements)),
            StmtKind::Defer(inner) => {
                // It runs wherever the scope is left, so nothing is known about what came before.
                let outer = std::mem::replace(&mut self.since, Since::AllThreads);
                let deferred = self.branch(build, inner);
                self.since = outer;
                StmtKind::Defer(deferred)
            }
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.value(condition, statements);
                self.prepare(build, Since::Reads, statements);
                StmtKind::If(
                    condition,
                    self.branch(build, then),
                    otherwise.map(|otherwise| self.branch(build, otherwise)),
                )
            }
            StmtKind::Switch(value, body) => {
                let value = self.value(value, statements);
                self.prepare(build, Since::Reads, statements);
                StmtKind::Switch(value, self.branch(build, body))
            }
            StmtKind::Loop(source) => {
                let mut init = self.scope(build, &source.init);
                self.prepare(build, Since::Reads, &mut init);
                let condition = source.condition.map(|condition| self.loop_operand(build, condition));
                let body = self.branch(build, source.body);
                let step = source.step.map(|step| {
                    build.sequence(vec![self.branch(build, build.eval(step))], build.zero(unit.types.void()))
                });
                StmtKind::Loop(Loop { init, condition, step, body, ..source })
            }
            jump_or_label => {
                self.prepare(build, Since::Reads, statements);
                jump_or_label
            }
        };
        statements.push(build.stmt(rebuilt));
    }

    fn declare_shared(
        &mut self,
        build: Builder<'u>,
        var: VarId,
        init: Option<ExprId>,
        statements: &mut Vec<StmtId>,
    ) {
        let (unit, ty) = (self.unit, self.unit[var].ty);
        self.moved.push(var);
        match unit.types.size_of(ty).filter(|size| self.team_bytes + size <= TEAM_MEMORY_BUDGET) {
            Some(size) => {
                self.team_bytes += size;
                statements.push(
                    build.alias(
                        var,
                        build.address_of(team_storage(build, &unit[var].name, ty, unit[var].align)),
                    ),
                );
            }
            None => {
                for stmt in self.lowering.on_shared_heap(build, var) {
                    if let StmtKind::Declare(pointer, _) = unit[stmt].kind {
                        self.repeated.insert(pointer);
                    }
                    self.statement(build, stmt, statements);
                }
            }
        }
        if let Some(init) = init {
            self.guarded(build, build.set(build.local(var), init), statements);
        }
    }
}

/// Whether a call has no effect, and gives every thread the answer that sequential code would get.
fn answers_all_alike(function: &Function) -> bool {
    let name = function.symbol.name.as_str();
    function.attributes.purity != Purity::Impure
        || function.attributes.openmp_routine
            && (name.starts_with("omp_get_") && !matches!(name, "omp_get_wtime" | "omp_get_schedule")
                || name.starts_with("omp_in_")
                || name.starts_with("omp_is_initial_device"))
}
