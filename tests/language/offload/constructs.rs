//! `teams`, `parallel` and its worksharing, and tasks.

use super::generator::Generator;
use super::scope::{Access, Scope};
use super::variable::{Shape, Variable};

pub const TEAMS_LOOPS: [&str; 6] = [
    "distribute",
    "distribute",
    "distribute parallel for",
    "distribute parallel for",
    "distribute simd",
    "distribute parallel for simd",
];

impl Generator {
    /// A construct that one thread meets.
    pub fn construct(&mut self, scope: &Scope) {
        match self.random.usize(..20) {
            0..=4 => self.parallel("parallel", scope, String::new()),
            5 | 6 => self.tasks(&scope.without_reductions()),
            7 | 8 => {
                let directive = self.pick(&["taskloop", "taskloop simd", "parallel masked taskloop"]);
                self.loop_construct(directive, &scope.without_reductions(), " default(shared)".into());
            }
            9 => self.scan(scope),
            10 => self.wavefront(scope),
            11 => self.sections("parallel sections", scope, scope.reductions()),
            _ => {
                let directives =
                    ["parallel for", "parallel for", "parallel for simd", "parallel loop", "simd"];
                let directive = self.pick(&directives);
                self.loop_construct(directive, scope, String::new());
            }
        }
    }

    /// Gives a variable that was one thread's an access that many can have, and gives any clause for it.
    pub fn share(&mut self, variable: &mut Variable, scope: &Scope, may_reduce: bool) -> String {
        let operator = self.pick(variable.operators());
        variable.access = match self.random.usize(..8) {
            0..=3 if may_reduce && variable.listable => {
                if self.random.bool() {
                    variable.drop_first();
                }
                Access::Accumulate(operator)
            }
            4 | 5 if !scope.is_plain && !matches!(operator, "&&" | "||") => Access::Atomic(operator),
            6 if !scope.is_plain && !scope.in_teams => Access::Critical(operator),
            _ => Access::Read,
        };
        variable.reduction("reduction")
    }

    /// The clauses that say how many teams and threads a directive has.
    pub fn team_clauses(&mut self, directive: &str, constants: &Scope) -> String {
        let options =
            [("teams", "num_teams", 4), ("teams", "thread_limit", 70), ("parallel", "num_threads", 5)];
        let mut clauses = String::new();
        for (leaf, clause, most) in options {
            if directive.contains(leaf) && !self.one_in(3) {
                let count = self.random.usize(1..=most);
                clauses += &format!(" {clause}({})", self.disguised(constants, count));
            }
        }
        if directive.contains("parallel") && !directive.contains("loop") && self.one_in(8) {
            let condition = self.random.usize(..2);
            clauses += &format!(" if(parallel: {})", self.disguised(constants, condition));
        }
        clauses
    }

    pub fn teams(&mut self, directive: &str, outer: &Scope, mut clauses: String) {
        let mut scope = Scope { in_teams: true, ..outer.clone() };
        for mut variable in std::mem::take(&mut scope.variables) {
            if variable.access == Access::Write && (variable.is_scalar() || self.random.bool()) {
                clauses += &self.share(&mut variable, &scope, true);
            }
            scope.variables.push(variable);
        }
        clauses += &self.team_clauses(directive, &Scope::default());
        self.line(format!("#pragma omp {directive}{clauses}\n{{"));
        if self.one_in(3) {
            let (copy, value) = (self.name("c"), self.value(&scope.only_reading()));
            self.line(format!("u64 {copy} = {value};"));
            scope.variables.push(Variable::scalar(copy, "u64", Access::Read));
        }
        if self.one_in(4) {
            let threads = self.team_clauses("parallel", &scope.only_reading());
            self.line(format!("#pragma omp parallel{}{threads}", scope.reductions()));
            self.shared_by_hand(&scope, &["team", "thread"]);
        } else {
            let inner = self.pick(&TEAMS_LOOPS);
            self.loop_construct(inner, &scope, String::new());
        }
        self.line("}");
    }

    /// A region whose steps each end in a barrier.
    pub fn parallel(&mut self, directive: &str, outer: &Scope, clauses: String) {
        let mut scope = outer.nested();
        let threads = self.team_clauses(directive, &scope.only_reading());
        self.line(format!("#pragma omp {directive}{clauses}{}{threads}\n{{", scope.reductions()));
        for _ in 0..self.random.usize(1..4) {
            match self.random.usize(..11) {
                0 => {
                    let head = self.pick(&["single", "masked", "single nowait", "masked filter(0)"]);
                    self.line(format!("#pragma omp {head}"));
                    self.block(scope.nested());
                    self.line("#pragma omp barrier");
                }
                1 => {
                    let (copy, value) = (self.name("c"), self.value(&scope));
                    self.line(format!(
                        "u64 {copy};\n#pragma omp single copyprivate({copy})\n{copy} = {value};"
                    ));
                    scope.variables.push(Variable::scalar(copy, "u64", Access::Read));
                }
                2 => self.sections("sections", &scope, String::new()),
                3 => self.call("orphan", "5", &scope),
                4 => self.loop_construct("for simd", &scope.without_reductions(), String::new()),
                5 => {
                    self.loop_construct("for", &scope, " nowait".into());
                    self.line("#pragma omp barrier");
                }
                6 => self.loop_construct("loop", &scope.without_reductions(), String::new()),
                7 => {
                    self.shared_by_hand(&scope, &["thread"]);
                    self.line("#pragma omp barrier");
                }
                _ => self.loop_construct("for", &scope, String::new()),
            }
        }
        self.line("}");
    }

    /// Loops that pick their iterations by the number of the team or thread.
    fn shared_by_hand(&mut self, outer: &Scope, levels: &[&str]) {
        let (mut scope, number, count) = (outer.nested(), self.name("k"), self.random.usize(2..7));
        let mut logical = "0".to_owned();
        for level in levels {
            let index = self.name("i");
            let step = format!("{index} += omp_get_num_{level}s()");
            self.line(format!("for (int {index} = omp_get_{level}_num(); {index} < {count}; {step})"));
            logical = format!("({logical}) * {count} + {index}");
        }
        for variable in scope.variables.iter_mut().filter(|each| each.access == Access::Write) {
            if variable.elements.len() >= count.pow(levels.len() as u32) {
                *variable = variable.owned_element(&number);
            } else {
                self.share(variable, outer, false);
            }
        }
        self.line(format!("{{\nconst u64 {number} = {logical};"));
        scope.variables.push(Variable::scalar(number, "u64", Access::Read));
        self.statements(scope);
        self.line("}");
    }

    fn sections(&mut self, directive: &str, outer: &Scope, mut clauses: String) {
        let mut scope = outer.nested();
        for variable in scope.variables.iter_mut().filter(|each| each.access == Access::Write) {
            clauses += &self.share(variable, outer, true);
        }
        self.line(format!("#pragma omp {directive}{clauses}\n{{"));
        for _ in 0..self.random.usize(1..4) {
            self.line("#pragma omp section");
            self.block(scope.clone());
        }
        self.line("}");
    }

    /// Tasks that a dependence puts in order.
    fn tasks(&mut self, outer: &Scope) {
        let (token, is_group, mut scope) = (self.name("token"), self.random.bool(), outer.nested());
        for variable in &mut scope.variables {
            if is_group && variable.listable && variable.access == Access::Write && self.one_in(3) {
                variable.access = Access::Accumulate(self.pick(variable.operators()));
            }
        }
        let [declared, joined] = ["task_reduction", "in_reduction"]
            .map(|clause| String::from_iter(scope.variables.iter().map(|each| each.reduction(clause))));
        let group = if is_group { format!("#pragma omp taskgroup{declared}\n") } else { String::new() };
        self.line(format!("{{\nchar {token};\n{group}{{"));
        for _ in 0..2 {
            // Clang refuses to copy a variable-length array into a task.
            let copied = self.variable(&scope, |each| {
                each.access == Access::Read
                    && each.listable
                    && matches!(each.shape, Shape::Scalar | Shape::Pointer)
            });
            let copied = copied.map(|each| format!(" firstprivate({})", each.name)).unwrap_or_default();
            let extra = self.pick(&["", "", " if(0)", " final(1)", " untied"]);
            self.line(format!(
                "#pragma omp task default(shared) depend(inout: {token}){copied}{joined}{extra}"
            ));
            self.block(scope.clone());
        }
        self.line(if is_group { "}\n}" } else { "}\n#pragma omp taskwait\n}" });
    }
}
