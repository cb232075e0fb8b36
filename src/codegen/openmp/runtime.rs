//! The one table of the functions that generated code calls. `runtime/include/interface.h` describes ompcc's own.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::cir::{
    Builder, ExprId, Function, FunctionAttributes, FunctionId, Purity, Signature, SymbolInfo, Type, TypeId,
    Unit,
};

/// What a call means to the code around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// It uses the runtime's record of the caller's team or task.
    Stateful,
    /// It needs no such record.
    Stateless,
    /// It gives the same answer throughout a kernel.
    Constant,
    /// It is the C library's.
    Library,
}

macro_rules! routines {
    ($($variant:ident = $name:literal, $signature:literal, $kind:ident;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Routine { $($variant),* }

        impl Routine {
            fn describe(self) -> (&'static str, &'static str, Kind) {
                match self { $(Self::$variant => ($name, $signature, Kind::$kind),)* }
            }
        }
    };
}

// A signature is the result and then the parameters: void, pointer, int, unsigned, long, size, `.` for more.
routines! {
    ThreadNum = "omp_get_thread_num", "i:", Stateful;
    NumThreads = "omp_get_num_threads", "i:", Stateful;
    MaxThreads = "omp_get_max_threads", "i:", Stateful;
    MaxTeams = "omp_get_max_teams", "i:", Stateful;
    TeamNum = "omp_get_team_num", "i:", Stateful;
    NumTeams = "omp_get_num_teams", "i:", Stateful;
    InParallel = "omp_in_parallel", "i:", Stateful;
    GetSchedule = "omp_get_schedule", "v:pp", Stateful;
    InitialDevice = "omp_get_initial_device", "i:", Stateful;
    DefaultDevice = "omp_get_default_device", "i:", Stateful;
    SetDefaultDevice = "omp_set_default_device", "v:i", Stateful;
    Allocate = "omp_aligned_alloc", "p:sss", Stateful;
    Deallocate = "omp_free", "v:ps", Stateful;
    InitAllocator = "omp_init_allocator", "s:sip", Stateful;
    DestroyAllocator = "omp_destroy_allocator", "v:s", Stateful;

    AlignedAlloc = "aligned_alloc", "p:ss", Library;
    Free = "free", "v:p", Library;
    Memcpy = "memcpy", "p:pps", Library;

    GlobalThread = "__kmpc_global_thread_num", "i:p", Stateless;
    ForkCall = "__kmpc_fork_call", "v:pip.", Stateful;
    ForkTeams = "__kmpc_fork_teams", "v:pip.", Stateful;
    PushNumThreads = "__kmpc_push_num_threads", "v:pii", Stateful;
    PushProcBind = "__kmpc_push_proc_bind", "v:pii", Stateful;
    PushNumTeams = "__kmpc_push_num_teams", "v:piii", Stateful;
    SetThreadLimit = "__kmpc_set_thread_limit", "v:pii", Stateful;
    SerializedParallel = "__kmpc_serialized_parallel", "v:pi", Stateful;
    EndSerializedParallel = "__kmpc_end_serialized_parallel", "v:pi", Stateful;
    Barrier = "__kmpc_barrier", "v:pi", Stateful;
    Cancel = "__kmpc_cancel", "i:pii", Stateful;
    CancellationPoint = "__kmpc_cancellationpoint", "i:pii", Stateful;
    Critical = "__kmpc_critical", "v:pip", Stateless;
    EndCritical = "__kmpc_end_critical", "v:pip", Stateless;
    Single = "__kmpc_single", "i:pi", Stateful;
    EndSingle = "__kmpc_end_single", "v:pi", Stateful;
    Copyprivate = "__kmpc_copyprivate", "v:pisppi", Stateful;
    Ordered = "__kmpc_ordered", "v:pi", Stateful;
    EndOrdered = "__kmpc_end_ordered", "v:pi", Stateful;
    DispatchInit = "__kmpc_dispatch_init_8u", "v:piissll", Stateful;
    DispatchNext = "__kmpc_dispatch_next_8u", "i:pipppp", Stateful;
    DispatchFini = "__kmpc_dispatch_fini_8u", "v:pi", Stateful;
    DoacrossInit = "__kmpc_doacross_init", "v:piip", Stateful;
    DoacrossWait = "__kmpc_doacross_wait", "v:pip", Stateful;
    DoacrossPost = "__kmpc_doacross_post", "v:pip", Stateful;
    DoacrossFini = "__kmpc_doacross_fini", "v:pi", Stateful;
    Reduce = "__kmpc_reduce_nowait", "i:piisppp", Stateful;
    EndReduce = "__kmpc_end_reduce_nowait", "v:pip", Stateful;
    Error = "__kmpc_error", "v:pip", Stateless;

    TaskAlloc = "__kmpc_omp_task_alloc", "p:piissp", Stateful;
    TargetTaskAlloc = "__kmpc_omp_target_task_alloc", "p:piisspl", Stateful;
    Task = "__kmpc_omp_task", "i:pip", Stateful;
    TaskWithDependences = "__kmpc_omp_task_with_deps", "i:pipipip", Stateful;
    WaitForDependences = "__kmpc_omp_taskwait_deps_51", "v:piipipi", Stateful;
    BeginIncludedTask = "__kmpc_omp_task_begin_if0", "v:pip", Stateful;
    EndIncludedTask = "__kmpc_omp_task_complete_if0", "v:pip", Stateful;
    CompletionEvent = "__kmpc_task_allow_completion_event", "p:pip", Stateful;
    Taskwait = "__kmpc_omp_taskwait", "i:pi", Stateful;
    Taskyield = "__kmpc_omp_taskyield", "i:pii", Stateful;
    Taskgroup = "__kmpc_taskgroup", "v:pi", Stateful;
    EndTaskgroup = "__kmpc_end_taskgroup", "v:pi", Stateful;
    TaskReductionInit = "__kmpc_taskred_init", "p:iip", Stateful;
    TaskReductionCopy = "__kmpc_task_reduction_get_th_data", "p:ipp", Stateful;

    Launch = "__tgt_target_kernel", "i:pliipp", Stateful;
    DataBegin = "__tgt_target_data_begin_mapper", "v:plipppppp", Stateful;
    DataEnd = "__tgt_target_data_end_mapper", "v:plipppppp", Stateful;
    DataUpdate = "__tgt_target_data_update_mapper", "v:plipppppp", Stateful;
    PushMap = "__ompcc_map_list_push", "v:pppll", Stateless;
    FreeMaps = "__ompcc_map_list_free", "v:p", Stateless;
    CopyOverlaps = "__ompcc_copy_overlaps", "v:lippp", Stateless;
    ForkRegionTeams = "__ompcc_fork_region_teams", "v:piipp", Stateful;
    LeaveTeams = "__ompcc_leave_teams", "l:", Stateful;
    RejoinTeams = "__ompcc_rejoin_teams", "v:l", Stateful;
    NoteFallback = "__ompcc_note_fallback", "v:l", Stateless;

    KernelBegin = "__ompcc_kernel_begin", "v:ii", Stateful;
    Parallel = "__kmpc_parallel_51", "v:piiiipppl", Stateful;
    TaskBegin = "__ompcc_task_begin", "l:i", Stateful;
    TaskEnd = "__ompcc_task_end", "v:l", Stateful;
    Broadcast = "__ompcc_broadcast", "v:ppsi", Stateful;
    ReductionLock = "__ompcc_reduction_lock", "v:", Stateless;
    ReductionUnlock = "__ompcc_reduction_unlock", "v:", Stateless;
    DeviceFunction = "__ompcc_device_function", "p:p", Stateless;
    RunTeams = "__ompcc_run_teams", "v:ppii", Stateless;

    ThreadInBlock = "__ompcc_thread_in_block", "u:", Constant;
    BlockSize = "__ompcc_block_size", "u:", Constant;
    Block = "__ompcc_block", "u:", Constant;
    BlockCount = "__ompcc_block_count", "u:", Constant;
    BlockBarrier = "__ompcc_block_barrier", "v:p", Stateless;
    GenericBegin = "__ompcc_generic_begin", "i:i", Stateful;
    GenericEnd = "__ompcc_generic_end", "v:", Stateful;
    BlockParallelBegin = "__ompcc_block_parallel_begin", "v:", Stateful;
    BlockParallelEnd = "__ompcc_block_parallel_end", "v:", Stateful;
    BlockReduce = "__ompcc_block_reduce", "i:ppsp", Stateless;
    TeamReduce = "__ompcc_team_reduce", "i:ppsp", Stateful;
    FirstTurn = "__ompcc_first_turn", "s:", Stateless;
    NextTurn = "__ompcc_next_turn", "s:s", Stateless;
    IsMyTurn = "__ompcc_is_my_turn", "i:s", Stateless;
    AllocShared = "__kmpc_alloc_shared", "p:s", Stateless;
    FreeShared = "__kmpc_free_shared", "v:ps", Stateless;
    VgpuLaunch = "__ompcc_vgpu_launch", "v:ppppsiis", Stateless;
}

/// A function that calls one of its parameters, as LLVM's `!callback` metadata describes it.
pub struct Callback {
    pub routine: Routine,
    /// The callee's position, then the position of each of its arguments, or -1 for an unknown one.
    pub positions: &'static [i64],
    /// Whether the variadic arguments follow.
    pub passes_rest: bool,
}

pub const CALLBACKS: [Callback; 4] = [
    Callback { routine: Routine::Parallel, positions: &[5, -1, -1, 7], passes_rest: false },
    Callback { routine: Routine::ForkCall, positions: &[2, -1, -1], passes_rest: true },
    Callback { routine: Routine::ForkTeams, positions: &[2, -1, -1], passes_rest: true },
    Callback { routine: Routine::ForkRegionTeams, positions: &[3, -1, -1, 4], passes_rest: false },
];

impl Routine {
    pub fn name(self) -> &'static str {
        self.describe().0
    }

    pub fn kind(self) -> Kind {
        self.describe().2
    }
}

/// The routines that a unit has declared so far.
#[derive(Default)]
pub struct Runtime {
    declared: RefCell<FxHashMap<Routine, FunctionId>>,
    routines: RefCell<FxHashMap<FunctionId, Routine>>,
}

impl Runtime {
    pub fn call(&self, build: Builder, routine: Routine, arguments: &[ExprId]) -> ExprId {
        let function = *self.declared.borrow_mut().entry(routine).or_insert_with(|| {
            let function = declare(build.unit, routine);
            self.routines.borrow_mut().insert(function, routine);
            function
        });
        build.call(function, arguments)
    }

    /// The routine that `function` was declared for.
    pub fn routine(&self, function: FunctionId) -> Option<Routine> {
        self.routines.borrow().get(&function).copied()
    }
}

fn declare(unit: &Unit, routine: Routine) -> FunctionId {
    let (types, (name, signature, kind)) = (&unit.types, routine.describe());
    let ty = |letter: char| -> Option<TypeId> {
        Some(match letter {
            'v' => types.void(),
            'p' => types.void_pointer(),
            'i' | 'u' => types.integer(32, letter == 'i'),
            'l' | 's' => types.integer(64, letter == 'l'),
            _ => return None,
        })
    };
    let mut listed = signature.chars().filter_map(ty);
    let result = listed.next().expect("a signature has a result");
    let ty = types.intern(Type::Function(Signature {
        result,
        parameters: listed.collect(),
        variadic: signature.ends_with('.'),
    }));
    let purity = if kind == Kind::Constant { Purity::Const } else { Purity::Impure };
    let attributes = FunctionAttributes {
        library_builtin: kind == Kind::Library,
        purity,
        ..FunctionAttributes::default()
    };
    unit.functions.push(Function {
        symbol: SymbolInfo { name: name.into(), ..SymbolInfo::default() },
        ty,
        body: None,
        attributes,
    })
}
