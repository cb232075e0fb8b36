//! The choice of a `declare variant` where Clang does not make it: in device code and under `dispatch`.

use super::context::{CONSTRUCTS, constructs};
use crate::cir::{Builder, ExprId, Function, FunctionAttributes, StmtId, Symbol, SymbolInfo, TypeId};
use crate::device::Side;
use crate::diagnostics::Result;
use crate::frontend::clang::{self, Attr, Decl, Stmt};
use crate::frontend::import::Importer;

/// The most that `best_variant` can be told of.
const MOST_CONSTRUCTS: usize = 21;

impl<'t> Importer<'t> {
    /// Whether ompcc chooses the variant of this call. Clang would forget that device code is in a target region.
    pub fn chooses_variant(&self, call: Stmt<'t>) -> bool {
        *self.side != Side::Host && call.direct_callee().is_some_and(Decl::has_variants)
    }

    /// The function that a call of `base` goes to here.
    pub fn variant_for_side(&mut self, call: Stmt<'t>, base: Decl<'t>) -> Result<Decl<'t>> {
        let variant = self.best_variant(call, base, None)?.and_then(variant_of);
        // A variant may call its base function.
        let caller = self.function.id.map(Symbol::Function);
        let is_caller =
            |variant: &Decl| caller.is_some() && self.symbols.get(&variant.canonical()).copied() == caller;
        Ok(variant.filter(|variant| !is_caller(variant)).unwrap_or(base))
    }

    fn best_variant(
        &mut self,
        call: Stmt<'t>,
        base: Decl<'t>,
        innermost: Option<&str>,
    ) -> Result<Option<Attr<'t>>> {
        let around =
            constructs(self.openmp.directives.iter().copied().chain(innermost), *self.side != Side::Host);
        if around.len() > MOST_CONSTRUCTS {
            let what = format!("choosing a variant inside more than {MOST_CONSTRUCTS} constructs");
            return Err(self.unsupported(call.location(), what));
        }
        let digits = around.iter().rev().filter_map(|name| CONSTRUCTS.iter().position(|each| each == name));
        Ok(base.best_variant(digits.fold(0, |number, digit| number * 8 + digit + 1)))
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
        let dispatched = self.best_variant(call, base, Some("dispatch"))?;
        let call_of = |this: &mut Self, variant| {
            this.call_variant(build, call, base, variant, &arguments, &device_pointers)
        };
        let mut result = call_of(self, dispatched)?;
        for (clause, variant) in [("nocontext", self.best_variant(call, base, None)?), ("novariants", None)] {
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
                let mapped = self.runtime_call(
                    build,
                    "omp_get_mapped_ptr",
                    types.void_pointer(),
                    &[values[index], device],
                );
                // libomptarget would complain of a null pointer.
                values[index] = build.select(values[index], mapped, build.null());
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
        let attributes = FunctionAttributes { openmp_routine: true, ..Default::default() };
        build.call(self.unit.functions.push(Function { symbol, ty, body: None, attributes }), arguments)
    }
}

fn variant_of(attribute: Attr) -> Option<Decl> {
    attribute.variant().without_implicit_casts().referenced()
}
