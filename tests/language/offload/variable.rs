//! Variables: their types and shapes, and how C and OpenMP spell each.

use super::scope::Access;

pub const TYPES: [&str; 18] = [
    "u64",
    "u64",
    "u64",
    "u64",
    "unsigned",
    "unsigned",
    "int",
    "long",
    "short",
    "unsigned char",
    "signed char",
    "_Bool",
    "unsigned __int128",
    "float",
    "double",
    "double",
    "double _Complex",
    "Total",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Scalar,
    Array,
    /// An array of rows of this length.
    Matrix(usize),
    Pointer,
    /// An array in a struct.
    Member,
    /// A pointer in a struct.
    PointerMember,
    /// The same, in a struct that has a default mapper.
    Mapped,
}

#[derive(Clone)]
pub struct Variable {
    /// The scalar, array or pointer, such as `v1` or `v2->items`.
    pub name: String,
    pub ty: &'static str,
    pub shape: Shape,
    /// The elements that may be used here. A scalar has `0..1`.
    pub elements: std::ops::Range<usize>,
    pub access: Access,
    /// Whether a data-sharing clause may name it here.
    pub listable: bool,
}

impl Variable {
    pub fn scalar(name: String, ty: &'static str, access: Access) -> Self {
        Self { name, ty, shape: Shape::Scalar, elements: 0..1, access, listable: false }
    }

    pub fn is_scalar(&self) -> bool {
        self.shape == Shape::Scalar
    }

    pub fn is_global(&self) -> bool {
        self.name.starts_with("global")
    }

    /// The place of one of the elements. A struct's is that of its `value`.
    pub fn element(&self, index: &str) -> String {
        let index = format!("{} + ({index}) % {}", self.elements.start, self.elements.len());
        let subscripts = match self.shape {
            Shape::Scalar => String::new(),
            Shape::Matrix(columns) => format!("[({index}) / {columns}][({index}) % {columns}]"),
            _ => format!("[{index}]"),
        };
        format!("{}{subscripts}{}", self.name, if self.ty == "Total" { ".value" } else { "" })
    }

    /// One element, as a variable of its own.
    pub fn owned_element(&self, index: &str) -> Self {
        Self::scalar(self.element(index), if self.ty == "Total" { "u64" } else { self.ty }, Access::Write)
    }

    /// Gives up the first element or row, so that its sections no longer start at 0.
    pub fn drop_first(&mut self) {
        let step = if let Shape::Matrix(columns) = self.shape { columns } else { 1 };
        if self.elements.len() > step && self.shape != Shape::Mapped {
            self.elements.start += step;
        }
    }

    /// As a list item.
    pub fn item(&self) -> String {
        let (name, first, length) = (&self.name, self.elements.start, self.elements.len());
        match self.shape {
            Shape::Scalar => name.clone(),
            Shape::Array | Shape::Matrix(_) if first == 0 && length.is_multiple_of(2) => name.clone(),
            Shape::Mapped => name.trim_end_matches(".items").to_owned(),
            Shape::Matrix(columns) => {
                format!("{name}[{}:{}][0:{columns}]", first / columns, length / columns)
            }
            _ => format!("{name}[{first}:{length}]"),
        }
    }

    /// A value in its type. Reals hold small whole numbers, so their sums are exact.
    pub fn converted(&self, value: &str) -> String {
        match self.ty {
            "float" => format!("(float)(({value}) & 3)"),
            "double" | "double _Complex" => format!("(double)(({value}) & 1023)"),
            "_Bool" => format!("(_Bool)(({value}) & 4)"),
            "Total" => format!("(u64)({value})"),
            ty => format!("({ty})({value})"),
        }
    }

    /// The reductions that cannot overflow.
    pub fn operators(&self) -> &'static [&'static str] {
        match self.ty {
            "float" | "double" => &["+", "min", "max"],
            "double _Complex" => &["+"],
            "Total" => &["merge"],
            "_Bool" => &["&&", "||", "|", "max"],
            "int" | "long" => &["^", "|", "&", "min", "max"],
            "u64" | "unsigned" => &["+", "+", "-", "*", "^", "min", "max", "mix"],
            _ => &["+", "^", "|", "&", "min", "max"],
        }
    }

    /// The clause for a variable that accumulates, or nothing.
    pub fn reduction(&self, clause: &str) -> String {
        match self.access {
            Access::Accumulate(operator) => format!(" {clause}({operator}: {})", self.item()),
            _ => String::new(),
        }
    }
}
