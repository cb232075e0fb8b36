//! Generated code can be very long or very deep. It compiles, or is refused with a reason.

use crate::common::Scratch;

fn repeated(count: usize, each: impl Fn(usize) -> String) -> String {
    (0..count).map(each).collect()
}

/// A program that exits with 0 if the body, given `x = 4321`, returns `expected`.
fn program(body: &str, expected: usize) -> Scratch {
    let text = format!("int f(int x) {{\n{body}\n}}\nint main(void) {{ return f(4321) != {expected}; }}\n");
    Scratch::with(&[("program.c", &text)])
}

#[test]
fn long_chains_compile() {
    let cases = [
        (format!("return 0{};", " + x".repeat(20_000)), 4321 * 20_000),
        (format!("return x{};", " && x".repeat(20_000)), 1),
        (repeated(5_000, |n| format!("if (x == {n}) return {}; else ", n * 2)) + "return 0;", 8642),
        (format!("return {} 0;", repeated(5_000, |n| format!("x == {n} ? x + {n} : "))), 8642),
        (
            format!("switch (x) {{ {} }} return 0;", repeated(20_000, |n| format!("case {n}: return {n};"))),
            4321,
        ),
        (
            format!(
                "static int table[] = {{ {} }}; return table[x];",
                repeated(100_000, |n| format!("{},", n * 3))
            ),
            12963,
        ),
    ];
    for (body, expected) in cases {
        program(&body, expected).run("ompcc -w program.c; ./a.out");
    }
}

#[test]
fn deeper_nesting_is_refused() {
    for body in
        [format!("return x{};", " + x".repeat(100_000)), format!("return {}x;", "- ".repeat(1_000_000))]
    {
        let message = program(&body, 0).refuse("ompcc -w program.c", "nested too deeply");
        assert!(message.starts_with("program.c:2:"));
    }
}
