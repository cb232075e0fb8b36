//! A construct's data environment: its private copies and reductions, around its body.

use super::lower::Lowering;
use crate::cir::{Builder, Directive, Leaf, ReductionRole, StmtId};
use crate::diagnostics::Result;

impl<'u> Lowering<'u> {
    /// The body of a construct between the making of its private copies and the end of its reductions.
    pub fn data_environment(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let mut statements = Vec::new();
        self.privatize(build, directive, &[], &mut statements)?;
        let reductions = self.begin_reductions(build, directive, &mut statements)?;
        let exit = self.cancellation_exit(build, directive, Leaf::Parallel);
        statements.push(self.with_task_reductions(build, directive, |this| this.body(directive))?);
        statements.extend(exit);
        statements.push(self.end_reductions(build, directive, &reductions));
        Ok(build.block(statements))
    }

    /// `body`, in a taskgroup if tasks may join the directive's reductions.
    pub fn with_task_reductions(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        body: impl FnOnce(&mut Self) -> Result<StmtId>,
    ) -> Result<StmtId> {
        let (mut statements, roles) = (Vec::new(), [ReductionRole::WithTasks]);
        if directive.reductions(&roles).next().is_some() {
            self.begin_taskgroup(build, directive, &roles, &mut statements)?;
        }
        statements.push(body(self)?);
        Ok(build.block(statements))
    }
}
