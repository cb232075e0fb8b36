//! The data-sharing attributes that the specification gives variables which no clause names (OpenMP 5.2, 5.1.1).

use rustc_hash::{FxHashMap, FxHashSet};

use super::items::root_of;
use super::uses::{changed_variables, variables_in_body};
use super::variables::{Variable, listed};
use crate::cir::{
    Category, Clause, ClauseKind, Directive, Leaf, ReductionRole, Sharing, StmtId, Storage, Type, Unit, VarId,
};

/// The constructs around the code being read.
#[derive(Default)]
pub struct Scopes {
    /// Outermost first, without their bodies.
    pub directives: Vec<Directive>,
    /// How many constructs are around each local's declaration.
    pub depths: FxHashMap<VarId, usize>,
}

impl Scopes {
    /// Whether all the threads of the current team see one and the same `variable`.
    fn is_shared_by_team(&self, unit: &Unit, variable: Variable) -> bool {
        let declared_at = match variable {
            Variable::Local(var) => self.depths.get(&var).copied().unwrap_or(0),
            Variable::Global(_) => 0,
        };
        for directive in self.directives[declared_at.min(self.directives.len())..].iter().rev() {
            let is_private_by_default =
                default_for(unit, directive, variable).is_some_and(|default| default != Sharing::Shared);
            if privatised(unit, directive).any(|each| each == variable)
                || is_private_by_default && !names(unit, directive, variable)
            {
                return false;
            }
            match directive.leaf() {
                Leaf::Parallel | Leaf::Teams => return true,
                Leaf::Target => break,
                _ => {}
            }
        }
        matches!(variable, Variable::Global(_))
    }

    /// Gives a clause to each variable that `directive` makes private without naming it.
    pub fn add_implicit_clauses(&self, unit: &Unit, directive: &mut Directive) {
        let is_task = matches!(directive.leaf(), Leaf::Task | Leaf::Taskloop);
        if !is_task && !directive.kinds().any(|kind| matches!(kind, ClauseKind::Default(..))) {
            return;
        }
        for (variable, span) in variables_in_body(unit, directive) {
            let is_predetermined = variable.is_static_inside(directive)
                || matches!(variable, Variable::Global(global) if unit[global].storage == Storage::Thread);
            if is_predetermined || names(unit, directive, variable) {
                continue;
            }
            let (sharing, reason) = match default_for(unit, directive, variable) {
                _ if variable.is_artificial(unit) => continue,
                Some(sharing) => (sharing, "the default clause"),
                None if is_task && !self.is_shared_by_team(unit, variable) => {
                    (Sharing::Firstprivate, "it is private where the task is made")
                }
                None => continue,
            };
            if sharing != Sharing::Shared {
                let kind = ClauseKind::Sharing(sharing, variable.place(unit.at(span)).into());
                directive.clauses.push(Clause::implied(kind, span, reason));
            }
        }
    }
}

/// The variables of which the directive's body has copies.
pub fn privatised<'d>(unit: &'d Unit, directive: &'d Directive) -> impl Iterator<Item = Variable> + 'd {
    use Sharing::*;
    let named = directive.kinds().filter_map(|kind| match kind {
        ClauseKind::Sharing(Private | Firstprivate | Lastprivate | ConditionalLastprivate | Detach, item) => {
            root_of(unit, item)
        }
        ClauseKind::Reduction(role, _, item) if *role != ReductionRole::TaskGroup => root_of(unit, item),
        ClauseKind::Linear(place, _) => Variable::named_by(unit, *place),
        _ => None,
    });
    named.chain(directive.nest.iter().map(|each| Variable::of_loop(unit, each)))
}

/// Whether a data-sharing clause of the directive has the variable.
pub fn names(unit: &Unit, directive: &Directive, variable: Variable) -> bool {
    privatised(unit, directive).any(|each| each == variable)
        || directive.items(Sharing::Shared).any(|item| root_of(unit, item) == Some(variable))
}

fn default_for(unit: &Unit, directive: &Directive, variable: Variable) -> Option<Sharing> {
    directive.kinds().find_map(|kind| match kind {
        ClauseKind::Default(sharing, only) if only.is_none_or(|only| only == category_of(unit, variable)) => {
            Some(*sharing)
        }
        _ => None,
    })
}

pub fn category_of(unit: &Unit, variable: Variable) -> Category {
    match unit[unit.types.value_type(variable.ty(unit))] {
        Type::Pointer(_) => Category::Pointer,
        Type::Int(_) | Type::Float(_) | Type::Complex(_) => Category::Scalar,
        _ => Category::Aggregate,
    }
}

/// The variables that `body` changes, or has copies of that may differ from them.
pub fn changed_in(unit: &Unit, body: StmtId) -> FxHashSet<Variable> {
    let mut changed = changed_variables(unit, body);
    unit.walk(body, |node| {
        if let Some(inner) = unit.directive(node) {
            let copied: Vec<_> = listed(unit, inner, Sharing::Firstprivate).collect();
            changed.extend(privatised(unit, inner).filter(|variable| !copied.contains(variable)));
            changed.extend(inner.atomic().and_then(|atomic| Variable::containing(unit, atomic.x)));
        }
        true
    });
    changed
}
