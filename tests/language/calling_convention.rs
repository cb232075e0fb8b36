//! Functions of random signatures are called both ways between ompcc's objects and GCC's.

use std::fmt::Write;

use fastrand::Rng;

use crate::common::Scratch;

const SCALARS: [&str; 24] = [
    "_Bool",
    "char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "int",
    "long",
    "Pointer",
    "__int128",
    "float",
    "float",
    "float",
    "double",
    "double",
    "long double",
    "__float128",
    "_Float16",
    "_Complex float",
    "_Complex double",
    "_Complex long double",
    "Vector8",
    "Vector16",
    "Vector32",
];

const PRELUDE: &str = "#include <stdarg.h>
int printf(const char *, ...);
void exit(int);
#define CHECK(condition) if (!(condition)) printf(\"%s: %s\\n\", __func__, #condition), exit(1)
typedef char *Pointer;
typedef short Vector8 __attribute__((vector_size(8)));
typedef float Vector16 __attribute__((vector_size(16)));
typedef double Vector32 __attribute__((vector_size(32)));
";

/// A type, with the path and type of each scalar that a value of it is checked by.
#[derive(Clone)]
struct Type {
    name: String,
    leaves: Vec<(String, &'static str)>,
    /// It holds a vector of 32 bytes. In a variadic call LLVM never puts one in a register, and GCC may crash.
    is_wide: bool,
}

fn scalar(random: &mut Rng) -> Type {
    let name = SCALARS[random.usize(..SCALARS.len())];
    let lanes = |count, ty| (0..count).map(|lane| (format!("[{lane}]"), ty)).collect();
    let leaves = match name {
        "Vector8" => lanes(4, "short"),
        "Vector16" => lanes(4, "float"),
        "Vector32" => lanes(4, "double"),
        _ => vec![(String::new(), name)],
    };
    Type { name: name.into(), leaves, is_wide: name == "Vector32" }
}

/// Adds a record's definition to `text`. Most are small enough for registers.
fn record(random: &mut Rng, earlier: &[Type], text: &mut String) -> Type {
    let is_union = random.usize(..5) == 0;
    let (mut members, mut leaves, mut is_wide) = (String::new(), Vec::new(), false);
    for index in 0..[0, 1, 1, 2, 2, 2, 3, 3, 4][random.usize(..9)] {
        let nests = !earlier.is_empty() && random.usize(..5) == 0;
        let ty = if nests { earlier[random.usize(..earlier.len())].clone() } else { scalar(random) };
        let within = |place: &str| {
            ty.leaves.iter().map(|(path, ty)| (format!("{place}{path}"), *ty)).collect::<Vec<_>>()
        };
        is_wide |= ty.is_wide;
        if is_union {
            leaves.clear();
        }
        match random.usize(..10) {
            0 => {
                let padding = ["", "", "int : 0;", "char : 3;"][random.usize(..4)];
                write!(members, "{padding} unsigned long m{index} : {};", random.usize(7..40)).unwrap();
                leaves.push((format!(".m{index}"), "char"));
            }
            1 | 2 => {
                let length = random.usize(1..4);
                write!(members, "{} m{index}[{length}];", ty.name).unwrap();
                leaves.extend((0..length).flat_map(|element| within(&format!(".m{index}[{element}]"))));
            }
            _ => {
                write!(members, "{} m{index};", ty.name).unwrap();
                leaves.extend(within(&format!(".m{index}")));
            }
        }
    }
    let attribute =
        ["__attribute__((packed))", "__attribute__((aligned(16)))"].get(random.usize(..16)).unwrap_or(&"");
    let (name, keyword) = (format!("Record{}", earlier.len()), if is_union { "union" } else { "struct" });
    writeln!(text, "typedef {keyword} {attribute} {{ {members} }} {name};").unwrap();
    Type { name, leaves, is_wide }
}

/// Statements that fill a variable, and statements that check it.
fn contents(random: &mut Rng, variable: &str, ty: &Type) -> (String, String) {
    let (mut fill, mut check) = (String::new(), String::new());
    for (path, ty) in ty.leaves.iter().take(12) {
        let number = random.i64(1..128);
        let value = match *ty {
            "short" | "int" | "long" | "__int128" => format!("({ty})-{number}"),
            complex if complex.starts_with("_Complex") => format!("({ty})({number} + 0.5i)"),
            _ => format!("({ty}){number}L"),
        };
        write!(fill, "{variable}{path} = {value}; ").unwrap();
        write!(check, "CHECK({variable}{path} == {value}); ").unwrap();
    }
    (fill, check)
}

/// A file of functions and a file that calls them.
fn program(seed: u64) -> [String; 2] {
    let (random, mut header, mut records) = (&mut Rng::with_seed(seed), PRELUDE.to_owned(), Vec::new());
    for _ in 0..60 {
        records.push(record(random, &records, &mut header));
    }
    let (mut callees, mut callers, mut main) = (header.clone(), header, String::new());
    for function in 0..80 {
        let pick = |random: &mut Rng| {
            if random.bool() { scalar(random) } else { records[random.usize(..records.len())].clone() }
        };
        let (result, count) = (pick(random), random.usize(1..16));
        let named = if random.usize(..3) == 0 { random.usize(1..=count) } else { count };
        let (mut parameters, mut arguments, mut callee, mut caller) =
            (Vec::new(), Vec::new(), String::new(), String::new());
        for index in 0..count {
            let ty =
                std::iter::repeat_with(|| pick(random)).find(|ty| named == count || !ty.is_wide).unwrap();
            let name = format!("a{index}");
            let (fill, check) = contents(random, &name, &ty);
            if index < named {
                parameters.push(format!("{} {name}", ty.name));
            } else {
                let promoted = match ty.name.as_str() {
                    "_Bool" | "char" | "unsigned char" | "short" | "unsigned short" => "int",
                    "float" => "double",
                    name => name,
                };
                write!(callee, "{} {name} = va_arg(list, {promoted}); ", ty.name).unwrap();
            }
            writeln!(callee, "{check}").unwrap();
            writeln!(caller, "{} {name}; {fill}", ty.name).unwrap();
            arguments.push(name);
        }
        if named < count {
            parameters.push("...".into());
            callee = format!("va_list list; va_start(list, a{});\n{callee}", named - 1);
        }
        let (ty, (fill, check)) = (&result.name, contents(random, "result", &result));
        let (head, call) = (
            format!("{ty} f{function}({})", parameters.join(", ")),
            format!("f{function}({})", arguments.join(", ")),
        );
        writeln!(callees, "{head} {{\n{callee}{ty} result; {fill}return result;\n}}").unwrap();
        writeln!(callers, "{head};\nvoid call{function}(void) {{\n{caller}{ty} result = {call}; {check}\n}}")
            .unwrap();
        write!(main, "call{function}(); ").unwrap();
    }
    [callees, format!("{callers}int main(void) {{ {main}}}\n")]
}

#[test]
fn calls_cross_between_compilers() {
    for seed in crate::seeds(0..2) {
        let [callees, callers] = program(seed);
        let scratch = Scratch::with(&[("callees.c", &callees), ("callers.c", &callers)]);
        let machine = if seed % 2 == 1 && is_x86_feature_detected!("avx") { "-mavx" } else { "" };
        let level = if seed % 4 == 1 { "-O1" } else { "-O0" };
        for (ours, theirs) in [("callees", "callers"), ("callers", "callees")] {
            let flags = format!("-w -Wno-psabi {machine} -DSEED={seed}");
            scratch.run(&format!(
                "gcc {flags} -c {theirs}.c; ompcc {flags} {level} {ours}.c {theirs}.o; ./a.out"
            ));
        }
    }
}
