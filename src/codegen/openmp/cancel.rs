//! Cancellation, and the barriers that are its cancellation points. Devices have it turned off.
//!
//! libomp's own cancelling barrier hangs if one thread cancels while another is still leaving the barrier
//! before. So in a region that can be cancelled, a barrier is two, with the test between them; and every thread
//! that does not leave from such a pair passes one more pair at the end.

use super::lower::Lowering;
use super::runtime::Routine;
use crate::cir::{Builder, Directive, ExprId, LabelId, Leaf, StmtId, StmtKind};
use crate::diagnostics::Result;

/// Where a thread goes when it finds its construct cancelled.
#[derive(Clone, Copy)]
pub struct Exit {
    leaf: Leaf,
    from_elsewhere: LabelId,
    from_barrier: LabelId,
}

impl<'u> Lowering<'u> {
    /// What goes after the body of a construct that can be cancelled.
    pub fn cancellation_exit(&mut self, build: Builder, directive: &Directive, leaf: Leaf) -> Option<StmtId> {
        let is_it = directive.is(leaf) || leaf == Leaf::Taskgroup;
        if !self.is_host()
            || !is_it
            || !self.unit.any_directive(directive.body?, |inner| inner.cancelled() == Some(leaf))
        {
            return None;
        }
        let labels = ["cancelled", "cancelled_at_barrier"].map(|name| self.unit.labels.push(name.into()));
        self.context.exits.push(Exit { leaf, from_elsewhere: labels[0], from_barrier: labels[1] });
        let [first, last] = labels.map(|label| build.stmt(StmtKind::Label(label)));
        let barrier = self.plain_barrier(build);
        Some(if leaf == Leaf::Parallel { build.block([first, barrier, barrier, last]) } else { first })
    }

    fn exit_for(&self, leaf: Leaf) -> Option<Exit> {
        self.context.exits.iter().rfind(|exit| exit.leaf == leaf).copied()
    }

    pub fn barrier(&self, build: Builder) -> StmtId {
        let barrier = self.plain_barrier(build);
        let Some(exit) = self.exit_for(Leaf::Parallel) else { return barrier };
        let mut statements = vec![barrier];
        let is_cancelled =
            build.once(&mut statements, "is_cancelled", self.ask(build, Routine::CancellationPoint, exit));
        statements.extend([barrier, build.when(is_cancelled, build.stmt(StmtKind::Goto(exit.from_barrier)))]);
        build.block(statements)
    }

    /// `cancel` and `cancellation point`.
    pub fn cancel(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let condition = self.optional(directive.condition())?;
        let Some(exit) = directive.cancelled().and_then(|leaf| self.exit_for(leaf)) else {
            return match self.is_host() {
                true => Err(self
                    .unit
                    .unsupported(build.span, "cancelling a construct that is not in this function")),
                false => Ok(build.block(condition.map(|condition| build.eval(condition)))),
            };
        };
        let [cancel, check] =
            [Routine::Cancel, Routine::CancellationPoint].map(|each| self.ask(build, each, exit));
        let is_cancelled =
            build.select(condition.unwrap_or(build.int(directive.is(Leaf::Cancel))), cancel, check);
        Ok(build.when(is_cancelled, build.stmt(StmtKind::Goto(exit.from_elsewhere))))
    }

    fn ask(&self, build: Builder, routine: Routine, exit: Exit) -> ExprId {
        let kind = match exit.leaf {
            Leaf::Parallel => 1,
            Leaf::For => 2,
            Leaf::Sections => 3,
            _ => 4,
        };
        self.kmpc_value(build, routine, &[build.int(kind)])
    }
}
