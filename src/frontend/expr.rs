//! Expressions.

use super::clang::Stmt;
use super::import::Importer;
use super::stmt::must_be_kept;
use crate::cir::{
    BinaryOp, Builder, CompareOp, ExprId, ExprKind, FloatKind, Symbol, Type, TypeId, UnaryOp, Update,
};
use crate::diagnostics::Result;

impl<'t> Importer<'t> {
    /// An expression's value.
    pub fn value(&mut self, expr: Stmt<'t>) -> Result<ExprId> {
        let imported = self.expr(expr)?;
        Ok(self.unit.at(self.unit[imported].span).value(imported))
    }

    /// A place for an lvalue, an address for a function, and otherwise a value.
    pub fn expr(&mut self, expr: Stmt<'t>) -> Result<ExprId> {
        let expr = expr.without_parens();
        let build = self.at(expr.location());
        if let Some(copy) = self.atomic_copy_for(expr) {
            return Ok(build.local(copy));
        }
        self.nested(build.span, |this| this.expr_by_class(build, expr))
    }

    fn expr_by_class(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        match expr.class() {
            "DeclRefExpr" => self.reference(build, expr),
            "ImplicitCastExpr" => self.cast(build, expr),
            "CStyleCastExpr" => self.after_lengths(build, expr.ty(), |this| this.cast(build, expr)),
            "IntegerLiteral"
            | "FloatingLiteral"
            | "CharacterLiteral"
            | "ImaginaryLiteral"
            | "TypeTraitExpr"
            | "CXXBoolLiteralExpr"
            | "CXXNullPtrLiteralExpr"
            | "SourceLocExpr" => self.constant(expr),
            "BinaryOperator" => self.binary(build, expr),
            "CompoundAssignOperator" => self.compound_assignment(build, expr),
            "UnaryOperator" => self.unary(build, expr),
            "MemberExpr" => self.member(build, expr),
            "ArraySubscriptExpr" => self.subscript(build, expr),
            "CallExpr" => self.call(build, expr),
            "ConditionalOperator" => self.conditional(build, expr),
            "BinaryConditionalOperator" => {
                let mut before = Vec::new();
                let common = build.once(&mut before, "condition", self.value(expr.child(0))?);
                self.shared_values.insert(expr.child(0), common);
                let chosen = build.select(
                    self.value(expr.child(1))?,
                    self.value(expr.child(2))?,
                    self.value(expr.child(3))?,
                );
                Ok(build.sequence(before, chosen))
            }
            "OpaqueValueExpr" => match expr.opaque_source() {
                Some(source) => {
                    self.shared_values.get(&source).copied().map_or_else(|| self.expr(source), Ok)
                }
                None => Err(self.unsupported(expr.location(), "this expression")),
            },
            "StringLiteral" => self.string_literal(build, expr),
            "PredefinedExpr" | "ConstantExpr" | "ExprWithCleanups" => self.expr(expr.child(0)),
            "MaterializeTemporaryExpr" => {
                let value = self.value(expr.child(0))?;
                let place = build.local(self.hoisted_variable(build, "temporary", build.type_of(value)));
                Ok(build.deref(build.comma(build.assign(place, value), build.address_of(place))))
            }
            "PseudoObjectExpr" => self.expr(expr.pseudo_result()),
            "CompoundLiteralExpr" => self.compound_literal(build, expr),
            "InitListExpr" | "ImplicitValueInitExpr" => self.initializer(expr),
            "UnaryExprOrTypeTraitExpr" => self.size_of(build, expr),
            "OffsetOfExpr" => self.offset_of(build, expr),
            "ExtVectorElementExpr" => self.swizzle(build, expr),
            "StmtExpr" => self.statement_expression(build, expr),
            "AddrLabelExpr" => self.label_address(build, expr),
            "AtomicExpr" => self.atomic_builtin(build, expr),
            "VAArgExpr" => self.after_lengths(build, expr.ty(), |this| {
                let list = this.va_list_argument(build, expr.child(0))?;
                Ok(build.expr(ExprKind::VaArg(list), this.value_type_of(expr, build.span)?))
            }),
            "ConvertVectorExpr" => {
                Ok(build.convert(self.value(expr.child(0))?, self.value_type_of(expr, build.span)?))
            }
            "ShuffleVectorExpr" => {
                let operand = |(index, each)| if index < 2 { self.value(each) } else { self.constant(each) };
                let operands = expr.children().into_iter().enumerate().map(operand).collect::<Result<_>>()?;
                let ty = self.value_type_of(expr, build.span)?;
                Ok(build.expr(ExprKind::Builtin("__builtin_shufflevector".into(), operands), ty))
            }
            class => Err(self.unsupported(expr.location(), format!("this expression ({class})"))),
        }
    }

    fn reference(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        let decl = expr.referenced().expect("a reference names a declaration");
        if let Some(&var) = self.locals.get(&decl) {
            return Ok(build.local(var));
        }
        match decl.kind() {
            "EnumConstant" => {
                Ok(build.integer(decl.enumerator_value(), self.value_type_of(expr, build.span)?))
            }
            "OMPCapturedExpr" => self.expr(decl.init().expect("a captured expression has a value")),
            "Function" | "Var" if decl.kind() == "Function" || decl.has_global_storage() => {
                match self.symbol(decl)? {
                    Symbol::Function(function) => Ok(build.function(function)),
                    Symbol::Global(global) => Ok(build.global(global)),
                }
            }
            _ => Err(self.unsupported(expr.location(), format!("using '{}' here", decl.name()))),
        }
    }

    fn cast(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        let (source, kind) = (expr.child(0), expr.cast_kind());
        let operand = self.expr(source)?;
        if expr.is_lvalue() || expr.ty().class().starts_with("Function") {
            return Ok(operand);
        }
        let ty = self.value_type_of(expr, build.span)?;
        let is_place = self.unit[operand].kind.is_place();
        let is_vector = |ty: TypeId| matches!(self.unit[ty], Type::Vector(..));
        Ok(match kind {
            "LValueToRValue" if is_place && ty != self.unit.types.void() => {
                let loaded = self.unit.types.value_type(build.type_of(operand));
                let load = build
                    .expr(ExprKind::Load { place: operand, volatile: source.ty().is_volatile() }, loaded);
                if self.unit.types.is_scalar(ty) { build.convert(load, ty) } else { load }
            }
            "ArrayToPointerDecay" => build.expr(ExprKind::AddressOf(operand), ty),
            "ToVoid" | "LValueToRValue" if is_place => build.expr(ExprKind::Convert(operand), ty),
            "NullToPointer" if self.unit.constant(operand).is_some() => build.zero(ty),
            "ToUnion" => build.expr(
                ExprKind::Aggregate(vec![(expr.union_field().field_index(), build.value(operand))]),
                ty,
            ),
            "BitCast" if is_vector(ty) || is_vector(build.type_of(operand)) => {
                build.expr(ExprKind::Bitcast(build.value(operand)), ty)
            }
            "BooleanToSignedIntegral" => {
                build.expr(ExprKind::Unary(UnaryOp::Negate, build.convert(operand, ty)), ty)
            }
            "AddressSpaceConversion" | "LValueBitCast" | "MatrixCast" => {
                return Err(self.unsupported(expr.location(), format!("this conversion ({kind})")));
            }
            _ => build.convert(operand, ty),
        })
    }

    fn binary(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        let (operator, ty) = (expr.binary_operator(), self.value_type_of(expr, build.span)?);
        let (left, right) = (expr.child(0), expr.child(1));
        self.function.pragmas.strict |= expr.is_fp_constrained();
        if operator == "=" {
            let (value, place) = (self.value(right)?, self.destination(left)?);
            let value = build.convert(value, self.unit.types.value_type(build.type_of(place)));
            let assign = ExprKind::Assign { place, value, volatile: left.ty().is_volatile() };
            return Ok(build.expr(assign, build.type_of(value)));
        }
        if operator == "," {
            return Ok(build.comma(self.expr(left)?, self.expr(right)?));
        }
        if self.has_excess_precision(ty) {
            return Ok(build.convert(self.with_excess_precision(build, expr)?, ty));
        }
        let left = self.value(left)?;
        if let ("&&" | "||", Some(known)) = (operator, self.unit.constant(left))
            && (known != 0) == (operator == "||")
            && !must_be_kept(right)
        {
            return Ok(build.integer(known != 0, ty));
        }
        let right = self.value(right)?;
        let is_pointer = |operand| self.unit.types.pointee(build.type_of(operand)).is_some();
        let kind = match (operator, compare_operator(operator)) {
            (_, Some(op)) => {
                let right = if is_pointer(left) { build.convert(right, build.type_of(left)) } else { right };
                let is_complex = |operand| matches!(self.unit[build.type_of(operand)], Type::Complex(_));
                let common = build.type_of(if is_complex(right) { right } else { left });
                ExprKind::Compare(op, build.convert(left, common), build.convert(right, common))
            }
            ("&&" | "||", _) if matches!(self.unit[ty], Type::Vector(..)) => {
                let [left, right] =
                    [left, right].map(|each| lanes_compared_to_zero(build, CompareOp::Ne, each, ty));
                ExprKind::Binary(
                    if operator == "&&" { BinaryOp::BitAnd } else { BinaryOp::BitOr },
                    left,
                    right,
                )
            }
            ("&&", _) => ExprKind::And(left, right),
            ("||", _) => ExprKind::Or(left, right),
            ("+", _) if is_pointer(left) => ExprKind::Offset(left, right),
            ("+", _) if is_pointer(right) => ExprKind::Offset(right, left),
            ("-", _) if is_pointer(right) => ExprKind::PointerDifference(left, right),
            ("-", _) if is_pointer(left) => {
                let long = self.unit.types.long();
                ExprKind::Offset(left, build.minus(build.zero(long), right))
            }
            _ => ExprKind::Binary(arithmetic_operator(operator), left, right),
        };
        Ok(build.expr(kind, ty))
    }

    fn compound_assignment(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        let op = arithmetic_operator(expr.binary_operator().trim_end_matches('='));
        let mut computation = self.unit.types.value_type(self.ty(expr.computation_type(), build.span)?);
        let operand = if self.has_excess_precision(computation) {
            computation = self.unit.types.intern(Type::Float(FloatKind::Single));
            self.with_excess_precision(build, expr.child(1))?
        } else {
            self.value(expr.child(1))?
        };
        let place = self.destination(expr.child(0))?;
        let volatile = expr.child(0).ty().is_volatile();
        let update = Update { place, op, operand, computation, yields_old: false, volatile };
        Ok(build.expr(ExprKind::Update(update), self.unit.types.value_type(build.type_of(place))))
    }

    fn unary(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        let (source, operator) = (expr.child(0), expr.unary_operator());
        let operand =
            if matches!(operator, "++" | "--") { self.destination(source)? } else { self.expr(source)? };
        let is_function = |expr: Stmt| expr.ty().class().starts_with("Function");
        if operator == "*" {
            return if is_function(expr) { Ok(operand) } else { self.dereference(build, operand, expr.ty()) };
        }
        let ty = self.value_type_of(expr, build.span)?;
        let kind = match operator {
            "&" if is_function(source) => return Ok(build.convert(operand, ty)),
            "&" => ExprKind::AddressOf(operand),
            "++" | "--" => return Ok(self.increment(build, expr, operand)),
            "+" => return Ok(build.value(operand)),
            "-" => match self.unit.constant(operand) {
                Some(value) => return Ok(build.integer(value.wrapping_neg(), ty)),
                None => ExprKind::Unary(UnaryOp::Negate, operand),
            },
            "~" => ExprKind::Unary(UnaryOp::Complement, operand),
            "!" if matches!(self.unit[ty], Type::Vector(..)) => {
                return Ok(lanes_compared_to_zero(build, CompareOp::Eq, operand, ty));
            }
            "!" => ExprKind::Not(build.value(operand)),
            "__real" | "__imag" if matches!(self.unit[build.type_of(operand)], Type::Complex(_)) => {
                let part = build.element(operand, build.int(operator == "__imag"));
                return Ok(if expr.is_lvalue() { part } else { build.value(part) });
            }
            "__real" => return Ok(operand),
            "__imag" => ExprKind::Comma(operand, build.zero(ty)),
            _ => return Err(self.unsupported(expr.location(), format!("the operator '{operator}'"))),
        };
        Ok(build.expr(kind, ty))
    }

    fn increment(&mut self, build: Builder<'t>, expr: Stmt<'t>, place: ExprId) -> ExprId {
        let types = &self.unit.types;
        let ty = types.value_type(build.type_of(place));
        let computation = if types.as_int(ty).is_some_and(|int| int.bits < 32) { types.int() } else { ty };
        let operand = match types[ty] {
            Type::Pointer(_) => build.int(1),
            Type::Vector(element, _) => build.convert(build.convert(build.int(1), element), ty),
            _ => build.convert(build.int(1), computation),
        };
        let op = if expr.unary_operator() == "++" { BinaryOp::Add } else { BinaryOp::Sub };
        let (yields_old, volatile) = (expr.is_postfix(), expr.child(0).ty().is_volatile());
        build.expr(ExprKind::Update(Update { place, op, operand, computation, yields_old, volatile }), ty)
    }

    fn dereference(
        &mut self,
        build: Builder<'t>,
        pointer: ExprId,
        pointee: super::clang::Type<'t>,
    ) -> Result<ExprId> {
        let kind = ExprKind::Deref { pointer, align: pointee.align(), may_alias: pointee.may_alias() };
        Ok(build.expr(kind, self.ty(pointee, build.span)?))
    }

    fn member(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        let base = expr.child(0);
        let mut record = self.expr(base)?;
        if expr.is_arrow() {
            record =
                self.dereference(build, record, base.ty().pointee().expect("-> applies to a pointer"))?;
        }
        if self.unit.types.fields(build.type_of(record)).is_empty() {
            return Err(self.unsupported(expr.location(), "a member of an atomic record"));
        }
        let field = build.field(record, expr.member().field_index() as usize);
        let is_array = matches!(self.unit[build.type_of(field)], Type::Array(..));
        Ok(if expr.is_lvalue() || is_array { field } else { build.value(field) })
    }

    fn subscript(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        let (base, index) = (self.expr(expr.subscript_base())?, self.value(expr.subscript_index())?);
        let is_decayed = expr.subscript_base().without_parens().cast_kind() == "ArrayToPointerDecay";
        match self.unit[base].kind {
            ExprKind::AddressOf(array) if is_decayed => Ok(build.element(array, index)),
            _ if matches!(self.unit[build.type_of(base)], Type::Vector(..)) => {
                let lane = build.element(base, index);
                Ok(if expr.is_lvalue() { lane } else { build.value(lane) })
            }
            _ => self.dereference(build, build.offset(base, index), expr.ty()),
        }
    }

    fn conditional(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        let ty = self.value_type_of(expr, build.span)?;
        if let Some(holds) = self.constant_condition(expr.child(0))
            && !must_be_kept(expr.child(if holds { 2 } else { 1 }))
        {
            return Ok(build.convert(self.value(expr.child(if holds { 1 } else { 2 }))?, ty));
        }
        let condition = self.value(expr.child(0))?;
        if matches!(self.unit[build.type_of(condition)], Type::Vector(..)) {
            return Err(self.unsupported(expr.location(), "a vector as a condition"));
        }
        let [then, otherwise] =
            [self.value(expr.child(1))?, self.value(expr.child(2))?].map(|arm| build.convert(arm, ty));
        Ok(build.expr(ExprKind::Conditional(condition, then, otherwise), ty))
    }

    fn size_of(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        if expr.folded().is_some() {
            return self.constant(expr);
        }
        self.after_lengths(build, expr.operand_type(), |this| {
            let operand = expr.operand_expr().map(|operand| this.expr(operand)).transpose()?;
            let ty = this.ty(expr.operand_type(), build.span)?;
            let mut size = build.size_of(ty);
            if expr.is_count_of() {
                size = build.over(size, build.size_of(this.unit.types.element(ty).unwrap_or(ty)));
            }
            Ok(operand.map_or(size, |operand| build.comma(operand, size)))
        })
    }

    fn offset_of(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        let (types, mut ty) = (&self.unit.types, self.ty(expr.offsetof_record(), build.span)?);
        let (mut offset, mut indices) = (build.size(0), expr.children().into_iter());
        for step in 0..expr.offsetof_steps() as usize {
            let distance = match expr.offsetof_field(step) {
                Some(field) => {
                    let field = &types.fields(ty)[field.field_index() as usize];
                    ty = field.ty;
                    build.size(field.bit_offset / 8)
                }
                None => {
                    ty = types.element(ty).expect("a subscript is of an array");
                    build.times(build.size_of(ty), self.value(indices.next().expect("it has an index"))?)
                }
            };
            offset = build.plus(offset, distance);
        }
        Ok(offset)
    }

    /// `vector.x`, which is a place, or `vector.zyx`, which is a value.
    fn swizzle(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        let (mut vector, ty) = (self.expr(expr.child(0))?, self.value_type_of(expr, build.span)?);
        if self.unit.types.pointee(build.type_of(vector)).is_some() {
            vector = build.deref(vector);
        }
        let lane = |index: u32| build.int(expr.swizzled_lane(index as usize));
        let Type::Vector(_, lanes) = self.unit[ty] else {
            let element = build.element(vector, lane(0));
            return Ok(if expr.is_lvalue() { element } else { build.value(element) });
        };
        let operands =
            [build.value(vector), build.zero(build.type_of(vector))].into_iter().chain((0..lanes).map(lane));
        Ok(build.expr(ExprKind::Builtin("__builtin_shufflevector".into(), operands.collect()), ty))
    }

    /// What an assignment or an increment changes.
    fn destination(&mut self, expr: Stmt<'t>) -> Result<ExprId> {
        let place = self.expr(expr)?;
        let mut whole = place;
        while let ExprKind::Element(base, _) = self.unit[whole].kind {
            whole = base;
        }
        match self.unit[whole].kind {
            ExprKind::Builtin(..) => {
                Err(self.unsupported(expr.location(), "assigning through several lanes"))
            }
            _ => Ok(place),
        }
    }

    /// A real of 16 bits as a `float`. As on other compilers for x86, arithmetic keeps that precision
    /// until a cast or an assignment.
    fn with_excess_precision(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        let (expr, single) = (expr.without_parens(), self.unit.types.intern(Type::Float(FloatKind::Single)));
        let kind = match (expr.binary_operator(), expr.unary_operator()) {
            (operator @ ("+" | "-" | "*" | "/"), _) => {
                let left = self.with_excess_precision(build, expr.child(0))?;
                ExprKind::Binary(
                    arithmetic_operator(operator),
                    left,
                    self.with_excess_precision(build, expr.child(1))?,
                )
            }
            (_, "-") => ExprKind::Unary(UnaryOp::Negate, self.with_excess_precision(build, expr.child(0))?),
            _ => return Ok(build.convert(self.value(expr)?, single)),
        };
        Ok(build.expr(kind, single))
    }

    fn has_excess_precision(&self, ty: TypeId) -> bool {
        matches!(self.unit[ty], Type::Float(FloatKind::Half | FloatKind::BFloat)) && !self.side.is_gpu()
    }

    fn statement_expression(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        let ty = self.value_type_of(expr, build.span)?;
        let mut sources = expr.child(0).children();
        if ty == self.unit.types.void() {
            return Ok(build.sequence(self.statements(&sources)?, build.zero(ty)));
        }
        let mut last = sources.pop().expect("a statement gives the value");
        while last.class() == "NullStmt" {
            last = sources.pop().expect("a statement gives the value");
        }
        let (mut statements, (labels, value)) = self.statements_then(&sources, |this| {
            let mut labels = Vec::new();
            while !last.is_expr() {
                if last.class() == "LabelStmt" {
                    labels.push(build.stmt(crate::cir::StmtKind::Label(this.label(last.label()))));
                }
                last = last.child(0);
            }
            Ok((labels, this.value(last)?))
        })?;
        statements.extend(labels);
        Ok(build.sequence(statements, value))
    }

    pub fn label_address(&mut self, build: Builder<'t>, expr: Stmt<'t>) -> Result<ExprId> {
        let function = self.function.id.expect("a label is in a function");
        let kind = ExprKind::LabelAddress(function, self.label(expr.address_label()));
        Ok(build.expr(kind, self.unit.types.void_pointer()))
    }
}

fn lanes_compared_to_zero(build: Builder, op: CompareOp, vector: ExprId, ty: TypeId) -> ExprId {
    build.expr(ExprKind::Compare(op, vector, build.zero(build.type_of(vector))), ty)
}

fn compare_operator(operator: &str) -> Option<CompareOp> {
    Some(match operator {
        "==" => CompareOp::Eq,
        "!=" => CompareOp::Ne,
        "<" => CompareOp::Lt,
        "<=" => CompareOp::Le,
        ">" => CompareOp::Gt,
        ">=" => CompareOp::Ge,
        _ => return None,
    })
}

fn arithmetic_operator(operator: &str) -> BinaryOp {
    match operator {
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Sub,
        "*" => BinaryOp::Mul,
        "/" => BinaryOp::Div,
        "%" => BinaryOp::Rem,
        "<<" => BinaryOp::Shl,
        ">>" => BinaryOp::Shr,
        "&" => BinaryOp::BitAnd,
        "|" => BinaryOp::BitOr,
        "^" => BinaryOp::BitXor,
        _ => unreachable!("C has no operator '{operator}'"),
    }
}
