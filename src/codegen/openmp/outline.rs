//! Moving expanded code into a function of its own, which gets its variables in one record.
//!
//! ```c
//! { a[i] = n; }   becomes   void f(…, struct { int n; int (*a)[8]; } *record) { int n = record->n; … }
//! ```

use rustc_hash::FxHashSet;

use super::lower::Lowering;
use crate::cir::{
    Builder, ClauseKind, ExprId, ExprKind, Function, FunctionAttributes, FunctionId, Leaf, Node, Sharing,
    StmtId, StmtKind, Type, TypeId, Unit, VarId,
};
use crate::offload::Variable;
use crate::offload::items::root_of;
use crate::offload::uses::{changed_variables, free_variables};

/// The locals that outlined code uses, and how each reaches it.
pub struct Closure {
    /// Each local, and whether its value is copied. Array lengths come first.
    members: Vec<(VarId, bool)>,
    pub record: TypeId,
}

impl Closure {
    /// `copies` says which locals that `body` never changes may be copied; `owned` ones always are.
    pub fn new(
        unit: &Unit,
        body: StmtId,
        parameters: &[VarId],
        owned: &[VarId],
        copies: impl Fn(VarId) -> bool,
    ) -> Self {
        let changed = changed_variables(unit, body);
        let used = free_variables(unit, body)
            .into_keys()
            .filter_map(|variable| if let Variable::Local(var) = variable { Some(var) } else { None });
        let is_copied = |var: VarId| {
            let is_unchanged = unit.types.is_scalar(unit[var].ty) && !changed.contains(&Variable::Local(var));
            owned.contains(&var) || is_unchanged && (unit[var].artificial || copies(var))
        };
        let mut members: Vec<_> =
            used.filter(|var| !parameters.contains(var)).map(|var| (var, is_copied(var))).collect();
        members.sort_by_key(|&(var, _)| !(unit[var].artificial && unit.types.as_int(unit[var].ty).is_some()));
        let field = |&(var, is_copied): &(VarId, bool)| {
            let is_pointer = !is_copied || unit.types.pointee(unit[var].ty).is_some();
            (unit[var].name.clone(), if is_pointer { unit.types.void_pointer() } else { unit[var].ty })
        };
        Self { record: unit.types.new_struct("captures", members.iter().map(field)), members }
    }

    fn values(&self, build: Builder) -> impl Iterator<Item = ExprId> {
        let value = move |&(var, is_copied): &(VarId, bool)| {
            if is_copied { build.local(var) } else { build.address_of(build.local(var)) }
        };
        self.members.iter().map(value)
    }

    /// The record for the variables as they are now.
    pub fn value(&self, build: Builder) -> ExprId {
        build.aggregate(self.record, self.values(build))
    }

    /// Whether there is so little that it travels in place of the record's address.
    fn is_one_word(&self, unit: &Unit) -> bool {
        match unit.types.fields(self.record) {
            [only] => {
                matches!(unit[only.ty], Type::Pointer(_))
                    || unit.types.as_int(only.ty).is_some_and(|int| int.bits <= 64)
            }
            fields => fields.is_empty(),
        }
    }

    /// The pointer to pass, for a record that lives until the end of `statements`.
    pub fn argument(&self, build: Builder, statements: &mut Vec<StmtId>) -> ExprId {
        let word = match self.is_one_word(build.unit) {
            true => self.values(build).next().unwrap_or(build.null()),
            false => build.address_of(build.variable(statements, "captures", self.value(build))),
        };
        build.convert(word, build.unit.types.void_pointer())
    }

    /// Declares the variables from what [`Self::argument`] gave.
    pub fn receive(&self, build: Builder, argument: ExprId) -> Vec<StmtId> {
        match self.is_one_word(build.unit) {
            true => self.declare(build, |_| argument),
            false => self.unpack(build, build.deref_as(argument, self.record)),
        }
    }

    pub fn unpack(&self, build: Builder, record: ExprId) -> Vec<StmtId> {
        self.declare(build, |index| build.field(record, index))
    }

    fn declare(&self, build: Builder, member: impl Fn(usize) -> ExprId) -> Vec<StmtId> {
        let declare = |(index, &(var, is_copied)): (usize, &(VarId, bool))| match is_copied {
            true => build.declare(var, Some(member(index))),
            false => build.alias(var, member(index)),
        };
        self.members.iter().enumerate().map(declare).collect()
    }
}

impl<'u> Lowering<'u> {
    /// Outlines code that runs while the encountering thread waits. The function takes `leading`, then the
    /// pointer that the closure gives.
    pub fn outline(
        &mut self,
        build: Builder<'u>,
        role: &str,
        leading: &[VarId],
        body: StmtId,
    ) -> (FunctionId, Closure) {
        let is_stable =
            |var| !self.unstable.contains(&self.originals.get(&var).copied().unwrap_or(Variable::Local(var)));
        let closure = Closure::new(self.unit, body, leading, &[], is_stable);
        let argument = build.new_var("captures", self.unit.types.void_pointer());
        let block = build.block(closure.receive(build, build.local(argument)).into_iter().chain([body]));
        (
            self.new_function(build, role, self.unit.types.void(), [leading, &[argument]].concat(), block),
            closure,
        )
    }

    /// `void (void *, void *)`.
    pub fn pair_function(
        &mut self,
        build: Builder<'u>,
        role: &str,
        body: impl FnOnce(&Self, ExprId, ExprId) -> StmtId,
    ) -> FunctionId {
        let [left, right] = ["left", "right"].map(|name| build.new_var(name, self.unit.types.void_pointer()));
        let block = build.block([body(self, build.local(left), build.local(right))]);
        self.new_function(build, role, self.unit.types.void(), vec![left, right], block)
    }

    /// An internal function that is compiled as the source function is.
    pub fn new_function(
        &mut self,
        build: Builder,
        role: &str,
        result: TypeId,
        parameters: Vec<VarId>,
        block: StmtId,
    ) -> FunctionId {
        let name = if role.is_empty() {
            self.context.owner.clone()
        } else {
            format!("{}_{role}", self.context.owner)
        };
        let source = &self.unit[self.function].attributes;
        let attributes = FunctionAttributes {
            optimize_none: source.optimize_none || self.context.is_cold,
            target: source.target.clone().filter(|_| !self.side().is_gpu()),
            no_contraction: source.no_contraction,
            strict_floating_point: source.strict_floating_point,
            ..FunctionAttributes::default()
        };
        let function = self
            .unit
            .functions
            .push(Function { attributes, ..build.new_function(&name, result, parameters, block) });
        self.owners.insert(function, self.context.owner.clone());
        function
    }
}

/// The variables of a function that one thread may change while another reads them: those whose address is
/// taken, and those written in a construct that several threads or tasks run.
pub fn unstable_variables(unit: &Unit, body: StmtId) -> FxHashSet<Variable> {
    let mut unstable = FxHashSet::default();
    unit.walk(body, |node| {
        match node {
            Node::Expr(expr) => {
                if let ExprKind::AddressOf(place) | ExprKind::Load { place, volatile: true } = unit[expr].kind
                {
                    unstable.extend(Variable::containing(unit, place));
                }
            }
            Node::Stmt(stmt) => {
                let StmtKind::Omp(directive) = &unit[stmt].kind else { return true };
                for kind in directive.kinds() {
                    match kind {
                        ClauseKind::Atomic(atomic) => unstable.extend(Variable::containing(unit, atomic.x)),
                        ClauseKind::Linear(place, _) => unstable.extend(Variable::containing(unit, *place)),
                        ClauseKind::Sharing(sharing, _) if is_read_only(*sharing) => {}
                        _ => {
                            let item = kind.item().filter(|item| {
                                item.sections.is_empty() || unit.types.pointee(unit[item.place].ty).is_none()
                            });
                            unstable.extend(item.and_then(|item| {
                                root_of(unit, item)
                                    .filter(|&root| Variable::containing(unit, item.place) == Some(root))
                            }));
                        }
                    }
                }
                if matches!(directive.leaf(), Leaf::Parallel | Leaf::Teams | Leaf::Task | Leaf::Taskloop) {
                    let outer = free_variables(unit, stmt);
                    unstable.extend(
                        changed_variables(unit, stmt)
                            .into_iter()
                            .filter(|variable| outer.contains_key(variable)),
                    );
                }
            }
        }
        true
    });
    unstable
}

fn is_read_only(sharing: Sharing) -> bool {
    use Sharing::*;
    matches!(sharing, Shared | Private | Firstprivate | IsDevicePtr | UseDevicePtr)
}
