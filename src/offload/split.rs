//! A combined directive as a nest of simple ones, each with its share of the clauses (OpenMP 5.2, 17.2).
//!
//! The leaves that share out one loop stay together, innermost: `teams distribute parallel for simd` is
//! `teams { parallel { distribute for simd } }`, as every thread can work out its own part of the team's.

use super::items::root_of;
use super::sharing::{changed_in, privatised};
use super::variables::Variable;
use crate::cir::{
    Clause, ClauseKind, Directive, Flag, Item, Leaf, Map, MapType, ReductionRole, Setting, Sharing, Unit,
};

pub fn shares_a_loop(leaf: Leaf) -> bool {
    matches!(leaf, Leaf::Distribute | Leaf::For | Leaf::Simd | Leaf::Taskloop | Leaf::Sections)
}

/// The parts, outermost first. Only the last has the loops and the body.
pub fn split(unit: &Unit, mut whole: Directive) -> Vec<Directive> {
    let (looping, others): (Vec<Leaf>, Vec<Leaf>) =
        whole.leaves.iter().partition(|&&leaf| shares_a_loop(leaf));
    let mut parts: Vec<_> = others.into_iter().map(|leaf| Directive::new(leaf, Vec::new(), None)).collect();
    parts.extend(
        (!looping.is_empty())
            .then(|| Directive { leaves: looping, ..Directive::new(Leaf::For, Vec::new(), None) }),
    );
    if parts.len() == 1 {
        return vec![whole];
    }
    let mut parts = Parts { unit, parts };
    for clause in &whole.clauses {
        parts.place(clause, &whole);
    }
    for clause in &whole.clauses {
        parts.place_allocate(clause);
    }
    let mut parts = parts.parts;
    parts.iter_mut().for_each(|part| part.statics.clone_from(&whole.statics));
    parts[0].default_mappers = std::mem::take(&mut whole.default_mappers);
    let innermost = parts.last_mut().expect("a directive has a leaf");
    if innermost.is(Leaf::For) || innermost.is(Leaf::Sections) {
        let span = unit[whole.statement()].span;
        let rule = "the end of the parallel region is a barrier";
        innermost.clauses.push(Clause::implied(ClauseKind::Flag(Flag::Nowait), span, rule));
    }
    (innermost.nest, innermost.body) = (whole.nest, whole.body);
    parts
}

struct Parts<'u> {
    unit: &'u Unit,
    parts: Vec<Directive>,
}

impl Parts<'_> {
    fn place(&mut self, clause: &Clause, whole: &Directive) {
        use Leaf::*;
        match &clause.kind {
            ClauseKind::Map(_)
            | ClauseKind::Defaultmap(..)
            | ClauseKind::Depend(..)
            | ClauseKind::UsesAllocator(..)
            | ClauseKind::Setting(Setting::Device, _)
            | ClauseKind::Sharing(Sharing::IsDevicePtr | Sharing::HasDeviceAddr, _) => {
                self.give(&[Target], clause)
            }
            ClauseKind::Flag(Flag::Nowait) | ClauseKind::Reduction(ReductionRole::Participant, ..)
                if whole.is(Target) =>
            {
                self.give(&[Target], clause);
            }
            ClauseKind::Setting(Setting::NumTeams, _) => self.give(&[Teams], clause),
            ClauseKind::Setting(Setting::ThreadLimit, _) => {
                self.give(&[if whole.is(Teams) { Teams } else { Target }], clause)
            }
            ClauseKind::Setting(Setting::NumThreads | Setting::ProcBind | Setting::Message, _)
            | ClauseKind::Sharing(Sharing::Copyin, _) => self.give(&[Parallel], clause),
            ClauseKind::Setting(Setting::Filter, _) => self.give(&[Masked], clause),
            ClauseKind::If(Some(leaf), _) => self.give(&[*leaf], clause),
            ClauseKind::If(None, _) => self.give(&[Target, Parallel, Taskloop], clause),
            ClauseKind::Default(..) | ClauseKind::Sharing(Sharing::Shared, _) => {
                self.give(&[Teams, Parallel, Taskloop], clause)
            }
            ClauseKind::Allocate(..) => {}
            ClauseKind::Sharing(Sharing::Private, _) => self.give_innermost(clause),
            ClauseKind::Sharing(Sharing::Firstprivate, item) => {
                let is_copied_back = whole.items(Sharing::Lastprivate).any(|other| self.is_same(item, other));
                let is_target_copy = whole.is(Target)
                    && !is_copied_back
                    && !whole.maps().any(|map| self.is_same(item, &map.item));
                if is_target_copy {
                    self.give(&[Target], clause);
                }
                // Threads that only read can share the target's copy.
                let is_changed =
                    |variable| whole.body.is_some_and(|body| changed_in(self.unit, body).contains(&variable));
                let needs_more = !is_target_copy
                    || root_of(self.unit, item).is_none_or(is_changed)
                    || whole.kinds().any(|kind| matches!(kind, ClauseKind::Allocate(..)));
                if needs_more && whole.leaves != [Target, Simd] {
                    self.give_innermost(clause);
                }
                self.share_outside(item, clause);
            }
            ClauseKind::Reduction(_, _, item) => {
                // Under `loop bind(thread)`, the innermost leaf combines nothing among threads.
                if self.parts[self.innermost()].leaves == [Simd] {
                    self.give(&[Teams, Parallel], clause);
                }
                self.place_result(item, clause, whole, "a reduction on a combined target construct")
            }
            ClauseKind::Sharing(_, item) => {
                self.place_result(item, clause, whole, "lastprivate on a combined target construct")
            }
            ClauseKind::Linear(variable, _) => {
                self.place_result(&(*variable).into(), clause, whole, "linear on a combined target construct")
            }
            _ => self.give_innermost(clause),
        }
    }

    /// A clause whose variable gets a result, which has to reach the code around the whole directive.
    fn place_result(&mut self, item: &Item, clause: &Clause, whole: &Directive, reason: &'static str) {
        self.give_innermost(clause);
        self.share_outside(item, clause);
        self.map_result(item, clause, whole, reason);
    }

    fn map_result(&mut self, item: &Item, clause: &Clause, whole: &Directive, reason: &'static str) {
        let is_given = self.parts[0].maps().chain(whole.maps()).any(|map| self.is_same(item, &map.item))
            || whole
                .items(Sharing::IsDevicePtr)
                .chain(whole.items(Sharing::HasDeviceAddr))
                .any(|other| self.is_same(item, other));
        if !is_given {
            let kind = ClauseKind::Map(Map::new(item.clone(), MapType::ToFrom));
            self.give(&[Leaf::Target], &Clause::implied(kind, clause.span, reason));
        }
    }

    /// Keeps a `default` clause on an outer part from coming between the innermost and the original.
    fn share_outside(&mut self, item: &Item, clause: &Clause) {
        let Some(variable) = root_of(self.unit, item) else { return };
        let kind = ClauseKind::Sharing(Sharing::Shared, variable.place(self.unit.at(clause.span)).into());
        let shared = Clause::implied(kind, clause.span, "an inner leaf has a clause for it");
        let outer = self.innermost();
        for part in
            self.parts[..outer].iter_mut().filter(|part| part.is(Leaf::Teams) || part.is(Leaf::Parallel))
        {
            part.clauses.push(shared.clone());
        }
    }

    fn place_allocate(&mut self, clause: &Clause) {
        let ClauseKind::Allocate(place, ..) = clause.kind else { return };
        let variable = Variable::named_by(self.unit, place);
        for part in &mut self.parts {
            if privatised(self.unit, part).any(|each| Some(each) == variable) {
                part.clauses.push(clause.clone());
            }
        }
    }

    fn is_same(&self, left: &Item, right: &Item) -> bool {
        root_of(self.unit, left) == root_of(self.unit, right)
    }

    fn give(&mut self, leaves: &[Leaf], clause: &Clause) {
        for part in self.parts.iter_mut().filter(|part| leaves.iter().any(|&leaf| part.is(leaf))) {
            part.clauses.push(clause.clone());
        }
    }

    /// The innermost part that has a data environment.
    fn innermost(&self) -> usize {
        self.parts.iter().rposition(|part| !part.is(Leaf::Masked)).unwrap_or(0)
    }

    fn give_innermost(&mut self, clause: &Clause) {
        let innermost = self.innermost();
        self.parts[innermost].clauses.push(clause.clone());
    }
}
