//! Map clauses as entries for libomptarget.
//!
//! Items in one piece of storage, such as members of a struct, are members of one entry that spans them all.
//! An item behind a pointer is followed by an entry that attaches the pointer. A mapper is expanded in place,
//! in a loop over the elements.

use super::extent::{Extent, as_integer, byte_offset};
use super::lower::Lowering;
use super::map_list::{Entry, MapArrays, MapList, bits};
use super::runtime::Routine;
use crate::cir::{
    Builder, ClauseKind, Directive, ExprId, Leaf, Map, MapType, MapperId, Rewriter, StmtId, TypeId,
};
use crate::diagnostics::Result;
use crate::offload::Variable;
use crate::offload::items::Base;
use crate::offload::mapping::contiguous_maps;

/// The maps of one piece of storage, and whether each is implied.
pub struct Group {
    pub base: Base,
    maps: Vec<(Map, bool)>,
}

impl Group {
    pub fn has_iterators(&self) -> bool {
        !self.maps[0].0.iterators.is_empty()
    }
}

/// What entries are added to.
pub struct Mapping<'m> {
    pub list: MapList,
    directive: &'m Directive,
    /// The mappers being expanded, which do not apply again.
    active: Vec<MapperId>,
    /// How many structs' entries have been written out.
    expansions: u32,
}

/// Structs inside structs multiply the places where a mapper applies.
const MOST_EXPANSIONS: u32 = 10_000;

impl<'u> Lowering<'u> {
    pub fn begin_mapping<'m>(
        &self,
        build: Builder,
        directive: &'m Directive,
        statements: &mut Vec<StmtId>,
    ) -> Mapping<'m> {
        let mut mapping =
            Mapping { list: MapList::Fixed(Vec::new()), directive, active: Vec::new(), expansions: 0 };
        let grows = directive.maps().any(|map| !map.iterators.is_empty() || self.needs_mapper(&mapping, map));
        mapping.list = self.new_map_list(build, grows, statements);
        mapping
    }

    /// The arrays of all the entries, ready for libomptarget.
    pub fn end_mapping(
        &self,
        build: Builder,
        mapping: Mapping,
        device: ExprId,
        statements: &mut Vec<StmtId>,
    ) -> MapArrays {
        let may_overlap = self.may_overlap(&mapping);
        let maps = self.finish_map_list(build, mapping.list, may_overlap, statements);
        let [_, begins, sizes, types] = maps.arrays;
        statements
            .extend(may_overlap.then(|| {
                self.run(build, Routine::CopyOverlaps, &[device, maps.count, begins, sizes, types])
            }));
        maps
    }

    /// Whether the directive may create a mapping for items that share storage but move in different ways.
    fn may_overlap(&self, mapping: &Mapping) -> bool {
        let directive = mapping.directive;
        let follows_a_pointer = |map: &&Map| {
            self.needs_mapper(mapping, map) || !matches!(Base::of(self.unit, &map.item), Base::Variable(_))
        };
        let maps: Vec<_> = directive.maps().filter(|map| !self.is_empty(map)).collect();
        !matches!(directive.leaf(), Leaf::TargetUpdate | Leaf::TargetExitData)
            && maps.iter().any(|map| map.map_type != maps[0].map_type)
            && maps.iter().any(follows_a_pointer)
    }

    fn is_empty(&self, map: &Map) -> bool {
        map.item.sections.iter().any(|section| self.unit.constant(section.length) == Some(0))
    }

    /// The directive's maps, by the storage that they are in.
    pub fn groups(&self, directive: &Directive) -> Vec<Group> {
        let maps = directive.clauses.iter().filter_map(|clause| match &clause.kind {
            ClauseKind::Map(map) => Some((map.clone(), clause.implied_by.is_some())),
            _ => None,
        });
        let mut groups = self.grouped(maps, directive.is(Leaf::TargetUpdate));
        if directive.is(Leaf::TargetExitData) {
            // Of entries that share storage, libomptarget frees with the first, and only that one can copy.
            groups.sort_by_key(|group| group.maps.iter().all(|(map, _)| map.map_type != MapType::From));
        }
        groups
    }

    fn grouped(&self, maps: impl Iterator<Item = (Map, bool)>, each_alone: bool) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for (map, is_implied) in maps {
            let base = Base::of(self.unit, &map.item);
            let joins = |group: &&mut Group| {
                !each_alone
                    && group.base.is_same(base, self.unit)
                    && map.iterators.is_empty()
                    && !group.has_iterators()
            };
            match groups.iter_mut().find(joins) {
                Some(group) => group.maps.push((map, is_implied)),
                None => groups.push(Group { base, maps: vec![(map, is_implied)] }),
            }
        }
        groups
    }

    /// Adds a group's entries. The first of them gets `extra` bits.
    pub fn map_group(
        &mut self,
        build: Builder<'u>,
        mapping: &mut Mapping,
        group: &Group,
        extra: u64,
        statements: &mut Vec<StmtId>,
    ) -> Result<()> {
        let ClauseKind::Map(Map { iterators, .. }) =
            self.clause(&ClauseKind::Map(group.maps[0].0.clone()))?
        else {
            unreachable!("a map stays a map")
        };
        if iterators.is_empty() {
            return self.map_storage(build, mapping, group, extra, None, statements);
        }
        let mut each = Vec::new();
        self.map_storage(build, mapping, group, extra, None, &mut each)?;
        statements.push(self.for_each_value(build, &iterators, build.block(each)));
        Ok(())
    }

    fn map_storage(
        &mut self,
        build: Builder<'u>,
        mapping: &mut Mapping,
        group: &Group,
        extra: u64,
        parent: Option<ExprId>,
        statements: &mut Vec<StmtId>,
    ) -> Result<()> {
        let (unit, is_update) = (self.unit, mapping.directive.is(Leaf::TargetUpdate));
        let mut members = Vec::new();
        for (map, is_implied) in &group.maps {
            let item = self.item(&map.item)?;
            members.push((
                map,
                self.extent(build, &item, statements),
                map_bits(map) | if *is_implied { bits::IMPLICIT } else { 0 },
            ));
        }
        let (mut base, mut extra, mut pointer) = (members[0].1.begin, extra, None);
        match group.base {
            Base::Variable(Variable::Global(global))
                if let Some(&reference) = self.references.get(&global)
                    && !is_update =>
            {
                (base, extra) = (build.address_of(build.global(reference)), extra | bits::POINTER_AND_OBJECT);
            }
            Base::Variable(variable) => base = build.address_of(self.place_of(build, variable)),
            Base::Pointer(place) => {
                base = build.once(statements, "base", self.expr(place)?);
                let place = group.maps[0].0.attached.unwrap_or(place);
                let lowered = self.expr(place)?;
                let may_be_mapped = Variable::named_by(unit, place).is_none_or(|variable| {
                    matches!(variable, Variable::Global(_))
                        || self.unstable.contains(&variable)
                        || !mapping.active.is_empty()
                });
                pointer = (may_be_mapped && !group.maps[0].1 || Variable::named_by(unit, place).is_none())
                    .then(|| build.address_of(lowered));
            }
            Base::Address => {}
        }
        let has_mapper = members.iter().any(|(map, ..)| self.needs_mapper(mapping, map));
        let (first, mut parent) = (members[0].1, parent);
        let mut begin = first.begin;
        if (members.len() > 1 || has_mapper) && parent.is_none() && !is_update {
            let ends = members.iter().map(|(_, extent, _)| {
                (as_integer(build, extent.begin), build.plus(as_integer(build, extent.begin), extent.size))
            });
            let (low, high) = ends
                .reduce(|(low, high), (begin, end)| (build.lesser(low, begin), build.greater(high, end)))
                .expect("a group has a map");
            let low = build.once(statements, "low", low);
            let inherited = members
                .iter()
                .fold(0, |all, (.., bits)| all | bits & (bits::DELETE | bits::PRESENT | bits::CLOSE));
            let is_implied = members.iter().all(|(.., bits)| bits & bits::IMPLICIT != 0);
            let bits = extra | inherited | if is_implied { bits::IMPLICIT } else { 0 };
            (parent, begin) = (Some(self.next_position(build, &mapping.list, statements)), low);
            self.push_entry(
                build,
                &mut mapping.list,
                Entry { base, begin, size: build.minus(high, low), bits, parent: None },
                statements,
            );
            (base, extra) = (low, 0);
        }
        for (map, extent, bits) in members {
            if self.needs_mapper(mapping, map) {
                self.map_elements(build, mapping, map, extent, parent, statements)?;
            } else {
                self.push_entry(
                    build,
                    &mut mapping.list,
                    Entry { base, begin: extent.begin, size: extent.size, bits: bits | extra, parent },
                    statements,
                );
            }
        }
        if let (Some(pointer), Leaf::Target | Leaf::TargetData | Leaf::TargetEnterData) =
            (pointer, mapping.directive.leaf())
        {
            let always = if group.maps.iter().any(|(map, _)| map.always) { bits::ALWAYS } else { 0 };
            let entry = Entry {
                base: pointer,
                begin,
                size: build.size(8),
                bits: bits::ATTACH | always,
                parent: None,
            };
            self.push_entry(build, &mut mapping.list, entry, statements);
        }
        Ok(())
    }

    fn default_mapper(&self, mapping: &Mapping, ty: TypeId) -> Option<MapperId> {
        let found = mapping
            .directive
            .default_mappers
            .iter()
            .rfind(|&&mapper| self.unit[self.unit[mapper].variable].ty == ty);
        found.copied().filter(|mapper| !mapping.active.contains(mapper))
    }

    /// Whether the type, or a member of it at any depth, has a default mapper.
    fn has_mapper(&self, mapping: &Mapping, ty: TypeId) -> bool {
        let element = self.unit.types.innermost_element(ty);
        !mapping.directive.default_mappers.is_empty()
            && (self.default_mapper(mapping, element).is_some()
                || self.unit.types.fields(element).iter().any(|field| self.has_mapper(mapping, field.ty)))
    }

    fn needs_mapper(&self, mapping: &Mapping, map: &Map) -> bool {
        let types = &self.unit.types;
        let inner = |ty: TypeId, _| types.element_or_pointee(ty).unwrap_or(ty);
        // A mapper's own variable is mapped as it is.
        let is_itself = mapping.active.last().is_some_and(|&mapper| {
            Variable::named_by(self.unit, map.item.place) == Some(Variable::Local(self.unit[mapper].variable))
        });
        let element = map.item.sections.iter().fold(self.unit[map.item.place].ty, inner);
        !self.is_empty(map) && (map.mapper.is_some() && !is_itself || self.has_mapper(mapping, element))
    }

    /// Adds the entries that mappers give for each element of an item.
    fn map_elements(
        &mut self,
        build: Builder<'u>,
        mapping: &mut Mapping,
        outer: &Map,
        extent: Extent,
        parent: Option<ExprId>,
        statements: &mut Vec<StmtId>,
    ) -> Result<()> {
        let (unit, mut each) = (self.unit, Vec::new());
        mapping.expansions += 1;
        if mapping.expansions > MOST_EXPANSIONS {
            let limit = format!("the limit is {MOST_EXPANSIONS} in one directive");
            return Err(unit.error(build.span, format!("mappers apply to too many struct members: {limit}")));
        }
        let index = build.variable(statements, "element", build.size(0));
        let element = build.once(&mut each, "address", build.offset(extent.begin, index));
        match outer.mapper.or_else(|| self.default_mapper(mapping, extent.element)) {
            Some(mapper) => self.scoped(|this| {
                let (variable, is_update) =
                    (Variable::Local(unit[mapper].variable), mapping.directive.is(Leaf::TargetUpdate));
                let var = this.bind_new(build, variable);
                each.push(build.alias(var, element));
                // A mapper that lists only what the struct points to still needs the struct.
                let is_own =
                    |map: &Map| matches!(Base::of(unit, &map.item), Base::Variable(own) if own == variable);
                let whole = Map::new(variable.place(build).into(), MapType::ToFrom);
                let whole = (!unit[mapper].maps.iter().any(is_own)).then_some(&whole);
                let decayed = whole
                    .into_iter()
                    .chain(&unit[mapper].maps)
                    .filter_map(|inner| decay(inner, outer, is_update));
                let maps =
                    decayed.flat_map(|map| contiguous_maps(build, map, is_update)).map(|map| (map, false));
                mapping.active.push(mapper);
                for group in this.grouped(maps, is_update) {
                    match group.base {
                        Base::Variable(own) if own == variable && !group.has_iterators() => {
                            this.map_storage(build, mapping, &group, 0, parent, &mut each)?
                        }
                        _ => this.map_group(build, mapping, &group, 0, &mut each)?,
                    }
                }
                mapping.active.pop();
                Ok(())
            })?,
            None => self.map_members(build, mapping, outer, element, parent, &mut each)?,
        }
        let step = build.assign(index, build.plus(index, build.int(1)));
        statements.push(build.repeat(build.below(index, extent.count(build)), Some(step), build.block(each)));
        Ok(())
    }

    /// A struct without a mapper: the members that have one, and the bytes between them.
    fn map_members(
        &mut self,
        build: Builder<'u>,
        mapping: &mut Mapping,
        outer: &Map,
        record: ExprId,
        parent: Option<ExprId>,
        statements: &mut Vec<StmtId>,
    ) -> Result<()> {
        let (types, object) = (&self.unit.types, build.deref(record));
        let (mut done, mut gaps) = (0, Vec::new());
        for (index, field) in types.fields(build.type_of(object)).iter().enumerate() {
            if self.has_mapper(mapping, field.ty) {
                gaps.push(done..field.bit_offset / 8);
                done = field.bit_offset / 8 + types.size_of(field.ty).unwrap_or(0);
                let extent = self.extent(build, &build.field(object, index).into(), statements);
                self.map_elements(
                    build,
                    mapping,
                    &Map { mapper: None, ..outer.clone() },
                    extent,
                    parent,
                    statements,
                )?;
            }
        }
        gaps.push(done..types.size_of(build.type_of(object)).unwrap_or(0));
        for gap in gaps.into_iter().filter(|gap| !gap.is_empty()) {
            let (begin, size) =
                (byte_offset(build, record, build.size(gap.start)), build.size(gap.end - gap.start));
            self.push_entry(
                build,
                &mut mapping.list,
                Entry { base: record, begin, size, bits: map_bits(outer), parent },
                statements,
            );
        }
        Ok(())
    }
}

fn map_bits(map: &Map) -> u64 {
    let direction = match map.map_type {
        MapType::Alloc | MapType::Release => 0,
        MapType::To => bits::TO,
        MapType::From => bits::FROM,
        MapType::ToFrom => bits::TO | bits::FROM,
        MapType::Delete => bits::DELETE,
    };
    let modifiers = [(map.always, bits::ALWAYS), (map.close, bits::CLOSE), (map.present, bits::PRESENT)];
    modifiers.into_iter().filter(|(is_given, _)| *is_given).fold(direction, |all, (_, bit)| all | bit)
}

/// A mapper's map, as it applies under a clause's (OpenMP 5.2, table 5.1). An update skips what would not move.
fn decay(inner: &Map, outer: &Map, is_update: bool) -> Option<Map> {
    let map_type = match (outer.map_type, inner.map_type) {
        (MapType::Release | MapType::Delete, _) | (_, MapType::ToFrom) => outer.map_type,
        (MapType::ToFrom, inner) => inner,
        (outer, inner) if outer == inner => inner,
        _ => MapType::Alloc,
    };
    let (always, close, present) =
        (inner.always || outer.always, inner.close || outer.close, inner.present || outer.present);
    (!is_update || map_type != MapType::Alloc).then(|| Map {
        map_type,
        always,
        close,
        present,
        ..inner.clone()
    })
}
