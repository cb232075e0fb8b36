//! Initialisers, from the form in which Clang has resolved designators and braces.

use std::collections::BTreeMap;

use super::clang::Stmt;
use super::constant::string_value;
use super::import::Importer;
use crate::cir::{Builder, ExprId, ExprKind, Length, StmtId, Type, TypeId};
use crate::diagnostics::Result;

#[derive(Clone, Copy, PartialEq)]
enum When {
    LinkTime,
    RunTime,
}

impl<'t> Importer<'t> {
    /// The first value of an automatic object.
    pub fn initializer(&mut self, init: Stmt<'t>) -> Result<ExprId> {
        self.initial_value(init, When::RunTime)
    }

    /// The first value of a static object.
    pub fn static_initializer(&mut self, init: Stmt<'t>) -> Result<ExprId> {
        self.initial_value(init, When::LinkTime)
    }

    fn initial_value(&mut self, init: Stmt<'t>, when: When) -> Result<ExprId> {
        let init = init.without_parens();
        let build = self.at(init.location());
        match init.class() {
            "InitListExpr" => return self.initializer_list(build, init.semantic_form(), when),
            "StringLiteral" => return Ok(string_value(build, init, self.value_type_of(init, build.span)?)),
            "PredefinedExpr" | "ConstantExpr" => return self.initial_value(init.child(0), when),
            "ImplicitValueInitExpr" | "NoInitExpr" => {
                return Ok(build.zero(self.value_type_of(init, build.span)?));
            }
            "DesignatedInitUpdateExpr" => return self.updated_initializer(build, init, when),
            _ => {}
        }
        let is_aggregate = matches!(init.ty().class(), "Record" | "ConstantArray" | "Atomic");
        match when {
            When::LinkTime if is_aggregate => self.copied_aggregate(build, init),
            When::LinkTime => self.constant(init),
            // Constant members let code generation copy the whole object at once.
            When::RunTime
                if init.class() == "UnaryOperator" && init.child(0).class() == "FloatingLiteral" =>
            {
                self.constant(init)
            }
            When::RunTime => self.value(init),
        }
    }

    /// A static record that is a copy of a literal or of another constant.
    fn copied_aggregate(&mut self, build: Builder<'t>, init: Stmt<'t>) -> Result<ExprId> {
        let original = init.referenced().and_then(|decl| decl.variable_definition()?.init());
        match (init.class(), init.cast_kind(), original) {
            (_, "ToUnion", _) => {
                let member = (init.union_field().field_index(), self.static_initializer(init.child(0))?);
                Ok(build.expr(ExprKind::Aggregate(vec![member]), self.value_type_of(init, build.span)?))
            }
            ("CompoundLiteralExpr" | "ImplicitCastExpr" | "CStyleCastExpr", ..) => {
                self.static_initializer(init.child(0))
            }
            ("ConditionalOperator", ..) if let Some(holds) = self.constant_condition(init.child(0)) => {
                self.static_initializer(init.child(if holds { 1 } else { 2 }))
            }
            ("MemberExpr", ..) if !init.is_arrow() => {
                self.part_of_constant(build, init, init.child(0), init.member().field_index())
            }
            ("ArraySubscriptExpr", ..) if init.subscript_base().cast_kind() == "ArrayToPointerDecay" => {
                let index = self.integer_constant(init.subscript_index())?;
                self.part_of_constant(build, init, init.subscript_base().child(0), index as u64)
            }
            (.., Some(original)) => self.static_initializer(original),
            _ => Err(self.unsupported(init.location(), "this constant initialiser")),
        }
    }

    fn part_of_constant(
        &mut self,
        build: Builder<'t>,
        part: Stmt<'t>,
        whole: Stmt<'t>,
        index: u64,
    ) -> Result<ExprId> {
        let (whole, zero) =
            (self.static_initializer(whole)?, build.zero(self.value_type_of(part, build.span)?));
        let ExprKind::Aggregate(members) = &self.unit[whole].kind else { return Ok(zero) };
        Ok(members.iter().find(|member| member.0 == index).map_or(zero, |member| member.1))
    }

    fn initializer_list(&mut self, build: Builder<'t>, list: Stmt<'t>, when: When) -> Result<ExprId> {
        let mut sources = list.children();
        if list.is_transparent() {
            return self.initial_value(sources[0], when);
        }
        let ty = self.value_type_of(list, build.span)?;
        let indices = self.member_indices(list, ty);
        let is_whole = match (&self.unit[ty], &sources[..]) {
            (Type::Record(_) | Type::Array(..), _) | (Type::Complex(_), [_, _]) => false,
            (Type::Vector(..), sources) => {
                sources.iter().any(|source| source.ty().canonical() == list.ty().canonical())
            }
            _ => true,
        };
        if is_whole {
            return sources.pop().map_or(Ok(build.zero(ty)), |only| self.initial_value(only, when));
        }
        let mut values = Vec::new();
        let (mut once, mut previous) = (Vec::new(), None::<(Stmt, ExprId)>);
        for (position, &source) in sources.iter().enumerate() {
            if let Some((_, value)) = previous.filter(|&(repeated, _)| repeated == source) {
                values.push(Some(value));
                continue;
            }
            if source.without_implicit_casts().class() == "EmbedExpr" {
                values.extend(
                    source
                        .without_implicit_casts()
                        .embedded_bytes()
                        .iter()
                        .map(|&byte| Some(build.int(byte))),
                );
                continue;
            }
            let value = match source.class() {
                "ImplicitValueInitExpr" | "NoInitExpr" => None,
                // `[a ... b] = f()` calls once.
                _ if when == When::RunTime
                    && sources.get(position + 1) == Some(&source)
                    && source.folded().is_none() =>
                {
                    let value = self.initial_value(source, when)?;
                    let is_array = matches!(self.unit[build.type_of(value)], Type::Array(..));
                    Some(if is_array { value } else { build.once(&mut once, "element", value) })
                }
                _ => Some(self.initial_value(source, when)?),
            };
            previous = value.map(|value| (source, value));
            values.push(value);
        }
        let members = indices.zip(values).filter_map(|(index, value)| {
            let types = &self.unit.types;
            let member_type = types.element(ty).unwrap_or_else(|| types.fields(ty)[index as usize].ty);
            let is_flexible = matches!(types[member_type], Type::Array(_, Length::Unknown));
            Some((
                index,
                if is_flexible { value? } else { build.convert(value?, types.value_type(member_type)) },
            ))
        });
        let aggregate = build.expr(ExprKind::Aggregate(members.collect()), ty);
        Ok(if once.is_empty() { aggregate } else { build.sequence(once, aggregate) })
    }

    /// The members that a list's values are for, in turn.
    fn member_indices(&self, list: Stmt<'t>, ty: TypeId) -> Box<dyn Iterator<Item = u64> + 't> {
        if let Some(field) = list.initialized_union_field() {
            return Box::new(std::iter::once(field.field_index()));
        }
        let Type::Record(_) = self.unit[ty] else { return Box::new(0..) };
        let fields = self.unit.types.fields(ty).iter().zip(0..);
        Box::new(
            fields
                .filter(|(field, _)| !field.name.is_empty() || field.bit_width.is_none())
                .map(|(_, index)| index),
        )
    }

    /// `{ .inner = whole, .inner.member = part }`.
    fn updated_initializer(&mut self, build: Builder<'t>, init: Stmt<'t>, when: When) -> Result<ExprId> {
        if when == When::LinkTime {
            let whole = self.static_initializer(init.child(0))?;
            return self.overridden_constant(build, whole, init.child(1));
        }
        let mut statements = Vec::new();
        let object = build.variable(&mut statements, "initial", self.initializer(init.child(0))?);
        self.override_members(build, object, init.child(1), &mut statements)?;
        Ok(build.sequence(statements, object))
    }

    fn overridden_constant(&mut self, build: Builder<'t>, whole: ExprId, list: Stmt<'t>) -> Result<ExprId> {
        let (types, ty) = (&self.unit.types, build.type_of(whole));
        let mut members: BTreeMap<_, _> = match &self.unit[whole].kind {
            ExprKind::Aggregate(members) => members.iter().copied().collect(),
            ExprKind::Zero => BTreeMap::new(),
            _ => return Err(self.unsupported(list.location(), "overriding part of this static initialiser")),
        };
        if let Some(field) = list.initialized_union_field() {
            members.retain(|&index, _| index == field.field_index());
        }
        for (index, source) in self.member_indices(list, ty).zip(list.children()) {
            let value = match (source.class(), members.get(&index)) {
                ("NoInitExpr", _) => continue,
                ("InitListExpr", Some(&old)) if !types.is_scalar(build.type_of(old)) => {
                    self.overridden_constant(build, old, source)?
                }
                _ => self.static_initializer(source)?,
            };
            members.insert(index, value);
        }
        Ok(build.expr(ExprKind::Aggregate(members.into_iter().collect()), ty))
    }

    fn override_members(
        &mut self,
        build: Builder<'t>,
        object: ExprId,
        list: Stmt<'t>,
        statements: &mut Vec<StmtId>,
    ) -> Result<()> {
        let ty = build.type_of(object);
        for (index, source) in self.member_indices(list, ty).zip(list.children()) {
            let member = match self.unit[ty] {
                Type::Record(_) => build.field(object, index as usize),
                _ => build.element(object, build.size(index)),
            };
            match source.class() {
                "NoInitExpr" => {}
                "InitListExpr" => self.override_members(build, member, source, statements)?,
                _ => statements.push(build.set(member, self.initializer(source)?)),
            }
        }
        Ok(())
    }
}
