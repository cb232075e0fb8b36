//! The directives that come down to a call or two: `dispatch`, `interop` and `error`.

use super::lower::Lowering;
use super::runtime::Routine;
use crate::cir::{Builder, Directive, Flag, Rewriter, Setting, StmtId, StmtKind};
use crate::diagnostics::Result;

impl<'u> Lowering<'u> {
    /// The front end has chosen the variant; what is left is the wait and the device.
    pub fn dispatch(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let mut statements = self.wait_for_clauses(build, directive)?;
        if let Some(device) = self.optional(directive.setting(Setting::Device))? {
            let outer =
                build.once(&mut statements, "default_device", self.call(build, Routine::DefaultDevice, &[]));
            statements.push(self.run(build, Routine::SetDefaultDevice, &[device]));
            statements.push(build.stmt(StmtKind::Defer(self.run(
                build,
                Routine::SetDefaultDevice,
                &[outer],
            ))));
        }
        statements.push(self.body(directive)?);
        Ok(build.block(statements))
    }

    /// No device has a foreign runtime to offer, so each object is `omp_interop_none`, as the specification allows.
    pub fn interop(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let mut statements = self.wait_for_clauses(build, directive)?;
        statements
            .extend(self.optional(directive.setting(Setting::Device))?.map(|device| build.eval(device)));
        for object in [Setting::InitTarget, Setting::InitTargetSync, Setting::Destroy]
            .into_iter()
            .flat_map(|each| directive.settings(each))
        {
            statements.push(build.set(self.expr(object)?, build.null()));
        }
        Ok(build.block(statements))
    }

    pub fn error(&mut self, build: Builder<'u>, directive: &Directive) -> Result<StmtId> {
        let message = self.optional(directive.setting(Setting::Message))?.unwrap_or(build.null());
        let severity = build.int(if directive.has(Flag::Fatal) { 2 } else { 1 });
        Ok(self.run(build, Routine::Error, &[self.location(build), severity, message]))
    }
}
