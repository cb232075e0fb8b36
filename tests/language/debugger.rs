//! gdb finds lines, variables and types.

use crate::common::Scratch;

/// Runs to the line marked `// stop`, gives the commands, and checks that the output has each answer.
fn check(source: &str, session: &[(&str, &str)]) {
    let line = source.lines().position(|line| line.ends_with("// stop")).expect("a marked line") + 1;
    let commands: String = session.iter().map(|(command, _)| format!("{command}\n")).collect();
    let script = format!("set breakpoint pending on\nbreak program.c:{line}\nrun\n{commands}");
    let scratch = Scratch::with(&[("program.c", source), ("script", &script)]);
    let output = scratch.run("ompcc -g program.c; gdb -nx -batch -x script ./a.out");
    for (command, answer) in session {
        assert!(output.contains(answer), "`{command}` did not say `{answer}`:\n{output}");
    }
}

#[test]
fn inside_a_target_region() {
    let source = r#"
int main(void) {
  int scale = 7, values[4] = {1, 2, 3, 4}, sum = 0;
#pragma omp target teams distribute parallel for num_teams(1) num_threads(1) reduction(+: sum)
  for (int i = 2; i < 4; i++) {
    int term = values[i] * scale;
    sum += term; // stop
  }
  return sum != 49;
}
"#;
    check(
        source,
        &[
            ("print scale", "$1 = 7"),
            ("print values", "$2 = {1, 2, 3, 4}"),
            ("print i", "$3 = 2"),
            ("print term", "$4 = 21"),
        ],
    );
}

#[test]
fn variables_and_types() {
    let source = r#"
enum Colour { RED, GREEN = 5 };
struct Node { struct Node *next; int low : 3; union { float real; char bytes[4]; }; enum Colour colour; };
struct Large { long values[4]; };
static const char *greeting = "hello";
int visit(struct Large large, int n, _Complex double z) {
  static unsigned calls = 7;
  int grid[2][n], shadowed = 1;
  for (int i = 0; i < 2 * n; i++) grid[i / n][i % n] = i;
  struct Node node = {&node, -2, {1.5f}, GREEN};
  {
    long double shadowed = 2.25;
    return calls + *greeting; // stop
  }
}
int main(void) {
  visit((struct Large){{1, 2, 3, 4}}, 3, 1 + 2.0i);
}
"#;
    check(
        source,
        &[
            ("print large", "{values = {1, 2, 3, 4}}"),
            ("print grid", "{{0, 1, 2}, {3, 4, 5}}"),
            ("print *node.next->next", "low = -2, {real = 1.5,"),
            ("print node.colour", "= GREEN"),
            ("print shadowed", "= 2.25"),
            ("print z", "= 1 + 2i"),
            ("print calls", "= 7"),
            ("print greeting", "\"hello\""),
            ("whatis visit", "int (struct Large, int, complex double)"),
            ("backtrace", "in main () at program.c:17"),
        ],
    );
}
