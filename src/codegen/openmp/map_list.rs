//! The four arrays that tell libomptarget what to map.

use super::lower::Lowering;
use super::runtime::Routine;
use crate::cir::{Builder, ExprId, StmtId, StmtKind};

/// libomptarget's map bits.
pub mod bits {
    pub const TO: u64 = 0x1;
    pub const FROM: u64 = 0x2;
    pub const ALWAYS: u64 = 0x4;
    pub const DELETE: u64 = 0x8;
    pub const POINTER_AND_OBJECT: u64 = 0x10;
    pub const PARAMETER: u64 = 0x20;
    pub const RETURN_ADDRESS: u64 = 0x40;
    pub const PRIVATE: u64 = 0x80;
    pub const LITERAL: u64 = 0x100;
    pub const IMPLICIT: u64 = 0x200;
    pub const CLOSE: u64 = 0x400;
    pub const PRESENT: u64 = 0x1000;
    pub const ATTACH: u64 = 0x4000;
    pub const PARENT_SHIFT: u64 = 48;
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub base: ExprId,
    pub begin: ExprId,
    pub size: ExprId,
    pub bits: u64,
    /// The position of the entry that this one is a member of.
    pub parent: Option<ExprId>,
}

/// Entries so far.
pub enum MapList {
    /// Their number is known now, so they will be arrays on the stack.
    Fixed(Vec<Entry>),
    /// They are added to this `MapList` of the runtime's.
    Growing(ExprId),
}

/// A finished list: its length, and the addresses of its bases, beginnings, sizes and types.
#[derive(Clone, Copy)]
pub struct MapArrays {
    pub count: ExprId,
    pub arrays: [ExprId; 4],
}

impl Entry {
    fn values(&self, build: Builder) -> [ExprId; 4] {
        let mut bits = build.size(self.bits);
        if let Some(parent) = self.parent {
            // libomptarget needs the exact parent only for the entry straight after it.
            let number = build.lesser(
                build.plus(build.convert(parent, build.type_of(bits)), build.int(1)),
                build.int(u16::MAX),
            );
            bits = build.plus(bits, build.times(number, build.size(1_u64 << bits::PARENT_SHIFT)));
        }
        [self.base, self.begin, self.size, bits]
    }
}

impl Lowering<'_> {
    pub fn new_map_list(&self, build: Builder, grows: bool, statements: &mut Vec<StmtId>) -> MapList {
        if !grows {
            return MapList::Fixed(Vec::new());
        }
        let list = build.variable(statements, "maps", build.zero(self.record("MapList", "ppppii")));
        statements.push(build.stmt(StmtKind::Defer(self.run(
            build,
            Routine::FreeMaps,
            &[build.address_of(list)],
        ))));
        MapList::Growing(list)
    }

    /// The position that the next entry will have.
    pub fn next_position(&self, build: Builder, list: &MapList, statements: &mut Vec<StmtId>) -> ExprId {
        match list {
            MapList::Fixed(entries) => build.int(entries.len() as u32),
            MapList::Growing(list) => build.once(statements, "position", build.field(*list, 4)),
        }
    }

    pub fn push_entry(&self, build: Builder, list: &mut MapList, entry: Entry, statements: &mut Vec<StmtId>) {
        match list {
            MapList::Fixed(entries) => entries.push(entry),
            MapList::Growing(list) => {
                statements.push(self.run(
                    build,
                    Routine::PushMap,
                    &[&[build.address_of(*list)], &entry.values(build)[..]].concat(),
                ));
            }
        }
    }

    /// With `types_change`, that array can be written.
    pub fn finish_map_list(
        &self,
        build: Builder,
        list: MapList,
        types_change: bool,
        statements: &mut Vec<StmtId>,
    ) -> MapArrays {
        let entries = match list {
            MapList::Growing(list) => {
                return MapArrays {
                    count: build.field(list, 4),
                    arrays: [0, 1, 2, 3].map(|index| build.field(list, index)),
                };
            }
            MapList::Fixed(entries) => entries.iter().map(|entry| entry.values(build)).collect::<Vec<_>>(),
        };
        let types = &self.unit.types;
        let columns = [
            (0, "bases", types.void_pointer()),
            (1, "begins", types.void_pointer()),
            (2, "sizes", types.long()),
            (3, "types", types.long()),
        ];
        let arrays = columns.map(|(column, name, element)| {
            let values = entries.iter().map(|entry| entry[column]);
            let is_constant = element == types.long()
                && !(types_change && name == "types")
                && values.clone().all(|value| self.unit.constant(value).is_some());
            let array = build.aggregate(types.array_of(element, entries.len() as u64), values);
            if entries.is_empty() {
                build.null()
            } else if is_constant {
                build.address_of(build.literal(&format!(".map_{name}"), array))
            } else {
                build.address_of(build.variable(statements, name, array))
            }
        });
        MapArrays { count: build.int(entries.len() as u32), arrays }
    }
}
