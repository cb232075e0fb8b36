//! The choice of a `declare variant` where Clang does not make it: in called functions and under `dispatch`.

use crate::cir::{Builder, ExprId, Function, StmtId, Symbol, SymbolInfo, TypeId};
use crate::device::Side;
use crate::diagnostics::Result;
use crate::frontend::clang::{self, Attr, Decl, Stmt};
use crate::frontend::import::Importer;

/// The constructs that `best_variant` can put in the context.
const IN_TARGET: usize = 1;
const IN_DISPATCH: usize = 2;

impl<'t> Importer<'t> {
    /// The variant that a call on this side goes to, if Clang chose none: all device code is in a target region.
    pub fn variant_for_side(&mut self, base: Decl<'t>) -> Option<Decl<'t>> {
        let variant = variant_of(base.best_variant(IN_TARGET).filter(|_| *self.side != Side::Host)?)?;
        // A variant may call its base function.
        let caller = self.function.id.map(Symbol::Function);
        Some(variant)
            .filter(|variant| caller.is_none() || self.symbols.get(&variant.canonical()).copied() != caller)
    }

    /// The statement of a `dispatch` construct: `call;` or `place = call;`.
    pub(super) fn dispatched_call(
        &mut self,
        build: Builder<'t>,
        clauses: &[clang::Clause<'t>],
        body: Stmt<'t>,
    ) -> Result<StmtId> {
        let whole = body.without_implicit_casts();
        let is_assignment = whole.binary_operator() == "=";
        let mut call = if is_assignment { whole.child(1) } else { whole };
        while matches!(call.class(), "ImplicitCastExpr" | "CStyleCastExpr" | "ParenExpr" | "PseudoObjectExpr")
        {
            call = if call.class() == "PseudoObjectExpr" { call.pseudo_syntax() } else { call.child(0) };
        }
        let Some(base) = call.direct_callee() else {
            return Err(self.unsupported(body.start(), "'dispatch' of anything but a direct call"));
        };
        let mut statements = Vec::new();
        let mut arguments = Vec::new();
        for &argument in &call.children()[1..] {
            arguments.push((argument, build.once(&mut statements, "argument", self.value(argument)?)));
        }
        let operands = |name| {
            clauses.iter().filter(move |clause| clause.name() == name).flat_map(|clause| clause.operands())
        };
        let device_pointers: Vec<_> = operands("is_device_ptr").collect();
        let context = if *self.side == Side::Host { 0 } else { IN_TARGET };
        let call_of = |this: &mut Self, variant| {
            this.call_variant(build, call, base, variant, &arguments, &device_pointers)
        };
        let mut result = call_of(self, base.best_variant(context | IN_DISPATCH))?;
        for (clause, variant) in [("nocontext", base.best_variant(context)), ("novariants", None)] {
            if let Some(condition) = operands(clause).next() {
                result = build.select(self.clause_value(condition)?, call_of(self, variant)?, result);
            }
        }
        statements.push(if is_assignment {
            build.set(self.expr(whole.child(0))?, result)
        } else {
            build.eval(result)
        });
        Ok(build.block(statements))
    }

    fn call_variant(
        &mut self,
        build: Builder<'t>,
        call: Stmt<'t>,
        base: Decl<'t>,
        variant: Option<Attr<'t>>,
        arguments: &[(Stmt<'t>, ExprId)],
        device_pointers: &[Stmt<'t>],
    ) -> Result<ExprId> {
        if variant.is_some_and(|variant| variant.appended_argument_count() > 0) {
            return Err(self.unsupported(call.location(), "'append_args'"));
        }
        let mut values: Vec<_> = arguments.iter().map(|&(_, value)| value).collect();
        for parameter in variant.map(Attr::device_pointer_parameters).unwrap_or_default() {
            let index = parameter.referenced().map_or(0, |parameter| parameter.parameter_index() as usize);
            let source = arguments[index].0.without_implicit_casts();
            if !device_pointers.iter().any(|pointer| pointer.without_implicit_casts().has_same_form(source)) {
                let types = &self.unit.types;
                let device = self.runtime_call(build, "omp_get_default_device", types.int(), &[]);
                values[index] = self.runtime_call(
                    build,
                    "omp_get_mapped_ptr",
                    types.void_pointer(),
                    &[values[index], device],
                );
            }
        }
        let callee = build.function(self.function_of(variant.and_then(variant_of).unwrap_or(base))?);
        self.call_with(build, call, callee, values)
    }

    fn runtime_call(
        &mut self,
        build: Builder<'t>,
        name: &str,
        result: TypeId,
        arguments: &[ExprId],
    ) -> ExprId {
        let ty = self
            .unit
            .types
            .function(result, arguments.iter().map(|&argument| build.type_of(argument)).collect());
        let symbol = SymbolInfo { name: name.into(), ..SymbolInfo::default() };
        build.call(
            self.unit.functions.push(Function { symbol, ty, body: None, attributes: Default::default() }),
            arguments,
        )
    }
}

fn variant_of(attribute: Attr) -> Option<Decl> {
    attribute.variant().without_implicit_casts().referenced()
}
