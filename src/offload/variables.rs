//! Variables, as clauses name them.

use crate::cir::{
    Builder, CanonicalLoop, Directive, ExprId, ExprKind, GlobalId, Linkage, Sharing, Span, TypeId, Unit,
    VarId,
};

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
        Self::named_by(unit, unit.outermost_object(place))
    }

    pub(crate) fn of_loop(unit: &Unit, shape: &CanonicalLoop) -> Self {
        Self::named_by(unit, shape.variable).expect("a loop has a variable")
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

    /// Whether it is a static local that is declared in the construct.
    pub(crate) fn is_static_inside(self, directive: &Directive) -> bool {
        matches!(self, Self::Global(global) if directive.statics.contains(&global))
    }
}

/// The whole variables in a directive's data-sharing clauses of one kind.
pub fn listed<'d>(
    unit: &'d Unit,
    directive: &'d Directive,
    sharing: Sharing,
) -> impl Iterator<Item = Variable> + 'd {
    directive.items(sharing).filter_map(|item| Variable::named_by(unit, item.place))
}
