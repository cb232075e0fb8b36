//! Which locals another thread may reach. On a GPU they cannot stay on the stack, which is one thread's own.
//!
//! It reads plain CIR, where a parallel region is a call that is handed addresses. Values flow through locals
//! and parameters, whatever the order of statements; what is stored anywhere else, or given to an unknown
//! function, has escaped.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cir::{
    AtomicOp, ExprId, ExprKind, FunctionId, IntType, Node, Span, StmtId, StmtKind, Type, TypeId, Unit,
    Update, VarId,
};

/// Why a local is reachable from another thread.
#[derive(Clone, Debug)]
pub struct Escape {
    /// Where its address gets away.
    pub span: Span,
    /// How.
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Address(VarId),
    Contents(VarId),
}

/// A function's parameters and body.
pub type Code<'c> = (&'c [VarId], StmtId);

/// The locals in `functions` that escape. `keeps_private` says which functions without a body hand no
/// argument to another thread.
pub fn escaping_locals(
    unit: &Unit,
    functions: &FxHashMap<FunctionId, Code>,
    keeps_private: &dyn Fn(FunctionId) -> bool,
) -> FxHashMap<VarId, Escape> {
    let mut flows = Flows {
        unit,
        functions,
        keeps_private,
        aliases: FxHashSet::default(),
        into: FxHashMap::default(),
        escaped: Vec::new(),
    };
    let mut ordered: Vec<_> = functions.iter().collect();
    ordered.sort_by_key(|(id, _)| **id);
    for (_, (_, body)) in ordered {
        unit.walk(*body, |node| flows.note(node));
    }
    let (mut seen, mut pending) = (FxHashMap::default(), flows.escaped);
    pending.reverse();
    while let Some((source, escape)) = pending.pop() {
        if seen.contains_key(&source) {
            continue;
        }
        let further = match source {
            Source::Address(var) => vec![Source::Contents(var)],
            Source::Contents(var) => flows.into.remove(&var).unwrap_or_default(),
        };
        pending.extend(further.into_iter().map(|each| (each, escape.clone())));
        seen.insert(source, escape);
    }
    seen.into_iter()
        .filter_map(
            |(source, escape)| if let Source::Address(var) = source { Some((var, escape)) } else { None },
        )
        .collect()
}

struct Flows<'f> {
    unit: &'f Unit,
    functions: &'f FxHashMap<FunctionId, Code<'f>>,
    keeps_private: &'f dyn Fn(FunctionId) -> bool,
    /// Locals that name storage elsewhere. Each is taken to hold that storage's address.
    aliases: FxHashSet<VarId>,
    /// What each local may hold.
    into: FxHashMap<VarId, Vec<Source>>,
    escaped: Vec<(Source, Escape)>,
}

impl Flows<'_> {
    fn note(&mut self, node: Node) -> bool {
        let unit = self.unit;
        let expr = match node {
            Node::Expr(expr) => expr,
            Node::Stmt(stmt) => {
                if let StmtKind::Declare(var, Some(value)) | StmtKind::Alias(var, value) = unit[stmt].kind {
                    self.flow(value, var);
                    self.aliases.extend(matches!(unit[stmt].kind, StmtKind::Alias(..)).then_some(var));
                }
                return true;
            }
        };
        let stored = || "its address is stored in memory".to_owned();
        match &unit[expr].kind {
            &ExprKind::Assign { place, value, .. } => match unit[unit.outermost_object(place)].kind {
                ExprKind::Local(var) if !self.aliases.contains(&var) => self.flow(value, var),
                _ => self.escape(value, expr, stored),
            },
            ExprKind::Atomic(atomic)
                if matches!(atomic.op, AtomicOp::Store | AtomicOp::Exchange | AtomicOp::CompareExchange) =>
            {
                atomic.operands.last().into_iter().for_each(|&value| self.escape(value, expr, stored));
            }
            ExprKind::Call(callee, arguments) => self.note_call(expr, unit.direct_callee(*callee), arguments),
            &ExprKind::Convert(pointer) => self.note_cast(expr, pointer),
            _ => {}
        }
        true
    }

    /// Addresses that are read as bytes, as by `memcpy`, cannot be followed.
    fn note_cast(&mut self, cast: ExprId, pointer: ExprId) {
        let (unit, build) = (self.unit, self.unit.at(self.unit[cast].span));
        let [Some(from), Some(to)] = [pointer, cast].map(|each| unit.types.pointee(unit[each].ty)) else {
            return;
        };
        let contents = match unit[pointer].kind {
            _ if may_hold_address(unit, to) => return,
            ExprKind::AddressOf(place) => place,
            _ if has_part(unit, from, &|part| matches!(part, Type::Pointer(_))) => build.deref(pointer),
            _ => return,
        };
        self.escape(build.value(contents), cast, || "its address may be copied as bytes".into());
    }

    fn note_call(&mut self, call: ExprId, callee: Option<FunctionId>, arguments: &[ExprId]) {
        let unit = self.unit;
        let name = callee.map(|callee| unit[callee].symbol.name.as_str());
        let parameters = callee.and_then(|callee| self.functions.get(&callee)).map(|code| code.0);
        if parameters.is_none() && callee.is_some_and(self.keeps_private) {
            return;
        }
        for (index, &argument) in arguments.iter().enumerate() {
            match parameters.and_then(|parameters| parameters.get(index)) {
                Some(&parameter) => self.flow(argument, parameter),
                None => self.escape(argument, call, || match name {
                    Some("__kmpc_parallel_51") => "a parallel region shares it".into(),
                    Some(name) => {
                        format!("its address is passed to '{name}', which is not defined in this file")
                    }
                    None => "its address is passed through a function pointer".into(),
                }),
            }
        }
    }

    fn flow(&mut self, value: ExprId, var: VarId) {
        let is_union = |part: &Type| matches!(*part, Type::Record(record) if self.unit[record].is_union);
        if has_part(self.unit, self.unit[var].ty, &is_union) {
            return self.escape(value, value, || "its address is stored in a union".into());
        }
        let sources = self.sources(value);
        self.into.entry(var).or_default().extend(sources);
    }

    fn escape(&mut self, value: ExprId, at: ExprId, reason: impl Fn() -> String) {
        let span = self.unit[at].span;
        let sources = self.sources(value);
        self.escaped.extend(sources.into_iter().map(|source| (source, Escape { span, reason: reason() })));
    }

    /// The addresses that a value may be, or lead to.
    fn sources(&self, value: ExprId) -> Vec<Source> {
        let (unit, mut sources, mut pending) = (self.unit, Vec::new(), vec![value]);
        while let Some(value) = pending.pop() {
            match unit[value].kind {
                _ if !may_hold_address(unit, unit[value].ty) => {}
                ExprKind::AddressOf(place)
                | ExprKind::Load { place, .. }
                | ExprKind::Update(Update { place, .. }) => {
                    let (object, is_address) =
                        (unit.outermost_object(place), matches!(unit[value].kind, ExprKind::AddressOf(_)));
                    match unit[object].kind {
                        ExprKind::Local(var)
                            if self.aliases.contains(&var)
                                && !is_address
                                && unit.types.as_int(unit[value].ty).is_some() => {}
                        ExprKind::Local(var) if is_address => sources.push(Source::Address(var)),
                        ExprKind::Local(var) => sources.push(Source::Contents(var)),
                        // An integer read through a pointer is taken to be a number.
                        ExprKind::Deref { .. }
                            if !is_address && unit.types.as_int(unit[value].ty).is_some() => {}
                        ExprKind::Deref { pointer, .. } => pending.push(pointer),
                        ExprKind::Global(_) => {}
                        _ => pending.push(object),
                    }
                }
                ExprKind::Offset(value, _)
                | ExprKind::Comma(_, value)
                | ExprKind::Sequence(_, value)
                | ExprKind::Assign { value, .. } => pending.push(value),
                ExprKind::PointerDifference(..) | ExprKind::Compare(..) => {}
                ExprKind::Call(..) if unit.types.as_int(unit[value].ty).is_some() => {}
                _ => unit.each_child(value, |child| {
                    if let Node::Expr(child) = child {
                        pending.push(child);
                    }
                }),
            }
        }
        sources
    }
}

fn may_hold_address(unit: &Unit, ty: TypeId) -> bool {
    has_part(unit, ty, &|part| matches!(part, Type::Pointer(_) | Type::Int(IntType { bits: 64.., .. })))
}

/// Whether the type, or an element or member of it at any depth, passes `test`.
fn has_part(unit: &Unit, ty: TypeId, test: &dyn Fn(&Type) -> bool) -> bool {
    test(&unit[ty])
        || match unit[ty] {
            Type::Array(element, _) | Type::Atomic(element) => has_part(unit, element, test),
            _ => unit.types.fields(ty).iter().any(|field| has_part(unit, field.ty, test)),
        }
}
