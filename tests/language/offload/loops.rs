//! Loop constructs and their clauses.

use super::generator::Generator;
use super::scope::{Access, Scope};
use super::variable::{Shape, Variable};

const SCHEDULES: [&str; 9] = [
    "static",
    "static, 1",
    "static, 3",
    "dynamic",
    "monotonic: dynamic, 4",
    "guided",
    "guided, 2",
    "auto",
    "runtime",
];

/// A loop construct, while its clauses are being chosen.
struct Loop<'d> {
    directive: &'d str,
    clauses: String,
    /// The loops in the nest, and the fewest and most iterations that each has.
    depth: usize,
    least: usize,
    most: usize,
    is_triangular: bool,
    /// The constant that holds the logical iteration number.
    number: String,
    /// What the body starts with.
    first_lines: Vec<String>,
    /// The variables that each iteration has to itself.
    owned: Vec<Variable>,
}

impl Loop<'_> {
    fn has(&self, leaf: &str) -> bool {
        self.directive.split(' ').any(|word| word == leaf)
    }

    fn is_across_teams(&self) -> bool {
        self.has("distribute") || self.has("teams")
    }

    /// In a `teams` region the variables belong to no one team.
    fn owns_variables(&self) -> bool {
        !self.has("distribute") || self.has("teams")
    }

    fn is_in_order(&self) -> bool {
        ["ordered", "conditional", "linear"].iter().any(|clause| self.clauses.contains(clause))
    }
}

impl Generator {
    pub fn loop_construct(&mut self, directive: &str, outer: &Scope, clauses: String) {
        let depth = self.pick(&[1, 1, 1, 1, 1, 2, 2, 3]);
        let is_triangular = depth > 1 && !directive.contains("taskloop") && self.one_in(3);
        let most = match depth {
            1 if outer.depth < 2 => self.pick(&[7, 40, 80]),
            3 => self.random.usize(2..4),
            _ => self.random.usize(2..7),
        };
        let (least, number) = (usize::from(!is_triangular && !self.one_in(4)), self.name("k"));
        let (first_lines, owned) = Default::default();
        let mut made =
            Loop { directive, clauses, depth, least, most, is_triangular, number, first_lines, owned };

        let mut scope = outer.nested();
        scope.in_teams |= made.has("teams");
        scope.is_plain = made.has("simd") || made.has("loop");
        for variable in std::mem::take(&mut scope.variables) {
            let shared = self.treat(&mut made, variable, &scope);
            scope.variables.extend(shared);
        }
        let mut constants = scope.only_reading();
        constants.variables.retain(|each| !made.clauses.contains(&format!("private({})", each.name)));
        if self.one_in(4) {
            self.add_scratch(&mut made);
        }
        // The host works out the number of teams, perhaps from stale copies.
        let known_to_all = if directive.starts_with("target") { &Scope::default() } else { &constants };
        made.clauses += &self.team_clauses(directive, known_to_all);
        self.write_loop(made, &constants, scope);
    }

    /// Chooses a clause for a variable from outside. Gives it back if the iterations share it.
    fn treat(&mut self, made: &mut Loop, mut variable: Variable, scope: &Scope) -> Option<Variable> {
        let (name, place, number) = (variable.name.clone(), variable.element("0"), made.number.clone());
        let is_simple = variable.is_scalar() && variable.listable && !made.has("loop");
        let may_copy_out = is_simple && made.owns_variables() && made.least == 1;
        let is_worksharing = made.has("for") && !made.is_across_teams();
        let may_be_linear = made.depth == 1
            && (made.has("for") || made.has("simd"))
            && !(made.is_across_teams() || made.has("target") || made.has("taskloop"));
        let may_order = is_worksharing && !(scope.is_plain || made.is_triangular || made.is_in_order());
        let may_copy_in = made.owns_variables()
            && !(made.has("target") || made.has("loop") || made.directive == "simd")
            && !made.directive.starts_with("for")
            // Clang refuses to copy a variable-length array into a task.
            && (variable.is_scalar() || !made.has("taskloop") && variable.elements.start == 0);
        match (variable.access, self.random.usize(..8)) {
            (Access::Write, 0..=4) if variable.elements.len() >= made.most.pow(made.depth as u32) => {
                made.owned.push(variable.owned_element(&number));
                return None;
            }
            (Access::Write, 0) if may_copy_out => {
                made.clauses += &format!(" lastprivate({name})");
                made.first_lines.push(format!("{place} = {};", variable.converted(&format!("{number} * 7"))));
                made.owned.push(variable);
                return None;
            }
            (Access::Write, 1) if may_copy_out && may_be_linear && variable.ty == "u64" => {
                made.clauses += &format!(" linear({name}: 3)");
                made.first_lines.push(format!("{name} += 3;"));
                made.owned.push(Variable { access: Access::Read, ..variable });
                return None;
            }
            (Access::Write, 2)
                if may_copy_out && is_worksharing && variable.ty != "Total" && !made.is_in_order() =>
            {
                made.clauses += &format!(" lastprivate(conditional: {name})");
                made.first_lines
                    .push(format!("if ({number} % 3 == 0) {name} = {};", variable.converted(&number)));
                return None;
            }
            (Access::Write, 3 | 5) if variable.is_scalar() && may_order => {
                made.clauses += " ordered";
                let value = variable.converted(&format!("(u64){place} * 3 + {number}"));
                made.first_lines.push(format!("#pragma omp ordered\n{place} = {value};"));
                return None;
            }
            (Access::Write, _) => made.clauses += &self.share(&mut variable, scope, made.owns_variables()),
            (Access::Accumulate(_), _) if matches!(made.directive, "for" | "distribute") => {}
            (Access::Accumulate(_), _) => made.clauses += &variable.reduction("reduction"),
            (Access::Atomic(_) | Access::Critical(_), _) if scope.is_plain => return None,
            (Access::Read, 0 | 1) if variable.listable && may_copy_in => {
                made.clauses += &format!(" firstprivate({name})");
            }
            _ => {}
        }
        Some(variable)
    }

    /// A private scalar and a private array.
    fn add_scratch(&mut self, made: &mut Loop) {
        let name = self.name("t");
        self.hoisted += &format!("u64 {name}, {name}s[2];\n");
        made.clauses += &format!(" private({name}, {name}s)");
        made.first_lines.push(format!("{name}s[0] = {name}s[1] = {name} = {} + 2;", made.number));
        let scalar = Variable { listable: true, ..Variable::scalar(name.clone(), "u64", Access::Write) };
        made.owned.push(Variable { name: name + "s", shape: Shape::Array, elements: 0..2, ..scalar.clone() });
        made.owned.push(scalar);
    }

    fn schedule_clauses(&mut self, made: &Loop) -> String {
        let options: [(&str, &str, &[&str]); 5] = [
            ("for", "schedule", &SCHEDULES),
            ("distribute", "dist_schedule", &["static", "static, 1", "static, 5"]),
            ("simd", "simdlen", &["2", "8"]),
            ("taskloop", self.pick(&["grainsize", "num_tasks"]), &["1", "3", "100"]),
            ("loop", "order", &["concurrent"]),
        ];
        let mut clauses = String::new();
        for (leaf, clause, arguments) in options {
            if made.has(leaf) && !made.is_triangular && self.random.bool() {
                clauses += &format!(" {clause}({})", self.pick(arguments));
            }
        }
        clauses
    }

    fn write_loop(&mut self, made: Loop, constants: &Scope, mut scope: Scope) {
        let Loop { directive, depth, least, most, .. } = made;
        let (schedule, number) = (self.schedule_clauses(&made), &made.number);
        let collapse = if depth > 1 { format!(" collapse({depth})") } else { String::new() };
        self.line(format!("#pragma omp {directive}{}{schedule}{collapse}", made.clauses));
        // Clang refuses a transformation under `simd` or `order`.
        let is_transformed = depth == 1 && !scope.is_plain && !made.is_in_order() && self.one_in(10);
        if is_transformed {
            let transformation = self.pick(&["tile sizes(3)", "unroll partial(2)"]);
            self.line(format!("#pragma omp {transformation}"));
        }
        let may_hoist = !scope.is_plain && !is_transformed;
        let heads = match made.is_triangular {
            true => self.triangle(depth, most),
            false => (0..depth).map(|_| self.head(constants, least, most, may_hoist)).collect(),
        };
        let mut logical = "0".to_owned();
        for head in &heads {
            self.line(format!("{} {{", head.text));
            logical = format!("({logical}) * {most} + {}", head.number);
        }
        self.line(format!("const u64 {number} = {logical};"));
        made.first_lines.iter().for_each(|line| self.line(line));
        if self.one_in(6) {
            self.line(format!("if ({number} % 5 == 3) continue;"));
        }
        scope.variables.extend(made.owned);
        scope.variables.push(Variable::scalar(made.number, "u64", Access::Read));
        self.statements(scope);
        self.line("}".repeat(depth));
    }

    fn unsigned_array(&mut self, scope: &Scope) -> Option<Variable> {
        self.variable(scope, |each| {
            each.access == Access::Write && each.ty.starts_with('u') && !each.is_scalar()
        })
    }

    /// Running totals of an array, left in it.
    pub fn scan(&mut self, scope: &Scope) {
        let Some(array) = self.unsigned_array(scope) else { return };
        let (total, length, element) = (self.name("total"), array.elements.len(), array.element("i"));
        let directive = self.pick(&["parallel for", "parallel for simd", "simd"]);
        let clauses = self.team_clauses(directive, &Scope::default());
        let (input, output) = (format!("{total} += {total}s[i];"), format!("{element} = {total};"));
        let (first, kind, second) =
            if self.random.bool() { (input, "in", output) } else { (output, "ex", input) };
        let head = format!("for (int i = 0; i < {length}; i++)");
        self.line(format!("{{\nu64 {total} = 5, {total}s[{length}];\n{head} {total}s[i] = {element};"));
        self.line(format!("#pragma omp {directive}{clauses} reduction(inscan, +: {total})"));
        self.line(format!("{head} {{\n{first}\n#pragma omp scan {kind}clusive({total})\n{second}\n}}"));
        self.line(format!("{} ^= {total};\n}}", array.element("0")));
    }

    /// A doacross nest, in which each element depends on the one before it and the one above it.
    pub fn wavefront(&mut self, scope: &Scope) {
        let Some(array) = self.unsigned_array(scope) else { return };
        let (rows, clauses) = (array.elements.len() / 3, self.team_clauses("parallel", &Scope::default()));
        let (schedule, collapse) = (self.pick(&SCHEDULES[..6]), self.random.usize(1..3));
        let [here, left, above] = ["", " - 1", " - 3"].map(|back| array.element(&format!("i * 3 + j{back}")));
        self.line(format!(
            "#pragma omp parallel for ordered(2) collapse({collapse}) schedule({schedule}){clauses}"
        ));
        self.line(format!("for (int i = 1; i < {rows}; i++)\nfor (int j = 1; j < 3; j++) {{"));
        self.line("#pragma omp ordered depend(sink: i - 1, j) depend(sink: i, j - 1)");
        self.line(format!("{here} += {left} * 3u + {above};\n#pragma omp ordered depend(source)\n}}"));
    }
}
