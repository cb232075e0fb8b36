//! The maps that a target construct implies (OpenMP 5.2, 5.8.1), and written ones in their simplest form.

use super::forms::is_same_expr;
use super::items::{Base, root_of};
use super::sharing::category_of;
use super::uses::{free_variables, variables_in_body};
use super::variables::Variable;
use crate::cir::{
    Builder, CaptureClause, Category, Clause, ClauseKind, DefaultMapping, Directive, ExprId, ExprKind, Item,
    Leaf, Length, Map, MapType, Range, ReductionRole, Section, Setting, Sharing, Span, Storage, Type, TypeId,
    Unit,
};
use crate::diagnostics::Result;

pub fn complete(build: Builder, directive: &mut Directive) -> Result<()> {
    let (unit, is_update) = (build.unit, directive.is(Leaf::TargetUpdate));
    for clause in std::mem::take(&mut directive.clauses) {
        match clause.kind {
            ClauseKind::Map(map) => {
                let simple = contiguous_maps(unit.at(clause.span), map, is_update).into_iter();
                directive.clauses.extend(simple.map(|map| Clause { kind: ClauseKind::Map(map), ..clause }));
            }
            _ => directive.clauses.push(clause),
        }
    }
    if directive.is(Leaf::Target) {
        add_implicit_clauses(build, directive)?;
    }
    for clause in &mut directive.clauses {
        // A constant may be in read-only memory, and cannot have changed.
        if let ClauseKind::Map(map) = &mut clause.kind
            && map.map_type == MapType::ToFrom
            && matches!(Base::of(unit, &map.item), Base::Variable(variable) if variable.is_constant(unit))
        {
            map.map_type = MapType::To;
        }
    }
    Ok(())
}

/// Maps that each cover contiguous storage, for one that may skip elements or follow a pointer in each.
///
/// `rows[0:n][0:m]`, of an array of pointers, is `rows[0:n]` and `iterator(i = 0:n): rows[i][0:m]`.
pub fn contiguous_maps(build: Builder, mut map: Map, is_update: bool) -> Vec<Map> {
    let (unit, mut maps) = (build.unit, Vec::new());
    iterator_as_section(build, &mut map);
    while let Some(&first) = map.item.sections.first() {
        let rest = &map.item.sections[1..];
        let mut inner = std::iter::successors(Some(build.type_of(map.item.place)), |&ty| {
            unit.types.element_or_pointee(ty)
        })
        .skip(1);
        let has_pointer = inner.clone().take(rest.len()).any(|ty| unit.types.pointee(ty).is_some());
        let has_gaps = is_strided(unit, &first)
            || is_update && !rest.iter().all(|section| covers(unit, section, inner.next()));
        let index = if unit.constant(first.length) == Some(1) && !rest.is_empty() {
            first.lower
        } else if has_pointer || has_gaps {
            let holds_pointers = unit
                .types
                .element_or_pointee(build.type_of(map.item.place))
                .is_some_and(|ty| unit.types.pointee(ty).is_some());
            if !is_update && holds_pointers && !rest.is_empty() {
                let item = Item { place: map.item.place, sections: vec![first] };
                maps.push(Map { item, mapper: None, ..map.clone() });
            }
            let (variable, long) = (build.new_var("index", unit.types.long()), unit.types.long());
            map.iterators.push(Range {
                variable,
                begin: build.zero(long),
                end: first.length,
                step: build.integer(1, long),
            });
            build.plus(first.lower, build.times(build.local(variable), first.stride.unwrap_or(build.int(1))))
        } else {
            break;
        };
        map.item = Item { place: build.element(map.item.place, index), sections: rest.to_vec() };
    }
    maps.push(map);
    maps
}

/// `iterator(i = a:b): p[i]` is `p[a:b - a]`. Mapped one by one, the elements would not be an array.
fn iterator_as_section(build: Builder, map: &mut Map) {
    let (unit, long) = (build.unit, build.unit.types.long());
    let (Some(&range), true) = (map.iterators.last(), map.item.sections.is_empty()) else { return };
    let (base, index) = match unit[map.item.place].kind {
        ExprKind::Element(array, index) => (array, index),
        ExprKind::Deref { pointer, .. } => match unit[pointer].kind {
            ExprKind::Offset(base, index) if let ExprKind::Load { place, .. } = unit[base].kind => {
                (place, index)
            }
            _ => return,
        },
        _ => return,
    };
    let is_iterator = is_same_expr(unit, index, build.value(build.local(range.variable)));
    if is_iterator
        && unit.constant(range.step) == Some(1)
        && !free_variables(unit, base).contains_key(&Variable::Local(range.variable))
    {
        let lower = build.convert(range.begin, long);
        let length = build.greater(build.minus(build.convert(range.end, long), lower), build.int(0));
        map.item = Item { place: base, sections: vec![Section { lower, length, stride: None }] };
        map.iterators.pop();
    }
}

fn is_strided(unit: &Unit, section: &Section) -> bool {
    section.stride.is_some_and(|stride| unit.constant(stride) != Some(1))
}

/// Whether a section is known to be the whole of an array of that type.
fn covers(unit: &Unit, section: &Section, array: Option<TypeId>) -> bool {
    let Some(&Type::Array(_, Length::Fixed(length))) = array.map(|array| &unit[array]) else { return false };
    !is_strided(unit, section) && unit.constant(section.length) == Some(length.into())
}

/// Whether the device reaches a global by its own symbol, so that no construct has to pass it.
pub fn is_resident(unit: &Unit, variable: Variable) -> bool {
    matches!(variable, Variable::Global(global) if unit[global].symbol.declare_target.is_some())
}

fn add_implicit_clauses(build: Builder, target: &mut Directive) -> Result<()> {
    let unit = build.unit;
    let mut used = variables_in_body(unit, target);
    for clause in &target.clauses {
        let mut operands = Vec::new();
        match &clause.kind {
            ClauseKind::UsesAllocator(_, Some(operand)) | ClauseKind::Allocate(_, Some(operand), _) => {
                operands.push(*operand)
            }
            ClauseKind::Setting(Setting::ThreadLimit, limit) => operands.push(*limit),
            ClauseKind::Sharing(Sharing::Private, item) => {
                unit.types.each_length_variable(unit[item.place].ty, &mut |length| {
                    operands.push(build.local(length))
                });
            }
            _ => {}
        }
        used.extend(operands.into_iter().flat_map(|operand| free_variables(unit, operand)));
    }
    let mut added = Vec::new();
    for (&variable, &span) in &used {
        if let Variable::Global(global) = variable
            && unit[global].storage == Storage::Thread
        {
            return Err(unit.error(
                span,
                format!("'{}' is thread-local, so a target region cannot use it", variable.name(unit)),
            ));
        }
        if !variable.is_static_inside(target) && !has_clause(unit, target, variable) {
            added.extend(implicit_clause(unit.at(span), target, variable));
        }
    }
    for clause in &target.clauses {
        if let ClauseKind::Reduction(ReductionRole::Participant, _, item) = &clause.kind {
            let map = Map { always: true, ..Map::new(item.clone(), MapType::ToFrom) };
            added.push(Clause::implied(
                ClauseKind::Map(map),
                clause.span,
                "in_reduction on a target construct",
            ));
        }
    }
    target.clauses.extend(added);
    add_base_pointers(unit, target, &used);
    Ok(())
}

/// Whether a clause already says how the region gets the variable.
fn has_clause(unit: &Unit, target: &Directive, variable: Variable) -> bool {
    let is_it = |place: ExprId| Variable::named_by(unit, place) == Some(variable);
    target.kinds().any(|kind| match kind {
        ClauseKind::Sharing(_, item) | ClauseKind::Reduction(_, _, item) => {
            root_of(unit, item) == Some(variable)
        }
        ClauseKind::UsesAllocator(place, _) => is_it(*place),
        ClauseKind::Map(map) => match Base::of(unit, &map.item) {
            Base::Variable(mapped) => mapped == variable,
            Base::Pointer(_) => {
                let is_pointer = category_of(unit, variable) == Category::Pointer;
                is_pointer && map.iterators.is_empty() && root_of(unit, &map.item) == Some(variable)
            }
            Base::Address => false,
        },
        _ => false,
    })
}

fn implicit_clause(build: Builder, target: &Directive, variable: Variable) -> Option<Clause> {
    let (unit, place) = (build.unit, variable.place(build));
    let category = category_of(unit, variable);
    let map = |map_type| ClauseKind::Map(Map::new(place.into(), map_type));
    let copy = |sharing| ClauseKind::Sharing(sharing, place.into());
    let default = target.kinds().find_map(|kind| match kind {
        ClauseKind::Defaultmap(mapping, only) if only.is_none_or(|only| only == category) => Some(*mapping),
        _ => None,
    });
    let (kind, reason) = match (variable, default) {
        (Variable::Global(global), _) if let Some(declared) = unit[global].symbol.declare_target => {
            (declared.clause == CaptureClause::Link)
                .then(|| (map(MapType::ToFrom), "a link variable is mapped where it is used"))?
        }
        _ if variable.is_artificial(unit) && category == Category::Scalar => {
            (copy(Sharing::Firstprivate), "the region needs this value")
        }
        (_, Some(mapping)) => {
            let kind = match mapping {
                DefaultMapping::Firstprivate => copy(Sharing::Firstprivate),
                DefaultMapping::Private => copy(Sharing::Private),
                DefaultMapping::Present => {
                    ClauseKind::Map(Map { present: true, ..Map::new(place.into(), MapType::Alloc) })
                }
                other => map(MapType::from_keyword(other.keyword()).expect("the rest are map types")),
            };
            (kind, "the defaultmap clause")
        }
        _ => match category {
            Category::Scalar => (copy(Sharing::Firstprivate), "an unmapped scalar is firstprivate"),
            Category::Pointer
                if unit.types.signature(variable.ty(unit)).is_some()
                    || unit.types.pointee(variable.ty(unit)).is_none() =>
            {
                (copy(Sharing::Firstprivate), "an unmapped function pointer is firstprivate")
            }
            Category::Pointer => {
                let nothing = build.zero(unit.types.long());
                let item =
                    Item { place, sections: vec![Section { lower: nothing, length: nothing, stride: None }] };
                (
                    ClauseKind::Map(Map::new(item, MapType::Alloc)),
                    "an unmapped pointer is translated if its target is present",
                )
            }
            Category::Aggregate => (map(MapType::ToFrom), "an unmapped array or struct is mapped tofrom"),
        },
    };
    Some(Clause::implied(kind, build.span, reason))
}

/// Maps each pointer on the way from a variable to a mapped item, so that the region can follow them.
fn add_base_pointers(unit: &Unit, target: &mut Directive, used: &indexmap::IndexMap<Variable, Span>) {
    let mut next = 0;
    while let Some(clause) = target.clauses.get(next) {
        next += 1;
        let ClauseKind::Map(map) = &clause.kind else { continue };
        let Base::Pointer(pointer) = Base::of(unit, &map.item) else { continue };
        let is_followed = root_of(unit, &map.item).is_some_and(|root| used.contains_key(&root));
        if !is_followed || Variable::named_by(unit, pointer).is_some() || !map.iterators.is_empty() {
            continue;
        }
        let holder = Base::of(unit, &pointer.into());
        let is_covered = matches!(holder, Base::Variable(variable) if is_resident(unit, variable))
            || target.maps().any(|other| {
                let is_whole = unit.outermost_object(other.item.place) == other.item.place
                    || matches!(holder, Base::Pointer(base) if is_same_expr(unit, base, other.item.place));
                Base::of(unit, &other.item).is_same(holder, unit)
                    && (is_whole || is_same_expr(unit, other.item.place, pointer))
            });
        if !is_covered {
            let kind = ClauseKind::Map(Map::new(pointer.into(), MapType::To));
            target.clauses.push(Clause::implied(
                kind,
                clause.span,
                "the region follows this pointer to mapped data",
            ));
        }
    }
}
