//! Target regions: their names, what is passed to them, and how they are launched.

use rustc_hash::FxHashMap;

use super::effects::CallGraph;
use super::items::{Base, root_of};
use super::mapping::is_resident;
use super::mode::{self, Execution};
use super::uses::{free_variables, variables_in_body};
use super::variables::Variable;
use crate::cir::{ClauseKind, Directive, FunctionId, Leaf, Node, Sharing, Span, StmtId, StmtKind, Unit};
use crate::entries::KERNEL_PREFIX;

/// One target region.
#[derive(Clone, Debug)]
pub struct Region {
    /// The kernel's name.
    pub name: String,
    /// Where the directive is.
    pub span: Span,
    /// The function that it is in.
    pub parent: FunctionId,
    /// The `target` directive, which has a clause for every variable that the region uses.
    pub statement: StmtId,
    /// The variables that the kernel is given, in the order of their slots.
    pub captures: Vec<Capture>,
    /// How many slots the host passes. It may pass some that a device's version of the region does not use.
    pub slots: usize,
    /// The geometry, and how a device runs it.
    pub execution: Execution,
}

/// A variable that a kernel is given.
#[derive(Clone, Debug)]
pub struct Capture {
    /// The variable.
    pub variable: Variable,
    /// What its slot holds.
    pub passing: Passing,
    /// The index of the directive's clause that is behind it.
    pub clause: usize,
    /// Its position among the kernel's parameters, after the hidden one.
    pub slot: usize,
}

/// What a kernel's parameter holds for a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Passing {
    /// The value of a firstprivate scalar or a device pointer.
    Value,
    /// The address of a copy of a firstprivate variable.
    Copy,
    /// The variable's address, which is already the device's.
    DeviceAddress,
    /// The address of the mapped variable on the device.
    Mapped,
    /// A pointer's value, translated to the device's copy of what it points to.
    Pointer,
}

impl Region {
    /// The `target` directive.
    pub fn directive<'u>(&self, unit: &'u Unit) -> &'u Directive {
        unit.directive(self.statement).expect("a region is a directive")
    }
}

pub fn regions(unit: &Unit, calls: &CallGraph, functions: &[FunctionId], file_hash: u64) -> Vec<Region> {
    let (mut regions, mut counts) = (Vec::new(), FxHashMap::default());
    for &parent in functions {
        let body = unit[parent].body.as_ref().expect("a function with directives has a body");
        unit.walk(body.block, |node| {
            let Node::Stmt(statement) = node else { return true };
            let (StmtKind::Omp(target), span) = (&unit[statement].kind, unit[statement].span) else {
                return true;
            };
            if !target.is(Leaf::Target) {
                return true;
            }
            let function = unit[parent].symbol.name.replace(|each: char| !each.is_ascii_alphanumeric(), "_");
            let mut name = format!(
                "{KERNEL_PREFIX}{:x}_{:x}_{function}_l{}",
                file_hash >> 32,
                file_hash as u32,
                span.line
            );
            let count: &mut u32 = counts.entry(name.clone()).or_default();
            if *count > 0 {
                name += &format!("_{count}");
            }
            *count += 1;
            let captures = captures(unit, target);
            let execution = mode::execution(unit, calls, target, &captures);
            regions.push(Region {
                name,
                span,
                parent,
                statement,
                slots: captures.len(),
                captures,
                execution,
            });
            false
        });
    }
    regions.sort_by_key(|region| (region.span.line, region.name.clone()));
    regions
}

fn captures(unit: &Unit, target: &Directive) -> Vec<Capture> {
    let used = variables_in_body(unit, target);
    let mut captures: Vec<Capture> = Vec::new();
    for (index, clause) in target.clauses.iter().enumerate() {
        let Some((item, variable)) = clause.kind.item().and_then(|item| Some((item, root_of(unit, item)?)))
        else {
            continue;
        };
        let fits_a_slot = unit.types.is_scalar(variable.ty(unit))
            && unit.types.size_of(variable.ty(unit)).is_some_and(|size| size <= 8);
        let passing = match (&clause.kind, Base::of(unit, item)) {
            (ClauseKind::Sharing(Sharing::Firstprivate, _), _) if fits_a_slot => Passing::Value,
            (ClauseKind::Sharing(Sharing::Firstprivate, _), _) => Passing::Copy,
            (ClauseKind::Sharing(Sharing::IsDevicePtr, _), _) if fits_a_slot => Passing::Value,
            (ClauseKind::Sharing(Sharing::IsDevicePtr | Sharing::HasDeviceAddr, _), Base::Variable(_)) => {
                Passing::DeviceAddress
            }
            (ClauseKind::Sharing(Sharing::HasDeviceAddr, _), _) => Passing::Value,
            (ClauseKind::Map(_), _) if is_resident(unit, variable) => continue,
            (ClauseKind::Map(_), Base::Variable(_)) => Passing::Mapped,
            (ClauseKind::Map(_), Base::Pointer(pointer)) if Variable::named_by(unit, pointer).is_some() => {
                Passing::Pointer
            }
            _ => continue,
        };
        // What is mapped but never used needs no slot.
        if clause.implied_by.is_none()
            && !used.contains_key(&variable)
            && matches!(clause.kind, ClauseKind::Map(_))
            && !is_operand(unit, target, variable)
        {
            continue;
        }
        let capture = Capture { variable, passing, clause: index, slot: 0 };
        match captures.iter_mut().find(|known| known.variable == variable) {
            Some(known) if passing < known.passing => *known = capture,
            Some(_) => {}
            None => captures.push(capture),
        }
    }
    // Values come first, as array lengths are among them. The order does not depend on where a side uses them.
    captures.sort_by_key(|capture| {
        let (variable, is_implied) = (capture.variable, target.clauses[capture.clause].implied_by.is_some());
        (
            capture.passing,
            is_implied,
            variable.span(unit).line,
            variable.span(unit).column,
            variable.name(unit),
        )
    });
    captures.into_iter().enumerate().map(|(slot, capture)| Capture { slot, ..capture }).collect()
}

/// Whether the kernel uses the variable for a clause of the target directive.
fn is_operand(unit: &Unit, target: &Directive, variable: Variable) -> bool {
    target.kinds().any(|kind| match kind {
        ClauseKind::UsesAllocator(_, Some(operand)) | ClauseKind::Allocate(_, Some(operand), _) => {
            free_variables(unit, *operand).contains_key(&variable)
        }
        _ => false,
    })
}
