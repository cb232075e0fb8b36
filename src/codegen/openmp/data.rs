//! `target data`, `target enter data`, `target exit data` and `target update`.

use super::lower::Lowering;
use super::map_list::{Entry, bits};
use super::maps::Mapping;
use super::runtime::Routine;
use crate::cir::{Builder, Directive, ExprId, Leaf, Rewriter, Sharing, StmtId, StmtKind};
use crate::diagnostics::Result;
use crate::offload::Variable;
use crate::offload::items::{Base, root_of};

/// A `use_device_ptr` or `use_device_addr` variable, whose entry's base libomptarget replaces.
struct Lookup {
    variable: Variable,
    /// Whether the variable gets the address, rather than being at it.
    is_pointer: bool,
    on_host: ExprId,
    position: ExprId,
}

impl<'u> Lowering<'u> {
    pub fn target_data(&mut self, build: Builder<'u>, directive: &'u Directive) -> Result<StmtId> {
        if !self.is_host() || self.plan.options.devices.is_empty() {
            return Ok(build.block(directive.body.map(|body| self.stmt(body)).transpose()?));
        }
        let (types, mut statements, mut begin) = (&self.unit.types, Vec::new(), Vec::new());
        let condition = self.optional(directive.condition())?;
        let condition = condition
            .map(|holds| build.once(&mut statements, "condition", build.convert(holds, types.bool())));
        let mut mapping = self.begin_mapping(build, directive, &mut statements);
        let device = self.device(build, directive, &mut begin)?;
        self.map_groups(build, &mut mapping, &self.groups(directive), &mut begin)?;
        let lookups = self.lookups(build, &mut mapping, directive, &mut begin)?;
        let maps = self.end_mapping(build, mapping, device, &mut begin);
        let arguments =
            [&[self.location(build), device, maps.count], &maps.arrays[..], &[build.null(); 2]].concat();
        let routine = match directive.leaf() {
            Leaf::TargetUpdate => Routine::DataUpdate,
            Leaf::TargetExitData => Routine::DataEnd,
            _ => Routine::DataBegin,
        };
        begin.push(self.run(build, routine, &arguments));
        statements.extend(only_if(build, condition, begin));
        if let Some(body) = directive.body {
            let bases = build.convert(maps.arrays[0], types.pointer_to(types.void_pointer()));
            for Lookup { variable, is_pointer, on_host, position } in lookups {
                let address =
                    build.select(condition.unwrap_or(build.int(1)), build.element(bases, position), on_host);
                let var = self.bind_new(build, variable);
                statements.push(if is_pointer {
                    build.declare(var, Some(address))
                } else {
                    build.alias(var, address)
                });
            }
            statements.push(self.stmt(body)?);
            statements.extend(only_if(build, condition, vec![self.run(build, Routine::DataEnd, &arguments)]));
        }
        Ok(build.block(statements))
    }

    fn lookups(
        &mut self,
        build: Builder<'u>,
        mapping: &mut Mapping,
        directive: &Directive,
        statements: &mut Vec<StmtId>,
    ) -> Result<Vec<Lookup>> {
        let (unit, mut lookups) = (self.unit, Vec::new());
        for sharing in [Sharing::UseDevicePtr, Sharing::UseDeviceAddr] {
            for item in directive.items(sharing) {
                let (variable, is_pointer) = match (Base::of(unit, item), root_of(unit, item)) {
                    (Base::Variable(variable), _) => (
                        variable,
                        sharing == Sharing::UseDevicePtr && unit.types.pointee(variable.ty(unit)).is_some(),
                    ),
                    (Base::Pointer(pointer), Some(variable))
                        if Variable::named_by(unit, pointer).is_some() =>
                    {
                        (variable, true)
                    }
                    _ => {
                        return Err(
                            unit.unsupported(unit[item.place].span, format!("this item in '{sharing}'"))
                        );
                    }
                };
                let (place, lowered) = (self.place_of(build, variable), self.item(item)?);
                let on_host = if is_pointer { place } else { build.address_of(place) };
                let begin = if sharing == Sharing::UseDevicePtr {
                    on_host
                } else {
                    self.extent(build, &lowered, statements).begin
                };
                let position = self.next_position(build, &mapping.list, statements);
                lookups.push(Lookup { variable, is_pointer, on_host, position });
                let entry = Entry {
                    base: on_host,
                    begin,
                    size: build.size(0),
                    bits: bits::RETURN_ADDRESS,
                    parent: None,
                };
                self.push_entry(build, &mut mapping.list, entry, statements);
            }
        }
        Ok(lookups)
    }
}

/// `statements`, run only if the condition holds, as a false `if` clause may guard the items from being
/// evaluated. What they declare stays in scope.
fn only_if(build: Builder, condition: Option<ExprId>, statements: Vec<StmtId>) -> Vec<StmtId> {
    let Some(condition) = condition else { return statements };
    let mut declarations = Vec::new();
    let guarded = statements.into_iter().filter_map(|stmt| match build.unit[stmt].kind {
        StmtKind::Declare(var, init) => {
            declarations.push(build.declare(var, None));
            init.map(|init| build.set(build.local(var), init))
        }
        _ => Some(stmt),
    });
    let guarded = build.when(condition, build.block(guarded));
    declarations.into_iter().chain([guarded]).collect()
}
