//! Statements.

use super::{Directive, ExprId, LabelId, Span, StmtId, VarId};

/// A statement.
#[derive(Clone, Debug)]
pub struct Stmt {
    /// What it does.
    pub kind: StmtKind,
    /// Where it was written.
    pub span: Span,
}

/// The kinds of statement. Blocks, loops and the arms of an `if` are scopes.
#[derive(Clone, Debug)]
pub enum StmtKind {
    /// Statements in order.
    Block(Vec<StmtId>),
    /// Evaluates an expression for its effects.
    Eval(ExprId),
    /// Gives a local storage until the end of the scope, and perhaps a first value.
    /// A jump may pass over it, unless the type has a variable length.
    Declare(VarId, Option<ExprId>),
    /// Makes a local a name for the storage at an address until the end of the scope.
    Alias(VarId, ExprId),
    /// Runs a statement when the scope is left in any way. The latest runs first.
    Defer(StmtId),
    /// `if (condition) then else otherwise`.
    If(ExprId, StmtId, Option<StmtId>),
    /// `for`, `while` or `do`.
    Loop(Loop),
    /// `switch (value) body`.
    Switch(ExprId, StmtId),
    /// Where the innermost switch goes for the values from the first to the second.
    Case(i128, i128),
    /// Where the innermost switch goes for other values.
    Default,
    /// A jump's destination.
    Label(LabelId),
    /// `goto label`.
    Goto(LabelId),
    /// `goto *address`.
    IndirectGoto(ExprId),
    /// Leaves the innermost loop or switch.
    Break,
    /// Goes to the innermost loop's step.
    Continue,
    /// Leaves the function.
    Return(Option<ExprId>),
    /// GNU inline assembly.
    Asm(Box<Asm>),
    /// An OpenMP directive.
    Omp(Box<Directive>),
}

/// A loop.
#[derive(Clone, Debug)]
pub struct Loop {
    /// Run once, first, in the loop's scope.
    pub init: Vec<StmtId>,
    /// The loop goes on while this holds.
    pub condition: Option<ExprId>,
    /// Evaluated after each iteration.
    pub step: Option<ExprId>,
    /// The body.
    pub body: StmtId,
    /// False for `do`.
    pub tests_first: bool,
    /// Advice for the optimiser.
    pub hints: LoopHints,
}

/// What loop pragmas and `simd` say about a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LoopHints {
    /// Whether to vectorise.
    pub vectorize: Option<bool>,
    /// The vector width.
    pub vector_width: Option<u32>,
    /// The interleave count.
    pub interleave: Option<u32>,
    /// Whether and how to unroll.
    pub unroll: Option<Unroll>,
    /// No memory access in the body depends on another iteration.
    pub independent: bool,
}

/// How to unroll a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    /// Not at all.
    Never,
    /// As the optimiser sees fit.
    Some,
    /// Completely.
    Full,
    /// By this factor.
    Count(u32),
}

/// GNU inline assembly.
#[derive(Clone, Debug)]
pub struct Asm {
    /// The text in LLVM's syntax: outputs are `$0` onwards, then inputs, then the ties of `+` outputs,
    /// then labels.
    pub template: String,
    /// Output places.
    pub outputs: Vec<AsmOperand>,
    /// Inputs: values, or places where the constraint only allows memory.
    pub inputs: Vec<AsmOperand>,
    /// Clobbers, as written.
    pub clobbers: Vec<String>,
    /// The destinations of an `asm goto`.
    pub labels: Vec<LabelId>,
    /// Whether it has effects beyond its outputs.
    pub volatile: bool,
}

/// An operand of inline assembly.
#[derive(Clone, Debug)]
pub struct AsmOperand {
    /// The constraint in GCC's syntax, with `[name]` turned into a number and a register variable into `{reg}`.
    pub constraint: String,
    /// The operand.
    pub expr: ExprId,
}
