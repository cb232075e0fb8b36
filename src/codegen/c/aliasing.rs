//! Type-based alias information, with struct paths.

use inkwell::context::Context;
use inkwell::values::{BasicMetadataValueEnum, MetadataValue};
use rustc_hash::FxHashMap;

use super::ModuleGen;
use crate::cir::{IntKind, Type, TypeId};

/// What an access to a place may alias.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aliasing {
    Anything,
    /// Objects of its own type.
    ByType,
    /// It is at this offset in a struct.
    Member(TypeId, u64),
}

pub struct TypeTree<'c> {
    pub kind: u32,
    types: FxHashMap<TypeId, MetadataValue<'c>>,
    tags: FxHashMap<(TypeId, Aliasing), MetadataValue<'c>>,
}

impl TypeTree<'_> {
    pub fn new(context: &Context) -> Self {
        Self { kind: context.get_kind_id("tbaa"), types: FxHashMap::default(), tags: FxHashMap::default() }
    }
}

impl<'c> ModuleGen<'_, 'c> {
    /// The tag for an access to a scalar.
    pub fn alias_tag(&mut self, ty: TypeId, aliasing: Aliasing) -> Option<MetadataValue<'c>> {
        if !self.optimizes() || self.options.no_strict_aliasing || aliasing == Aliasing::Anything {
            return None;
        }
        if let Some(&tag) = self.aliasing.tags.get(&(ty, aliasing)) {
            return Some(tag);
        }
        let (base, offset) =
            if let Aliasing::Member(base, offset) = aliasing { (base, offset) } else { (ty, 0) };
        let operands = [self.type_node(base).into(), self.type_node(ty).into(), self.int(64, offset).into()];
        let tag = self.context.metadata_node(&operands);
        self.aliasing.tags.insert((ty, aliasing), tag);
        Some(tag)
    }

    /// The offset, size and tag of each scalar in a small struct, which a copy of it is likely to be split into.
    pub fn member_tags(&mut self, record: TypeId) -> Option<MetadataValue<'c>> {
        let (unit, mut operands) = (self.unit, Vec::<BasicMetadataValueEnum>::new());
        let mut pending = vec![(0, record)];
        if !matches!(unit[record], Type::Record(_)) || self.size(record) > 64 {
            return None;
        }
        while let Some((offset, ty)) = pending.pop() {
            let fields = unit.types.fields(ty);
            match unit[ty] {
                Type::Record(id)
                    if !unit[id].is_union && fields.iter().all(|field| field.bit_width.is_none()) =>
                {
                    pending
                        .extend(fields.iter().rev().map(|field| (offset + field.bit_offset / 8, field.ty)));
                }
                Type::Int(_) | Type::Float(_) | Type::Pointer(_) => {
                    operands.extend(
                        [offset, self.size(ty)]
                            .map(|number| BasicMetadataValueEnum::from(self.int(64, number))),
                    );
                    operands.push(self.alias_tag(ty, Aliasing::ByType)?.into());
                }
                _ => return None,
            }
        }
        Some(self.context.metadata_node(&operands))
    }

    fn type_node(&mut self, ty: TypeId) -> MetadataValue<'c> {
        if let Some(&node) = self.aliasing.types.get(&ty) {
            return node;
        }
        let (context, unit, zero) = (self.context, self.unit, self.int(64, 0));
        let child = |name: &str, parent: MetadataValue<'c>| {
            context.metadata_node(&[context.metadata_string(name).into(), parent.into(), zero.into()])
        };
        // A root of its own: the device runtime comes from Clang, which names structs differently.
        let character = child("char", context.metadata_node(&[context.metadata_string("ompcc").into()]));
        let node = match unit[ty] {
            Type::Int(int) => match int.kind {
                IntKind::Enum(_) if int.bits == 32 => child("Int", character),
                IntKind::Char | IntKind::Enum(_) | IntKind::BitInt => character,
                kind => child(&format!("{kind:?}"), character),
            },
            Type::Float(kind) => child(&format!("{kind:?}"), character),
            Type::Pointer(_) => child("pointer", character),
            Type::Record(record) if !unit[record].is_union => {
                let mut operands: Vec<BasicMetadataValueEnum> =
                    vec![context.metadata_string(&unit[record].name).into()];
                for field in unit.types.fields(ty) {
                    if field.bit_width.is_none() && self.size(field.ty) != 0 {
                        operands.push(self.type_node(field.ty).into());
                        operands.push(self.int(64, field.bit_offset / 8).into());
                    }
                }
                if operands.len() > 1 { context.metadata_node(&operands) } else { character }
            }
            _ => character,
        };
        self.aliasing.types.insert(ty, node);
        node
    }
}
