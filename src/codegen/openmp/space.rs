//! A loop nest's iterations, numbered from 0, and the code that runs a range of them.
//!
//! A collapsed nest stays a nest: a range finds its first row by division, and then runs row after row with
//! a plain innermost loop.

use super::lower::Lowering;
use crate::cir::{
    Builder, CanonicalLoop, Directive, ExprId, ExprKind, Loop, LoopHints, Rewriter, Sharing, StmtId,
    StmtKind, TypeId, Unit,
};
use crate::diagnostics::Result;
use crate::offload::Variable;
use crate::offload::loops::{advanced, is_rectangular, trip_count, value_at};
use crate::offload::variables::listed;

pub struct Space {
    /// Outermost first. The variables are the private ones, once they are bound.
    levels: Vec<Level>,
    is_rectangular: bool,
    /// The number of iterations.
    pub total: ExprId,
    /// The unsigned type that they are counted in.
    pub index: TypeId,
}

#[derive(Clone)]
struct Level {
    shape: CanonicalLoop,
    /// A value if the nest is rectangular, else a variable that is set for each row.
    count: ExprId,
}

/// What `ordered` needs to number the iterations of a doacross loop.
#[derive(Clone)]
pub struct Doacross {
    levels: Vec<Level>,
    /// Whether there are other threads to wait for.
    pub has_partners: ExprId,
}

/// What an iteration is.
pub struct Iteration {
    pub body: StmtId,
    pub hints: LoopHints,
    /// A variable that holds the iteration's number while the body runs.
    pub number: Option<ExprId>,
}

impl<'u> Lowering<'u> {
    /// Evaluates the bounds, with the variables as they are outside the construct.
    pub fn space(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        statements: &mut Vec<StmtId>,
    ) -> Result<Space> {
        let (unit, types) = (self.unit, &self.unit.types);
        let outermost = types.as_int(unit[directive.nest[0].variable].ty);
        let is_narrow = directive.nest.len() == 1 && outermost.is_some_and(|int| int.bits <= 32);
        let index = types.integer(if is_narrow { 32 } else { 64 }, false);
        let is_rectangular = is_rectangular(unit, &directive.nest);
        let mut space = Space { levels: Vec::new(), is_rectangular, total: build.integer(1, index), index };
        if !is_rectangular {
            space.total = self.scoped(|this| this.count_rows(build, directive, statements))?;
            return Ok(space);
        }
        for source in &directive.nest {
            let mut shape = self.shape(source)?;
            for (name, operand) in
                [("lower", &mut shape.lower), ("bound", &mut shape.bound), ("stride", &mut shape.stride)]
            {
                *operand = build.once(statements, name, *operand);
            }
            let count = build.once(statements, "count", trip_count(build, &shape, index));
            space.total = build.times(space.total, count);
            space.levels.push(Level { shape, count });
        }
        if space.levels.len() > 1 {
            space.total = build.once(statements, "iterations", space.total);
        }
        Ok(space)
    }

    fn shape(&mut self, source: &CanonicalLoop) -> Result<CanonicalLoop> {
        let (variable, lower) = (self.expr(source.variable)?, self.expr(source.lower)?);
        Ok(CanonicalLoop {
            variable,
            lower,
            bound: self.expr(source.bound)?,
            stride: self.expr(source.stride)?,
            ..*source
        })
    }

    /// Counts a non-rectangular nest by running all but its innermost loop.
    fn count_rows(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        statements: &mut Vec<StmtId>,
    ) -> Result<ExprId> {
        let size = self.unit.types.size();
        let total = build.variable(statements, "iterations", build.size(0));
        let mut shapes = Vec::new();
        for source in &directive.nest {
            let var = self.bind_new(build, Variable::of_loop(self.unit, source));
            statements.push(build.declare(var, None));
            shapes.push(self.shape(source)?);
        }
        let innermost = shapes.pop().expect("a nest has a loop");
        let add_row = build.set(total, build.plus(total, trip_count(build, &innermost, size)));
        statements.push(shapes.iter().rfold(add_row, |body, shape| {
            build.for_each_index(trip_count(build, shape, size), |index| {
                build.block([build.set(shape.variable, value_at(build, shape, index)), body])
            })
        }));
        Ok(build.value(total))
    }

    /// Makes the loop variables private, unless a clause has, and gets ready to run ranges.
    pub fn enter(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        space: &Space,
        statements: &mut Vec<StmtId>,
    ) -> Result<Cursor> {
        let unit = self.unit;
        let mut cursor = Cursor { levels: space.levels.clone(), rows: None, index: space.index };
        for (level, source) in directive.nest.iter().enumerate() {
            let variable = Variable::of_loop(unit, source);
            let is_in = |sharing| listed(unit, directive, sharing).any(|each| each == variable);
            if !is_in(Sharing::Private) && !is_in(Sharing::Lastprivate) {
                let var = self.bind_new(build, variable);
                statements.push(build.declare(var, None));
            }
            if space.is_rectangular {
                cursor.levels[level].shape.variable = self.place_of(build, variable);
                continue;
            }
            let shape = self.shape(source)?;
            let first_count = if level == 0 { trip_count(build, &shape, space.index) } else { build.size(0) };
            cursor.levels.push(Level { count: build.variable(statements, "count", first_count), shape });
        }
        if !space.is_rectangular {
            let positions = (1..cursor.levels.len()).map(|level| {
                build.variable(statements, "position", build.size(if level == 1 { -1 } else { 0 }))
            });
            let positions = positions.collect();
            cursor.rows =
                Some(Rows { positions, start: build.variable(statements, "row_start", build.size(0)) });
        }
        Ok(cursor)
    }
}

impl Space {
    /// The number of iterations in each of the outermost `depth` loops' iterations.
    pub fn inner_count(&self, build: Builder, depth: usize) -> ExprId {
        self.levels
            .iter()
            .skip(depth)
            .fold(build.integer(1, self.index), |product, level| build.times(product, level.count))
    }

    /// Whether no count can be above 2^31.
    pub fn is_small(&self, unit: &Unit) -> bool {
        let [Level { shape, .. }] = &self.levels[..] else { return false };
        let is_int = |operand: ExprId| {
            unit.types
                .as_int(unit[operand].ty)
                .is_some_and(|int| int.bits < 32 || int.bits == 32 && int.signed)
        };
        let low = if shape.descending { shape.bound } else { shape.lower };
        is_int(shape.variable) && is_int(shape.bound) && unit.constant(low).is_some_and(|low| low >= 0)
            || unit.constant(self.total).is_some_and(|total| total <= 1 << 31)
    }
}

/// One thread's way through a space. The ranges that it runs must rise, unless the nest is rectangular.
pub struct Cursor {
    levels: Vec<Level>,
    rows: Option<Rows>,
    index: TypeId,
}

/// Where a cursor is in a non-rectangular nest.
struct Rows {
    /// The iteration that each outer loop is in.
    positions: Vec<ExprId>,
    /// The number of the row's first iteration.
    start: ExprId,
}

impl Cursor {
    /// Runs iterations `begin..end`. Both are values that can be used many times.
    pub fn run_range(&self, build: Builder, begin: ExprId, end: ExprId, iteration: &Iteration) -> StmtId {
        let (innermost, outer) = self.levels.split_last().expect("a nest has a loop");
        if outer.is_empty() {
            return innermost.run(build, begin, end, begin, iteration);
        }
        let (mut statements, mut row, one) = (Vec::new(), Vec::new(), build.int(1));
        let next = build.variable(&mut statements, "next", begin);
        let (column, positions) = match &self.rows {
            Some(rows) => {
                row.push(self.seek_row(build, rows, next));
                (build.variable(&mut row, "column", build.minus(next, rows.start)), Vec::new())
            }
            None => {
                let mut positions = self.positions(build, begin, &mut statements);
                row.extend(
                    outer.iter().zip(&positions).map(|(level, &position)| level.go_to(build, position)),
                );
                (positions.pop().expect("a nest has a loop"), positions)
            }
        };
        let length = build.once(
            &mut row,
            "length",
            build.lesser(build.minus(innermost.count, column), build.minus(end, next)),
        );
        let row_end = build.once(&mut row, "row_end", build.plus(column, length));
        row.push(innermost.run(build, build.value(column), row_end, next, iteration));
        row.extend([build.set(next, build.plus(next, length)), build.set(column, build.int(0))]);
        row.extend(outer.iter().zip(&positions).fold(None, |carry, (level, &position)| {
            let step = build.set(position, build.plus(position, one));
            let wrap = carry.map(|carry| {
                build.when(
                    build.equal(position, level.count),
                    build.block([build.set(position, build.int(0)), carry]),
                )
            });
            Some(build.block(std::iter::once(step).chain(wrap)))
        }));
        statements.push(build.repeat(build.below(next, end), None, build.block(row)));
        build.when(build.below(begin, end), build.block(statements))
    }

    /// Sets the variables for iteration `number`, and gives the body.
    pub fn run_one(&self, build: Builder, number: ExprId, iteration: &Iteration) -> StmtId {
        let mut statements = Vec::new();
        match (&self.rows, self.levels.last()) {
            (Some(rows), Some(innermost)) => {
                statements.extend([
                    self.seek_row(build, rows, number),
                    innermost.go_to(build, build.minus(number, rows.start)),
                ]);
            }
            _ => {
                let positions = self.positions(build, number, &mut statements);
                statements.extend(
                    self.levels.iter().zip(positions).map(|(level, position)| level.go_to(build, position)),
                );
            }
        }
        statements.extend(iteration.number.map(|variable| build.set(variable, number)));
        build.block(statements.into_iter().chain([iteration.body]))
    }

    /// New variables for the iteration that each loop of a rectangular nest is in.
    fn positions(&self, build: Builder, number: ExprId, statements: &mut Vec<StmtId>) -> Vec<ExprId> {
        let (mut positions, mut rest) = (Vec::new(), number);
        for level in self.levels[1..].iter().rev() {
            let outer = build.once(statements, "outer", build.over(rest, level.count));
            positions.push(build.variable(
                statements,
                "position",
                build.minus(rest, build.times(outer, level.count)),
            ));
            rest = outer;
        }
        positions.push(build.variable(statements, "position", rest));
        positions.reverse();
        positions
    }

    /// Steps through rows until the one that holds iteration `number`.
    fn seek_row(&self, build: Builder, rows: &Rows, number: ExprId) -> StmtId {
        let recount = |level: &Level| build.set(level.count, trip_count(build, &level.shape, self.index));
        let next_row =
            self.levels.iter().zip(&rows.positions).fold(None, |step_outer, (level, &position)| {
                let step = build.assign(position, build.plus(position, build.int(1)));
                let step = step_outer.map_or(build.eval(step), |step_outer| {
                    let restart =
                        build.block([step_outer, build.set(position, build.int(-1)), recount(level)]);
                    build.repeat(build.at_most(level.count, step), None, restart)
                });
                Some(build.block([step, level.go_to(build, position)]))
            });
        let innermost = self.levels.last().expect("a nest has a loop");
        let row_end = build.plus(rows.start, innermost.count);
        let advance =
            [build.set(rows.start, row_end)].into_iter().chain(next_row).chain([recount(innermost)]);
        build.repeat(build.at_most(row_end, number), None, build.block(advance))
    }

    /// Gives the variables the values that the sequential loops would leave.
    pub fn finish(&self, build: Builder) -> StmtId {
        build.block(self.levels.iter().rev().map(|level| level.go_to(build, level.count)))
    }

    pub fn doacross(&self, has_partners: ExprId) -> Option<Doacross> {
        self.rows.is_none().then(|| Doacross { levels: self.levels.clone(), has_partners })
    }
}

impl Level {
    fn go_to(&self, build: Builder, position: ExprId) -> StmtId {
        build.set(self.shape.variable, value_at(build, &self.shape, position))
    }

    /// Iterations `begin..end` of this loop, of which the first has `number` in the whole nest.
    fn run(
        &self,
        build: Builder,
        begin: ExprId,
        end: ExprId,
        number: ExprId,
        iteration: &Iteration,
    ) -> StmtId {
        let (shape, one, mut init) = (&self.shape, build.int(1), vec![self.go_to(build, begin)]);
        let mut step = build.assign(shape.variable, advanced(build, shape, shape.variable, one, true));
        let int = build.unit.types.as_int(build.type_of(shape.variable));
        let can_reach_its_end = int.is_some_and(|int| int.bits >= 32) && !shape.until_equal;
        // LLVM does best with a loop that tests its own variable.
        let condition =
            if can_reach_its_end && !shape.descending && build.unit.constant(shape.stride) == Some(1) {
                build.below(shape.variable, build.once(&mut init, "end", value_at(build, shape, end)))
            } else {
                let position = build.variable(&mut init, "position", begin);
                step = build.comma(step, build.assign(position, build.plus(position, one)));
                build.below(position, end)
            };
        if let Some(variable) = iteration.number {
            init.push(build.set(variable, number));
            step = build.comma(step, build.assign(variable, build.plus(variable, one)));
        }
        let Iteration { body, hints, .. } = *iteration;
        build.stmt(StmtKind::Loop(Loop {
            init,
            condition: Some(condition),
            step: Some(step),
            body,
            tests_first: true,
            hints,
        }))
    }
}

impl Doacross {
    /// The number of the iteration at these distances from the current one, and whether there is one.
    pub fn number(&self, build: Builder, distances: &[i64]) -> (ExprId, ExprId) {
        let (types, long) = (&build.unit.types, build.unit.types.long());
        let (mut number, mut exists) = (build.zero(long), build.int(1));
        for (Level { shape, count }, &distance) in
            self.levels.iter().zip(distances.iter().chain(std::iter::repeat(&0)))
        {
            let moved = match types.as_int(build.type_of(shape.variable)) {
                Some(_) => build.minus(build.convert(shape.variable, long), shape.lower),
                None => {
                    build.expr(ExprKind::PointerDifference(build.value(shape.variable), shape.lower), long)
                }
            };
            let moved = build.times(
                build.plus(moved, build.integer(distance, long)),
                build.int(if shape.descending { -1 } else { 1 }),
            );
            let position = build.over(moved, shape.stride);
            let is_iteration = build.and(
                build.not(build.modulo(moved, shape.stride)),
                build.below(build.convert(position, types.size()), *count),
            );
            (number, exists) =
                (build.plus(build.times(number, *count), position), build.and(exists, is_iteration));
        }
        (number, exists)
    }
}
