//! Tasks. On the host libomp schedules them; on a device the thread that makes one runs it at once.

use super::loops::Copies;
use super::lower::{Lowering, Threads};
use super::outline::Closure;
use super::private::CopyBack;
use super::runtime::Routine;
use super::schedule::{Member, Range};
use crate::cir::{
    Builder, ClauseKind, Directive, ExprId, ExprKind, Flag, Item, Leaf, ReductionRole, Rewriter, Setting,
    Sharing, StmtId, StmtKind, VarId,
};
use crate::diagnostics::Result;

/// libomp's task flags.
const TIED: i32 = 0x1;
const FINAL: i32 = 0x2;
const HAS_PRIORITY: i32 = 0x20;
const DETACHABLE: i32 = 0x40;

/// A taskloop that names no size makes this many tasks for each thread.
const TASKS_PER_THREAD: i32 = 10;

/// The values of a task's clauses.
struct Settings {
    condition: Option<ExprId>,
    is_final: ExprId,
    priority: Option<ExprId>,
}

impl<'u> Lowering<'u> {
    /// libomp crashes on a task that the initial thread of a host team makes, so those too run at once.
    pub fn defers_tasks(&self) -> bool {
        self.is_host() && self.context.threads != Threads::One
    }

    pub fn task(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let mut statements = Vec::new();
        let settings = self.settings(build, directive, &mut statements)?;
        statements.push(self.spawn(build, directive, &settings, |this, statements| {
            this.privatize_in_task(build, directive, statements)?;
            this.body(directive)
        })?);
        Ok(build.block(statements))
    }

    pub fn taskloop(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let (mut statements, mut each_task, one) = (Vec::new(), Vec::new(), build.int(1));
        let space = self.space(build, directive, &mut statements)?;
        let settings = self.settings(build, directive, &mut statements)?;
        let linear = self.linear_starts(build, directive, &mut statements)?;
        let whole = Range { begin: build.zero(space.index), end: space.total };
        let size = self.unit.types.size();
        let total = build.convert(space.total, size);
        let grain = self
            .optional(directive.setting(Setting::Grainsize))?
            .map(|grain| build.once(&mut statements, "grain", build.greater(build.size(1), grain)));
        let tasks = match (grain, self.optional(directive.setting(Setting::NumTasks))?) {
            (Some(grain), _) if directive.has(Flag::Strict) => {
                build.over(build.plus(total, build.minus(grain, one)), grain)
            }
            (Some(grain), _) => build.greater(build.over(total, grain), one),
            (None, Some(tasks)) => build.convert(tasks, size),
            (None, None) => build.times(build.size(TASKS_PER_THREAD), self.thread_and_count(build).1),
        };
        let tasks = build.once(&mut statements, "tasks", build.lesser(tasks, total));
        if !directive.has(Flag::Nogroup) {
            self.begin_taskgroup(build, directive, &[ReductionRole::Plain], &mut statements)?;
        }
        let number = build.variable(&mut statements, "task", build.size(0));
        let share = match grain.filter(|_| directive.has(Flag::Strict)) {
            Some(grain) => {
                let begin = build.once(
                    &mut each_task,
                    "begin",
                    build.convert(build.times(grain, number), space.index),
                );
                let length = build.lesser(grain, build.minus(total, begin));
                Range { begin, end: build.once(&mut each_task, "end", build.plus(begin, length)) }
            }
            None => whole.block(build, Member { number, of: tasks }, &mut each_task),
        };
        each_task.push(self.spawn(build, directive, &settings, |this, statements| {
            let results = this.privatize_in_task(build, directive, statements)?;
            // The task's copies are in memory, where they would keep the loop from being vectorised.
            let in_lanes = match directive.is(Leaf::Simd) {
                true => this.begin_reductions(build, directive, statements)?,
                false => Vec::new(),
            };
            let iterations = this
                .work(build, directive, &space, Copies { results, linear, reductions: &[] }, statements)?
                .run(build, share);
            Ok(build.block([iterations, this.end_reductions(build, directive, &in_lanes)]))
        })?);
        statements.push(build.repeat(
            build.below(number, tasks),
            Some(build.assign(number, build.plus(number, one))),
            build.block(each_task),
        ));
        Ok(build.block(statements))
    }

    fn settings(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        statements: &mut Vec<StmtId>,
    ) -> Result<Settings> {
        let mut evaluate = |value: Option<ExprId>, ty| -> Result<_> {
            Ok(self.optional(value)?.map(|value| build.once(statements, "setting", build.convert(value, ty))))
        };
        let types = &build.unit.types;
        Ok(Settings {
            condition: evaluate(directive.condition(), types.bool())?,
            is_final: evaluate(directive.setting(Setting::Final), types.bool())?.unwrap_or(build.int(0)),
            priority: evaluate(directive.setting(Setting::Priority), types.int())?,
        })
    }

    /// The private copies that a task makes for itself. Its firstprivate ones were made with it.
    fn privatize_in_task(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        statements: &mut Vec<StmtId>,
    ) -> Result<Vec<CopyBack>> {
        let copied = directive
            .items(Sharing::Firstprivate)
            .map(|item| self.variable_of(item))
            .collect::<Result<Vec<_>>>()?;
        let mut results = self.privatize(build, directive, &copied, statements)?;
        for item in directive.items(Sharing::Lastprivate) {
            let variable = self.variable_of(item)?;
            if copied.contains(&variable) {
                let mut places =
                    self.bindings.iter().rev().filter(|(each, _)| *each == variable).map(|&(_, place)| place);
                let copy = places.next().expect("a firstprivate variable has a copy");
                results.push(CopyBack { copy, original: places.next().unwrap_or(variable.place(build)) });
            }
        }
        Ok(results)
    }

    /// Makes one task. `body` adds what the task does first to its statements, and gives the rest.
    fn spawn(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        settings: &Settings,
        body: impl FnOnce(&mut Self, &mut Vec<StmtId>) -> Result<StmtId>,
    ) -> Result<StmtId> {
        let (mut before, mut snapshots, mut inside, mut owned) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let event = directive.items(Sharing::Detach).next().map(|item| self.expr(item.place)).transpose()?;
        let dependences = self.dependences(build, directive, &mut before)?;
        self.context.exits.clear();
        self.context.block_is_free = false;
        let outer = self.bindings.len();
        for item in directive.items(Sharing::Firstprivate).chain(directive.items(Sharing::Detach)) {
            self.snapshot(build, directive, item, &mut snapshots, &mut inside, &mut owned)?;
        }
        // The reduced items are found with the variables as they are outside the task.
        let copies = self.bindings.split_off(outer);
        self.join_task_reductions(build, directive, &mut before, &mut inside)?;
        self.bindings.extend(copies);
        let exit = self.cancellation_exit(build, directive, Leaf::Taskgroup);
        let rest = body(self, &mut inside)?;
        let body = build.block([build.block(inside.into_iter().chain([rest]))].into_iter().chain(exit));
        if self.defers_tasks() {
            return Ok(self.deferred(
                build,
                directive,
                settings,
                Made { before, snapshots, owned, body, event, dependences },
            ));
        }
        if event.is_some() {
            return Err(self.unit.unsupported(build.span, "'detach' on a device, or directly in a team"));
        }
        before.extend(snapshots);
        let outer_task = (!self.is_host() && self.needs_state(body)).then(|| {
            build.once(&mut before, "outer_task", self.call(build, Routine::TaskBegin, &[settings.is_final]))
        });
        Ok(build.block(
            before
                .into_iter()
                .chain([body])
                .chain(outer_task.map(|outer| self.run(build, Routine::TaskEnd, &[outer]))),
        ))
    }

    /// Copies a firstprivate variable where the task is made.
    fn snapshot(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        item: &Item,
        snapshots: &mut Vec<StmtId>,
        inside: &mut Vec<StmtId>,
        owned: &mut Vec<VarId>,
    ) -> Result<()> {
        let (variable, original) = (self.variable_of(item)?, self.expr(item.place)?);
        let (types, ty) = (&self.unit.types, build.type_of(original));
        let mut allocation = Vec::new();
        let mut storage = self.allocation(build, directive, variable, build.size_of(ty), &mut allocation)?;
        if storage.is_none() && types.size_of(ty).is_none() && self.defers_tasks() {
            let address =
                build.once(&mut allocation, "copy", self.heap(build, build.size_of(ty), types.align_of(ty)));
            allocation.push(build.stmt(StmtKind::Defer(self.run(build, Routine::Free, &[address]))));
            storage = Some(address);
        }
        // Storage is taken where the task is made, and given back where it ends.
        let (release, take): (Vec<_>, Vec<_>) =
            allocation.into_iter().partition(|&each| matches!(self.unit[each].kind, StmtKind::Defer(_)));
        snapshots.extend(take);
        inside.extend(release);
        let var = self.bind_new(build, variable);
        match storage {
            Some(address) => {
                snapshots.push(self.copy(build, build.deref_as(address, ty), original));
                inside.push(build.alias(var, address));
            }
            None => {
                snapshots.extend([build.declare(var, None), self.copy(build, build.local(var), original)]);
                owned.push(var);
            }
        }
        Ok(())
    }

    fn deferred(
        &mut self,
        build: Builder<'u>,
        directive: &Directive,
        settings: &Settings,
        made: Made,
    ) -> StmtId {
        let (types, task_type) = (&self.unit.types, self.record("kmp_task_t", "ppipi"));
        let Made { before: mut statements, snapshots, owned, body, event, dependences } = made;
        let closure = Closure::new(self.unit, body, &[], &owned, |_| false);
        // libomp aligns the record only as it would a pointer.
        let record_of = |task: ExprId| {
            let pointer = build.value(build.field(build.deref_as(task, task_type), 0));
            build.expr(ExprKind::Deref { pointer, align: 8, may_alias: false }, closure.record)
        };
        let parameters =
            vec![build.new_var("thread", types.int()), build.new_var("task", types.void_pointer())];
        let unpacked = closure.unpack(build, record_of(build.local(parameters[1])));
        let block =
            build.block(unpacked.into_iter().chain([body, build.stmt(StmtKind::Return(Some(build.int(0))))]));
        let entry = self.new_function(build, "task", types.int(), parameters, block);

        let flags = TIED | settings.priority.map_or(0, |_| HAS_PRIORITY) | event.map_or(0, |_| DETACHABLE);
        let flags = build.select(settings.is_final, build.int(flags | FINAL), build.int(flags));
        let arguments = [
            flags,
            build.size_of(task_type),
            build.size_of(closure.record),
            build.function(entry),
            build.int(-1),
        ];
        // A helper thread is not of the team that a task reduction has copies for.
        let is_reducing = directive.kinds().any(|kind| matches!(kind, ClauseKind::Reduction(..)));
        let task = match directive.has(Flag::Nowait) && !is_reducing {
            true => self.kmpc_value(build, Routine::TargetTaskAlloc, &arguments),
            false => self.kmpc_value(build, Routine::TaskAlloc, &arguments[..4]),
        };
        let task = build.once(&mut statements, "task", task);
        statements.extend(
            event.map(|event| build.set(event, self.kmpc_value(build, Routine::CompletionEvent, &[task]))),
        );
        statements.extend(snapshots);
        statements.extend(
            (types.size_of(closure.record) != Some(0))
                .then(|| build.set(record_of(task), closure.value(build))),
        );
        statements.extend(
            settings
                .priority
                .map(|priority| build.set(build.field(build.deref_as(task, task_type), 4), priority)),
        );

        let later = match dependences {
            Some((count, list)) => self.kmpc(
                build,
                Routine::TaskWithDependences,
                &[task, count, list, build.int(0), build.null()],
            ),
            None => self.kmpc(build, Routine::Task, &[task]),
        };
        statements.push(settings.condition.map_or(later, |condition| {
            let now = dependences.map(|dependences| self.wait_for(build, dependences)).into_iter().chain([
                self.kmpc(build, Routine::BeginIncludedTask, &[task]),
                build.eval(build.call(entry, &[self.global_thread(build), task])),
                self.kmpc(build, Routine::EndIncludedTask, &[task]),
            ]);
            build.either(condition, later, build.block(now))
        }));
        build.block(statements)
    }

    pub fn taskgroup(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let mut statements = Vec::new();
        self.begin_taskgroup(build, directive, &[ReductionRole::TaskGroup], &mut statements)?;
        statements.push(self.body(directive)?);
        Ok(build.block(statements))
    }

    pub fn taskwait(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        if directive.has(Flag::Nowait) {
            let clauses = directive
                .clauses
                .iter()
                .filter(|clause| matches!(clause.kind, ClauseKind::Depend(..)))
                .cloned();
            return self.task(build, &Directive::new(Leaf::Task, clauses.collect(), Some(build.block([]))));
        }
        let mut statements = self.wait_for_clauses(build, directive)?;
        if statements.is_empty() && self.is_host() {
            statements.push(self.kmpc(build, Routine::Taskwait, &[]));
        }
        Ok(build.block(statements))
    }
}

/// The parts of a task, expanded.
struct Made {
    /// What is evaluated first.
    before: Vec<StmtId>,
    /// The making of the firstprivate copies.
    snapshots: Vec<StmtId>,
    /// The copies that move into the task.
    owned: Vec<VarId>,
    body: StmtId,
    event: Option<ExprId>,
    dependences: Option<(ExprId, ExprId)>,
}
