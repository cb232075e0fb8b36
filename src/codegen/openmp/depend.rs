//! `depend` clauses, and `depobj`.

use super::lower::Lowering;
use super::runtime::Routine;
use crate::cir::{
    Builder, ClauseKind, DependKind, Directive, ExprId, Item, Rewriter, Setting, StmtId, TypeId,
};
use crate::diagnostics::Result;

impl<'u> Lowering<'u> {
    /// libomp's `kmp_depend_info_t`. An `omp_depend_t` points to one.
    fn dependence_type(&self) -> TypeId {
        self.record("kmp_depend_info_t", "llb")
    }

    /// The number of dependences and their address. A device's tasks run in order, so they have none.
    pub fn dependences(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        statements: &mut Vec<StmtId>,
    ) -> Result<Option<(ExprId, ExprId)>> {
        let mut clauses = Vec::new();
        for kind in directive.kinds().filter(|kind| matches!(kind, ClauseKind::Depend(..))) {
            if self.defers_tasks()
                && let ClauseKind::Depend(kind, item, iterators) = self.clause(kind)?
            {
                clauses.push((kind, item, iterators));
            }
        }
        if clauses.is_empty() {
            return Ok(None);
        }
        let count = build.variable(statements, "dependences", build.int(0));
        let one_more = build.set(count, build.plus(count, build.int(1)));
        let mut capacity = build.size(clauses.len() as u64);
        if clauses.iter().any(|(_, _, iterators)| !iterators.is_empty()) {
            statements.extend(
                clauses.iter().map(|(_, _, iterators)| self.for_each_value(build, iterators, one_more)),
            );
            capacity = build.once(statements, "capacity", count);
            statements.push(build.set(count, build.int(0)));
        }
        let list = self.buffer(build, self.dependence_type(), capacity, statements);
        for (kind, item, iterators) in clauses {
            let mut each = Vec::new();
            let value = self.dependence(build, kind, item.as_ref(), &mut each);
            each.extend([build.set(build.element(list, count), value), one_more]);
            statements.push(self.for_each_value(build, &iterators, build.block(each)));
        }
        Ok(Some((count, list)))
    }

    fn dependence(
        &self,
        build: Builder<'u>,
        kind: DependKind,
        item: Option<&Item>,
        statements: &mut Vec<StmtId>,
    ) -> ExprId {
        let (address, size) = match (kind, item) {
            (DependKind::Depobj, Some(object)) => {
                return build.deref_as(object.place, self.dependence_type());
            }
            (_, Some(item)) => {
                let extent = self.extent(build, item, statements);
                (extent.begin, extent.size)
            }
            (_, None) => (build.int(0), build.int(0)),
        };
        build.aggregate(self.dependence_type(), [address, size, flags(build, kind)])
    }

    /// What waits for the directive's dependences, if it has any.
    pub fn wait_for_clauses(&mut self, build: Builder<'u>, directive: &Directive) -> Result<Vec<StmtId>> {
        let mut statements = Vec::new();
        let dependences = self.dependences(build, directive, &mut statements)?;
        statements.extend(dependences.map(|dependences| self.wait_for(build, dependences)));
        Ok(statements)
    }

    pub fn wait_for(&self, build: Builder, (count, list): (ExprId, ExprId)) -> StmtId {
        self.kmpc(
            build,
            Routine::WaitForDependences,
            &[count, list, build.int(0), build.null(), build.int(0)],
        )
    }

    pub fn depobj(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let (mut statements, ty) = (Vec::new(), self.dependence_type());
        let Some(object) = self.optional(directive.setting(Setting::Depobj))?.filter(|_| self.is_host())
        else {
            return Ok(build.block([]));
        };
        for kind in directive.kinds() {
            match self.clause(kind)? {
                ClauseKind::Depend(_, _, iterators) if !iterators.is_empty() => {
                    return Err(self.unit.unsupported(build.span, "an iterator in a 'depobj' directive"));
                }
                ClauseKind::Depend(kind, None, _) if kind != DependKind::AllMemory => {
                    statements
                        .push(build.set(build.field(build.deref_as(object, ty), 2), flags(build, kind)));
                }
                ClauseKind::Depend(kind, item, _) => {
                    let value = self.dependence(build, kind, item.as_ref(), &mut statements);
                    statements.extend([
                        build.set(object, self.heap(build, build.size_of(ty), 8)),
                        build.set(build.deref_as(object, ty), value),
                    ]);
                }
                ClauseKind::Setting(Setting::Destroy, _) => {
                    statements.push(self.run(build, Routine::Free, &[object]))
                }
                _ => {}
            }
        }
        Ok(build.block(statements))
    }
}

fn flags(build: Builder, kind: DependKind) -> ExprId {
    build.int(match kind {
        DependKind::In => 0x1,
        DependKind::Out | DependKind::InOut | DependKind::Depobj => 0x3,
        DependKind::MutexInOutSet => 0x4,
        DependKind::InOutSet => 0x8,
        DependKind::AllMemory => 0x80,
    })
}
