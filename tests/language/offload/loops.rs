//! Loop constructs: their nests and their clauses.

use super::scope::{Access, Operator, Scope, Shape, Variable};
use super::statements::Generator;

/// The types of iteration variables, with their ranges.
const INDEX_TYPES: [(&str, i128, i128); 7] = [
    ("int", i32::MIN as i128, i32::MAX as i128),
    ("int", -50, 1000),
    ("unsigned", 0, u32::MAX as i128),
    ("long", i64::MIN as i128 + 1, i64::MAX as i128),
    ("u64", 0, u64::MAX as i128),
    ("short", i16::MIN as i128, i16::MAX as i128),
    ("unsigned char", 0, 255),
];

/// A loop's first line, and its logical iteration number.
struct Head {
    text: String,
    number: String,
}

impl Generator {
    /// A loop of at most `most` iterations, often at the very end of its type's range.
    fn head(&mut self, constants: &Scope, least: usize, most: usize, may_hoist: bool) -> Head {
        let ((ty, low, high), index) = (self.pick(&INDEX_TYPES), self.name("i"));
        let (step, falls) = (self.pick(&[1, 1, 2, 3]), self.one_in(3));
        let (span, sign) = (most as i128 * step, if falls { '-' } else { '+' });
        let lowest = self.pick(&[low + 1, 1, high - span - 1]);
        let start = if falls { lowest + span } else { lowest };
        let start = format!("({ty}){start}{}", if start < 0 { "l" } else { "ul" });
        let count = match self.random.bool() {
            true => self.random.usize(least..=most).to_string(),
            false => format!("({least} + {} % {})", self.operand(constants), most - least + 1),
        };
        let tests = if falls { [">", ">=", "!="] } else { ["<", "<=", "!="] };
        let test = self.pick(&tests[..if step == 1 { 3 } else { 2 }]);
        let slack = if test.len() == 2 && test != "!=" { 1 } else { 0 };
        let bound = format!("({ty})((u64){start} {sign} ((u64){count} * {step} - {slack}))");
        let steps = [
            format!("{index} {sign}= {step}"),
            format!("{index} = {index} {sign} {step}"),
            format!("{index}{sign}{sign}"),
        ];
        let advance =
            if test == "!=" { steps[2].clone() } else { self.pick(&steps[..if step == 1 { 3 } else { 2 }]) };
        let is_hoisted = may_hoist && self.one_in(4);
        if is_hoisted {
            self.hoisted += &format!("{ty} {index};\n");
        }
        let distance = if falls {
            format!("(u64){start} - (u64){index}")
        } else {
            format!("(u64){index} - (u64){start}")
        };
        let declared = if is_hoisted { "" } else { ty };
        Head {
            text: format!("for ({declared} {index} = {start}; {index} {test} {bound}; {advance})"),
            number: format!("({distance}) / {step}"),
        }
    }

    /// Gives a variable that was one thread's an access that many can have. Adds any clause that it needs.
    pub fn share(&mut self, variable: &mut Variable, scope: &Scope, may_reduce: bool, clauses: &mut String) {
        let operator = Operator(self.pick(variable.operators()));
        variable.access = match self.random.usize(..8) {
            0..=3 if may_reduce && variable.listable => {
                Access::Accumulate(operator, self.random.usize(..variable.length.min(2)))
            }
            4 | 5 if !scope.is_plain => Access::Atomic(operator),
            6 if !scope.is_plain && !scope.in_teams => Access::Critical(operator),
            _ => Access::Read,
        };
        reduce(variable, clauses);
    }

    pub fn team_clauses(&mut self, directive: &str, clauses: &mut String) {
        let options =
            [("teams", "num_teams", 4), ("teams", "thread_limit", 70), ("parallel", "num_threads", 5)];
        for (leaf, clause, most) in options {
            if directive.contains(leaf) && !self.one_in(3) {
                *clauses += &format!(" {clause}({})", self.random.usize(1..=most));
            }
        }
        if directive.contains("parallel") && !directive.contains("loop") && self.one_in(8) {
            *clauses += &format!(" if(parallel: {})", self.random.usize(..2));
        }
    }

    pub fn loop_construct(&mut self, directive: &str, outer: &Scope, mut clauses: String) {
        let has = |leaf: &str| directive.split(' ').any(|word| word == leaf);
        let mut scope = outer.nested();
        scope.in_teams |= has("teams");
        scope.is_plain = has("simd") || has("loop");
        let depth = if self.one_in(3) { 2 } else { 1 };
        let is_triangular = depth == 2 && !has("taskloop") && self.one_in(3);
        let least = usize::from(!is_triangular && !self.one_in(4));
        let most =
            if outer.depth < 2 && depth == 1 { self.pick(&[7, 40, 80]) } else { self.random.usize(2..7) };
        let (number, is_across_teams) = (self.name("k"), has("distribute") || has("teams"));
        // In a `teams` region the variables belong to no one team.
        let is_owner = !has("distribute") || has("teams");
        let keeps_threads = matches!(directive, "for" | "distribute");

        let may_copy_in = is_owner
            && !(has("target") || has("loop") || directive == "simd" || directive.starts_with("for"));
        let is_one_team = !(is_across_teams || has("target") || has("taskloop"));
        let may_be_linear = depth == 1 && (has("for") || has("simd")) && is_one_team;
        let may_order = has("for") && !(is_across_teams || scope.is_plain || is_triangular);

        let (mut first_lines, mut owned) = (Vec::new(), Vec::new());
        for mut variable in std::mem::take(&mut scope.variables) {
            let (name, is_scalar) = (variable.name.clone(), variable.shape == Shape::Scalar);
            let may_copy_out = is_scalar && variable.listable && is_owner && least == 1 && !has("loop");
            // ompcc refuses some loops that are ordered and have a conditional lastprivate.
            let is_in_order = clauses.contains("ordered") || clauses.contains("conditional");
            match (variable.access, self.random.usize(..8)) {
                (Access::Write, 0..=4) if !is_scalar && variable.length >= most.pow(depth) => {
                    owned.push(Variable::scalar(format!("{name}[{number}]"), variable.ty, Access::Write));
                    continue;
                }
                (Access::Write, 0) if may_copy_out => {
                    clauses += &format!(" lastprivate({name})");
                    first_lines.push(format!("{name} = {};", variable.converted(&format!("{number} * 7"))));
                    owned.push(variable);
                    continue;
                }
                (Access::Write, 1) if may_copy_out && may_be_linear && variable.ty == "u64" => {
                    clauses += &format!(" linear({name}: 3)");
                    first_lines.push(format!("{name} += 3;"));
                    owned.push(Variable { access: Access::Read, ..variable });
                    continue;
                }
                (Access::Write, 2) if may_copy_out && has("for") && !is_across_teams && !is_in_order => {
                    clauses += &format!(" lastprivate(conditional: {name})");
                    first_lines
                        .push(format!("if ({number} % 3 == 0) {name} = {};", variable.converted(&number)));
                    continue;
                }
                (Access::Write, 3 | 5) if is_scalar && may_order && !is_in_order => {
                    clauses += " ordered";
                    let value = variable.converted(&format!("(u64){name} * 3 + {number}"));
                    first_lines.push(format!("#pragma omp ordered\n{name} = {value};"));
                    continue;
                }
                (Access::Write, _) => self.share(&mut variable, &scope, is_owner, &mut clauses),
                (Access::Accumulate(..), _) if keeps_threads => {}
                (Access::Accumulate(..), _) => reduce(&variable, &mut clauses),
                (Access::Atomic(_) | Access::Critical(_), _) if scope.is_plain => continue,
                // Clang refuses to copy a variable-length array into a task.
                (Access::Read, 0 | 1)
                    if variable.listable && may_copy_in && (is_scalar || !has("taskloop")) =>
                {
                    clauses += &format!(" firstprivate({name})");
                }
                _ => {}
            }
            scope.variables.push(variable);
        }
        let constants = Scope {
            variables: scope
                .variables
                .iter()
                .filter(|each| !clauses.contains(&format!("private({})", each.name)))
                .cloned()
                .collect(),
            ..Scope::default()
        };
        if self.one_in(4) {
            let scratch = self.name("t");
            self.hoisted += &format!("u64 {scratch}, {scratch}s[2];\n");
            clauses += &format!(" private({scratch}, {scratch}s)");
            first_lines.push(format!("{scratch}s[0] = {scratch}s[1] = {scratch} = {number} + 2;"));
            let scalar = Variable { listable: true, ..Variable::scalar(scratch, "u64", Access::Write) };
            owned.push(Variable {
                name: format!("{}s", scalar.name),
                shape: Shape::Array,
                length: 2,
                ..scalar.clone()
            });
            owned.push(scalar);
        }
        self.team_clauses(directive, &mut clauses);
        if !is_triangular {
            self.schedule_clauses(&has, &mut clauses);
        }
        let mut heads: Vec<_> = (0..depth)
            .map(|_| self.head(&constants, least, most, !scope.is_plain && !is_triangular))
            .collect();
        if is_triangular {
            let (row, column) = (self.name("i"), self.name("i"));
            let inner = self.pick(&[format!("{row}; {column} < {most}"), format!("0; {column} < {row}")]);
            heads[0] = Head { text: format!("for (int {row} = 0; {row} < {most}; {row}++)"), number: row };
            heads[1] = Head { text: format!("for (int {column} = {inner}; {column}++)"), number: column };
        }

        self.line(format!(
            "#pragma omp {directive}{clauses}{}",
            if depth == 2 { " collapse(2)" } else { "" }
        ));
        heads.iter().for_each(|head| self.line(&head.text));
        let logical =
            heads.iter().fold("0".to_owned(), |outer, head| format!("({outer}) * {most} + {}", head.number));
        self.line(format!("{{\nconst u64 {number} = {logical};"));
        first_lines.iter().for_each(|line| self.line(line));
        if self.one_in(6) {
            self.line(format!("if ({number} % 5 == 3) continue;"));
        }
        scope.variables.extend(owned);
        scope.variables.push(Variable::scalar(number, "u64", Access::Read));
        self.statements(scope);
        self.line("}");
    }

    /// Running totals of an array, left in it.
    pub fn scan(&mut self, scope: &Scope) {
        let is_usable = |each: &Variable| {
            each.access == Access::Write && each.ty.starts_with('u') && each.shape != Shape::Scalar
        };
        let Some(array) = self.variable(scope, is_usable) else { return };
        let (total, mut clauses) = (self.name("total"), String::new());
        let directive = self.pick(&["parallel for", "parallel for simd", "simd"]);
        self.team_clauses(directive, &mut clauses);
        let (input, output) = (format!("{total} += {total}s[i];"), format!("{}[i] = {total};", array.name));
        let (first, kind, second) =
            if self.random.bool() { (input, "in", output) } else { (output, "ex", input) };
        let head = format!("for (int i = 0; i < {}; i++)", array.length);
        self.line(format!(
            "{{\nu64 {total} = 5, {total}s[{}];\n{head} {total}s[i] = {}[i];",
            array.length, array.name
        ));
        self.line(format!("#pragma omp {directive}{clauses} reduction(inscan, +: {total})"));
        self.line(format!("{head} {{\n{first}\n#pragma omp scan {kind}clusive({total})\n{second}\n}}"));
        self.line(format!("{}[0] ^= {total};\n}}", array.name));
    }

    fn schedule_clauses(&mut self, has: &dyn Fn(&str) -> bool, clauses: &mut String) {
        let schedules = [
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
        let options: [(&str, &str, &[&str]); 5] = [
            ("for", "schedule", &schedules),
            ("distribute", "dist_schedule", &["static", "static, 1", "static, 5"]),
            ("simd", "simdlen", &["2", "8"]),
            ("taskloop", self.pick(&["grainsize", "num_tasks"]), &["1", "3", "100"]),
            ("loop", "order", &["concurrent"]),
        ];
        for (leaf, clause, arguments) in options {
            if has(leaf) && self.random.bool() {
                *clauses += &format!(" {clause}({})", self.pick(arguments));
            }
        }
    }
}

/// Adds the clause for a variable that accumulates.
pub fn reduce(variable: &Variable, clauses: &mut String) {
    if let Access::Accumulate(Operator(operator), first) = variable.access {
        *clauses += &format!(" reduction({operator}: {})", variable.item(first));
    }
}
