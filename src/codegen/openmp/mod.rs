//! Directives to plain CIR and runtime calls, and then the entries that register the result.

mod atomic;
mod cancel;
mod combine;
mod data;
mod depend;
mod dispatch;
mod division;
mod environment;
mod exclusion;
mod extent;
mod guard;
mod kernel;
mod launch;
mod loops;
mod lower;
mod map_list;
mod maps;
mod outline;
mod parallel;
mod placement;
mod private;
mod reduction;
mod reduction_end;
pub mod register;
mod runtime;
mod schedule;
mod space;
mod symbols;
mod sync;
mod task;
mod task_reduction;
mod teams;
mod work;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cir::{Body, FunctionId, Id, Linkage, Rewriter, Symbol, Unit};
use crate::diagnostics::{Location, Result};
use crate::offload::Plan;
use lower::{Context, Lowering};

/// A local that a GPU keeps in shared or heap memory, not on a thread's stack.
#[derive(Clone, Debug)]
pub struct MovedLocal {
    /// Its name.
    pub name: String,
    /// Where it is declared.
    pub declared_at: Option<Location>,
    /// The name of the kernel or function that has it.
    pub owner: String,
    /// Why it was moved.
    pub reason: String,
    /// The code behind that reason.
    pub escapes_at: Option<Location>,
}

/// Leaves `unit` with no directives, and with only the definitions that the plan's side has.
pub fn expand(unit: &mut Unit, plan: &Plan) -> Result<Vec<MovedLocal>> {
    let references = symbols::add_references(unit, plan);
    let first_new = unit.functions.ids().len();
    let mut lowering = Lowering {
        unit,
        plan,
        runtime: runtime::Runtime::default(),
        regions: plan.regions.iter().enumerate().map(|(index, region)| (region.statement, index)).collect(),
        references,
        function: FunctionId::from_index(0),
        unstable: FxHashSet::default(),
        bindings: Vec::new(),
        originals: FxHashMap::default(),
        context: Context::default(),
        whole_block: FxHashSet::default(),
        team_functions: FxHashSet::default(),
        owners: FxHashMap::default(),
        moved: Vec::new(),
        records: Default::default(),
        locks: Default::default(),
        locations: Default::default(),
    };
    let mut bodies = Vec::new();
    let on_device = plan
        .on_device
        .keys()
        .filter_map(|symbol| if let Symbol::Function(function) = symbol { Some(*function) } else { None });
    for function in if lowering.is_host() { plan.with_directives.clone() } else { on_device.collect() } {
        if let Some(body) = &lowering.unit[function].body {
            lowering.begin_function(function);
            bodies.push((function, Body { block: lowering.stmt(body.block)?, ..body.clone() }));
        }
    }
    let mut kernels = Vec::new();
    if let Some(device) = plan.side.device_kind() {
        let mut by_parent: Vec<_> = plan.regions.iter().collect();
        by_parent.sort_by_key(|region| region.parent);
        for regions in by_parent.chunk_by(|left, right| left.parent == right.parent) {
            lowering.begin_function(regions[0].parent);
            for region in regions {
                kernels.push(lowering.kernel(region, device)?);
            }
        }
    }
    if plan.side.is_gpu() {
        bodies.extend(
            lowering
                .unit
                .functions
                .iter()
                .skip(first_new)
                .filter_map(|(id, function)| Some((id, function.body.clone()?))),
        );
        lowering.place_locals(&mut bodies)?;
    }
    let moved = lowering.moved;
    for (function, body) in bodies {
        unit.functions[function].body = Some(body);
    }
    for kernel in kernels {
        unit.functions[kernel].symbol.linkage = Linkage::External;
    }
    symbols::keep_for_side(unit, plan);
    Ok(moved)
}

impl Lowering<'_> {
    fn begin_function(&mut self, function: FunctionId) {
        let source = &self.unit[function];
        self.function = function;
        self.unstable = source
            .body
            .as_ref()
            .map(|body| outline::unstable_variables(self.unit, body.block))
            .unwrap_or_default();
        self.bindings.clear();
        self.context = Context { owner: source.symbol.name.replace(['.', '$'], "_"), ..Context::default() };
    }
}
