//! Clang's nodes. Their methods are the lines of `accessors.cpp`.

use std::borrow::Cow;
use std::ffi::c_void;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU64;
use std::ptr::NonNull;

use super::Tree;

/// What an accessor gives back: a node, a number, or the start and length of a text or a list.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Answer {
    pub first: u64,
    pub second: u64,
}

impl Answer {
    /// # Safety
    /// The answer must be a text or a list of `T` that lives for `'a`.
    pub unsafe fn slice<'a, T>(self) -> &'a [T] {
        match self.second {
            0 => &[],
            // SAFETY: the caller's promise.
            length => unsafe { std::slice::from_raw_parts(self.first as *const T, length as usize) },
        }
    }
}

/// A position in Clang's encoding.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SourceLocation(pub(super) u32);

impl SourceLocation {
    /// False for what Clang made up.
    pub fn is_valid(self) -> bool {
        self.0 != 0
    }
}

macro_rules! nodes {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'t> {
            tree: &'t Tree,
            raw: NonZeroU64,
        }

        impl<'t> $name<'t> {
            pub(super) fn new(tree: &'t Tree, raw: u64) -> Option<Self> {
                Some(Self { tree, raw: NonZeroU64::new(raw)? })
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.raw == other.raw
            }
        }

        impl Eq for $name<'_> {}

        impl Hash for $name<'_> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.raw.hash(state);
            }
        }
    )*};
}

nodes! {
    /// A statement or an expression.
    Stmt,
    /// A declaration.
    Decl,
    /// A type, with its qualifiers and typedef names.
    Type,
    /// An attribute.
    Attr,
    /// An OpenMP clause.
    Clause,
    /// The value of a constant expression.
    Value
}

/// The Rust type of each kind of result, or its value from an answer.
macro_rules! result {
    (type Bool) => { bool };
    (type Number) => { u64 };
    (type Wide) => { i128 };
    (type Name) => { &'t str };
    (type Text) => { Cow<'t, str> };
    (type Bytes) => { &'t [u8] };
    (type Location) => { SourceLocation };
    (type MaybeStmt) => { Option<Stmt<'t>> };
    (type MaybeDecl) => { Option<Decl<'t>> };
    (type MaybeType) => { Option<Type<'t>> };
    (type MaybeAttr) => { Option<Attr<'t>> };
    (type MaybeValue) => { Option<Value<'t>> };
    (type $node:ident) => { $node<'t> };
    (Bool, $tree:expr, $answer:expr) => { $answer.first != 0 };
    (Number, $tree:expr, $answer:expr) => { $answer.first };
    (Wide, $tree:expr, $answer:expr) => { i128::from($answer.second) << 64 | i128::from($answer.first) };
    (Name, $tree:expr, $answer:expr) => { str::from_utf8(result!(Bytes, $tree, $answer)).expect("Clang's names are ASCII") };
    (Text, $tree:expr, $answer:expr) => { String::from_utf8_lossy(result!(Bytes, $tree, $answer)) };
    // SAFETY: the tree owns every text.
    (Bytes, $tree:expr, $answer:expr) => { unsafe { $answer.slice::<u8>() } };
    (Location, $tree:expr, $answer:expr) => { SourceLocation($answer.first as u32) };
    (MaybeStmt, $tree:expr, $answer:expr) => { Stmt::new($tree, $answer.first) };
    (MaybeDecl, $tree:expr, $answer:expr) => { Decl::new($tree, $answer.first) };
    (MaybeType, $tree:expr, $answer:expr) => { Type::new($tree, $answer.first) };
    (MaybeAttr, $tree:expr, $answer:expr) => { Attr::new($tree, $answer.first) };
    (MaybeValue, $tree:expr, $answer:expr) => { Value::new($tree, $answer.first) };
    ($node:ident, $tree:expr, $answer:expr) => { $node::new($tree, $answer.first).expect("the node has that part") };
}

macro_rules! ask {
    ($symbol:ident, $node:expr, $index:expr) => {{
        unsafe extern "C" {
            fn $symbol(tree: NonNull<c_void>, node: u64, index: u64) -> Answer;
        }
        // SAFETY: the node belongs to the tree, and the accessor checks its class.
        unsafe { $symbol($node.tree.raw, $node.raw.get(), $index) }
    }};
}

macro_rules! accessor {
    (GET, $receiver:ident, $name:ident, $symbol:ident, $result:ident) => {
        #[allow(clippy::needless_lifetimes, clippy::wrong_self_convention)]
        impl<'t> $receiver<'t> {
            pub fn $name(self) -> result!(type $result) {
                let answer = ask!($symbol, self, 0);
                result!($result, self.tree, answer)
            }
        }
    };
    (AT, $receiver:ident, $name:ident, $symbol:ident, $result:ident) => {
        #[allow(clippy::needless_lifetimes)]
        impl<'t> $receiver<'t> {
            pub fn $name(self, index: usize) -> result!(type $result) {
                let answer = ask!($symbol, self, index as u64);
                result!($result, self.tree, answer)
            }
        }
    };
    (LIST, $receiver:ident, $name:ident, $symbol:ident, $result:ident) => {
        impl<'t> $receiver<'t> {
            /// The nodes, without any that are null.
            pub fn $name(self) -> Vec<$result<'t>> {
                let answer = ask!($symbol, self, 0);
                // SAFETY: the list stays until the next one is asked for.
                unsafe { answer.slice::<u64>() }
                    .iter()
                    .filter_map(|&raw| $result::new(self.tree, raw))
                    .collect()
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/accessors.rs"));

impl Stmt<'_> {
    /// Whether two expressions are written the same.
    pub fn has_same_form(self, other: Self) -> bool {
        self.class() == other.class()
            && other.is_expr()
            && ask!(ompcc_Stmt_same_form, self, other.raw.get()).first != 0
    }
}

impl<'t> Decl<'t> {
    /// A target feature that this builtin or `always_inline` function needs and a calling function lacks.
    pub fn feature_missing_in(self, caller: Self) -> Option<Cow<'t, str>> {
        assert!(caller.kind() == "Function");
        let answer = ask!(ompcc_Decl_missing_feature, self, caller.raw.get());
        Some(result!(Text, self.tree, answer)).filter(|feature| !feature.is_empty())
    }

    /// The attribute of that kind, such as `Weak`.
    pub fn attribute(self, kind: &str) -> Option<Attr<'t>> {
        self.attributes().into_iter().find(|attribute| attribute.kind() == kind)
    }
}
