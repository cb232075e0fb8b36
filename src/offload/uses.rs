//! Which variables a piece of code uses, and which it changes.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::variables::Variable;
use crate::cir::{
    ClauseKind, Directive, ExprId, ExprKind, Item, Map, Node, Sharing, Span, StmtKind, TypeId, Unit, Update,
    VarId,
};

/// The variables from outside `root` that it uses, each with its first use.
/// A variable that a directive only makes private is not used.
pub fn free_variables(unit: &Unit, root: impl Into<Node>) -> IndexMap<Variable, Span> {
    let mut uses = Uses::new(unit);
    uses.visit(root.into());
    uses.finish()
}

/// The same for what a directive applies to, its own clauses aside.
pub fn variables_in_body(unit: &Unit, directive: &Directive) -> IndexMap<Variable, Span> {
    let mut uses = Uses::new(unit);
    uses.visit_body(directive);
    uses.finish()
}

struct Uses<'u> {
    unit: &'u Unit,
    found: IndexMap<Variable, Span>,
    declared: FxHashSet<VarId>,
    hidden: Vec<Variable>,
}

impl<'u> Uses<'u> {
    fn new(unit: &'u Unit) -> Self {
        Self { unit, found: IndexMap::new(), declared: FxHashSet::default(), hidden: Vec::new() }
    }

    fn finish(mut self) -> IndexMap<Variable, Span> {
        self.found
            .retain(|variable, _| !matches!(variable, Variable::Local(var) if self.declared.contains(var)));
        self.found
    }

    fn note(&mut self, variable: Variable, span: Span) {
        if !self.hidden.contains(&variable) {
            self.found.entry(variable).or_insert(span);
        }
    }

    fn note_lengths(&mut self, ty: TypeId, span: Span) {
        self.unit.types.each_length_variable(ty, &mut |length| self.note(Variable::Local(length), span));
    }

    fn visit(&mut self, root: Node) {
        let unit = self.unit;
        unit.walk(root, |node| {
            match node {
                Node::Expr(expr) => {
                    self.note_lengths(unit[expr].ty, unit[expr].span);
                    if let ExprKind::SizeOf(ty) = unit[expr].kind {
                        self.note_lengths(ty, unit[expr].span);
                    }
                    Variable::named_by(unit, expr)
                        .into_iter()
                        .for_each(|variable| self.note(variable, unit[expr].span));
                }
                Node::Stmt(stmt) => match &unit[stmt].kind {
                    StmtKind::Declare(var, _) | StmtKind::Alias(var, _) => {
                        self.declared.insert(*var);
                        self.note_lengths(unit[*var].ty, unit[stmt].span);
                    }
                    StmtKind::Omp(directive) => {
                        self.visit_directive(directive);
                        return false;
                    }
                    _ => {}
                },
            }
            true
        });
    }

    fn visit_directive(&mut self, directive: &Directive) {
        let (unit, outer) = (self.unit, self.hidden.len());
        let mut private = Vec::new();
        for clause in &directive.clauses {
            match &clause.kind {
                ClauseKind::Sharing(Sharing::Private, Item { place, .. })
                | ClauseKind::UsesAllocator(place, None) => {
                    private.extend(Variable::named_by(unit, *place));
                    self.note_lengths(unit[*place].ty, clause.span);
                }
                ClauseKind::UsesAllocator(place, Some(traits)) => {
                    private.extend(Variable::named_by(unit, *place));
                    self.visit((*traits).into());
                }
                ClauseKind::Sharing(Sharing::Shared, _) => {}
                ClauseKind::Allocate(_, allocator, _) => {
                    allocator.iter().for_each(|&each| self.visit(each.into()))
                }
                kind => kind.each_expr(|expr| self.visit(expr.into())),
            }
            match &clause.kind {
                ClauseKind::Map(Map { iterators, .. }) | ClauseKind::Depend(_, _, iterators) => {
                    self.declared.extend(iterators.iter().map(|range| range.variable));
                }
                ClauseKind::Atomic(atomic) => drop(self.declared.insert(atomic.copy)),
                _ => {}
            }
        }
        // Bounds are evaluated with the original variables.
        directive
            .nest
            .first()
            .into_iter()
            .flat_map(|outermost| [outermost.lower, outermost.bound])
            .for_each(|bound| self.visit(bound.into()));
        self.hidden.extend(private);
        self.visit_body(directive);
        self.hidden.truncate(outer);
    }

    fn visit_body(&mut self, directive: &Directive) {
        let outer = self.hidden.len();
        for each in &directive.nest {
            each.operands().into_iter().for_each(|expr| self.visit(expr.into()));
            self.hidden.extend(Variable::named_by(self.unit, each.variable));
        }
        directive.body.into_iter().for_each(|body| self.visit(body.into()));
        self.hidden.truncate(outer);
    }
}

/// The place that an expression writes or takes the address of.
pub fn changed_place(kind: &ExprKind) -> Option<ExprId> {
    match kind {
        ExprKind::Assign { place, .. }
        | ExprKind::AddressOf(place)
        | ExprKind::Update(Update { place, .. }) => Some(*place),
        _ => None,
    }
}

/// The variables that `root` writes or takes the address of, other than through clauses.
pub fn changed_variables(unit: &Unit, root: impl Into<Node>) -> FxHashSet<Variable> {
    let mut changed = FxHashSet::default();
    unit.walk(root, |node| {
        match node {
            Node::Expr(expr) => changed
                .extend(changed_place(&unit[expr].kind).and_then(|place| Variable::containing(unit, place))),
            Node::Stmt(stmt) => {
                if let StmtKind::Asm(asm) = &unit[stmt].kind {
                    let operands = asm.outputs.iter().chain(&asm.inputs);
                    changed.extend(operands.filter_map(|operand| Variable::containing(unit, operand.expr)));
                }
            }
        }
        true
    });
    changed
}
