//! Declarations, sequential statements and expressions.

use super::generator::Generator;
use super::scope::{Access, Operator, Scope};
use super::variable::{Shape, TYPES, Variable};

impl Generator {
    /// An expression of type `u64`.
    pub fn value(&mut self, scope: &Scope) -> String {
        let (first, second) = (self.operand(scope), self.operand(scope));
        match self.random.usize(..32) {
            0 | 1 => format!("scramble((Pair){{{first}, 3}}, {second}).low"),
            2 | 3 => format!("({first} & 4 ? {second} : 11)"),
            4 => format!("({first} & 2 ? flip : digits)({second} & 63)"),
            5 => format!("({{ u64 twice = {first} * 2; twice + {second}; }})"),
            6 => format!("((u64[]){{{first}, 9, 4}})[{second} % 3]"),
            7 => format!("(primes[{first} % 5] + {second})"),
            8..=13 => first,
            _ => format!("({first} * {} {} {second})", self.random.usize(1..99), self.pick(&["+", "-", "^"])),
        }
    }

    pub fn operand(&mut self, scope: &Scope) -> String {
        let is_readable = |each: &&Variable| matches!(each.access, Access::Read | Access::Write);
        let readable: Vec<_> = scope.variables.iter().filter(is_readable).collect();
        let number = self.random.usize(..1000);
        if readable.is_empty() || self.one_in(8) {
            return format!("{number}ul");
        }
        // The latest variables are the likeliest, as they tell iterations apart.
        let variable = readable[self.random.usize(..readable.len()).max(self.random.usize(..readable.len()))];
        format!("(u64){}", variable.element(&number.to_string()))
    }

    /// A constant that the compiler may have to work out when the program runs.
    pub fn disguised(&mut self, scope: &Scope, number: usize) -> String {
        if self.one_in(3) {
            format!("({number} + (int)({} % 1))", self.operand(scope))
        } else {
            number.to_string()
        }
    }

    pub fn declaration(&mut self, scope: &mut Scope) {
        use Shape::*;
        let (mut name, value) = (self.name("v"), self.value(scope));
        let columns = self.random.usize(2..5);
        let shapes = [
            Scalar,
            Scalar,
            Scalar,
            Scalar,
            Array,
            Array,
            Matrix(columns),
            Pointer,
            Member,
            PointerMember,
            Mapped,
        ];
        let (shape, most) = (self.pick(&shapes), if scope.depth == 0 { 90 } else { 12 });
        let ty = if shape == Mapped { "u64" } else { self.pick(&TYPES) };
        let length = match shape {
            Scalar => 1,
            Matrix(_) => self.random.usize(2..most).next_multiple_of(columns),
            _ => self.random.usize(2..most),
        };
        let storage = format!("{ty} {name}_storage[{length} + 1];");
        let (declaration, member) = match shape {
            Scalar if self.one_in(6) => (format!("struct {{ int tag; {ty} item; }} {name};"), ".item"),
            Scalar => (format!("{ty} {name};"), ""),
            Array if !scope.is_plain && self.one_in(3) => {
                (format!("int {name}_length = {length}; {ty} {name}[{name}_length];"), "")
            }
            Array => (format!("{ty} {name}[{length}];"), ""),
            Matrix(_) if !scope.is_plain && self.one_in(3) => {
                (format!("int {name}_row = {columns}; {ty} {name}[{}][{name}_row];", length / columns), "")
            }
            Matrix(_) => (format!("{ty} {name}[{}][{columns}];", length / columns), ""),
            Pointer => (format!("{storage} {ty} *{name} = {name}_storage + 1;"), ""),
            Member if self.random.bool() => {
                let record = format!("struct {{ char tag; {ty} items[{length}]; }}");
                (format!("{record} {name}_storage, *{name} = &{name}_storage;"), "->items")
            }
            Member => (format!("struct {{ char tag; {ty} items[{length}]; }} {name};"), ".items"),
            PointerMember => (
                format!("{storage} struct {{ char tag; {ty} *items; }} {name} = {{0, {name}_storage + 1}};"),
                ".items",
            ),
            Mapped => (format!("{storage} Vector {name} = {{{length}, {name}_storage}};"), ".items"),
        };
        name += member;
        let listable = member.is_empty();
        let variable = Variable { name, ty, shape, elements: 0..length, access: Access::Write, listable };
        self.line(declaration);
        self.fill(&variable, &value);
        scope.variables.push(variable);
    }

    /// Sets every element.
    pub fn fill(&mut self, variable: &Variable, value: &str) {
        if variable.is_scalar() {
            return self.line(format!("{} = {};", variable.element("0"), variable.converted(value)));
        }
        let (element, value) = (variable.element("i"), variable.converted(&format!("{value} + i * 5")));
        self.line(format!("for (int i = 0; i < {}; i++) {element} = {value};", variable.elements.len()));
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
                5 if scope.depth < 3 => self.control_flow(&scope),
                6 if !scope.is_plain && scope.depth < 3 => {
                    let value = self.value(&scope);
                    self.call("helper", &value, &scope);
                }
                _ => self.effect(&scope, None),
            }
        }
        // What the block computed must reach something outside it.
        let locals = Scope { variables: scope.variables.split_off(outer), ..Scope::default() };
        let result = format!("{} + {}", self.value(&locals), self.value(&scope));
        self.effect(&scope, Some(result));
    }

    /// Calls a function of the other file, if there is a variable for it to change.
    pub fn call(&mut self, function: &str, value: &str, scope: &Scope) {
        let cell = self.variable(scope, |each| each.access == Access::Write && each.ty == "u64");
        if let Some(cell) = cell.filter(|_| self.has_helpers) {
            self.line(format!("{function}({value}, &{});", cell.element("1")));
        }
    }

    fn control_flow(&mut self, scope: &Scope) {
        let (value, name, jump) = (self.value(scope), self.name("s"), self.pick(&["break", "continue"]));
        let (before, after) = self.pick(&[
            (format!("if ({value} % 3)"), String::new()),
            (format!("for (int {name} = 0; {name} < 2; {name}++)"), String::new()),
            (format!("for (int {name} = 0; {name}++ < 2;) {{"), format!("if ({value} & 1) {jump};\n}}")),
            (format!("{{ int {name} = 0;\ndo {{"), format!("}} while (++{name} < 2 && {value} % 4); }}")),
            (format!("if ({value} % 3 == 0) goto {name};"), format!("{name}:;")),
            (format!("switch ({value} % 3) {{\ncase 0: break;\ndefault:"), "case 1:;\n}".to_owned()),
        ]);
        self.line(format!("{{\n{before}"));
        self.block(scope.nested());
        self.line(format!("{after}\n}}"));
    }

    /// Changes a variable in the way that its access allows.
    fn effect(&mut self, scope: &Scope, value: Option<String>) {
        let Some(variable) = self.variable(scope, |each| each.access != Access::Read) else { return };
        let (value, index) = (value.unwrap_or_else(|| self.value(scope)), self.operand(scope));
        let (place, converted) = (variable.element(&index), variable.converted(&value));
        let statement = match variable.access {
            Access::Accumulate(operator) => self.combination(operator, &place, &converted),
            Access::Atomic(operator @ ("min" | "max")) => {
                let (ty, test) = (variable.ty, if operator == "min" { '<' } else { '>' });
                format!(
                    "{{ {ty} e = {converted};\n#pragma omp atomic compare\nif (e {test} {place}) {{ {place} = e; }} }}"
                )
            }
            Access::Atomic(operator) if self.one_in(4) => {
                let update = self.combination(operator, &place, &converted);
                format!("{{ __typeof__({place}) seen;\n#pragma omp atomic capture\nseen = {update} }}")
            }
            Access::Atomic(operator) => {
                let order = self.pick(&["", "", " update", " seq_cst"]);
                format!("#pragma omp atomic{order}\n{}", self.combination(operator, &place, &converted))
            }
            Access::Critical(operator) => {
                let name = if variable.ty.len() % 2 == 0 { "(even)" } else { "" };
                format!("#pragma omp critical{name}\n{}", self.combination(operator, &place, &converted))
            }
            _ => format!("{place} = {};", variable.converted(&format!("(u64){place} * 3 + {value}"))),
        };
        self.line(statement);
    }

    fn combination(&mut self, operator: Operator, place: &str, value: &str) -> String {
        match operator {
            "min" => format!("if ({value} < {place}) {{ {place} = {value}; }}"),
            "max" if self.random.bool() => format!("if ({value} > {place}) {{ {place} = {value}; }}"),
            "max" => format!("{place} = {place} > {value} ? {place} : {value};"),
            "*" => format!("{place} *= {value} | 1;"),
            "mix" | "merge" => format!("{place} += {value};"),
            "&&" | "||" => format!("{place} = {place} {operator} {value};"),
            "+" | "^" if self.one_in(4) => format!("{place} = {value} {operator} {place};"),
            _ => format!("{place} {operator}= {value};"),
        }
    }
}
