//! What calls may do, as far as one file can tell. A function in another file may do anything.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cir::{ExprKind, Function, FunctionId, Leaf, Node, Purity, StmtKind, Unit};

/// Routines whose answers do not depend on where in a kernel they are called.
const STATELESS_ROUTINES: [&str; 4] =
    ["omp_is_initial_device", "omp_get_wtime", "omp_get_wtick", "omp_get_device_num"];

/// The functions that have each effect, themselves or through their callees.
#[derive(Default)]
pub struct CallGraph {
    open_parallel: FxHashSet<FunctionId>,
    use_directives: FxHashSet<FunctionId>,
    use_state: FxHashSet<FunctionId>,
    set_state: FxHashSet<FunctionId>,
}

impl CallGraph {
    pub fn new(unit: &Unit) -> Self {
        let mut graph = Self::default();
        let mut callers: FxHashMap<FunctionId, Vec<FunctionId>> = FxHashMap::default();
        for (id, function) in unit.functions.iter() {
            let name = function.symbol.name.as_str();
            let (mut is_unknown, mut leaves) =
                (function.body.is_none() && !is_understood(function), Vec::new());
            if let Some(body) = &function.body {
                unit.walk(body.block, |node| {
                    match (node, callee_of(unit, node)) {
                        (_, Some(Some(callee))) => callers.entry(callee).or_default().push(id),
                        (_, Some(None)) => is_unknown = true,
                        (Node::Stmt(stmt), _) if let StmtKind::Omp(directive) = &unit[stmt].kind => {
                            leaves.extend(&directive.leaves)
                        }
                        _ => {}
                    }
                    true
                });
            }
            let has_directive = is_unknown
                || leaves.iter().any(|leaf| !matches!(leaf, Leaf::Atomic | Leaf::Simd | Leaf::Flush));
            let is_routine =
                function.body.is_none() && name.starts_with("omp_") && !STATELESS_ROUTINES.contains(&name);
            graph.open_parallel.extend(
                (is_unknown || leaves.contains(&Leaf::Parallel) || leaves.contains(&Leaf::Loop))
                    .then_some(id),
            );
            graph.use_directives.extend(has_directive.then_some(id));
            graph.use_state.extend((has_directive || is_routine).then_some(id));
            graph.set_state.extend(
                (is_routine && name.starts_with("omp_set_") && !name.ends_with("_lock")).then_some(id),
            );
        }
        for set in
            [&mut graph.open_parallel, &mut graph.use_directives, &mut graph.use_state, &mut graph.set_state]
        {
            let mut pending: Vec<_> = set.iter().copied().collect();
            while let Some(callee) = pending.pop() {
                pending
                    .extend(callers.get(&callee).into_iter().flatten().filter(|&&caller| set.insert(caller)));
            }
        }
        graph
    }

    /// Whether the node is a call that may open a parallel region.
    pub fn opens_parallel(&self, unit: &Unit, node: Node) -> bool {
        is_call_in(unit, node, &self.open_parallel)
    }

    /// Whether the node is a call that may change a control variable, such as the number of threads.
    pub fn sets_state(&self, unit: &Unit, node: Node) -> bool {
        is_call_in(unit, node, &self.set_state)
    }

    /// Whether the node is a call that may ask the runtime about the caller's team or task.
    pub fn uses_state(&self, unit: &Unit, node: Node) -> bool {
        is_call_in(unit, node, &self.use_state)
    }

    /// Whether `root` has a parallel region, or calls what may have constructs of its own.
    pub fn may_use_directives(&self, unit: &Unit, root: impl Into<Node>) -> bool {
        let is_parallel = |node| matches!(node, Node::Stmt(stmt) if matches!(&unit[stmt].kind, StmtKind::Omp(inner) if inner.is(Leaf::Parallel)));
        unit.find(root, |node| {
            (is_parallel(node) || is_call_in(unit, node, &self.use_directives)).then_some(())
        })
        .is_some()
    }
}

/// For a call, the function if it is known.
pub fn callee_of(unit: &Unit, node: Node) -> Option<Option<FunctionId>> {
    match node {
        Node::Expr(expr) if let ExprKind::Call(callee, _) = unit[expr].kind => {
            Some(unit.direct_callee(callee))
        }
        _ => None,
    }
}

fn is_call_in(unit: &Unit, node: Node, functions: &FxHashSet<FunctionId>) -> bool {
    callee_of(unit, node).is_some_and(|callee| callee.is_none_or(|callee| functions.contains(&callee)))
}

/// Whether a function with no body here is the C library's or OpenMP's, and so has no constructs in it.
pub fn is_understood(function: &Function) -> bool {
    let name = function.symbol.name.as_str();
    function.attributes.library_builtin
        || name.starts_with("omp_")
        || matches!(name, "__assert_fail" | "__errno_location" | "puts" | "putchar")
}

/// Whether the function's result depends only on its arguments.
pub fn ignores_memory(function: &Function) -> bool {
    matches!(function.attributes.purity, Purity::Const | Purity::ConstButErrno)
}
