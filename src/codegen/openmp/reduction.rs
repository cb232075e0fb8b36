//! A reduction's private copies. One description of each item serves the host, `cpu` and GPUs.

use super::extent::{Extent, as_integer};
use super::lower::Lowering;
use crate::cir::{Builder, Combiner, Directive, ExprId, ExprKind, Item, ReductionRole, StmtId, TypeId};
use crate::diagnostics::Result;
use crate::offload::Variable;
use crate::offload::items::Base;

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
    element: TypeId,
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

impl<'u> Lowering<'u> {
    /// Gives the scope a private copy of each item, with its first value.
    pub fn begin_reductions(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        statements: &mut Vec<StmtId>,
    ) -> Result<Vec<Reduction>> {
        let roles = [ReductionRole::Plain, ReductionRole::WithTasks, ReductionRole::Scan];
        let items: Vec<_> = directive.reductions(&roles).collect();
        let mut extents = Vec::new();
        for (_, item) in &items {
            let lowered = self.item(item)?;
            extents.push(self.extent(build, &lowered, statements));
        }
        let mut reductions = Vec::new();
        for ((combiner, item), shared) in items.into_iter().zip(extents) {
            let variable = self.reduced_variable(item)?;
            let is_whole = item.sections.is_empty() && Variable::named_by(self.unit, item.place).is_some();
            let private = if is_whole && self.unit.constant(shared.count(build)) == Some(1) {
                build.address_of(self.make_private(build, directive, variable, statements)?)
            } else {
                let allocated = self.allocation(build, directive, variable, shared.size, statements)?;
                let private = allocated
                    .unwrap_or_else(|| self.buffer(build, shared.element, shared.count(build), statements));
                let offset = self.offset_in_variable(build, item, shared.begin)?;
                let private = if self.unit.constant(offset) == Some(0) {
                    private
                } else {
                    hidden(build, private, statements)
                };
                self.redirect(build, item, offset, private, statements)?;
                private
            };
            let reduction = Reduction { combiner, shared, private };
            statements.push(self.reset(build, &reduction));
            reductions.push(reduction);
        }
        // A quick thread could otherwise change an original that a slow one has yet to read.
        let reads_original = |each: &Reduction| matches!(each.combiner, Combiner::Declared(declared) if self.unit[declared].reads_original);
        if self.reduces_among_threads(directive) && reductions.iter().any(reads_original) {
            statements.push(self.plain_barrier(build));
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
}
