//! The storage that a list item covers.

use super::lower::Lowering;
use crate::cir::{Builder, ClauseKind, ExprId, ExprKind, Item, Range, Rewriter, Sharing, StmtId, TypeId};
use crate::diagnostics::Result;

/// A list item's storage, as values that can be used many times.
#[derive(Clone, Copy)]
pub struct Extent {
    /// A pointer to the first element.
    pub begin: ExprId,
    /// The bytes from there to the end of the last element.
    pub size: ExprId,
    /// The type that is left when every array dimension is removed.
    pub element: TypeId,
}

impl Extent {
    pub fn count(&self, build: Builder) -> ExprId {
        build.over(self.size, build.greater(build.size_of(self.element), build.int(1)))
    }
}

impl<'u> Lowering<'u> {
    /// The item, with the places that stand for its variables here.
    pub fn item(&mut self, item: &Item) -> Result<Item> {
        let lowered = self.clause(&ClauseKind::Sharing(Sharing::Shared, item.clone()))?;
        Ok(lowered.item().expect("the clause has an item").clone())
    }

    /// The extent of an item that has been expanded.
    pub fn extent(&self, build: Builder<'u>, item: &Item, statements: &mut Vec<StmtId>) -> Extent {
        let types = &self.unit.types;
        let (mut first, mut size) = (item.place, None);
        let mut is_empty = build.integer(0, types.bool());
        for section in &item.sections {
            let length = build.once(statements, "length", build.convert(section.length, types.size()));
            first = build.element(first, section.lower);
            let step = if matches!(self.unit.constant(length), Some(0)) {
                build.size(0)
            } else {
                build.size_of(build.type_of(first))
            };
            // The outer sections lead to their last row, and the innermost spans its elements.
            size = Some(match size {
                None => (build.times(step, length), step),
                Some((size, row)) => {
                    let has_none = build.equal(length, build.int(0));
                    is_empty = build.select(
                        is_empty,
                        is_empty,
                        build.select(has_none, has_none, build.equal(size, build.int(0))),
                    );
                    (build.plus(build.minus(size, row), build.times(step, length)), step)
                }
            });
        }
        let size = size.map_or_else(
            || build.size_of(build.type_of(first)),
            |(size, _)| build.select(is_empty, build.size(0), size),
        );
        let element = types.innermost_element(build.type_of(first));
        let address = if self.unit[first].kind.is_place() { build.address_of(first) } else { first };
        let begin = build.convert(address, types.pointer_to(element));
        let is_direct = matches!(self.unit[first].kind, ExprKind::Local(_) | ExprKind::Global(_));
        Extent {
            begin: if is_direct { begin } else { build.once(statements, "begin", begin) },
            size: build.once(statements, "size", size),
            element,
        }
    }

    /// `body` for each value of the iterators, whose bounds have been expanded.
    pub fn for_each_value(&self, build: Builder, iterators: &[Range], body: StmtId) -> StmtId {
        iterators.iter().rfold(body, |body, range| {
            let (mut statements, variable) = (Vec::new(), build.local(range.variable));
            let end = build.once(&mut statements, "end", build.convert(range.end, build.type_of(variable)));
            let step = build.once(&mut statements, "step", range.step);
            statements.push(build.declare(range.variable, Some(range.begin)));
            let goes_on = build.select(
                build.below(step, build.int(0)),
                build.below(end, variable),
                build.below(variable, end),
            );
            let is_pointer = self.unit.types.pointee(build.type_of(variable)).is_some();
            let next = if is_pointer { build.offset(variable, step) } else { build.plus(variable, step) };
            statements.push(build.repeat(goes_on, Some(build.assign(variable, next)), body));
            build.block(statements)
        })
    }
}

/// The address as an integer.
pub fn as_integer(build: Builder, pointer: ExprId) -> ExprId {
    build.convert(pointer, build.unit.types.size())
}

/// `pointer` moved by a number of bytes, within its object.
pub fn byte_offset(build: Builder, pointer: ExprId, bytes: ExprId) -> ExprId {
    build.offset(build.convert(pointer, build.unit.types.pointer_to(build.unit.types.char())), bytes)
}
