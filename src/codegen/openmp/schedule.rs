//! Sharing a range of iterations among teams or threads.

use super::lower::Lowering;
use super::runtime::Routine;
use crate::cir::{Builder, ExprId, ScheduleKind, StmtId};

/// libomp's `sched_type`, and what is added to it for an ordered loop.
const STATIC_CHUNKED: i32 = 33;
const STATIC: i32 = 34;
const DYNAMIC: i32 = 35;
const GUIDED: i32 = 36;
const RUNTIME: i32 = 37;
const ORDERED: i32 = 32;
const MONOTONIC: i32 = 1 << 29;

/// Iterations `begin..end`, as values that can be used many times.
#[derive(Clone, Copy)]
pub struct Range {
    pub begin: ExprId,
    pub end: ExprId,
}

/// One of several teams or threads, as values that can be used many times.
#[derive(Clone, Copy)]
pub struct Member {
    pub number: ExprId,
    pub of: ExprId,
}

impl Member {
    pub fn new(build: Builder, (number, of): (ExprId, ExprId), statements: &mut Vec<StmtId>) -> Self {
        Self { number: build.once(statements, "number", number), of: build.once(statements, "members", of) }
    }

    pub fn is_alone(self, build: Builder) -> bool {
        build.unit.constant(self.of) == Some(1)
    }
}

impl Range {
    pub fn length(self, build: Builder) -> ExprId {
        build.minus(self.end, self.begin)
    }

    /// The member's one contiguous share. Shares differ by at most one iteration.
    pub fn block(self, build: Builder, member: Member, statements: &mut Vec<StmtId>) -> Self {
        if member.is_alone(build) {
            return self;
        }
        let number = build.convert(member.number, build.type_of(self.end));
        let share = build.once(statements, "share", build.over(self.length(build), member.of));
        let extra = build.once(statements, "extra", build.modulo(self.length(build), member.of));
        let begin =
            build.plus(build.plus(self.begin, build.times(share, number)), build.lesser(number, extra));
        let begin = build.once(statements, "begin", begin);
        Self {
            begin,
            end: build.once(
                statements,
                "end",
                build.plus(build.plus(begin, share), build.below(number, extra)),
            ),
        }
    }

    /// `run` for every `member.of`-th chunk, from the member's own.
    pub fn round_robin(
        self,
        build: Builder,
        member: Member,
        chunk: ExprId,
        run: impl FnOnce(Self, ExprId) -> StmtId,
    ) -> StmtId {
        let (mut statements, mut inner, size) = (Vec::new(), Vec::new(), build.unit.types.size());
        let length = build.convert(self.length(build), size);
        let chunk =
            build.once(&mut statements, "chunk", build.greater(build.lesser(length, chunk), build.int(1)));
        let offset = build.variable(&mut statements, "offset", build.times(chunk, member.number));
        let begin = build.once(&mut inner, "begin", build.plus(self.begin, offset));
        let end = build.once(
            &mut inner,
            "end",
            build.plus(begin, build.lesser(chunk, build.minus(length, offset))),
        );
        inner.push(run(Self { begin, end }, build.over(offset, chunk)));
        let step = build.assign(offset, build.plus(offset, build.times(chunk, member.of)));
        statements.push(build.repeat(build.below(offset, length), Some(step), build.block(inner)));
        build.block(statements)
    }

    /// `run` for every `member.of`-th iteration, from the member's own: a grid-stride loop.
    /// `is_small` says that adding the stride cannot overflow.
    pub fn strided(
        self,
        build: Builder,
        member: Member,
        is_small: bool,
        run: impl FnOnce(ExprId) -> StmtId,
    ) -> StmtId {
        let (mut statements, length) = (Vec::new(), self.length(build));
        let offset =
            build.variable(&mut statements, "iteration", build.convert(member.number, build.type_of(length)));
        let mut next = build.plus(offset, member.of);
        if !is_small {
            next = build.select(build.at_most(build.minus(length, offset), member.of), length, next);
        }
        let body = run(build.plus(self.begin, offset));
        statements.push(build.repeat(build.below(offset, length), Some(build.assign(offset, next)), body));
        build.block(statements)
    }

    /// Whether [`Self::strided`] gives the member the last iteration.
    pub fn ends_with(self, build: Builder, member: Member) -> ExprId {
        let last = build.minus(self.length(build), build.int(1));
        build
            .and(build.below(self.begin, self.end), build.equal(build.modulo(last, member.of), member.number))
    }
}

impl Lowering<'_> {
    /// `run` for each chunk that the runtime hands this thread.
    pub fn dispatched(
        &self,
        build: Builder,
        range: Range,
        schedule: (ScheduleKind, Option<ExprId>),
        is_ordered: bool,
        run: impl FnOnce(Range) -> StmtId,
    ) -> StmtId {
        let (types, index) = (&self.unit.types, build.type_of(range.end));
        let kind = match schedule {
            (ScheduleKind::Dynamic, _) => DYNAMIC,
            (ScheduleKind::Guided, _) => GUIDED,
            (ScheduleKind::Runtime, _) => RUNTIME,
            (ScheduleKind::Static | ScheduleKind::Auto, Some(_)) => STATIC_CHUNKED,
            (ScheduleKind::Static | ScheduleKind::Auto, None) => STATIC,
        };
        let (mut statements, mut inner, one) = (Vec::new(), Vec::new(), build.int(1));
        let kind = build.int(MONOTONIC | if is_ordered { kind + ORDERED } else { kind });
        // From 1, so that an empty range has a last iteration below its first.
        statements.push(self.kmpc(
            build,
            Routine::DispatchInit,
            &[kind, one, range.length(build), one, schedule.1.unwrap_or(one)],
        ));
        let results = [
            ("is_last", types.int()),
            ("first", types.size()),
            ("last", types.size()),
            ("step", types.long()),
        ];
        let results = results.map(|(name, ty)| build.variable(&mut statements, name, build.zero(ty)));
        let begin = build.once(
            &mut inner,
            "begin",
            build.plus(range.begin, build.minus(build.convert(results[1], index), one)),
        );
        let end = build.once(&mut inner, "end", build.plus(range.begin, results[2]));
        inner.push(run(Range { begin, end }));
        let next =
            self.kmpc_value(build, Routine::DispatchNext, &results.map(|result| build.address_of(result)));
        statements.push(build.repeat(next, None, build.block(inner)));
        build.block(statements)
    }

    /// `run` for each of this thread's chunks, after every earlier chunk has ended. It needs no waiting within
    /// a warp, so it suits a GPU.
    pub fn in_turn(
        &self,
        build: Builder,
        range: Range,
        thread: Member,
        chunk: Option<ExprId>,
        run: impl FnOnce(Range) -> StmtId,
    ) -> StmtId {
        let take_turn =
            |range, is_mine| build.block([build.when(is_mine, run(range)), self.plain_barrier(build)]);
        match chunk {
            Some(chunk) => range.round_robin(
                build,
                Member { number: build.int(0), of: build.int(1) },
                chunk,
                |range, turn| take_turn(range, build.equal(build.modulo(turn, thread.of), thread.number)),
            ),
            None => {
                let mut statements = Vec::new();
                let share = range.block(build, thread, &mut statements);
                statements
                    .push(build.for_each_index(thread.of, |turn| {
                        take_turn(share, build.equal(turn, thread.number))
                    }));
                build.block(statements)
            }
        }
    }
}
