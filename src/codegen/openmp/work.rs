//! A loop construct's expanded body, and the code that runs it for a range of iterations.

use super::schedule::{Member, Range};
use super::space::{Cursor, Iteration, Space};
use crate::cir::{Builder, ExprId, StmtId};

/// A loop construct's iterations, ready to be shared out.
pub struct Work<'w> {
    pub space: &'w Space,
    pub cursor: Cursor,
    pub iteration: Iteration,
    /// What the thread that runs the last iteration then does.
    pub epilogue: Option<StmtId>,
    /// The iterations in each unit of a schedule: a doacross loop's inner loops are not shared out.
    pub scale: ExprId,
}

impl Work<'_> {
    pub fn run(&self, build: Builder, range: Range) -> StmtId {
        let [begin, end] = [range.begin, range.end].map(|bound| build.times(bound, self.scale));
        let is_last = build.and(build.below(begin, end), build.equal(end, self.space.total));
        let epilogue = self.epilogue.map(|epilogue| build.when(is_last, epilogue));
        build
            .block(std::iter::once(self.cursor.run_range(build, begin, end, &self.iteration)).chain(epilogue))
    }

    pub fn run_strided(&self, build: Builder, range: Range, member: Member) -> StmtId {
        let iterations = range.strided(build, member, self.space.is_small(build.unit), |number| {
            self.cursor.run_one(build, number, &self.iteration)
        });
        let is_last = build.and(build.equal(range.end, self.space.total), range.ends_with(build, member));
        build.block(
            std::iter::once(iterations).chain(self.epilogue.map(|epilogue| build.when(is_last, epilogue))),
        )
    }
}
