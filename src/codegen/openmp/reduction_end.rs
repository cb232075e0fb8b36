//! How private copies reach the originals: through libomp, under a lock, or by a GPU's shuffles.

use super::extent::as_integer;
use super::lower::{Lowering, Threads};
use super::reduction::{Reduction, for_elements};
use super::runtime::Routine;
use crate::cir::{Builder, Directive, ExprId, Leaf, StmtId, StmtKind};

/// `ident_t`'s flag that lets libomp choose the atomic arm.
const HAS_ATOMIC_ARM: i32 = 0x10;

impl<'u> Lowering<'u> {
    /// Combines the private copies into the originals. The construct's barrier, if any, comes after.
    pub fn end_reductions(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        reductions: &[Reduction],
    ) -> StmtId {
        let across_teams = directive.is(Leaf::Teams) || directive.is(Leaf::Distribute);
        let across_threads = self.reduces_among_threads(directive);
        let plain = |this: &Self| {
            build.block(
                reductions.iter().map(|each| this.combine_all(build, each, each.shared.begin, each.private)),
            )
        };
        // A cancelled thread would never come to libomp's barrier.
        let suits_libomp =
            self.is_host() && !across_teams && self.context.exits.is_empty() && !self.context.is_cold;
        if reductions.is_empty() || !across_teams && !across_threads {
            plain(self)
        } else if self.side().is_gpu() {
            build.block(
                reductions.iter().map(|each| self.reduce_on_gpu(build, each, across_threads, across_teams)),
            )
        } else if suits_libomp {
            self.reduce_with_libomp(build, reductions)
        } else {
            self.under_reduction_lock(build, plain(self))
        }
    }

    pub fn reduces_among_threads(&self, directive: &Directive) -> bool {
        [Leaf::Parallel, Leaf::For, Leaf::Sections, Leaf::Scope].iter().any(|&leaf| directive.is(leaf))
            && self.context.threads != Threads::One
    }

    pub fn combine_all(&self, build: Builder, reduction: &Reduction, into: ExprId, from: ExprId) -> StmtId {
        reduction.each(build, into, from, |into, from| self.combine(build, reduction.combiner, into, from))
    }

    fn under_reduction_lock(&self, build: Builder, body: StmtId) -> StmtId {
        if self.is_host() {
            return self.exclusively(build, ".reduction", body);
        }
        build.block([
            self.run(build, Routine::ReductionLock, &[]),
            body,
            self.run(build, Routine::ReductionUnlock, &[]),
        ])
    }

    /// Shuffles within a warp and shared memory within a team leave one value per team, which takes one
    /// step into the original.
    fn reduce_on_gpu(
        &mut self,
        build: Builder<'u>,
        reduction: &Reduction,
        across_threads: bool,
        across_teams: bool,
    ) -> StmtId {
        let (combiner, element) = (reduction.combiner, reduction.shared.element);
        let combine = across_threads.then(|| {
            self.pair_function(build, "combine", |this, into, from| {
                this.combine(build, combiner, build.deref_as(into, element), build.deref_as(from, element))
            })
        });
        reduction.each(build, reduction.shared.begin, reduction.private, |shared, private| {
            let mut statements = Vec::new();
            let value = build.variable(&mut statements, "partial", private);
            let last_step = match across_teams {
                true if self.can_combine_atomically(combiner, element) => {
                    self.combine_atomically(build, combiner, shared, value)
                }
                true => self.under_reduction_lock(build, self.combine(build, combiner, shared, value)),
                false => self.combine(build, combiner, shared, value),
            };
            let routine = if self.context.threads == Threads::Block {
                Routine::BlockReduce
            } else {
                Routine::TeamReduce
            };
            statements.push(combine.map_or(last_step, |combine| {
                let arguments = [
                    self.location(build),
                    build.address_of(value),
                    build.size_of(element),
                    build.function(combine),
                ];
                build.when(self.call(build, routine, &arguments), last_step)
            }));
            build.block(statements)
        })
    }

    /// libomp combines lists of pointers in a tree and has one thread take the plain arm, or has every
    /// thread take the plain arm under its lock, or the atomic arm.
    fn reduce_with_libomp(&mut self, build: Builder<'u>, reductions: &[Reduction]) -> StmtId {
        let (types, mut statements) = (&self.unit.types, Vec::new());
        let list_type = types.array_of(types.void_pointer(), 2 * reductions.len() as u64);
        let entries = reductions.iter().flat_map(|each| [each.private, each.shared.count(build)]);
        let list = build.variable(&mut statements, "copies", build.aggregate(list_type, entries));
        let combine_lists = self.pair_function(build, "combine", |this, into, from| {
            build.block(reductions.iter().zip(0..).map(|(each, index)| {
                let entry = |list, offset| {
                    build.element(build.deref_as(list, list_type), build.int(2 * index + offset))
                };
                let count =
                    Some(each.shared.count(build)).filter(|&count| build.unit.constant(count).is_some());
                let count = count.unwrap_or_else(|| as_integer(build, entry(into, 1)));
                for_elements(
                    build,
                    each.shared.element,
                    count,
                    [entry(into, 0), entry(from, 0)],
                    |into, from| this.combine(build, each.combiner, into, from),
                )
            }))
        });
        let is_atomic = |each: &Reduction| {
            self.can_combine_atomically(each.combiner, each.shared.element)
                && build.unit.constant(each.shared.count(build)) == Some(1)
        };
        let has_atomic_arm = reductions.iter().all(is_atomic);
        let location = self.location_with(build, if has_atomic_arm { HAS_ATOMIC_ARM } else { 0 });
        let (thread, lock) = (
            build.once(&mut statements, "thread", self.global_thread(build)),
            self.lock(build, ".reduction"),
        );
        let count = build.int(reductions.len() as u32);
        let arguments = [
            location,
            thread,
            count,
            build.size_of(list_type),
            build.address_of(list),
            build.function(combine_lists),
            lock,
        ];
        let mut arms = vec![build.stmt(StmtKind::Case(1, 1))];
        arms.extend(
            reductions.iter().map(|each| self.combine_all(build, each, each.shared.begin, each.private)),
        );
        arms.push(self.run(build, Routine::EndReduce, &[location, thread, lock]));
        if has_atomic_arm {
            arms.extend([build.stmt(StmtKind::Break), build.stmt(StmtKind::Case(2, 2))]);
            arms.extend(reductions.iter().map(|each| {
                each.each(build, each.shared.begin, each.private, |into, from| {
                    self.combine_atomically(build, each.combiner, into, from)
                })
            }));
        }
        statements.push(
            build.stmt(StmtKind::Switch(self.call(build, Routine::Reduce, &arguments), build.block(arms))),
        );
        build.block(statements)
    }
}
