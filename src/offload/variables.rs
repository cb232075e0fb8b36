//! Which variables a piece of code uses, and how a list item relates to one.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::cir::{
    Builder, ClauseKind, Directive, ExprId, ExprKind, GlobalId, Item, Linkage, Node, Rewriter, Sharing, Span,
    StmtId, StmtKind, Type, TypeId, Unit, VarId,
};
use crate::diagnostics::Result;

/// A variable that a clause can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Variable {
    /// A parameter or automatic variable.
    Local(VarId),
    /// A global or a static local.
    Global(GlobalId),
}

impl Variable {
    /// The variable that `place` is.
    pub fn named_by(unit: &Unit, place: ExprId) -> Option<Self> {
        match unit[place].kind {
            ExprKind::Local(var) => Some(Self::Local(var)),
            ExprKind::Global(global) if unit[global].symbol.linkage != Linkage::Private => {
                Some(Self::Global(global))
            }
            _ => None,
        }
    }

    /// The variable that `place` is, or is a member or an element of.
    pub fn containing(unit: &Unit, place: ExprId) -> Option<Self> {
        Self::named_by(unit, outermost_object(unit, place))
    }

    /// Its name in the source.
    pub fn name(self, unit: &Unit) -> &str {
        match self {
            Self::Local(var) => &unit[var].name,
            Self::Global(global) => unit[global].symbol.name.rsplit('.').next().unwrap_or_default(),
        }
    }

    /// Its type.
    pub fn ty(self, unit: &Unit) -> TypeId {
        match self {
            Self::Local(var) => unit[var].ty,
            Self::Global(global) => unit[global].ty,
        }
    }

    /// Where it is declared.
    pub fn span(self, unit: &Unit) -> Span {
        match self {
            Self::Local(var) => unit[var].span,
            Self::Global(global) => unit[global].symbol.span,
        }
    }

    pub(crate) fn is_constant(self, unit: &Unit) -> bool {
        match self {
            Self::Local(var) => unit[var].constant,
            Self::Global(global) => unit[global].constant,
        }
    }

    /// Whether the compiler made it.
    pub fn is_artificial(self, unit: &Unit) -> bool {
        matches!(self, Self::Local(var) if unit[var].artificial)
    }

    pub(crate) fn place(self, build: Builder) -> ExprId {
        match self {
            Self::Local(var) => build.local(var),
            Self::Global(global) => build.global(global),
        }
    }

    /// Whether it is a static local of the construct that begins at `start` and uses it.
    pub(crate) fn is_static_inside(self, unit: &Unit, start: Span) -> bool {
        let span = self.span(unit);
        matches!(self, Self::Global(global) if unit[global].parent.is_some())
            && span.file == start.file
            && span > start
    }
}

/// The place without its members and elements.
pub fn outermost_object(unit: &Unit, place: ExprId) -> ExprId {
    match unit[place].kind {
        ExprKind::Field(base, _) | ExprKind::Element(base, _) => outermost_object(unit, base),
        _ => place,
    }
}

/// What holds a list item's storage.
#[derive(Clone, Copy, Debug)]
pub enum Base {
    /// The item is all or part of this variable.
    Variable(Variable),
    /// The item is reached through the pointer that is stored at this place.
    Pointer(ExprId),
    /// The item is reached through a pointer value that is stored nowhere.
    Address,
}

impl Base {
    pub fn of(unit: &Unit, item: &Item) -> Self {
        if !item.sections.is_empty() && matches!(unit[unit[item.place].ty], Type::Pointer(_)) {
            return if unit[item.place].kind.is_place() { Self::Pointer(item.place) } else { Self::Address };
        }
        let object = outermost_object(unit, item.place);
        match (&unit[object].kind, Variable::named_by(unit, object)) {
            (_, Some(variable)) => Self::Variable(variable),
            (&ExprKind::Deref { pointer, .. }, _) => Self::behind(unit, pointer),
            _ => Self::Address,
        }
    }

    fn behind(unit: &Unit, pointer: ExprId) -> Self {
        match unit[pointer].kind {
            ExprKind::Load { place, .. } => Self::Pointer(place),
            ExprKind::AddressOf(place) => Self::of(unit, &place.into()),
            ExprKind::Offset(inner, _) | ExprKind::Convert(inner)
                if unit.types.pointee(unit[inner].ty).is_some() =>
            {
                Self::behind(unit, inner)
            }
            _ => Self::Address,
        }
    }

    /// The variable that the item is reached from, through any number of pointers.
    pub fn root(self, unit: &Unit) -> Option<Variable> {
        match self {
            Self::Variable(variable) => Some(variable),
            Self::Pointer(place) => Self::of(unit, &place.into()).root(unit),
            Self::Address => None,
        }
    }

    /// Whether both are written the same.
    pub fn is_same(self, other: Self, unit: &Unit) -> bool {
        match (self, other) {
            (Self::Variable(left), Self::Variable(right)) => left == right,
            (Self::Pointer(left), Self::Pointer(right)) => is_same_expr(unit, left, right),
            _ => false,
        }
    }
}

/// The variable that a list item is reached from.
pub fn root_of(unit: &Unit, item: &Item) -> Option<Variable> {
    Base::of(unit, item).root(unit)
}

/// Whether two expressions without effects are written the same.
pub fn is_same_expr(unit: &Unit, left: ExprId, right: ExprId) -> bool {
    use ExprKind::*;
    let same = |a: &ExprId, b: &ExprId| is_same_expr(unit, *a, *b);
    unit[left].ty == unit[right].ty
        && match (&unit[left].kind, &unit[right].kind) {
            (Local(a), Local(b)) => a == b,
            (Global(a), Global(b)) => a == b,
            (Int(a), Int(b)) => a == b,
            (Float(a), Float(b)) => a == b,
            (Address(a, i), Address(b, j)) => (a, i) == (b, j),
            (Field(a, i), Field(b, j)) => i == j && same(a, b),
            (Unary(p, a), Unary(q, b)) => p == q && same(a, b),
            (Binary(p, a, c), Binary(q, b, d)) => p == q && same(a, b) && same(c, d),
            (Element(a, c), Element(b, d)) | (Offset(a, c), Offset(b, d)) => same(a, b) && same(c, d),
            (Deref { pointer: a, .. }, Deref { pointer: b, .. })
            | (Load { place: a, volatile: false }, Load { place: b, volatile: false })
            | (AddressOf(a), AddressOf(b))
            | (Convert(a), Convert(b)) => same(a, b),
            (Call(f, a), Call(g, b)) => {
                let is_const =
                    unit.direct_callee(*f).is_some_and(|f| super::effects::ignores_memory(&unit[f]));
                is_const && same(f, g) && a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
            }
            _ => false,
        }
}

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
                ClauseKind::Map(crate::cir::Map { iterators, .. }) | ClauseKind::Depend(_, _, iterators) => {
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
            [each.lower, each.bound, each.stride].into_iter().for_each(|expr| self.visit(expr.into()));
            self.hidden.extend(Variable::named_by(self.unit, each.variable));
        }
        directive.body.into_iter().for_each(|body| self.visit(body.into()));
        self.hidden.truncate(outer);
    }
}

/// `stmt` with `replacement` wherever it has `variable`.
pub fn substitute(unit: &Unit, stmt: StmtId, variable: Variable, replacement: ExprId) -> Result<StmtId> {
    struct Substitution<'u>(&'u Unit, Variable, ExprId);
    impl<'u> Rewriter<'u> for Substitution<'u> {
        fn unit(&self) -> &'u Unit {
            self.0
        }
        fn expr(&mut self, expr: ExprId) -> Result<ExprId> {
            if Variable::named_by(self.0, expr) == Some(self.1) {
                Ok(self.2)
            } else {
                self.expr_children(expr)
            }
        }
    }
    Substitution(unit, variable, replacement).stmt(stmt)
}

/// The statement that is all there is in `stmt`, inside any number of braces.
pub fn sole_statement(unit: &Unit, stmt: StmtId) -> StmtId {
    match &unit[stmt].kind {
        StmtKind::Block(inner) if inner.len() == 1 => sole_statement(unit, inner[0]),
        _ => stmt,
    }
}

/// The directive that is all there is in `stmt`.
pub fn sole_directive(unit: &Unit, stmt: StmtId) -> Option<&Directive> {
    if let StmtKind::Omp(directive) = &unit[sole_statement(unit, stmt)].kind { Some(directive) } else { None }
}

/// The place that an expression writes or takes the address of.
pub fn changed_place(kind: &ExprKind) -> Option<ExprId> {
    match kind {
        ExprKind::Assign { place, .. }
        | ExprKind::AddressOf(place)
        | ExprKind::Update(crate::cir::Update { place, .. }) => Some(*place),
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
