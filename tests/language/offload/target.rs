//! `target`, and the constructs that keep data on the device.

use super::constructs::TEAMS_LOOPS;
use super::generator::Generator;
use super::scope::{Access, Scope};
use super::variable::{Shape, Variable};

impl Generator {
    /// A target region, or two within which the arrays stay on the device.
    pub fn offload(&mut self, scope: &Scope) {
        let arrays = scope.variables.iter().filter(|each| !each.is_scalar());
        let items = arrays.map(Variable::item).collect::<Vec<_>>().join(", ");
        if items.is_empty() || !self.one_in(3) {
            let extra =
                self.pick(&["", "", "", "", " nowait", " nowait depend(out: line)", " if(target: 0)"]);
            self.target(scope, extra.into());
            return self.line("#pragma omp taskwait");
        }
        let (enter, exit) = self.pick(&[
            (format!("data map(tofrom: {items})"), String::new()),
            (format!("enter data map(to: {items})"), format!("#pragma omp target exit data map(from: {items})")),
            (
                format!("enter data map(alloc: {items})\n#pragma omp target update to({items})"),
                format!("#pragma omp target update from({items})\n#pragma omp target exit data map(delete: {items})"),
            ),
        ]);
        self.line(format!("#pragma omp target {enter}\n{{"));
        self.target(scope, String::new());
        self.line(format!("#pragma omp target update from({items})"));
        self.block(Scope { depth: 2, ..scope.nested() });
        self.line(format!("#pragma omp target update to({items})"));
        let pointer =
            self.variable(scope, |each| each.shape == Shape::Pointer).filter(|_| self.random.bool());
        if let Some(Variable { name, .. }) = &pointer {
            self.line(format!("#pragma omp target data use_device_ptr({name})"));
        }
        self.line("{");
        self.target(scope, pointer.map(|each| format!(" is_device_ptr({})", each.name)).unwrap_or_default());
        self.line(format!("}}\n}}\n{exit}"));
    }

    fn target(&mut self, outer: &Scope, mut clauses: String) {
        let (mut scope, form) = (outer.clone(), self.random.usize(..10));
        let (is_alone, mut outputs, mut restore) = (form <= 2, Vec::new(), String::new());
        for variable in &mut scope.variables {
            let name = variable.name.clone();
            let is_whole = variable.listable && matches!(variable.shape, Shape::Scalar | Shape::Array);
            let clause = match (variable.shape, self.random.usize(..8)) {
                _ if clauses.contains(&format!("is_device_ptr({name})")) => {
                    variable.listable = false;
                    continue;
                }
                _ if variable.is_global() => "map(always, tofrom: ",
                (Shape::Scalar, 0) => {
                    variable.access = Access::Read;
                    continue;
                }
                (Shape::Scalar, 1) if is_whole && is_alone => {
                    // What the region does to its copy must not show afterwards.
                    let saved = self.name("saved");
                    self.line(format!("{} {saved} = {name};", variable.ty));
                    restore += &format!("{name} = {saved};");
                    "firstprivate("
                }
                (Shape::Scalar, 1) if is_whole => {
                    variable.access = Access::Read;
                    "firstprivate("
                }
                (Shape::Array | Shape::Matrix(_) | Shape::Mapped, 0 | 1) => continue,
                (_, 2) => {
                    variable.access = Access::Read;
                    "map(to: "
                }
                (_, 3) if is_alone => {
                    outputs.push(variable.clone());
                    "map(from: "
                }
                (_, 4) => {
                    variable.drop_first();
                    "map("
                }
                _ => "map(tofrom: ",
            };
            clauses += &format!(" {clause}{})", variable.item());
        }
        match form {
            _ if is_alone => {
                self.line(format!("#pragma omp target{clauses}\n{{"));
                outputs.iter().for_each(|output| self.fill(output, "3"));
                self.statements(scope);
                self.line(format!("}}\n#ifndef _OPENMP\n{restore}\n#endif"));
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
}
