//! Private copies of variables.

use super::lower::Lowering;
use super::runtime::Routine;
use crate::cir::{
    Builder, ClauseKind, Directive, ExprId, Item, Rewriter, Sharing, StmtId, StmtKind, TypeId, Unit, Var,
    VarId,
};
use crate::diagnostics::Result;
use crate::offload::Variable;

/// The most bytes that a buffer of the compiler's own takes from a thread's stack.
const STACK_BUFFER_LIMIT: u64 = 16 << 10;
const GPU_STACK_BUFFER_LIMIT: u64 = 1 << 10;

/// A `lastprivate` or `linear` variable.
#[derive(Clone, Copy)]
pub struct CopyBack {
    pub original: ExprId,
    pub copy: ExprId,
}

impl<'u> Lowering<'u> {
    /// The variable that a data-sharing clause names.
    pub fn variable_of(&self, item: &Item) -> Result<Variable> {
        let variable = Variable::named_by(self.unit, item.place).filter(|_| item.sections.is_empty());
        variable.ok_or_else(|| {
            self.unit.unsupported(self.unit[item.place].span, "this item in a data-sharing clause")
        })
    }

    /// A new local that stands for `variable` until the end of the scope. It has yet to be declared.
    pub fn bind_new(&mut self, build: Builder, variable: Variable) -> VarId {
        let unit = self.unit;
        let var = unit.vars.push(match variable {
            Variable::Local(var) => Var { constant: false, ..unit[var].clone() },
            Variable::Global(global) => Var {
                name: variable.name(unit).into(),
                ty: unit[global].ty,
                align: unit[global].align,
                restrict: false,
                constant: false,
                artificial: false,
                span: variable.span(unit),
            },
        });
        self.originals.insert(var, variable);
        self.bindings.push((variable, build.local(var)));
        var
    }

    /// Gives the scope a copy of `variable`, from the allocator that the directive names for it, if any.
    pub fn make_private(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        variable: Variable,
        statements: &mut Vec<StmtId>,
    ) -> Result<ExprId> {
        let allocation =
            self.allocation(build, directive, variable, build.size_of(variable.ty(self.unit)), statements)?;
        let var = self.bind_new(build, variable);
        statements.push(allocation.map_or(build.declare(var, None), |address| build.alias(var, address)));
        Ok(build.local(var))
    }

    /// Storage for the rest of the scope from the variable's `allocate` clause.
    pub fn allocation(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        variable: Variable,
        size: ExprId,
        statements: &mut Vec<StmtId>,
    ) -> Result<Option<ExprId>> {
        let unit = self.unit;
        let Some((allocator, align)) = allocate_clause(unit, directive, variable) else { return Ok(None) };
        let allocator = self.optional(allocator)?.unwrap_or(build.int(0));
        let allocator = build.once(statements, "allocator", build.convert(allocator, unit.types.size()));
        let align = build.size(align.max(if let Variable::Local(var) = variable {
            unit[var].align
        } else {
            unit.types.align_of(variable.ty(unit))
        }));
        let address = build.once(
            statements,
            "allocated",
            self.call(build, Routine::Allocate, &[align, size, allocator]),
        );
        statements.push(build.stmt(StmtKind::Defer(self.run(
            build,
            Routine::Deallocate,
            &[address, allocator],
        ))));
        Ok(Some(address))
    }

    /// Makes the `private`, `firstprivate` and `lastprivate` copies. Those in `given` exist already.
    pub fn privatize(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        given: &[Variable],
        statements: &mut Vec<StmtId>,
    ) -> Result<Vec<CopyBack>> {
        let (mut made, mut results) = (Vec::<(Variable, CopyBack)>::new(), Vec::new());
        for kind in directive.kinds() {
            let ClauseKind::Sharing(
                sharing @ (Sharing::Private | Sharing::Firstprivate | Sharing::Lastprivate),
                item,
            ) = kind
            else {
                continue;
            };
            let variable = self.variable_of(item)?;
            if given.contains(&variable) {
                continue;
            }
            let pair = match made.iter().find(|(each, _)| *each == variable) {
                Some(&(_, pair)) => pair,
                None => CopyBack {
                    original: self.expr(item.place)?,
                    copy: self.make_private(build, directive, variable, statements)?,
                },
            };
            made.push((variable, pair));
            match sharing {
                Sharing::Firstprivate => statements.push(self.copy(build, pair.copy, pair.original)),
                Sharing::Lastprivate => results.push(pair),
                _ => {}
            }
        }
        Ok(results)
    }

    /// `destination = source`, for any type.
    pub fn copy(&self, build: Builder, destination: ExprId, source: ExprId) -> StmtId {
        let ty = build.type_of(destination);
        match self.unit.types.size_of(ty) {
            Some(_) if self.unit.types.element(ty).is_none() || self.unit.types.is_scalar(ty) => {
                build.set(destination, source)
            }
            _ => self.run(
                build,
                Routine::Memcpy,
                &[build.address_of(destination), build.address_of(source), build.size_of(ty)],
            ),
        }
    }

    /// A pointer to `count` elements that last until the end of the scope.
    pub fn buffer(
        &self,
        build: Builder,
        element: TypeId,
        count: ExprId,
        statements: &mut Vec<StmtId>,
    ) -> ExprId {
        let (types, is_gpu) = (&self.unit.types, self.side().is_gpu());
        let (pointer, size) = (types.pointer_to(element), build.times(build.size_of(element), count));
        let limit = if is_gpu { GPU_STACK_BUFFER_LIMIT } else { STACK_BUFFER_LIMIT };
        if let (Some(count), Some(size)) = (self.unit.constant(count), self.unit.constant(size))
            && size <= limit.into()
        {
            let var = build.new_var("buffer", types.array_of(element, count as u64));
            statements.push(build.declare(var, None));
            return build.convert(build.address_of(build.local(var)), pointer);
        }
        let size = build.once(statements, "size", size);
        let address = if is_gpu {
            self.call(build, Routine::AllocShared, &[size])
        } else {
            self.heap(build, size, types.align_of(element))
        };
        let address = build.once(statements, "buffer", build.convert(address, pointer));
        let release = if is_gpu {
            self.run(build, Routine::FreeShared, &[address, size])
        } else {
            self.run(build, Routine::Free, &[address])
        };
        statements.push(build.stmt(StmtKind::Defer(release)));
        address
    }

    /// Storage from the C library, on cache lines of its own.
    pub fn heap(&self, build: Builder, size: ExprId, align: u64) -> ExprId {
        let align = align.max(64);
        let rounded = build.bit_and(build.plus(size, build.size(align)), build.size(!(align - 1)));
        self.call(build, Routine::AlignedAlloc, &[build.size(align), rounded])
    }
}

/// The allocator and alignment that a directive asks for a variable.
pub fn allocate_clause(
    unit: &Unit,
    directive: &Directive,
    variable: Variable,
) -> Option<(Option<ExprId>, u64)> {
    directive.kinds().find_map(|kind| match *kind {
        ClauseKind::Allocate(place, allocator, align)
            if Variable::named_by(unit, place) == Some(variable) =>
        {
            Some((allocator, align))
        }
        _ => None,
    })
}
