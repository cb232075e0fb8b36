//! OpenMP directives and clauses, under the specification's names.

use super::keywords::*;
use super::{ExprId, FunctionId, GlobalId, MapperId, MemoryOrder, ReductionId, Span, StmtId, TypeId, VarId};

/// What `declare target` says of a function or variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeclareTarget {
    /// The sides that it exists on.
    pub device_type: DeviceType,
    /// The clause that named it.
    pub clause: CaptureClause,
    /// Whether the device may call it through its host address.
    pub indirect: bool,
}

/// What `requires` directives ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Requirements {
    /// `unified_shared_memory`.
    pub unified_shared_memory: bool,
    /// `atomic_default_mem_order`.
    pub default_memory_order: Option<MemoryOrder>,
}

/// A directive with its clauses and the statement that it applies to.
#[derive(Clone, Debug)]
pub struct Directive {
    /// Outermost first. Once combined directives are split, only a loop construct has more than one.
    pub leaves: Vec<Leaf>,
    /// One clause per list item.
    pub clauses: Vec<Clause>,
    /// The loops that a loop construct applies to, outermost first, once they are taken out of its body.
    pub nest: Vec<CanonicalLoop>,
    /// The associated statement, or the innermost body of the nest.
    pub body: Option<StmtId>,
    /// The default mappers in scope, innermost last.
    pub default_mappers: Vec<MapperId>,
    /// The static locals that are declared in its body.
    pub statics: Vec<GlobalId>,
}

/// `for (variable = lower; variable test bound; variable += step)`.
#[derive(Clone, Debug)]
pub struct CanonicalLoop {
    /// The iteration variable: a place of integer or pointer type.
    pub variable: ExprId,
    /// Whether the loop declares the variable.
    pub declares_variable: bool,
    /// The first value.
    pub lower: ExprId,
    /// The limit, in the type that the comparison is made in.
    pub bound: ExprId,
    /// How far the variable moves towards the limit: a positive integer.
    pub stride: ExprId,
    /// Whether the variable falls.
    pub descending: bool,
    /// Whether the limit itself is visited.
    pub inclusive: bool,
    /// Whether the test is `!=`, so that the variable may wrap round on its way.
    pub until_equal: bool,
}

impl CanonicalLoop {
    pub(crate) fn operands(&self) -> [ExprId; 3] {
        [self.lower, self.bound, self.stride]
    }
}

/// A clause, with one item of its list.
#[derive(Clone, Debug)]
pub struct Clause {
    /// What it says.
    pub kind: ClauseKind,
    /// Where it was written, or the first use of the variable that implies it.
    pub span: Span,
    /// The rule that implies it, unless the user wrote it.
    pub implied_by: Option<&'static str>,
}

impl Clause {
    pub(crate) fn written(kind: ClauseKind, span: Span) -> Self {
        Self { kind, span, implied_by: None }
    }

    pub(crate) fn implied(kind: ClauseKind, span: Span, rule: &'static str) -> Self {
        Self { kind, span, implied_by: Some(rule) }
    }
}

/// The clauses.
#[derive(Clone, Debug)]
pub enum ClauseKind {
    /// A clause with no argument.
    Flag(Flag),
    /// A clause with one value.
    Setting(Setting, ExprId),
    /// `if`, perhaps for one leaf.
    If(Option<Leaf>, ExprId),
    /// A data-sharing clause.
    Sharing(Sharing, Item),
    /// `default(shared|private|firstprivate)`, perhaps for one category.
    Default(Sharing, Option<Category>),
    /// `linear(variable: step)`.
    Linear(ExprId, ExprId),
    /// `reduction`, `task_reduction` or `in_reduction`.
    Reduction(ReductionRole, Combiner, Item),
    /// `allocate`: a variable, its allocator and its alignment.
    Allocate(ExprId, Option<ExprId>, u64),
    /// `uses_allocators`: a variable and the array of its traits.
    UsesAllocator(ExprId, Option<ExprId>),
    /// `map`, `to` or `from`.
    Map(Map),
    /// `defaultmap`.
    Defaultmap(DefaultMapping, Option<Category>),
    /// `schedule`: the kind, the chunk size, and whether it is `monotonic`.
    Schedule(ScheduleKind, Option<ExprId>, bool),
    /// `dist_schedule(static)`, with its chunk size.
    DistSchedule(Option<ExprId>),
    /// `bind`.
    Bind(Binding),
    /// `depend` on storage, for each value of the iterators. `omp_all_memory` and `update` have no item.
    Depend(DependKind, Option<Item>, Vec<Range>),
    /// `doacross(source)`.
    Source,
    /// `doacross(sink)`, with the distance from each loop's variable.
    Sink(Vec<i64>),
    /// The name of a `critical` region.
    Name(String),
    /// The construct that `cancel` applies to.
    Cancels(Leaf),
    /// A memory order.
    Order(MemoryOrder),
    /// What an `atomic` construct does.
    Atomic(AtomicStatement),
}

/// A list item: a place, or an array section of one.
///
/// In `p[1:n][0:4]` the place is `p`. A subscript after a section is a section of length 1.
#[derive(Clone, Debug)]
pub struct Item {
    /// The storage, or the array or pointer that the first section is taken from.
    pub place: ExprId,
    /// The sections, outermost first.
    pub sections: Vec<Section>,
}

/// `[lower:length:stride]`, each a `long`.
#[derive(Clone, Copy, Debug)]
pub struct Section {
    /// The first index.
    pub lower: ExprId,
    /// The number of elements.
    pub length: ExprId,
    /// The distance between them, if given.
    pub stride: Option<ExprId>,
}

/// One iterator of an `iterator` modifier: `variable = begin:end:step`.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    /// The variable, which the modifier declares.
    pub variable: VarId,
    /// The first value.
    pub begin: ExprId,
    /// The limit, which is not visited.
    pub end: ExprId,
    /// The step, a `long`.
    pub step: ExprId,
}

/// One item of a `map`, `to` or `from` clause.
#[derive(Clone, Debug)]
pub struct Map {
    /// The storage.
    pub item: Item,
    /// The direction.
    pub map_type: MapType,
    /// `always`.
    pub always: bool,
    /// `close`.
    pub close: bool,
    /// `present`.
    pub present: bool,
    /// The mapper for the item's elements.
    pub mapper: Option<MapperId>,
    /// The iterators that the item is repeated for.
    pub iterators: Vec<Range>,
    /// The pointer to attach, if the item is reached through an earlier copy of it.
    pub attached: Option<ExprId>,
}

impl Map {
    /// A map with no modifier.
    pub fn new(item: Item, map_type: MapType) -> Self {
        Self {
            item,
            map_type,
            always: false,
            close: false,
            present: false,
            mapper: None,
            iterators: Vec::new(),
            attached: None,
        }
    }
}

/// A `declare mapper`.
#[derive(Clone, Debug)]
pub struct Mapper {
    /// The identifier; `default` if it has none.
    pub name: String,
    /// The variable that stands for the struct.
    pub variable: VarId,
    /// The maps that replace a map of the struct.
    pub maps: Vec<Map>,
    /// Where it is declared.
    pub span: Span,
}

/// How a reduction combines two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combiner {
    /// A predefined operator.
    Operator(Operator),
    /// A `declare reduction`.
    Declared(ReductionId),
}

/// A `declare reduction` for one type.
#[derive(Clone, Debug)]
pub struct DeclaredReduction {
    /// The identifier.
    pub name: String,
    /// The type that it reduces.
    pub ty: TypeId,
    /// `void (T *omp_out, T *omp_in)`.
    pub combiner: FunctionId,
    /// `void (T *omp_priv, T *omp_orig)`. Without one, a private copy starts as zero.
    pub initializer: Option<FunctionId>,
    /// Whether the initialiser uses `omp_orig`.
    pub reads_original: bool,
}

/// The statement of an `atomic` construct. Its body is run with `x` as a private copy of the storage.
#[derive(Clone, Debug)]
pub struct AtomicStatement {
    /// The storage that is accessed atomically.
    pub x: ExprId,
    /// The local that the body has in its place.
    pub copy: VarId,
    /// Whether the body reads it.
    pub reads: bool,
    /// Whether the body writes it.
    pub writes: bool,
}

/// Defines a method for each clause that a directive has at most once.
macro_rules! single_clauses {
    ($($(#[$doc:meta])* $visibility:vis $name:ident: $ty:ty = $clause:pat => $value:expr;)*) => {$(
        $(#[$doc])*
        $visibility fn $name(&self) -> Option<$ty> {
            self.kinds().find_map(|kind| if let $clause = kind { Some($value) } else { None })
        }
    )*};
}

impl Directive {
    /// A directive of one leaf.
    pub fn new(leaf: Leaf, clauses: Vec<Clause>, body: Option<StmtId>) -> Self {
        Self {
            leaves: vec![leaf],
            clauses,
            nest: Vec::new(),
            body,
            default_mappers: Vec::new(),
            statics: Vec::new(),
        }
    }

    /// The outermost leaf.
    pub fn leaf(&self) -> Leaf {
        self.leaves[0]
    }

    /// The body of a construct that is sure to have one.
    pub(crate) fn statement(&self) -> StmtId {
        self.body.expect("the construct has a statement")
    }

    /// Whether `leaf` is one of its leaves.
    pub fn is(&self, leaf: Leaf) -> bool {
        self.leaves.contains(&leaf)
    }

    /// What each clause says.
    pub fn kinds(&self) -> impl Iterator<Item = &ClauseKind> {
        self.clauses.iter().map(|clause| &clause.kind)
    }

    /// Whether it has a clause with no argument.
    pub fn has(&self, flag: Flag) -> bool {
        self.kinds().any(|kind| matches!(kind, ClauseKind::Flag(found) if *found == flag))
    }

    /// The value of a clause.
    pub fn setting(&self, setting: Setting) -> Option<ExprId> {
        self.settings(setting).next()
    }

    /// The values of a clause that has a list of them.
    pub fn settings(&self, setting: Setting) -> impl Iterator<Item = ExprId> {
        self.kinds().filter_map(move |kind| match kind {
            ClauseKind::Setting(found, value) if *found == setting => Some(*value),
            _ => None,
        })
    }

    single_clauses! {
        /// The condition of its `if` clause.
        pub condition: ExprId = ClauseKind::If(_, condition) => *condition;
        /// The kind and chunk size in its `schedule` clause.
        pub(crate) schedule: (ScheduleKind, Option<ExprId>) =
            ClauseKind::Schedule(kind, chunk, _) => (*kind, *chunk);
        /// The chunk size, if any, in its `dist_schedule` clause.
        pub(crate) dist_schedule: Option<ExprId> = ClauseKind::DistSchedule(chunk) => *chunk;
        pub(crate) binding: Binding = ClauseKind::Bind(binding) => *binding;
        pub(crate) critical_name: &str = ClauseKind::Name(name) => name.as_str();
        pub(crate) cancelled: Leaf = ClauseKind::Cancels(leaf) => *leaf;
        pub(crate) memory_order: MemoryOrder = ClauseKind::Order(order) => *order;
        pub(crate) atomic: &AtomicStatement = ClauseKind::Atomic(atomic) => atomic;
    }

    /// Whether it has an item in a data-sharing clause.
    pub(crate) fn lists(&self, sharing: Sharing) -> bool {
        self.items(sharing).next().is_some()
    }

    /// The items of its reductions that have one of the roles.
    pub(crate) fn reductions(&self, roles: &[ReductionRole]) -> impl Iterator<Item = (Combiner, &Item)> {
        self.kinds().filter_map(move |kind| match kind {
            ClauseKind::Reduction(role, combiner, item) if roles.contains(role) => Some((*combiner, item)),
            _ => None,
        })
    }

    /// The bounds and strides of its loops.
    pub(crate) fn loop_operands(&self) -> impl Iterator<Item = ExprId> {
        self.nest.iter().flat_map(CanonicalLoop::operands)
    }

    /// The items of a data-sharing clause.
    pub fn items(&self, sharing: Sharing) -> impl Iterator<Item = &Item> {
        self.kinds().filter_map(move |kind| match kind {
            ClauseKind::Sharing(found, item) if *found == sharing => Some(item),
            _ => None,
        })
    }

    /// The items of its `map`, `to` and `from` clauses.
    pub fn maps(&self) -> impl Iterator<Item = &Map> {
        self.kinds().filter_map(|kind| if let ClauseKind::Map(map) = kind { Some(map) } else { None })
    }

    /// Whether it is a `scope` that only stands for an `allocate` directive.
    pub fn is_allocation(&self) -> bool {
        let is_made_up = |clause: &Clause| {
            matches!(clause.kind, ClauseKind::Flag(Flag::Nowait)) && clause.implied_by.is_some()
        };
        self.is(Leaf::Scope) && self.clauses.iter().any(is_made_up)
    }
}

impl ClauseKind {
    /// The list item, if the clause has one.
    pub fn item(&self) -> Option<&Item> {
        match self {
            Self::Sharing(_, item) | Self::Reduction(_, _, item) | Self::Map(Map { item, .. }) => Some(item),
            Self::Depend(_, item, _) => item.as_ref(),
            _ => None,
        }
    }
}

impl From<ExprId> for Item {
    fn from(place: ExprId) -> Self {
        Self { place, sections: Vec::new() }
    }
}
