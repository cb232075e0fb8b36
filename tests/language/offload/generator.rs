//! A whole program: its two files, its functions and its globals.

use fastrand::Rng;

use super::scope::{Access, Scope};
use super::variable::{Shape, Variable};

const CASES: usize = 3;

const PRELUDE: &str = "int printf(const char *, ...);
#ifdef _OPENMP
int omp_get_thread_num(void), omp_get_num_threads(void), omp_get_team_num(void), omp_get_num_teams(void);
#else
#define omp_get_thread_num() 0
#define omp_get_num_threads() 1
#define omp_get_team_num() 0
#define omp_get_num_teams() 1
#endif
typedef unsigned long u64;
typedef struct { u64 low; short high; } Pair;
typedef struct { char merges; u64 value; int spare; } Total;
typedef struct { int length; u64 *items; } Vector;
#pragma omp declare mapper(Vector each) map(each, each.items[0:each.length])
#pragma omp declare reduction(mix: u64, unsigned: omp_out += omp_in - 7) initializer(omp_priv = 7)
#pragma omp declare reduction(merge: Total: omp_out.value += omp_in.value, omp_out.merges++)
#pragma omp declare target
extern char line[300];
Pair scramble(Pair pair, u64 value);
u64 flip(u64 x);
void helper(u64 x, u64 *cells);
void orphan(u64 x, u64 *cells);
#pragma omp end declare target
static const short primes[] = {2, 3, 5, 7, 11};
static u64 digits(u64 x) { return x < 4 ? x : digits(x / 4) * 3 + 1; }
";

const LIBRARY: &str = "char line[300];
Pair scramble(Pair pair, u64 value) { return (Pair){pair.low * 31 + pair.high ^ value >> 3, value}; }
u64 flip(u64 x) { return ~x; }
";

pub struct Generator {
    pub random: Rng,
    text: String,
    /// Declarations for the top of the current function.
    pub hoisted: String,
    /// Declarations for before it.
    globals: String,
    /// Definitions for the other file.
    external: String,
    names: usize,
    /// Whether `helper` and `orphan` may be called.
    pub has_helpers: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let [text, hoisted, globals, external] = Default::default();
        Self { random: Rng::with_seed(seed), text, hoisted, globals, external, names: 0, has_helpers: false }
    }

    /// The main file, and a file of functions for the device.
    pub fn program(mut self) -> [String; 2] {
        let scope = |access| {
            let x = Variable::scalar("x".into(), "u64", Access::Read);
            let cells = Variable { name: "cells".into(), shape: Shape::Pointer, access, ..x.clone() };
            Scope { variables: vec![x, cells], depth: 2, in_teams: true, ..Scope::default() }
        };
        let helper = self.function("void helper(u64 x, u64 *cells)", |this| this.block(scope(Access::Write)));
        let orphan = self.function("void orphan(u64 x, u64 *cells)", |this| {
            this.loop_construct("for", &scope(Access::Atomic("+")), String::new())
        });
        self.has_helpers = true;
        let (mut cases, mut calls) = (String::new(), String::new());
        for case in 0..CASES {
            cases += &self.function(&format!("u64 case{case}(void)"), Self::case);
            calls += &format!("  printf(\"case{case} %lu\\n\", case{case}());\n");
        }
        [
            format!("{PRELUDE}{cases}int main(void) {{\n{calls}}}\n"),
            format!("{PRELUDE}{LIBRARY}{}{helper}{orphan}", self.external),
        ]
    }

    fn function(&mut self, head: &str, body: impl FnOnce(&mut Self)) -> String {
        body(self);
        let [globals, hoisted, text] =
            [&mut self.globals, &mut self.hoisted, &mut self.text].map(std::mem::take);
        format!("{globals}{head} {{\n{hoisted}{text}}}\n\n")
    }

    /// A function that makes some variables, works on them, and returns their hash.
    fn case(&mut self) {
        let mut scope = Scope::default();
        if self.one_in(3) {
            scope.variables.push(self.global());
        }
        (0..self.random.usize(3..7)).for_each(|_| self.declaration(&mut scope));
        match self.random.usize(..12) {
            0 => self.construct(&scope),
            1 => self.teams("teams", &scope, String::new()),
            2 => {
                let head = self.pick(&["parallel num_threads(2)\n#pragma omp single", "parallel masked"]);
                self.line(format!("#pragma omp {head}\n{{"));
                self.offload(&scope);
                self.line("}");
            }
            _ => self.offload(&scope),
        }
        self.line("u64 sum = 0;");
        for variable in &scope.variables {
            let (length, element) = (variable.elements.len(), variable.element("i"));
            self.line(format!("for (int i = 0; i < {length}; i++) sum = sum * 33 + (u64){element};"));
        }
        self.line("return sum;");
    }

    fn global(&mut self) -> Variable {
        let (name, shape) = (self.name("global"), self.pick(&[Shape::Scalar, Shape::Array]));
        let (length, bounds, value) =
            if shape == Shape::Array { (50, "[50]", "{4, 5}") } else { (1, "", "6") };
        let directive =
            format!("#pragma omp declare target {}({name})\n", self.pick(&["enter", "to", "link"]));
        let definition = format!("u64 {name}{bounds} = {value};\n{directive}");
        if self.random.bool() {
            self.globals += &format!("static {definition}");
        } else {
            self.globals += &format!("extern u64 {name}{bounds};\n{directive}");
            self.external += &definition;
        }
        Variable { name, ty: "u64", shape, elements: 0..length, access: Access::Write, listable: true }
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text.push('\n');
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.random.usize(..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    pub fn variable(&mut self, scope: &Scope, wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        self.random.choice(scope.variables.iter().filter(|each| wanted(each)).collect::<Vec<_>>()).cloned()
    }
}
