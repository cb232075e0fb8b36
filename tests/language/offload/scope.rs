//! Variables, and what the code being generated may do with each.

/// A commutative and associative way to combine values.
#[derive(Clone, Copy, PartialEq)]
pub struct Operator(pub &'static str);

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Nothing is changing it.
    Read,
    /// Nothing else is using it.
    Write,
    /// It is a reduction's private copy, from this element on.
    Accumulate(Operator, usize),
    /// Others are updating it too, with `atomic`.
    Atomic(Operator),
    /// Others are updating it too, in `critical` regions.
    Critical(Operator),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Scalar,
    Array,
    Pointer,
    /// An array in a struct.
    Member,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: &'static str,
    pub shape: Shape,
    /// 1 for a scalar.
    pub length: usize,
    pub access: Access,
    /// Whether a data-sharing clause may name it here.
    pub listable: bool,
}

impl Variable {
    pub fn scalar(name: String, ty: &'static str, access: Access) -> Self {
        Self { name, ty, shape: Shape::Scalar, length: 1, access, listable: false }
    }

    /// The scalar, or an element from `first` on.
    pub fn element(&self, index: &str, first: usize) -> String {
        match self.shape {
            Shape::Scalar => self.name.clone(),
            _ => format!("{}[{first} + ({index}) % {}]", self.name, self.length - first),
        }
    }

    /// As a list item.
    pub fn item(&self, first: usize) -> String {
        match self.shape {
            Shape::Scalar => self.name.clone(),
            Shape::Array if first == 0 && self.length.is_multiple_of(2) => self.name.clone(),
            _ => format!("{}[{first}:{}]", self.name, self.length - first),
        }
    }

    /// A value in its type. Reals hold small whole numbers, so their sums are exact.
    pub fn converted(&self, value: &str) -> String {
        if self.ty == "double" {
            format!("(double)(({value}) & 1023)")
        } else {
            format!("({})({value})", self.ty)
        }
    }

    /// The reductions that cannot overflow.
    pub fn operators(&self) -> &'static [&'static str] {
        match self.ty {
            "double" => &["+", "min", "max"],
            "int" | "long" => &["^", "|", "&", "min", "max"],
            "u64" | "unsigned" => &["+", "+", "*", "^", "min", "max", "mix"],
            _ => &["+", "^", "|", "&", "min", "max"],
        }
    }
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
        scope.variables.retain(|each| !matches!(each.access, Access::Accumulate(..)));
        scope
    }

    pub fn nested(&self) -> Self {
        Self { depth: self.depth + 1, ..self.clone() }
    }
}
