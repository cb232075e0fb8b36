//! Reductions among tasks, on the host. On a device tasks run at once, so they simply share the variable.
//!
//! libomp gives each thread a block. A block begins with its number of elements, as the functions that
//! libomp calls are told nothing else.

use super::extent::{as_integer, byte_offset};
use super::lower::Lowering;
use super::reduction::for_elements;
use super::runtime::Routine;
use crate::cir::{Builder, Directive, ExprId, ReductionRole, StmtId, StmtKind, TypeId};
use crate::diagnostics::Result;

/// The most bytes that come before a block's elements. libomp aligns a block to a cache line.
fn header_size(build: Builder, element: TypeId) -> u64 {
    build.unit.types.align_of(element).max(64)
}

fn elements_in(build: Builder, block: ExprId, element: TypeId) -> ExprId {
    let header = header_size(build, element);
    let excess = build.bit_and(as_integer(build, block), build.size(header - 1));
    byte_offset(build, block, build.minus(build.size(header), excess))
}

impl<'u> Lowering<'u> {
    /// Opens a taskgroup for the rest of the scope, in which tasks may reduce into the items that have `roles`.
    pub fn begin_taskgroup(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        roles: &[ReductionRole],
        statements: &mut Vec<StmtId>,
    ) -> Result<()> {
        if !self.defers_tasks() {
            return Ok(());
        }
        let (types, mut inputs) = (&self.unit.types, Vec::new());
        let (original_type, input_type) =
            (self.record("task_reduction_original", "pl"), self.record("kmp_taskred_input_t", "pplpppi"));
        for (combiner, item) in directive.reductions(roles) {
            let lowered = self.item(item)?;
            let extent = self.extent(build, &lowered, statements);
            let original = build.variable(
                statements,
                "original",
                build.aggregate(original_type, [extent.begin, extent.count(build)]),
            );
            let count_in = |block: ExprId| build.deref_as(block, types.long());
            let elements_in = |block| elements_in(build, block, extent.element);
            let initialize = self.pair_function(build, "initialize", |this, block, original| {
                let original = build.deref_as(original, original_type);
                let pointers = [elements_in(block), build.field(original, 0)];
                let elements =
                    for_elements(build, extent.element, count_in(block), pointers, |private, shared| {
                        this.initialize(build, combiner, private, shared)
                    });
                build.block([build.set(count_in(block), build.field(original, 1)), elements])
            });
            let combine = self.pair_function(build, "combine", |this, shared, block| {
                for_elements(
                    build,
                    extent.element,
                    count_in(block),
                    [shared, elements_in(block)],
                    |into, from| this.combine(build, combiner, into, from),
                )
            });
            let size = build.plus(extent.size, build.size(header_size(build, extent.element)));
            let members = [
                extent.begin,
                build.address_of(original),
                size,
                build.function(initialize),
                build.null(),
                build.function(combine),
                build.int(0),
            ];
            inputs.push(build.aggregate(input_type, members));
        }
        statements.push(self.kmpc(build, Routine::Taskgroup, &[]));
        statements.push(build.stmt(StmtKind::Defer(self.kmpc(build, Routine::EndTaskgroup, &[]))));
        if !inputs.is_empty() {
            let count = inputs.len() as u64;
            let inputs = build.variable(
                statements,
                "reductions",
                build.aggregate(types.array_of(input_type, count), inputs),
            );
            statements.push(self.run(
                build,
                Routine::TaskReductionInit,
                &[self.global_thread(build), build.int(count), build.address_of(inputs)],
            ));
        }
        Ok(())
    }

    /// Makes a task's items stand for its thread's copies. `statements` run in the task, `before` where it is made.
    pub fn join_task_reductions(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        before: &mut Vec<StmtId>,
        statements: &mut Vec<StmtId>,
    ) -> Result<()> {
        let roles =
            if self.defers_tasks() { &[ReductionRole::Participant, ReductionRole::Plain][..] } else { &[] };
        for (_, item) in directive.reductions(roles) {
            let lowered = self.item(item)?;
            let extent = self.extent(build, &lowered, before);
            let shared =
                build.once(before, "shared", build.convert(extent.begin, self.unit.types.void_pointer()));
            let block = self.call(
                build,
                Routine::TaskReductionCopy,
                &[self.global_thread(build), build.null(), shared],
            );
            let block = build.once(statements, "block", block);
            // A team of one thread gets the original back.
            let private =
                build.select(build.equal(block, shared), block, elements_in(build, block, extent.element));
            let private = build.once(statements, "private", private);
            let offset = build.once(before, "offset", self.offset_in_variable(build, item, shared)?);
            self.redirect(build, item, offset, private, statements)?;
        }
        Ok(())
    }
}
