//! GNU inline assembly.

use super::clang::Stmt;
use super::import::Importer;
use crate::cir::{Asm, AsmOperand};
use crate::diagnostics::Result;

impl<'t> Importer<'t> {
    pub fn assembly(&mut self, stmt: Stmt<'t>) -> Result<Asm> {
        let output_count = stmt.asm_outputs().len();
        let (mut outputs, mut inputs) = (Vec::new(), Vec::new());
        for (index, output) in stmt.asm_outputs().into_iter().enumerate() {
            let constraint = with_register(stmt.asm_output_constraint(index).into_owned(), output);
            outputs.push(AsmOperand { constraint, expr: self.expr(output)? });
        }
        for (index, input) in stmt.asm_inputs().into_iter().enumerate() {
            let written = stmt.asm_input_constraint(index).into_owned();
            let numbered = (0..output_count).fold(written, |text, output| {
                text.replace(&format!("[{}]", stmt.asm_output_name(output)), &output.to_string())
            });
            let is_immediate = !input.is_lvalue() && input.folded().is_some_and(|value| value.is_int());
            let expr = if is_immediate { self.constant(input)? } else { self.expr(input)? };
            inputs.push(AsmOperand { constraint: with_register(numbered, input), expr });
        }
        Ok(Asm {
            template: stmt.asm_template().into_owned(),
            outputs,
            inputs,
            clobbers: (0..stmt.asm_clobber_count())
                .map(|index| stmt.asm_clobber(index as usize).into_owned())
                .collect(),
            labels: stmt.asm_labels().into_iter().map(|label| self.label(label.address_label())).collect(),
            volatile: stmt.asm_is_volatile(),
        })
    }
}

/// The constraint, naming a register if the operand is a variable that is tied to one.
fn with_register(constraint: String, operand: Stmt) -> String {
    let variable = operand.without_implicit_casts().referenced().filter(|variable| variable.is_register());
    match variable.and_then(|variable| variable.attribute("AsmLabel")) {
        Some(label) => {
            let modifiers: String = constraint.chars().filter(|each| "=+&".contains(*each)).collect();
            format!("{modifiers}{{{}}}", label.asm_label().trim_start_matches('%'))
        }
        None => constraint,
    }
}
