//! OpenMP directives and clauses, under the specification's names.

use super::{ExprId, FunctionId, MapperId, MemoryOrder, ReductionId, Span, StmtId, TypeId, VarId};

macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {$(
            #[doc = concat!("`", $text, "`.")]
            $variant,
        )*}

        impl $name {
            /// The spelling in the source.
            pub fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            /// The one with that spelling.
            pub fn from_keyword(keyword: &str) -> Option<Self> {
                match keyword { $($text => Some(Self::$variant),)* _ => None }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str(self.keyword())
            }
        }
    };
}

keywords! {
    /// A construct that is not made of others.
    Leaf {
        Target = "target", TargetData = "target data", TargetEnterData = "target enter data",
        TargetExitData = "target exit data", TargetUpdate = "target update",
        Teams = "teams", Distribute = "distribute", Parallel = "parallel", For = "for", Simd = "simd",
        Loop = "loop", Tile = "tile", Stripe = "stripe", Unroll = "unroll", Reverse = "reverse",
        Interchange = "interchange", Scan = "scan",
        Sections = "sections", Section = "section", Single = "single", Masked = "masked", Scope = "scope",
        Critical = "critical", Barrier = "barrier", Ordered = "ordered", Atomic = "atomic", Flush = "flush",
        Task = "task", Taskloop = "taskloop", Taskgroup = "taskgroup", Taskwait = "taskwait",
        Taskyield = "taskyield", Depobj = "depobj", Cancel = "cancel", CancellationPoint = "cancellation point",
        Dispatch = "dispatch", Interop = "interop", Error = "error",
    }
}

keywords! {
    /// A clause with no argument.
    Flag {
        Nowait = "nowait", Untied = "untied", Mergeable = "mergeable", Nogroup = "nogroup",
        Threads = "threads", Simd = "simd", Full = "full", Concurrent = "order(concurrent)",
        Strict = "strict", Fatal = "severity(fatal)",
    }
}

keywords! {
    /// A clause whose argument is one value.
    Setting {
        Device = "device", NumTeams = "num_teams", ThreadLimit = "thread_limit", NumThreads = "num_threads",
        Collapse = "collapse", Ordered = "ordered", Safelen = "safelen", Simdlen = "simdlen", Filter = "filter",
        Final = "final", Priority = "priority", Grainsize = "grainsize", NumTasks = "num_tasks",
        Partial = "partial", Size = "sizes", Permutation = "permutation", ProcBind = "proc_bind",
        Message = "message", Depobj = "depobj", Destroy = "destroy", Use = "use",
        InitTarget = "init(target)", InitTargetSync = "init(targetsync)",
    }
}

keywords! {
    /// A clause that says how a variable is treated in a construct.
    Sharing {
        Shared = "shared", Private = "private", Firstprivate = "firstprivate", Lastprivate = "lastprivate",
        ConditionalLastprivate = "lastprivate(conditional)", Copyin = "copyin", Copyprivate = "copyprivate",
        IsDevicePtr = "is_device_ptr", HasDeviceAddr = "has_device_addr", UseDevicePtr = "use_device_ptr",
        UseDeviceAddr = "use_device_addr", Inclusive = "inclusive", Exclusive = "exclusive", Detach = "detach",
    }
}

keywords! {
    /// The direction of a map, or of a motion clause.
    MapType { Alloc = "alloc", To = "to", From = "from", ToFrom = "tofrom", Release = "release", Delete = "delete" }
}

keywords! {
    /// What `defaultmap` does with a category of variable.
    DefaultMapping {
        Alloc = "alloc", To = "to", From = "from", ToFrom = "tofrom", Firstprivate = "firstprivate",
        Private = "private", Present = "present",
    }
}

keywords! {
    /// The categories of variable in `defaultmap`.
    Category { Scalar = "scalar", Pointer = "pointer", Aggregate = "aggregate" }
}

keywords! {
    /// How iterations are shared out.
    ScheduleKind { Static = "static", Dynamic = "dynamic", Guided = "guided", Auto = "auto", Runtime = "runtime" }
}

keywords! {
    /// What a `loop` construct binds to.
    Binding { Teams = "teams", Parallel = "parallel", Thread = "thread" }
}

keywords! {
    /// How a task depends on storage.
    DependKind {
        In = "in", Out = "out", InOut = "inout", MutexInOutSet = "mutexinoutset", InOutSet = "inoutset",
        Depobj = "depobj", AllMemory = "omp_all_memory",
    }
}

keywords! {
    /// The part that a clause plays in a reduction.
    ReductionRole {
        Plain = "reduction", WithTasks = "reduction(task)", Scan = "reduction(inscan)",
        TaskGroup = "task_reduction", Participant = "in_reduction",
    }
}

keywords! {
    /// A predefined reduction operator. `-` is `+`.
    Operator {
        Add = "+", Mul = "*", BitAnd = "&", BitOr = "|", BitXor = "^", And = "&&", Or = "||",
        Min = "min", Max = "max",
    }
}

keywords! {
    /// The sides that a `declare target` symbol exists on.
    DeviceType { Any = "any", Host = "host", NoHost = "nohost" }
}

keywords! {
    /// The clause that names a `declare target` symbol.
    CaptureClause { To = "to", Enter = "enter", Link = "link" }
}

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

impl Directive {
    /// A directive of one leaf.
    pub fn new(leaf: Leaf, clauses: Vec<Clause>, body: Option<StmtId>) -> Self {
        Self { leaves: vec![leaf], clauses, nest: Vec::new(), body, default_mappers: Vec::new() }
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

    /// The condition of its `if` clause.
    pub fn condition(&self) -> Option<ExprId> {
        self.kinds()
            .find_map(|kind| if let ClauseKind::If(_, condition) = kind { Some(*condition) } else { None })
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
