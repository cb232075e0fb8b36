//! Directives as text. Each clause that a rule implies is in square brackets.

use super::{Printer, join, new_line};
use crate::cir::{Category, ClauseKind, Combiner, Directive, Item, Map, Range};

impl Printer<'_> {
    pub(super) fn directive(&self, text: &mut String, directive: &Directive, depth: usize) {
        *text += "#pragma omp";
        directive.leaves.iter().for_each(|leaf| *text += &format!(" {leaf}"));
        for clause in &directive.clauses {
            let written = self.clause(&clause.kind);
            *text +=
                &if clause.implied_by.is_some() { format!(" [{written}]") } else { format!(" {written}") };
        }
        for each in &directive.nest {
            let [variable, lower, bound, stride] =
                [each.variable, each.lower, each.bound, each.stride].map(|id| self.expr(id, depth));
            let ty = if each.declares_variable {
                self.ty(self.unit[each.variable].ty) + " "
            } else {
                String::new()
            };
            let (test, step) = if each.descending { ('>', '-') } else { ('<', '+') };
            let equal = if each.inclusive { "=" } else { "" };
            new_line(text, depth);
            *text += &format!(
                "for ({ty}{variable} = {lower}; {variable} {test}{equal} {bound}; {variable} {step}= {stride})"
            );
        }
        if let Some(body) = directive.body {
            if directive.nest.is_empty() {
                new_line(text, depth);
            }
            self.body(text, body, depth);
        }
    }

    pub(super) fn clause(&self, clause: &ClauseKind) -> String {
        let expr = |id| self.expr(id, 0);
        let then = |id: Option<_>| id.map(|id| format!(", {}", expr(id))).unwrap_or_default();
        let of =
            |category: Option<Category>| category.map(|category| format!(": {category}")).unwrap_or_default();
        match *clause {
            ClauseKind::Flag(flag) => flag.to_string(),
            ClauseKind::Setting(setting, value) => format!("{setting}({})", expr(value)),
            ClauseKind::If(Some(leaf), condition) => format!("if({leaf}: {})", expr(condition)),
            ClauseKind::If(None, condition) => format!("if({})", expr(condition)),
            ClauseKind::Sharing(sharing, ref item) => format!("{sharing}({})", self.item(item)),
            ClauseKind::Default(sharing, category) => format!("default({sharing}{})", of(category)),
            ClauseKind::Linear(variable, step) => format!("linear({}: {})", expr(variable), expr(step)),
            ClauseKind::Reduction(role, combiner, ref item) => {
                let name = match combiner {
                    Combiner::Operator(operator) => operator.keyword(),
                    Combiner::Declared(declared) => &self.unit[declared].name,
                };
                format!("{role}({name}: {})", self.item(item))
            }
            ClauseKind::Allocate(variable, allocator, align) => {
                format!("allocate({}{}, align({align}))", expr(variable), then(allocator))
            }
            ClauseKind::UsesAllocator(allocator, traits) => {
                format!("uses_allocators({}{})", expr(allocator), then(traits))
            }
            ClauseKind::Map(ref map) => self.map(map),
            ClauseKind::Defaultmap(mapping, category) => format!("defaultmap({mapping}{})", of(category)),
            ClauseKind::Schedule(kind, chunk, monotonic) => {
                format!("schedule({}{kind}{})", if monotonic { "monotonic: " } else { "" }, then(chunk))
            }
            ClauseKind::DistSchedule(chunk) => format!("dist_schedule(static{})", then(chunk)),
            ClauseKind::Bind(binding) => format!("bind({binding})"),
            ClauseKind::Depend(kind, ref item, ref iterators) => {
                let item = item.as_ref().map(|item| format!(": {}", self.item(item))).unwrap_or_default();
                format!("depend({}{kind}{item})", self.iterators(iterators))
            }
            ClauseKind::Source => "doacross(source)".into(),
            ClauseKind::Sink(ref distances) => {
                format!("doacross(sink: {})", join(distances.iter().map(i64::to_string), ", "))
            }
            ClauseKind::Name(ref name) => format!("({name})"),
            ClauseKind::Cancels(leaf) => leaf.to_string(),
            ClauseKind::Order(order) => format!("order({order:?})"),
            ClauseKind::Atomic(ref atomic) => {
                let access =
                    [(atomic.reads, "read"), (atomic.writes, "write")].into_iter().filter(|each| each.0);
                format!(
                    "{}({} as {})",
                    join(access.map(|each| each.1.into()), "_"),
                    expr(atomic.x),
                    self.var(atomic.copy)
                )
            }
        }
    }

    pub(super) fn map(&self, map: &Map) -> String {
        let modifiers = [(map.always, "always, "), (map.close, "close, "), (map.present, "present, ")];
        let modifiers: String = modifiers.into_iter().filter(|each| each.0).map(|each| each.1).collect();
        let mapper =
            map.mapper.map(|mapper| format!("mapper({}), ", self.unit[mapper].name)).unwrap_or_default();
        format!(
            "map({}{modifiers}{mapper}{}: {})",
            self.iterators(&map.iterators),
            map.map_type,
            self.item(&map.item)
        )
    }

    fn iterators(&self, ranges: &[Range]) -> String {
        let range = |range: &Range| {
            let limits = [range.begin, range.end, range.step].map(|each| self.expr(each, 0));
            format!("iterator({} = {}), ", self.var(range.variable), limits.join(":"))
        };
        ranges.iter().map(range).collect()
    }

    pub(super) fn item(&self, item: &Item) -> String {
        let sections = item.sections.iter().map(|section| {
            let parts = [section.lower, section.length].into_iter().chain(section.stride);
            format!("[{}]", join(parts.map(|part| self.expr(part, 0)), ":"))
        });
        self.postfix(item.place, 0) + &join(sections, "")
    }
}
