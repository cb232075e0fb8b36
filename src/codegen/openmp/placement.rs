//! On a GPU, moves the locals that another thread may reach off the stack, and those of variable length too.

use rustc_hash::{FxHashMap, FxHashSet};

use super::MovedLocal;
use super::extent::{as_integer, byte_offset};
use super::lower::Lowering;
use super::runtime::Routine;
use crate::cir::{
    Body, Builder, ExprId, ExprKind, FunctionId, Global, Linkage, Loop, Rewriter, StmtId, StmtKind, Storage,
    TypeId, Unit, VarId,
};
use crate::diagnostics::Result;
use crate::offload::Escape;
use crate::offload::effects::is_understood;
use crate::offload::escape::escaping_locals;

/// The bytes of a team's shared memory that one kernel's locals may take. The rest go on the heap.
pub const TEAM_MEMORY_BUDGET: u64 = 16 << 10;

/// The alignment that `__kmpc_alloc_shared` gives.
const HEAP_ALIGN: u64 = 16;

/// A new place in the team's shared memory.
pub fn team_storage(build: Builder, name: &str, ty: TypeId, align: u64) -> ExprId {
    let global = build.new_global(&format!("{name}_shared"), Linkage::Internal, ty, Some(build.zero(ty)));
    build.global(build.unit.globals.push(Global { storage: Storage::Team, align, ..global }))
}

impl<'u> Lowering<'u> {
    /// Statements that make `var` a name for heap storage until the end of their scope.
    pub fn on_shared_heap(&self, build: Builder, var: VarId) -> Vec<StmtId> {
        let (mut statements, align) = (Vec::new(), self.unit[var].align);
        let padding = if align > HEAP_ALIGN { align } else { 0 };
        let size = build.once(
            &mut statements,
            "size",
            build.plus(build.size_of(self.unit[var].ty), build.size(padding)),
        );
        let storage = build.once(&mut statements, "storage", self.call(build, Routine::AllocShared, &[size]));
        statements.push(build.stmt(StmtKind::Defer(self.run(build, Routine::FreeShared, &[storage, size]))));
        let misalignment =
            || build.bit_and(build.minus(build.size(0), as_integer(build, storage)), build.size(align - 1));
        statements.push(
            build.alias(var, if padding > 0 { byte_offset(build, storage, misalignment()) } else { storage }),
        );
        statements
    }

    pub fn note_moved(&mut self, var: VarId, escape: Escape) {
        let (name, declared_at) = (self.unit[var].name.clone(), self.unit.locate(self.unit[var].span));
        let (owner, escapes_at) = (self.context.owner.clone(), self.unit.locate(escape.span));
        self.moved.push(MovedLocal { name, declared_at, owner, reason: escape.reason, escapes_at });
    }

    /// Changes the bodies of a device's functions, which have been expanded.
    pub fn place_locals(&mut self, bodies: &mut [(FunctionId, Body)]) -> Result<()> {
        let unit = self.unit;
        let code = bodies.iter().map(|(id, body)| (*id, (&body.parameters[..], body.block))).collect();
        let keeps_private = |callee| match self.runtime.routine(callee) {
            Some(routine) => routine != Routine::Parallel,
            None => is_understood(&unit[callee]),
        };
        let escapes = escaping_locals(unit, &code, &keeps_private);
        let sequential = self.plan.regions.iter().filter(|region| !region.execution.has_parallel);
        let sequential: FxHashSet<_> = sequential.map(|region| &region.name).collect();
        for (function, body) in bodies {
            self.context.owner =
                self.owners.get(function).cloned().unwrap_or_else(|| unit[*function].symbol.name.clone());
            let has_one_thread = sequential.contains(&self.context.owner);
            let team_bytes = if self.team_functions.contains(function) { TEAM_MEMORY_BUDGET } else { 0 };
            let none = FxHashMap::default();
            let mut placement = Placement {
                lowering: self,
                escapes: if has_one_thread { &none } else { &escapes },
                team_bytes,
                entry: Vec::new(),
                placed: Vec::new(),
            };
            let build = unit.at(unit[body.block].span);
            for parameter in body
                .parameters
                .iter_mut()
                .filter(|parameter| escapes.contains_key(parameter) && !has_one_thread)
            {
                let (var, arriving) = (*parameter, build.new_var("argument", unit[*parameter].ty));
                placement.reserve(build, var);
                placement.entry.push(build.set(build.local(var), build.local(arriving)));
                *parameter = arriving;
            }
            let block = placement.stmt(body.block)?;
            let Placement { entry, placed, .. } = placement;
            body.block = if entry.is_empty() { block } else { build.block(entry.into_iter().chain([block])) };
            for var in placed.into_iter().filter(|&var| !unit[var].artificial) {
                let escape = escapes.get(&var).cloned();
                self.note_moved(
                    var,
                    escape.unwrap_or(Escape {
                        span: unit[var].span,
                        reason: "its length is not known until it runs".into(),
                    }),
                );
            }
        }
        Ok(())
    }
}

struct Placement<'p, 'u> {
    lowering: &'p Lowering<'u>,
    escapes: &'p FxHashMap<VarId, Escape>,
    /// What is left of the team's shared memory for this function.
    team_bytes: u64,
    /// Storage of fixed size is taken once, on entry, so that no jump passes over it.
    entry: Vec<StmtId>,
    placed: Vec<VarId>,
}

impl<'u> Placement<'_, 'u> {
    fn reserve(&mut self, build: Builder, var: VarId) {
        let local = &build.unit[var];
        if self.placed.contains(&var) {
            return;
        }
        self.placed.push(var);
        match build.unit.types.size_of(local.ty).and_then(|size| self.team_bytes.checked_sub(size.max(1))) {
            Some(left) => {
                self.team_bytes = left;
                self.entry.push(
                    build.alias(
                        var,
                        build.address_of(team_storage(build, &local.name, local.ty, local.align)),
                    ),
                );
            }
            None => self.entry.extend(self.lowering.on_shared_heap(build, var)),
        }
    }

    fn list(&mut self, sources: &[StmtId]) -> Result<Vec<StmtId>> {
        let (unit, mut statements) = (self.unit(), Vec::new());
        for &source in sources {
            let build = unit.at(unit[source].span);
            match unit[source].kind {
                StmtKind::Declare(var, init) if unit.types.size_of(unit[var].ty).is_none() => {
                    self.placed.push(var);
                    statements.extend(self.lowering.on_shared_heap(build, var));
                    if init.is_some() {
                        return Err(
                            unit.unsupported(build.span, "initialising a variable-length array on a GPU")
                        );
                    }
                }
                StmtKind::Declare(var, init) if self.escapes.contains_key(&var) => {
                    self.reserve(build, var);
                    statements.extend(
                        init.map(|init| self.expr(init))
                            .transpose()?
                            .map(|init| build.set(build.local(var), init)),
                    );
                }
                _ => statements.push(self.stmt(source)?),
            }
        }
        Ok(statements)
    }
}

impl<'u> Rewriter<'u> for Placement<'_, 'u> {
    fn unit(&self) -> &'u Unit {
        self.lowering.unit
    }

    fn expr(&mut self, expr: ExprId) -> Result<ExprId> {
        let source = &self.unit()[expr];
        match &source.kind {
            ExprKind::Sequence(before, value) => {
                Ok(self.unit().at(source.span).sequence(self.list(before)?, self.expr(*value)?))
            }
            _ => self.expr_children(expr),
        }
    }

    fn stmt(&mut self, stmt: StmtId) -> Result<StmtId> {
        let (source, build) = (&self.unit()[stmt], self.unit().at(self.unit()[stmt].span));
        match &source.kind {
            StmtKind::Block(inner) => Ok(build.block(self.list(inner)?)),
            StmtKind::Loop(repeated) if !repeated.init.is_empty() => {
                let rest = build.stmt(StmtKind::Loop(Loop { init: Vec::new(), ..repeated.clone() }));
                Ok(build.block(self.list(&[&repeated.init[..], &[rest]].concat())?))
            }
            _ => self.stmt_children(stmt),
        }
    }
}
