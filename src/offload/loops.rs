//! Loops in canonical form, and nests of them.

use super::transform;
use super::uses::{changed_variables, free_variables};
use super::variables::Variable;
use crate::cir::{
    BinaryOp, Builder, CanonicalLoop, CompareOp, ExprId, ExprKind, Loop, Span, StmtId, StmtKind, TypeId, Unit,
};
use crate::diagnostics::Result;

/// Loops, outermost first, and the body of the innermost.
pub struct Nest {
    pub loops: Vec<CanonicalLoop>,
    /// Those, and the loops that transformations made them from.
    pub affected: Vec<CanonicalLoop>,
    pub body: StmtId,
}

/// Takes `depth` loops out of `stmt`. Code between them sinks into the body, as the specification lets it
/// run once for every iteration.
pub fn take_nest(unit: &Unit, stmt: StmtId, depth: usize) -> Result<Nest> {
    let (mut loops, mut affected, mut body) = (Vec::new(), Vec::new(), stmt);
    let (mut before, mut after) = (Vec::new(), Vec::new());
    while loops.len() < depth {
        let span = unit[body].span;
        match &unit[body].kind {
            StmtKind::Loop(source) => {
                loops.push(canonical(unit, source, span)?);
                affected.extend(loops.last().cloned());
                body = source.body;
            }
            StmtKind::Omp(transformation) => {
                body = transform::apply(unit, transformation, span, &mut affected)?
            }
            StmtKind::Block(statements)
                if let Some(index) = statements.iter().position(|&each| holds_loop(unit, each)) =>
            {
                before.extend(&statements[..index]);
                after.splice(0..0, statements[index + 1..].iter().copied());
                body = statements[index];
            }
            _ => return Err(unit.unsupported(span, "this form of loop nest")),
        }
    }
    if before.is_empty() && after.is_empty() {
        return Ok(Nest { loops, affected, body });
    }
    let build = unit.at(unit[body].span);
    let mut changed = changed_variables(unit, build.block(before.clone()));
    let declared = before.iter().filter_map(|&each| match unit[each].kind {
        StmtKind::Declare(var, _) => Some(Variable::Local(var)),
        _ => None,
    });
    changed.extend(declared);
    for bound in loops.iter().flat_map(CanonicalLoop::operands) {
        if let Some((variable, &span)) =
            free_variables(unit, bound).iter().find(|(variable, _)| changed.contains(variable))
        {
            return Err(unit.error(
                span,
                format!(
                    "a collapsed loop's bound depends on '{}', which is set between the loops",
                    variable.name(unit)
                ),
            ));
        }
    }
    Ok(Nest {
        loops,
        affected,
        body: build.block(before.into_iter().chain([run_once(build, body)]).chain(after)),
    })
}

/// Gives the wanted variables of a rectangular nest the values that its loops would leave in them.
pub fn final_values(
    build: Builder,
    loops: &[CanonicalLoop],
    is_wanted: impl Fn(&CanonicalLoop) -> bool,
) -> Option<StmtId> {
    let innermost = loops.iter().rposition(&is_wanted)?;
    loops[..=innermost].iter().rfold(None, |inner, each| {
        let count = trip_count(build, each, build.unit.types.size());
        let own = is_wanted(each).then(|| build.set(each.variable, value_at(build, each, count)));
        let statements: Vec<_> = inner.map(|inner| build.when(count, inner)).into_iter().chain(own).collect();
        Some(build.block(statements))
    })
}

/// `body`, where `continue` goes to its end.
pub fn run_once(build: Builder, body: StmtId) -> StmtId {
    if !build.unit.any_stmt(body, |kind| matches!(kind, StmtKind::Continue)) {
        return body;
    }
    let (condition, hints) = (Some(build.int(0)), Default::default());
    build.stmt(StmtKind::Loop(Loop {
        init: Vec::new(),
        condition,
        step: None,
        body,
        tests_first: false,
        hints,
    }))
}

fn holds_loop(unit: &Unit, stmt: StmtId) -> bool {
    match &unit[stmt].kind {
        StmtKind::Loop(source) => !source.init.is_empty(),
        StmtKind::Omp(directive) => transform::is_transformation(directive.leaf()),
        StmtKind::Block(statements) => statements.iter().any(|&each| holds_loop(unit, each)),
        _ => false,
    }
}

fn canonical(unit: &Unit, source: &Loop, span: Span) -> Result<CanonicalLoop> {
    recognise(unit, source, span)
        .ok_or_else(|| unit.unsupported(span, "this form of loop in a loop construct"))
}

fn recognise(unit: &Unit, source: &Loop, span: Span) -> Option<CanonicalLoop> {
    let build = unit.at(span);
    let (variable, lower, declares_variable) = match source.init[..] {
        [init] => match unit[init].kind {
            StmtKind::Declare(var, Some(lower)) => (build.local(var), lower, true),
            StmtKind::Eval(assign) if let ExprKind::Assign { place, value, .. } = unit[assign].kind => {
                (place, value, false)
            }
            _ => return None,
        },
        _ => return None,
    };
    let named = Variable::named_by(unit, variable)?;
    let is_variable = |expr| match unit[unit.without_conversions(expr)].kind {
        ExprKind::Load { place, .. } => Variable::named_by(unit, place) == Some(named),
        _ => false,
    };
    let (test, bound) = match unit[source.condition?].kind {
        ExprKind::Compare(test, left, right) if is_variable(left) => (test, right),
        ExprKind::Compare(test, left, right) if is_variable(right) => (test.mirrored(), left),
        _ => return None,
    };
    let (amount, subtracts) = match &unit[unit.without_conversions(source.step?)].kind {
        ExprKind::Update(update) => (update.operand, update.op == BinaryOp::Sub),
        &ExprKind::Assign { value, .. } => match unit[unit.without_conversions(value)].kind {
            ExprKind::Binary(op, left, right) if is_variable(left) => (right, op == BinaryOp::Sub),
            ExprKind::Binary(BinaryOp::Add, amount, _) | ExprKind::Offset(_, amount) => (amount, false),
            _ => return None,
        },
        _ => return None,
    };
    // An unsigned amount may stand for a negative one.
    let bits = unit.types.as_int(build.type_of(amount))?.bits.max(32);
    let signed = build.convert(
        build.convert(amount, unit.types.integer(bits, true)),
        unit.types.integer(bits.max(64), true),
    );
    let descending = match test {
        CompareOp::Ne => (unit.constant(signed)? < 0) != subtracts,
        test => matches!(test, CompareOp::Gt | CompareOp::Ge),
    };
    let stride =
        if descending == subtracts { amount } else { build.minus(build.zero(build.type_of(signed)), signed) };
    let (inclusive, until_equal) = (matches!(test, CompareOp::Le | CompareOp::Ge), test == CompareOp::Ne);
    Some(CanonicalLoop {
        variable,
        declares_variable,
        lower,
        bound,
        stride,
        descending,
        inclusive,
        until_equal,
    })
}

/// Whether a loop's bounds use the variable of a loop around it.
pub fn is_rectangular(unit: &Unit, loops: &[CanonicalLoop]) -> bool {
    let variables: Vec<_> = loops.iter().map(|each| Variable::of_loop(unit, each)).collect();
    let mut bounds = loops.iter().skip(1).flat_map(CanonicalLoop::operands);
    bounds.all(|bound| !free_variables(unit, bound).keys().any(|used| variables.contains(used)))
}

/// The number of iterations, as the unsigned type `count`. It uses the bounds more than once.
pub fn trip_count(build: Builder, shape: &CanonicalLoop, count: TypeId) -> ExprId {
    let types = &build.unit.types;
    let compared = build.type_of(shape.bound);
    let lower = build.convert(shape.lower, compared);
    let (low, high) = if shape.descending { (shape.bound, lower) } else { (lower, shape.bound) };
    // Unsigned arithmetic gives the distance between any two values of a type.
    let distance =
        match types.as_int(if shape.until_equal { build.type_of(shape.variable) } else { compared }) {
            Some(int) => {
                let unsigned = types.integer(int.bits.max(8), false);
                build.minus(build.convert(high, unsigned), build.convert(low, unsigned))
            }
            None => {
                build.convert(build.expr(ExprKind::PointerDifference(high, low), types.long()), types.size())
            }
        };
    if shape.until_equal {
        return build.convert(distance, count);
    }
    let width = |ty| types.as_int(ty).map_or(0, |int| int.bits);
    let wide = types.integer(width(build.type_of(distance)).max(width(build.type_of(shape.stride))), false);
    let (distance, one) = (build.convert(distance, wide), build.int(1));
    let trips = match (shape.inclusive, build.unit.constant(shape.stride)) {
        (false, Some(1)) => build.convert(distance, count),
        (false, _) => {
            build.plus(build.convert(build.over(build.minus(distance, one), shape.stride), count), one)
        }
        (true, _) => build.plus(build.convert(build.over(distance, shape.stride), count), one),
    };
    let runs = if shape.inclusive { build.at_most(low, high) } else { build.below(low, high) };
    build.select(runs, trips, build.zero(count))
}

/// The variable's value in iteration `index`.
pub fn value_at(build: Builder, shape: &CanonicalLoop, index: ExprId) -> ExprId {
    advanced(build, shape, shape.lower, index, false)
}

/// `from` after `count` steps. If `exact`, the program itself takes these steps, so they cannot overflow.
pub fn advanced(build: Builder, shape: &CanonicalLoop, from: ExprId, count: ExprId, exact: bool) -> ExprId {
    let (types, ty) = (&build.unit.types, build.type_of(shape.variable));
    let op = if shape.descending { BinaryOp::Sub } else { BinaryOp::Add };
    let Some(int) = types.as_int(ty) else {
        let elements = build.times(build.convert(count, types.long()), shape.stride);
        return build.offset(from, build.binary(op, build.zero(types.long()), elements));
    };
    let fits = build.unit.constant(shape.stride).is_some_and(|stride| stride <= i128::from(i32::MAX));
    let arithmetic = types.integer(int.bits.max(32), exact && int.signed && fits);
    let distance = build.times(build.convert(count, arithmetic), shape.stride);
    build.convert(build.binary(op, build.convert(from, arithmetic), distance), ty)
}
