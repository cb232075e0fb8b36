//! Reductions. One description of each item serves the host, `cpu` and GPUs.

use super::extent::{Extent, as_integer};
use super::lower::{Lowering, Threads};
use super::runtime::Routine;
use crate::cir::{
    Builder, ClauseKind, Combiner, Directive, ExprId, ExprKind, FunctionId, Item, Leaf, ReductionRole,
    StmtId, StmtKind,
};
use crate::diagnostics::Result;
use crate::offload::Variable;
use crate::offload::variables::Base;

/// `ident_t`'s flag that lets libomp choose the atomic arm.
const HAS_ATOMIC_ARM: i32 = 0x10;

/// One list item of a reduction.
#[derive(Clone, Copy)]
pub struct Reduction {
    pub combiner: Combiner,
    pub shared: Extent,
    /// A pointer to the first element of the private copy.
    pub private: ExprId,
}

impl Reduction {
    /// `step` for each pair of elements at the two pointers.
    pub fn each(
        &self,
        build: Builder,
        left: ExprId,
        right: ExprId,
        step: impl FnOnce(ExprId, ExprId) -> StmtId,
    ) -> StmtId {
        for_elements(build, self.shared.element, self.shared.count(build), [left, right], step)
    }
}

pub fn for_elements(
    build: Builder,
    element: crate::cir::TypeId,
    count: ExprId,
    pointers: [ExprId; 2],
    step: impl FnOnce(ExprId, ExprId) -> StmtId,
) -> StmtId {
    let [left, right] = pointers.map(|pointer| build.convert(pointer, build.unit.types.pointer_to(element)));
    match build.unit.constant(count) {
        Some(1) => step(build.deref(left), build.deref(right)),
        _ => {
            build.for_each_index(count, |index| step(build.element(left, index), build.element(right, index)))
        }
    }
}

/// The pointer, with what it points to hidden from LLVM. The variable of a section that does not start at 0 will
/// point before the copy, and LLVM would take accesses through it to be of some larger object.
fn hidden(build: Builder, pointer: ExprId, statements: &mut Vec<StmtId>) -> ExprId {
    let place = build.variable(statements, "copy", pointer);
    build.once(statements, "copy", build.expr(ExprKind::Load { place, volatile: true }, build.type_of(place)))
}

pub fn reduction_items(directive: &Directive, roles: &[ReductionRole]) -> Vec<(Combiner, Item)> {
    let wanted = |kind: &ClauseKind| match kind {
        ClauseKind::Reduction(role, combiner, item) if roles.contains(role) => {
            Some((*combiner, item.clone()))
        }
        _ => None,
    };
    directive.kinds().filter_map(wanted).collect()
}

impl<'u> Lowering<'u> {
    /// Gives the scope a private copy of each item, with its first value.
    pub fn begin_reductions(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        statements: &mut Vec<StmtId>,
    ) -> Result<Vec<Reduction>> {
        let items = reduction_items(
            directive,
            &[ReductionRole::Plain, ReductionRole::WithTasks, ReductionRole::Scan],
        );
        let mut extents = Vec::new();
        for (_, item) in &items {
            let lowered = self.item(item)?;
            extents.push(self.extent(build, &lowered, statements));
        }
        let mut reductions = Vec::new();
        for ((combiner, item), shared) in items.into_iter().zip(extents) {
            let variable = self.reduced_variable(&item)?;
            let is_whole = item.sections.is_empty() && Variable::named_by(self.unit, item.place).is_some();
            let private = if is_whole && self.unit.constant(shared.count(build)) == Some(1) {
                build.address_of(self.make_private(build, directive, variable, statements)?)
            } else {
                let allocated = self.allocation(build, directive, variable, shared.size, statements)?;
                let private = allocated
                    .unwrap_or_else(|| self.buffer(build, shared.element, shared.count(build), statements));
                let offset = self.offset_in_variable(build, &item, shared.begin)?;
                let private = if self.unit.constant(offset) == Some(0) {
                    private
                } else {
                    hidden(build, private, statements)
                };
                self.redirect(build, &item, offset, private, statements)?;
                private
            };
            let reduction = Reduction { combiner, shared, private };
            statements.push(self.reset(build, &reduction));
            reductions.push(reduction);
        }
        Ok(reductions)
    }

    /// Gives a private copy its first value.
    pub fn reset(&self, build: Builder, reduction: &Reduction) -> StmtId {
        reduction.each(build, reduction.private, reduction.shared.begin, |private, shared| {
            self.initialize(build, reduction.combiner, private, shared)
        })
    }

    fn reduced_variable(&self, item: &Item) -> Result<Variable> {
        let variable = match Base::of(self.unit, item) {
            Base::Variable(variable) => Some(variable),
            Base::Pointer(pointer) => Variable::named_by(self.unit, pointer),
            Base::Address => None,
        };
        variable.ok_or_else(|| {
            self.unit.unsupported(self.unit[item.place].span, "a reduction through more than one pointer")
        })
    }

    /// The bytes from where the item's variable starts, or points, to the item's first element at `begin`.
    pub fn offset_in_variable(&self, build: Builder<'u>, item: &Item, begin: ExprId) -> Result<ExprId> {
        let (unit, original) = (self.unit, self.place_of(build, self.reduced_variable(item)?));
        if Variable::named_by(unit, item.place).is_some()
            && item.sections.iter().all(|section| unit.constant(section.lower) == Some(0))
        {
            return Ok(build.size(0));
        }
        let base = if matches!(Base::of(unit, item), Base::Pointer(_)) {
            original
        } else {
            build.address_of(original)
        };
        Ok(build.minus(as_integer(build, begin), as_integer(build, base)))
    }

    /// Makes the item, at `offset` in its variable, stand for `private` until the end of the scope.
    pub fn redirect(
        &mut self,
        build: Builder<'u>,
        item: &Item,
        offset: ExprId,
        private: ExprId,
        statements: &mut Vec<StmtId>,
    ) -> Result<()> {
        let base = match self.unit.constant(offset) {
            Some(0) => private,
            // The new base is outside the copy, where pointer arithmetic may not go.
            _ => {
                build.convert(build.minus(as_integer(build, private), offset), self.unit.types.void_pointer())
            }
        };
        let var = self.bind_new(build, self.reduced_variable(item)?);
        let is_pointer = matches!(Base::of(self.unit, item), Base::Pointer(_));
        statements.push(if is_pointer { build.declare(var, Some(base)) } else { build.alias(var, base) });
        Ok(())
    }

    /// Combines the private copies into the originals. The construct's barrier, if any, comes after.
    pub fn end_reductions(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        reductions: &[Reduction],
    ) -> StmtId {
        let across_teams = directive.is(Leaf::Teams) || directive.is(Leaf::Distribute);
        let has_threads =
            [Leaf::Parallel, Leaf::For, Leaf::Sections, Leaf::Scope].iter().any(|&leaf| directive.is(leaf));
        let across_threads = has_threads && self.context.threads != Threads::One;
        let plain = |this: &Self| {
            build.block(
                reductions.iter().map(|each| this.combine_all(build, each, each.shared.begin, each.private)),
            )
        };
        match () {
            () if reductions.is_empty() || !across_teams && !across_threads => plain(self),
            () if self.side().is_gpu() => {
                let combined = reductions
                    .iter()
                    .map(|each| self.reduce_on_gpu(build, each, across_threads, across_teams));
                build.block(combined.collect::<Vec<_>>())
            }
            // A cancelled thread would never come to libomp's barrier.
            () if self.is_host()
                && !across_teams
                && self.context.exits.is_empty()
                && !self.context.is_cold =>
            {
                self.reduce_with_libomp(build, reductions)
            }
            () => self.under_reduction_lock(build, plain(self)),
        }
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
                true if self.has_atomic_combiner(element) => {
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
            self.has_atomic_combiner(each.shared.element)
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

    /// `void (void *, void *)`.
    pub fn pair_function(
        &mut self,
        build: Builder<'u>,
        role: &str,
        body: impl FnOnce(&Self, ExprId, ExprId) -> StmtId,
    ) -> FunctionId {
        let [left, right] = ["left", "right"].map(|name| build.new_var(name, self.unit.types.void_pointer()));
        let block = build.block([body(self, build.local(left), build.local(right))]);
        self.new_function(build, role, self.unit.types.void(), vec![left, right], block)
    }
}
