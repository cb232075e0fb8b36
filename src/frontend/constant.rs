//! Constants, as Clang evaluates them, and literals.

use super::clang::{Stmt, Value};
use super::import::Importer;
use crate::cir::{Builder, ExprId, ExprKind, FloatKind, Global, Linkage, Symbol, Type, TypeId};
use crate::diagnostics::Result;

impl<'t> Importer<'t> {
    /// The value of an expression that must be a constant.
    pub fn constant(&mut self, expr: Stmt<'t>) -> Result<ExprId> {
        let build = self.at(expr.location());
        let ty = self.value_type_of(expr, build.span)?;
        match expr.constant() {
            Some(value) => self.constant_of_type(build, value, ty),
            None => Err(self.unsupported(expr.location(), "this constant expression")),
        }
    }

    pub fn integer_constant(&mut self, expr: Stmt<'t>) -> Result<i128> {
        let value = self.constant(expr)?;
        self.unit.constant(value).ok_or_else(|| self.unsupported(expr.location(), "this integer constant"))
    }

    /// Whether a condition holds, if that is known and it has no effects.
    pub fn constant_condition(&mut self, condition: Stmt<'t>) -> Option<bool> {
        condition
            .folded()
            .filter(|value| value.is_int() && value.int_width() <= 128)
            .map(|value| value.int() != 0)
    }

    pub fn constant_of_type(&mut self, build: Builder<'t>, value: Value<'t>, ty: TypeId) -> Result<ExprId> {
        let types = &self.unit.types;
        let kind = match types[ty] {
            Type::Int(int) if value.is_int() && (int.bits <= 128 || value.int_width() < 128) => {
                return Ok(build.integer(value.int(), ty));
            }
            Type::Int(_) if value.is_int() => {
                let bytes = 0..types.size_of(ty).unwrap_or(0) as usize;
                ExprKind::Bytes(bytes.map(|index| value.int_byte(index) as u8).collect())
            }
            // A GPU's parse evaluates `long double` as `double`.
            Type::Float(FloatKind::X87) if value.is_float() => ExprKind::Float(value.x87_bits() as u128),
            Type::Float(_) if value.is_float() => ExprKind::Float(value.float_bits() as u128),
            Type::Complex(part) | Type::Vector(part, _) if value.part(0).is_some() => {
                let count = if let Type::Vector(_, lanes) = types[ty] { lanes as usize } else { 2 };
                let parts = (0..count).filter_map(|index| value.part(index));
                let parts = parts.map(|each| self.constant_of_type(build, each, part));
                return Ok(build.aggregate(ty, parts.collect::<Result<Vec<_>>>()?));
            }
            _ if value.is_address() => return self.address_constant(build, value, ty),
            _ if let (Some(end), Some(start)) = (value.subtracted_label(0), value.subtracted_label(1)) => {
                ExprKind::PointerDifference(
                    self.label_address(build, end)?,
                    self.label_address(build, start)?,
                )
            }
            _ => return Err(self.unit.unsupported(build.span, "this constant")),
        };
        Ok(build.expr(kind, ty))
    }

    fn address_constant(&mut self, build: Builder<'t>, value: Value<'t>, ty: TypeId) -> Result<ExprId> {
        let offset = value.offset() as i64;
        let unsupported = || build.unit.unsupported(build.span, "this address constant");
        let symbol = match (value.base_decl(), value.base_expr()) {
            (None, None) if offset == 0 => return Ok(build.zero(ty)),
            (None, None) => return Ok(build.integer(offset, ty)),
            (Some(decl), _) if decl.kind() == "Function" || decl.has_global_storage() => self.symbol(decl)?,
            (_, Some(label)) if label.class() == "AddrLabelExpr" && offset == 0 => {
                let address = self.label_address(build, label)?;
                return Ok(build.expr(self.unit[address].kind.clone(), ty));
            }
            (_, Some(literal)) if literal.class() == "CompoundLiteralExpr" => {
                self.static_compound_literal(build, literal)?
            }
            (_, Some(literal)) if matches!(literal.class(), "StringLiteral" | "PredefinedExpr") => {
                let place = self.expr(literal)?;
                let ExprKind::Global(global) = self.unit[place].kind else { return Err(unsupported()) };
                Symbol::Global(global)
            }
            _ => return Err(unsupported()),
        };
        if self.unit.types.size_of(ty) != Some(8) {
            return Err(unsupported());
        }
        Ok(build.expr(ExprKind::Address(symbol, offset), ty))
    }

    pub fn string_literal(&mut self, build: Builder<'t>, literal: Stmt<'t>) -> Result<ExprId> {
        let ty = self.ty(literal.ty(), build.span)?;
        let global = *self.strings.entry((literal.bytes(), ty)).or_insert_with(|| {
            let global =
                build.new_global(".str", Linkage::Private, ty, Some(string_value(build, literal, ty)));
            build.unit.globals.push(Global { constant: true, ..global })
        });
        Ok(build.global(global))
    }

    pub fn compound_literal(&mut self, build: Builder<'t>, literal: Stmt<'t>) -> Result<ExprId> {
        if literal.is_file_scope()
            && let Symbol::Global(global) = self.static_compound_literal(build, literal)?
        {
            return Ok(build.global(global));
        }
        let address = self.after_lengths(build, literal.ty(), |this| {
            let ty = this.ty(literal.ty(), build.span)?;
            let value = this.initializer(literal.child(0))?;
            let place = build.local(this.hoisted_variable(build, "literal", ty));
            Ok(build.comma(build.assign(place, value), build.address_of(place)))
        })?;
        Ok(build.deref(address))
    }

    fn static_compound_literal(&mut self, build: Builder<'t>, literal: Stmt<'t>) -> Result<Symbol> {
        let (ty, value) = (self.ty(literal.ty(), build.span)?, self.static_initializer(literal.child(0))?);
        let global = build.new_global(".literal", Linkage::Internal, ty, Some(value));
        Ok(Symbol::Global(self.unit.globals.push(Global { constant: literal.ty().is_const(), ..global })))
    }
}

/// A string literal as the value of an array, which may be too short for all of it.
pub fn string_value(build: Builder, literal: Stmt, ty: TypeId) -> ExprId {
    let bytes = literal.bytes();
    let length = build.unit.types.size_of(ty).map_or(bytes.len(), |size| bytes.len().min(size as usize));
    build.expr(ExprKind::Bytes(bytes[..length].into()), ty)
}
