//! Regions: `target` and its maps, `teams`, `parallel` and its worksharing, and tasks.

use super::loops::reduce;
use super::scope::{Access, Operator, Scope, Shape, Variable};
use super::statements::Generator;

const TEAMS_LOOPS: [&str; 5] = [
    "distribute",
    "distribute parallel for",
    "distribute parallel for",
    "distribute simd",
    "distribute parallel for simd",
];

impl Generator {
    /// A construct that one thread meets.
    pub fn construct(&mut self, scope: &Scope) {
        match self.random.usize(..10) {
            5 => self.scan(scope),
            0..=2 => self.parallel("parallel", scope, String::new()),
            3 => self.tasks(&scope.without_reductions()),
            4 => self.loop_construct("taskloop", &scope.without_reductions(), " default(shared)".into()),
            _ => {
                let directive = self.pick(&[
                    "parallel for",
                    "parallel for",
                    "parallel for simd",
                    "parallel loop",
                    "simd",
                ]);
                self.loop_construct(directive, scope, String::new());
            }
        }
    }

    /// A target region, or two within which some arrays stay on the device.
    pub fn offload(&mut self, scope: &Scope) {
        let arrays = scope.variables.iter().filter(|each| each.shape != Shape::Scalar);
        let items = arrays.map(|each| each.item(0)).collect::<Vec<_>>().join(", ");
        if items.is_empty() || !self.one_in(3) {
            let extra = self.pick(&["", "", "", "", " nowait", " if(target: 0)"]);
            self.target(scope, extra.into());
            return self.line("#pragma omp taskwait");
        }
        let is_structured = self.random.bool();
        self.line(format!(
            "#pragma omp target {}: {items})\n{{",
            if is_structured { "data map(tofrom" } else { "enter data map(to" }
        ));
        self.target(scope, String::new());
        self.line(format!("#pragma omp target update from({items})"));
        self.block(Scope { depth: 2, ..scope.nested() });
        self.line(format!("#pragma omp target update to({items})"));
        self.target(scope, String::new());
        self.line(if is_structured {
            "}".into()
        } else {
            format!("}}\n#pragma omp target exit data map(from: {items})")
        });
    }

    fn target(&mut self, outer: &Scope, mut clauses: String) {
        let mut scope = outer.clone();
        for variable in &mut scope.variables {
            let (clause, access) = match (variable.shape, self.random.usize(..6)) {
                _ if variable.name.starts_with("global") => (Some("map(always, tofrom: "), Access::Write),
                (Shape::Scalar, 0) => (None, Access::Read),
                (Shape::Scalar, 1) => (Some("firstprivate("), Access::Read),
                (Shape::Array, 0 | 1) => (None, Access::Write),
                (_, 2) => (Some("map(to: "), Access::Read),
                _ => (Some("map(tofrom: "), Access::Write),
            };
            variable.access = access;
            clauses.extend(clause.map(|clause| format!(" {clause}{})", variable.item(0))));
        }
        match self.random.usize(..10) {
            0..=2 => {
                self.line(format!("#pragma omp target{clauses}"));
                self.block(scope);
            }
            3 => self.parallel("target parallel", &scope, clauses),
            4 => self.teams("target teams", &scope, clauses),
            5 => {
                self.line(format!("#pragma omp target{clauses}"));
                self.teams("teams", &scope, String::new());
            }
            6 => {
                let rest =
                    self.pick(&["parallel for", "parallel for simd", "simd", "teams loop", "parallel loop"]);
                self.loop_construct(&format!("target {rest}"), &scope, clauses);
            }
            _ => {
                let rest = self.pick(&TEAMS_LOOPS);
                self.loop_construct(&format!("target teams {rest}"), &scope, clauses);
            }
        }
    }

    fn teams(&mut self, directive: &str, outer: &Scope, mut clauses: String) {
        let mut scope = Scope { in_teams: true, ..outer.clone() };
        for mut variable in std::mem::take(&mut scope.variables) {
            if variable.access == Access::Write && (variable.shape == Shape::Scalar || self.random.bool()) {
                self.share(&mut variable, &scope, true, &mut clauses);
            }
            scope.variables.push(variable);
        }
        self.team_clauses(directive, &mut clauses);
        self.line(format!("#pragma omp {directive}{clauses}\n{{"));
        let inner = self.pick(&TEAMS_LOOPS);
        self.loop_construct(inner, &scope, String::new());
        self.line("}");
    }

    /// A region whose steps each end in a barrier.
    fn parallel(&mut self, directive: &str, outer: &Scope, mut clauses: String) {
        let mut scope = outer.nested();
        for variable in &mut scope.variables {
            reduce(variable, &mut clauses);
        }
        self.team_clauses(directive, &mut clauses);
        self.line(format!("#pragma omp {directive}{clauses}\n{{"));
        for _ in 0..self.random.usize(1..4) {
            match self.random.usize(..10) {
                0 => {
                    let head = self.pick(&["single", "masked", "single nowait"]);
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
                2 => self.sections(&scope),
                3 if self.helpers > 0 => {
                    let Some(cell) =
                        self.variable(&scope, |each| each.access == Access::Write && each.ty == "u64")
                    else {
                        continue;
                    };
                    let orphan = self.random.usize(..self.helpers);
                    self.line(format!("orphan{orphan}(5, &{});", cell.element("0", 0)));
                }
                4 => self.loop_construct("for simd", &scope.without_reductions(), String::new()),
                6 => self.loop_construct("loop", &scope.without_reductions(), String::new()),
                5 => {
                    self.loop_construct("for", &scope, " nowait".into());
                    self.line("#pragma omp barrier");
                }
                _ => self.loop_construct("for", &scope, String::new()),
            }
        }
        self.line("}");
    }

    fn sections(&mut self, outer: &Scope) {
        let (mut scope, mut clauses) = (outer.nested(), String::new());
        for variable in scope.variables.iter_mut().filter(|each| each.access == Access::Write) {
            self.share(variable, outer, true, &mut clauses);
        }
        self.line(format!("#pragma omp sections{clauses}\n{{"));
        for _ in 0..self.random.usize(1..4) {
            self.line("#pragma omp section");
            self.block(scope.clone());
        }
        self.line("}");
    }

    /// Tasks that a dependence puts in order.
    fn tasks(&mut self, scope: &Scope) {
        let (token, is_group) = (self.name("token"), self.random.bool());
        let (mut scope, mut reductions) = (scope.clone(), String::new());
        for variable in scope
            .variables
            .iter_mut()
            .filter(|each| is_group && each.listable && each.access == Access::Write)
        {
            if self.one_in(3) {
                variable.access = Access::Accumulate(Operator(self.pick(variable.operators())), 0);
                reduce(variable, &mut reductions);
            }
        }
        let [declared, joined] =
            [" task_", " in_"].map(|role| reductions.replace(" reduction", &format!("{role}reduction")));
        let (scope, group) =
            (&scope, if is_group { format!("#pragma omp taskgroup{declared}\n") } else { String::new() });
        self.line(format!("{{\nchar {token};\n{group}{{"));
        for _ in 0..2 {
            let copied = self.variable(scope, |each| {
                each.access == Access::Read && each.listable && each.shape != Shape::Array
            });
            let copied = copied.map(|each| format!(" firstprivate({})", each.name)).unwrap_or_default();
            let extra = self.pick(&["", "", " if(0)", " final(1)", " untied"]);
            self.line(format!(
                "#pragma omp task default(shared) depend(inout: {token}){copied}{joined}{extra}"
            ));
            self.block(scope.nested());
        }
        self.line(if is_group { "}\n}" } else { "}\n#pragma omp taskwait\n}" });
    }
}
