//! What the code being generated may do with each variable.

use super::variable::Variable;

/// A commutative and associative way to combine values.
pub type Operator = &'static str;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Nothing is changing it.
    Read,
    /// Nothing else is using it.
    Write,
    /// It is a reduction's private copy.
    Accumulate(Operator),
    /// Others are updating it too, with `atomic`.
    Atomic(Operator),
    /// Others are updating it too, in `critical` regions.
    Critical(Operator),
}

/// A place in the program that one thread at a time runs.
#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    /// How many constructs and loops enclose it.
    pub depth: usize,
    pub in_teams: bool,
    /// In a `simd` or a `loop` construct, where no directive may be.
    pub is_plain: bool,
}

impl Scope {
    /// For a construct that cannot go on with an enclosing one's private copies.
    pub fn without_reductions(&self) -> Self {
        let mut scope = self.clone();
        scope.variables.retain(|each| !matches!(each.access, Access::Accumulate(_)));
        scope
    }

    /// For an expression that several threads may evaluate at different times.
    pub fn only_reading(&self) -> Self {
        let mut scope = self.clone();
        scope.variables.retain(|each| each.access == Access::Read);
        scope
    }

    pub fn nested(&self) -> Self {
        Self { depth: self.depth + 1, ..self.clone() }
    }

    /// The clauses with which an inner construct goes on with the private copies.
    pub fn reductions(&self) -> String {
        self.variables.iter().map(|each| each.reduction("reduction")).collect()
    }
}
