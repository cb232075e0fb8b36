//! The device call graph, for Graphviz.

use std::fmt::Write;

use indexmap::IndexSet;

use super::{Graph, Report, readable};

/// Kernels are boxes, functions ellipses and variables cylinders. What no file defines is dashed.
pub fn render(report: &Report) -> String {
    let graph = Graph::new(&report.files);
    let (mut nodes, mut edges, mut numbers) = (String::new(), String::new(), IndexSet::new());
    for (index, file) in report.files.iter().enumerate() {
        let kernels = file.regions.iter().map(|region| {
            let place = region.location.iter().map(|place| format!("{}:{}", place.file, place.line));
            let modes = region.devices.iter().map(|kernel| format!("{}: {}", kernel.device, kernel.mode));
            (&region.kernel, place.chain(modes).collect(), "shape=box, style=bold", &region.uses)
        });
        let is_home = |name| graph.resolve(index, name).is_some_and(|(home, _)| home == index);
        let symbols =
            file.symbols.iter().filter(|each| !each.devices.is_empty() && is_home(&each.name)).map(|each| {
                let style = match (each.kind, each.defined_here) {
                    ("function", true) => "shape=ellipse",
                    ("function", false) => "shape=ellipse, style=dashed",
                    (_, true) => "shape=cylinder",
                    (_, false) => "shape=cylinder, style=dashed",
                };
                (&each.name, vec![readable(&each.name)], style, &each.uses)
            });
        for (name, label, style, uses) in kernels.chain(symbols) {
            let number = numbers.insert_full((index, name)).0;
            let label: Vec<_> = label.iter().map(|line| escape(line)).collect();
            let _ = writeln!(nodes, "  n{number} [label=\"{}\", {style}];", label.join("\\n"));
            for (home, used) in uses.iter().filter_map(|used| graph.resolve(index, used)) {
                let _ = writeln!(edges, "  n{number} -> n{};", numbers.insert_full((home, &used.name)).0);
            }
        }
    }
    format!("digraph device {{\n  rankdir=LR;\n{nodes}{edges}}}\n")
}

/// Labels give meaning to backslashes and to HTML's entities.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, "?")
}
