//! Warnings about maps that cannot be what was meant.
//!
//! Users build with `-Werror`, and another file may have mapped the data already. So they look only at
//! storage that the function made, that has not escaped and that nothing has mapped; and in doubt, say nothing.

mod accesses;
mod overrun;

use std::cell::RefCell;
use std::ops::Range;

use accesses::{Access, Accesses, Kind, without_casts};
use rustc_hash::FxHashMap;

use super::effects::CallGraph;
use super::region::Region;
use super::variables::{Base, Variable, is_same_expr, root_of};
use crate::cir::{
    Clause, ClauseKind, Directive, ExprId, ExprKind, FunctionId, Map, MapType, Setting, Sharing, Span, Unit,
    VarId,
};
use crate::diagnostics::Diagnostic;

const ALLOCATORS: [&str; 4] = ["malloc", "calloc", "aligned_alloc", "alloca"];

pub fn check(unit: &Unit, calls: &CallGraph, regions: &[Region]) -> Vec<Diagnostic> {
    let callees = Callees { unit, calls, keep_nothing: RefCell::default() };
    let (mut functions, mut warnings) = (FxHashMap::default(), Vec::new());
    for region in regions {
        let (target, Some(body)) = (region.directive(unit), &unit[region.parent].body) else { continue };
        let accesses = functions
            .entry(region.parent)
            .or_insert_with(|| Accesses::of(unit, body.block, &|callee| callees.keeps_nothing(callee)));
        // Such a region may be meant for the host, where maps change nothing.
        let may_stay_on_host = target.condition().or(target.setting(Setting::Device)).is_some();
        if let Some(positions) =
            accesses.regions.get(&region.statement).filter(|_| !may_stay_on_host && !accesses.has_goto)
        {
            let check = RegionCheck {
                unit,
                region,
                target,
                accesses,
                parameters: &body.parameters,
                positions: positions.clone(),
            };
            warnings.extend(target.clauses.iter().filter_map(|clause| check.clause(clause)));
        }
    }
    warnings
}

struct Callees<'a> {
    unit: &'a Unit,
    calls: &'a CallGraph,
    keep_nothing: RefCell<FxHashMap<FunctionId, bool>>,
}

impl Callees<'_> {
    fn keeps_nothing(&self, callee: FunctionId) -> bool {
        if let Some(&known) = self.keep_nothing.borrow().get(&callee) {
            return known;
        }
        // This is the answer for a recursive call.
        self.keep_nothing.borrow_mut().insert(callee, false);
        let answer = self.unit[callee].body.as_ref().is_some_and(|body| {
            let is_variadic =
                self.unit.types.signature(self.unit[callee].ty).is_some_and(|each| each.variadic);
            !is_variadic && !self.calls.may_use_directives(self.unit, body.block) && {
                let accesses = Accesses::of(self.unit, body.block, &|inner| self.keeps_nothing(inner));
                let mut uses =
                    body.parameters.iter().filter_map(|each| accesses.by_local.get(each)).flatten();
                uses.all(|each| match each.kind {
                    Kind::Write(_) => self.unit.types.pointee(self.unit[each.place].ty).is_none(),
                    other => other != Kind::Escape,
                })
            }
        });
        self.keep_nothing.borrow_mut().insert(callee, answer);
        answer
    }
}

struct RegionCheck<'a> {
    unit: &'a Unit,
    region: &'a Region,
    target: &'a Directive,
    accesses: &'a Accesses,
    parameters: &'a [VarId],
    positions: Range<usize>,
}

/// The function's own storage, which one clause of the region maps.
struct Storage<'a> {
    clause: &'a Clause,
    map: &'a Map,
    root: VarId,
    /// The region's accesses to it.
    inside: Vec<&'a Access>,
}

impl<'a> RegionCheck<'a> {
    fn all(&self, local: VarId) -> &'a [Access] {
        self.accesses.by_local.get(&local).map_or(&[], Vec::as_slice)
    }

    fn inside(&self, local: VarId) -> impl Iterator<Item = &'a Access> + use<'a> {
        let all = self.all(local);
        let [start, end] =
            [self.positions.start, self.positions.end].map(|at| all.partition_point(|each| each.order < at));
        all[start..end].iter()
    }

    /// The accesses that may happen before the region ends, those of a later pass through a loop included.
    fn so_far(&self, local: VarId) -> impl Iterator<Item = &'a Access> + use<'a> {
        let around = self.accesses.repeats.iter().filter(|each| each.contains(&self.positions.start));
        let end = around.map(|each| each.end).fold(self.positions.end, usize::max);
        self.all(local).iter().take_while(move |each| each.order < end)
    }

    fn warning(&self, name: &'static str, span: Span, message: String, fix: String) -> Diagnostic {
        Diagnostic::warning(name, self.unit.locate(span), message)
            .with_note(self.unit.locate(self.region.span), fix)
    }

    fn clause(&self, clause: &'a Clause) -> Option<Diagnostic> {
        let unit = self.unit;
        let item = clause.kind.item()?;
        let Variable::Local(root) = root_of(unit, item).filter(|root| !root.is_artificial(unit))? else {
            return None;
        };
        let is_rival = |other: &Clause| {
            !std::ptr::eq(other, clause)
                && other.kind.item().is_some_and(|other| root_of(unit, other) == Some(Variable::Local(root)))
        };
        let is_hidden = |each: &Access| each.kind == Kind::Privatized && self.positions.contains(&each.order);
        if self.inside(root).next().is_none()
            || self.so_far(root).any(|each| each.kind == Kind::Escape || is_hidden(each))
        {
            return None;
        }
        let is_alone = !self.target.clauses.iter().any(is_rival);
        let map = match &clause.kind {
            ClauseKind::Sharing(Sharing::Firstprivate, _) if is_alone && clause.implied_by.is_some() => {
                return self.lost_write(root, "is implicitly firstprivate", "add");
            }
            ClauseKind::Map(map) if map.mapper.is_none() && map.iterators.is_empty() && !map.present => map,
            _ => return None,
        };
        let base = Base::of(unit, item);
        let is_own = match base {
            Base::Pointer(pointer) => {
                Variable::named_by(unit, pointer).is_some() && self.holds_fresh_memory(root)
            }
            _ => true,
        };
        if !is_own || unit.requirements.unified_shared_memory {
            return None;
        }
        let inside =
            self.inside(root).filter(|each| Base::of(unit, &each.place.into()).is_same(base, unit)).collect();
        let storage = Storage { clause, map, root, inside };
        let is_scalar_copy = map.map_type == MapType::To && matches!(base, Base::Variable(_));
        self.unmapped_pointee(&storage).or_else(|| {
            is_alone.then_some(())?;
            (is_scalar_copy.then(|| self.lost_write(root, "is only mapped 'to'", "use")).flatten())
                .or_else(|| self.uninitialized_read(&storage))
                .or_else(|| self.overrun(&storage))
        })
    }

    /// Whether a local pointer has only ever held what an allocator gave.
    fn holds_fresh_memory(&self, pointer: VarId) -> bool {
        let is_itself = |each: &&Access| matches!(self.unit[each.place].kind, ExprKind::Local(_));
        !self.parameters.contains(&pointer)
            && self.so_far(pointer).filter(is_itself).all(|each| match each.kind {
                Kind::Write(value) => value.is_some_and(|value| self.is_allocation(value)),
                other => !matches!(other, Kind::Update | Kind::Lent),
            })
    }

    fn is_allocation(&self, value: ExprId) -> bool {
        match &self.unit[without_casts(self.unit, value)].kind {
            ExprKind::Call(callee, _) => self
                .unit
                .direct_callee(*callee)
                .is_some_and(|each| ALLOCATORS.contains(&&*self.unit[each].symbol.name)),
            other => matches!(other, ExprKind::Zero | ExprKind::Int(0)),
        }
    }

    fn lost_write(&self, scalar: VarId, treatment: &str, verb: &str) -> Option<Diagnostic> {
        let (unit, all) = (self.unit, self.all(scalar));
        let ty = unit[scalar].ty;
        let write = self.inside(scalar).find(|each| matches!(each.kind, Kind::Write(_) | Kind::Update))?;
        // A value that the region goes on to use may be only scratch.
        let is_used = |each: &Access| {
            let feeds_itself = each.context.feeds.and_then(|place| Variable::named_by(unit, place))
                == Some(Variable::Local(scalar));
            !matches!(each.kind, Kind::Write(_) | Kind::Update)
                && !feeds_itself
                && (!each.context.in_condition || each.order > write.order)
        };
        if !unit.types.is_scalar(ty) || unit.types.pointee(ty).is_some() || self.inside(scalar).any(is_used) {
            return None;
        }
        let next = all.iter().find(|each| each.order >= self.positions.end)?;
        let earlier = all.iter().rfind(|each| {
            each.order < self.positions.start && matches!(each.kind, Kind::Write(_) | Kind::Update)
        });
        let expects_result = match (next.kind, earlier.map(|each| each.kind)) {
            // Comparing it with its old value is how to check that a copy was private.
            (Kind::Compared(value), Some(Kind::Write(Some(old)))) => {
                let [value, old] = [value, old].map(|each| without_casts(unit, each));
                !is_same_expr(unit, value, old)
                    && unit.constant(value).is_none_or(|value| Some(value) != unit.constant(old))
            }
            (kind, _) => matches!(kind, Kind::Read | Kind::Compared(_) | Kind::Update),
        };
        let is_other_arm = |[then, otherwise]: &[Range<usize>; 2]| {
            then.contains(&write.order) && otherwise.contains(&next.order)
        };
        if !expects_result || next.context.in_target || self.accesses.arms.iter().any(is_other_arm) {
            return None;
        }
        let name = &unit[scalar].name;
        let message = format!("the host never sees this write to '{name}', which {treatment}");
        let warning =
            self.warning("omp-lost-write", write.span, message, format!("{verb} 'map(tofrom: {name})'"));
        Some(warning.with_note(unit.locate(next.span), "the host reads its old value here"))
    }

    fn uninitialized_read(&self, storage: &Storage<'_>) -> Option<Diagnostic> {
        let (unit, map, inside) = (self.unit, storage.map, &storage.inside);
        let wanted = match map.map_type {
            MapType::From => MapType::ToFrom,
            MapType::Alloc if storage.clause.implied_by.is_none() => MapType::To,
            _ => return None,
        };
        let first = inside
            .first()
            .filter(|first| matches!(first.kind, Kind::Read | Kind::Compared(_) | Kind::Update))?;
        // A later write may come first, on an earlier pass or in another thread; but not if it needs the old value.
        let needs_old_value = |write: &Access| {
            let is_source = |each: &&Access| {
                each.context.feeds == Some(write.place) && is_same_expr(unit, each.place, write.place)
            };
            inside.iter().any(is_source)
        };
        let may_initialize = |each: &&Access| {
            each.kind == Kind::Lent || matches!(each.kind, Kind::Write(_)) && !needs_old_value(each)
        };
        let is_certain = !first.context.is_conditional && first.context.loops.is_empty();
        if !is_certain && inside.iter().any(may_initialize) {
            return None;
        }
        let (item, direction) = (unit.show_item(&map.item), map.map_type);
        let message = format!(
            "'{}' is read before anything writes it on the device, as it is only mapped '{direction}'",
            unit.show_expr(first.place)
        );
        Some(self.warning(
            "omp-uninitialized-read",
            first.span,
            message,
            format!("use 'map({wanted}: {item})'"),
        ))
    }

    fn unmapped_pointee(&self, storage: &Storage<'_>) -> Option<Diagnostic> {
        let unit = self.unit;
        let member = |place: ExprId| match unit[place].kind {
            ExprKind::Field(record, index) => Some((unit[record].ty, index)),
            _ => None,
        };
        self.inside(storage.root).find_map(|access| {
            let Base::Pointer(pointer) = Base::of(unit, &access.place.into()) else { return None };
            let (record, index) = member(pointer)?;
            let is_it = |place| member(place) == Some((record, index));
            let is_attached = self
                .target
                .maps()
                .any(|map| matches!(Base::of(unit, &map.item), Base::Pointer(place) if is_it(place)));
            let is_in_storage =
                Base::of(unit, &pointer.into()).is_same(Base::of(unit, &storage.map.item), unit);
            if is_attached || !is_in_storage || access.context.is_conditional && access.kind == Kind::Lent {
                return None;
            }
            // Every value that the member is given must be the host's memory.
            let mut is_set = false;
            for each in self
                .so_far(storage.root)
                .filter(|each| is_it(each.place) || !unit.types.is_scalar(unit[each.place].ty))
            {
                let value = match each.kind {
                    Kind::Write(Some(value)) if is_it(each.place) => value,
                    Kind::Write(Some(value)) => match &unit[value].kind {
                        ExprKind::Aggregate(members) if unit[value].ty == record => {
                            match members.iter().find(|each| each.0 == u64::from(index)) {
                                Some(given) => given.1,
                                None => continue,
                            }
                        }
                        ExprKind::Zero => continue,
                        _ => return None,
                    },
                    Kind::Lent if each.context.in_target => return None,
                    _ => continue,
                };
                is_set = (!each.context.in_target && self.is_host_memory(value)).then_some(true)?;
            }
            let name = unit.show_expr(pointer);
            let message =
                format!("'{name}' still points to the host's memory, as nothing maps what it points to");
            is_set.then(|| {
                self.warning(
                    "omp-unmapped-pointee",
                    access.span,
                    message,
                    format!("add 'map({name}[0:LENGTH])'"),
                )
            })
        })
    }

    fn is_host_memory(&self, value: ExprId) -> bool {
        let unit = self.unit;
        // Inside `use_device_ptr` or `use_device_addr`, the name stands for the device's copy.
        let is_translated = |var| {
            let names_it = |kind: &ClauseKind| matches!(kind, ClauseKind::Sharing(Sharing::UseDevicePtr | Sharing::UseDeviceAddr, item) if root_of(unit, item) == Some(Variable::Local(var)));
            let body = unit[self.region.parent].body.iter().map(|body| body.block);
            body.into_iter().any(|body| {
                unit.any_stmt(
                    body,
                    |kind| matches!(kind, crate::cir::StmtKind::Omp(each) if each.kinds().any(names_it)),
                )
            })
        };
        match unit[without_casts(unit, value)].kind {
            ExprKind::AddressOf(place) => {
                matches!(Variable::containing(unit, place), Some(Variable::Local(var)) if !is_translated(var))
            }
            ExprKind::Load { place, .. } if let ExprKind::Local(var) = unit[place].kind => {
                self.holds_fresh_memory(var) && !is_translated(var)
            }
            _ => self.is_allocation(value),
        }
    }
}
