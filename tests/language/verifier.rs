//! The verifier names the rule that a tree breaks.

use ompcc::cir::{self, BinaryOp, Builder, ExprKind, Span, StmtId, StmtKind, Unit};

#[track_caller]
fn breaks(rule: &str, body: impl FnOnce(Builder) -> StmtId) {
    let unit = Unit::default();
    let build = unit.at(Span::NONE);
    unit.functions.push(build.new_function("f", unit.types.void(), Vec::new(), body(build)));
    let message = cir::verify(&unit).unwrap_err().to_string();
    assert!(message.contains(rule), "{message}");
}

#[test]
fn broken_rules() {
    breaks("a local is declared", |build| {
        let var = build.new_var("x", build.unit.types.int());
        build.block([build.block([build.declare(var, None)]), build.set(build.local(var), build.int(1))])
    });
    breaks("binary operands", |build| {
        let sum = ExprKind::Binary(BinaryOp::Add, build.int(1), build.size(2));
        build.eval(build.expr(sum, build.unit.types.int()))
    });
    breaks("a result has the function's type", |build| build.stmt(StmtKind::Return(Some(build.int(1)))));
    breaks("a break is in a loop", |build| build.stmt(StmtKind::Break));
    breaks("a goto's label", |build| build.stmt(StmtKind::Goto(build.unit.labels.push("away".into()))));
}
