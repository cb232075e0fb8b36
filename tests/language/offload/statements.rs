//! Functions, sequential statements and expressions.

use fastrand::Rng;

use super::scope::{Access, Operator, Scope, Shape, Variable};

const PRELUDE: &str = "int printf(const char *, ...);
typedef unsigned long u64;
typedef struct { u64 low; short high; } Pair;
#pragma omp declare reduction(mix: u64, unsigned: omp_out += omp_in - 7) initializer(omp_priv = 7)
#pragma omp declare target
Pair scramble(Pair pair, u64 value);
#pragma omp end declare target
";

const SCRAMBLE: &str =
    "Pair scramble(Pair pair, u64 value) { return (Pair){pair.low * 31 + pair.high ^ value >> 3, value}; }\n";

const TYPES: [&str; 10] =
    ["u64", "u64", "u64", "unsigned", "unsigned", "int", "long", "short", "unsigned char", "double"];

pub struct Generator {
    pub random: Rng,
    pub text: String,
    /// Declarations for the top of the current function.
    pub hoisted: String,
    /// Declarations for before it.
    globals: String,
    names: usize,
    /// How many of the functions `helperN` and `orphanN` exist.
    pub helpers: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            text: String::new(),
            hoisted: String::new(),
            globals: String::new(),
            names: 0,
            helpers: 0,
        }
    }

    /// The main file, and a file of functions for the device.
    pub fn program(mut self) -> [String; 2] {
        let (mut helpers, mut main) =
            (format!("{PRELUDE}#pragma omp declare target\n{SCRAMBLE}"), PRELUDE.to_owned());
        for index in 0..2 {
            let x = Variable::scalar("x".into(), "u64", Access::Read);
            let scope = |cells| Scope {
                variables: vec![x.clone(), cells],
                depth: 2,
                in_teams: true,
                ..Scope::default()
            };
            let cells = |access| Variable {
                name: "cells".into(),
                shape: Shape::Pointer,
                length: 1,
                access,
                ..x.clone()
            };
            let heads = ["helper", "orphan"].map(|name| format!("void {name}{index}(u64 x, u64 *cells)"));
            helpers += &self.function(&heads[0], |this| this.block(scope(cells(Access::Write))));
            helpers += &self.function(&heads[1], |this| {
                this.loop_construct("for", &scope(cells(Access::Atomic(Operator("+")))), String::new())
            });
            main += &format!(
                "#pragma omp declare target\n{};\n{};\n#pragma omp end declare target\n",
                heads[0], heads[1]
            );
            self.helpers += 1;
        }
        let mut calls = String::new();
        for case in 0..8 {
            main += &self.function(&format!("u64 case{case}(void)"), Self::case);
            calls += &format!("  printf(\"case{case} %lu\\n\", case{case}());\n");
        }
        [format!("{main}int main(void) {{\n{calls}}}\n"), helpers + "#pragma omp end declare target\n"]
    }

    fn function(&mut self, head: &str, body: impl FnOnce(&mut Self)) -> String {
        body(self);
        let [globals, hoisted, text] =
            [&mut self.globals, &mut self.hoisted, &mut self.text].map(std::mem::take);
        format!("{globals}{head} {{\n{hoisted}{text}}}\n\n")
    }

    fn case(&mut self) {
        let mut scope = Scope::default();
        if self.one_in(3) {
            let (name, shape) = (self.name("global"), self.pick(&[Shape::Scalar, Shape::Array]));
            let (length, declarator) =
                if shape == Shape::Array { (50, "[50] = {4, 5}") } else { (1, " = 6") };
            self.globals +=
                &format!("static u64 {name}{declarator};\n#pragma omp declare target enter({name})\n");
            scope.variables.push(Variable {
                name,
                ty: "u64",
                shape,
                length,
                access: Access::Write,
                listable: true,
            });
        }
        (0..self.random.usize(3..7)).for_each(|_| self.declaration(&mut scope));
        if self.one_in(5) {
            self.construct(&scope)
        } else {
            self.offload(&scope)
        }
        self.line("u64 sum = 0;");
        for variable in &scope.variables {
            self.line(format!(
                "for (int i = 0; i < {}; i++) sum = sum * 33 + (u64){};",
                variable.length,
                variable.element("i", 0)
            ));
        }
        self.line("return sum;");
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

    /// An expression of type `u64`.
    pub fn value(&mut self, scope: &Scope) -> String {
        let (first, second) = (self.operand(scope), self.operand(scope));
        match self.random.usize(..10) {
            0 => format!("scramble((Pair){{{first}, 3}}, {second}).low"),
            1 => format!("({first} & 4 ? {second} : 11)"),
            2 | 3 => first,
            _ => format!("({first} * {} {} {second})", self.random.usize(1..99), self.pick(&["+", "-", "^"])),
        }
    }

    pub fn operand(&mut self, scope: &Scope) -> String {
        // The latest variables are the likeliest, as they tell iterations apart.
        let readable: Vec<_> = scope
            .variables
            .iter()
            .filter(|each| matches!(each.access, Access::Read | Access::Write))
            .collect();
        let number = self.random.usize(..1000);
        if readable.is_empty() || self.one_in(8) {
            return format!("{number}ul");
        }
        let variable = readable[self.random.usize(..readable.len()).max(self.random.usize(..readable.len()))];
        format!("(u64){}", variable.element(&number.to_string(), 0))
    }

    fn declaration(&mut self, scope: &mut Scope) {
        let (name, ty, value) = (self.name("v"), self.pick(&TYPES), self.value(scope));
        let shape = self.pick(&[
            Shape::Scalar,
            Shape::Scalar,
            Shape::Scalar,
            Shape::Array,
            Shape::Array,
            Shape::Pointer,
            Shape::Member,
        ]);
        let length = if shape == Shape::Scalar {
            1
        } else {
            self.random.usize(2..if scope.depth == 0 { 90 } else { 12 })
        };
        let mut variable = Variable {
            name: name.clone(),
            ty,
            shape,
            length,
            access: Access::Write,
            listable: shape != Shape::Member,
        };
        let declaration = match shape {
            Shape::Scalar => format!("{ty} {name} = {};", variable.converted(&value)),
            Shape::Array if !scope.is_plain && self.one_in(3) => {
                format!("int {name}_length = {length}; {ty} {name}[{name}_length];")
            }
            Shape::Array => format!("{ty} {name}[{length}];"),
            Shape::Pointer => format!("{ty} {name}_storage[{length} + 1], *{name} = {name}_storage + 1;"),
            Shape::Member => {
                variable.name += ".items";
                format!("struct {{ char tag; {ty} items[{length}]; }} {name};")
            }
        };
        self.line(declaration);
        if shape != Shape::Scalar {
            self.line(format!(
                "for (int i = 0; i < {length}; i++) {}[i] = {};",
                variable.name,
                variable.converted(&format!("{value} + i * 5"))
            ));
        }
        scope.variables.push(variable);
    }

    pub fn block(&mut self, scope: Scope) {
        self.line("{");
        self.statements(scope);
        self.line("}");
    }

    pub fn statements(&mut self, mut scope: Scope) {
        let outer = scope.variables.len();
        for _ in 0..self.random.usize(1..5) {
            match self.random.usize(..10) {
                0 | 1 => self.declaration(&mut scope),
                2..=4 if scope.depth < 3 && !scope.is_plain => self.construct(&scope),
                5 if scope.depth < 3 => {
                    let (value, index) = (self.value(&scope), self.name("s"));
                    let heads = [
                        format!("if ({value} % 3)"),
                        format!("for (int {index} = 0; {index} < 2; {index}++)"),
                    ];
                    let head = self.pick(&heads);
                    self.line(head);
                    self.block(scope.nested());
                }
                6 if self.helpers > 0 && !scope.is_plain && scope.depth < 3 => {
                    let Some(cell) =
                        self.variable(&scope, |each| each.access == Access::Write && each.ty == "u64")
                    else {
                        continue;
                    };
                    let (helper, value) = (self.random.usize(..self.helpers), self.value(&scope));
                    self.line(format!("helper{helper}({value}, &{});", cell.element("1", 0)));
                }
                _ => self.effect(&scope, None),
            }
        }
        // What the block computed must reach something outside it.
        let locals = Scope { variables: scope.variables.split_off(outer), ..Scope::default() };
        let result = format!("{} + {}", self.value(&locals), self.value(&scope));
        self.effect(&scope, Some(result));
    }

    /// Changes a variable in the way that its access allows.
    fn effect(&mut self, scope: &Scope, value: Option<String>) {
        let Some(variable) = self.variable(scope, |each| each.access != Access::Read) else { return };
        let (value, index) = (value.unwrap_or_else(|| self.value(scope)), self.operand(scope));
        let first = if let Access::Accumulate(_, first) = variable.access { first } else { 0 };
        let (place, converted) = (variable.element(&index, first), variable.converted(&value));
        let combined = |Operator(operator)| match operator {
            "min" => format!("if ({converted} < {place}) {{ {place} = {converted}; }}"),
            "max" => format!("if ({converted} > {place}) {{ {place} = {converted}; }}"),
            "*" => format!("{place} *= {converted} | 1;"),
            "mix" => format!("{place} += {converted};"),
            _ => format!("{place} {operator}= {converted};"),
        };
        self.line(match variable.access {
            Access::Accumulate(operator, _) => combined(operator),
            Access::Atomic(Operator(operator @ ("min" | "max"))) => {
                let (ty, test) = (variable.ty, if operator == "min" { '<' } else { '>' });
                format!("{{ {ty} e = {converted};\n#pragma omp atomic compare\nif (e {test} {place}) {{ {place} = e; }} }}")
            }
            Access::Atomic(operator) => format!("#pragma omp atomic\n{}", combined(operator)),
            Access::Critical(operator) => format!("#pragma omp critical\n{}", combined(operator)),
            _ => format!("{place} = {};", variable.converted(&format!("(u64){place} * 3 + {value}"))),
        });
    }
}
