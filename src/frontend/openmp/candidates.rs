//! The variants of a metadirective that may be chosen, best first.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use super::context;
use super::selector::{self, Selector};
use super::tokens::{DirectiveRewriter, Phrase, find_outermost};
use crate::device::Side;
use crate::frontend::clang::Tokens;

pub struct Candidate {
    pub directive: Range<usize>,
    /// The `condition` and `target_device` selectors that the hook cannot settle.
    pub tests: Vec<Selector>,
}

/// What selectors are matched against.
struct Context<'c> {
    constructs: Vec<&'c str>,
    /// Whether an enclosing metadirective hides some of the constructs.
    is_incomplete: bool,
    is_host: bool,
}

/// Only the last candidate can be without tests. Gives `None` once it has reported a mistake.
pub fn candidates(
    tokens: &mut Tokens,
    clauses: &[Phrase],
    rewriter: &DirectiveRewriter,
) -> Option<Vec<Candidate>> {
    let (mut whens, mut otherwise) = (Vec::new(), None);
    for Phrase { word, arguments } in clauses {
        let colon = find_outermost(tokens, arguments.clone(), ":");
        match (tokens.at(*word), colon) {
            ("when", Some(colon)) => whens
                .push((selector::read(tokens, arguments.start..colon, rewriter)?, colon + 1..arguments.end)),
            ("otherwise" | "default", _) if otherwise.is_none() => otherwise = Some(arguments.clone()),
            _ => {
                return tokens
                    .refuse(*word, "expected 'when(selectors: directive)', or one 'otherwise(directive)'");
            }
        }
    }
    let open = rewriter.open.borrow();
    let depth = tokens.depth();
    // One that may launch a kernel is host code, so a device's parse has to choose as the host does.
    let mut directives = whens.iter().map(|(_, directive)| directive).chain(&otherwise);
    let is_host = *rewriter.side == Side::Host
        || directives.any(|directive| tokens.at(directive.start) == "target")
            && !context::constructs(open.outermost(depth), false).contains(&"target");
    let context = Context {
        constructs: context::constructs(open.outermost(depth), !is_host),
        is_incomplete: open.outermost(depth).any(|name| name == "metadirective"),
        is_host,
    };

    let mut compatible = Vec::new();
    for (selectors, directive) in whens {
        let (traits, score) = (traits(tokens, &selectors), context.score(tokens, &selectors)?);
        if let Some(tests) = context.tests_left(tokens, selectors)? {
            compatible.push((Candidate { directive, tests }, score, traits));
        }
    }
    let all_traits: Vec<_> = compatible.iter().map(|(.., traits)| traits.clone()).collect();
    compatible.sort_by_cached_key(|(candidate, score, traits)| {
        let is_outdone =
            all_traits.iter().any(|other| other.len() > traits.len() && other.is_superset(traits));
        (Reverse((!is_outdone).then_some(*score)), candidate.directive.is_empty())
    });
    let mut ordered: Vec<_> = compatible.into_iter().map(|(candidate, ..)| candidate).collect();
    ordered.push(Candidate { directive: otherwise.unwrap_or_default(), tests: Vec::new() });
    ordered.truncate(ordered.iter().take_while(|candidate| !candidate.tests.is_empty()).count() + 1);
    Some(ordered)
}

/// What the selectors ask for, in a form that can be compared with another clause's.
fn traits(tokens: &mut Tokens, selectors: &[Selector]) -> BTreeSet<String> {
    let mut traits = BTreeSet::new();
    for Selector { set, name, arguments, properties, .. } in selectors {
        traits.extend(properties.iter().map(|property| format!("{set} {name} {property}")));
        if properties.is_empty() {
            let expression: String = arguments.clone().map(|each| tokens.at(each).to_owned()).collect();
            traits.insert(format!("{set} {name} {expression}"));
        }
    }
    traits
}

/// The value of a decimal number, in any parentheses.
fn number(tokens: &mut Tokens, mut range: Range<usize>) -> Option<u128> {
    while range.len() > 2 && tokens.at(range.start) == "(" && tokens.at(range.end - 1) == ")" {
        range = range.start + 1..range.end - 1;
    }
    let digits = tokens.at(range.start).trim_end_matches(['u', 'U', 'l', 'L']);
    digits.parse().ok().filter(|&value| range.len() == 1 && (value == 0 || !digits.starts_with('0')))
}

impl Context<'_> {
    /// Where each `construct` selector matches, as far in as it can.
    fn positions(&self, selectors: &[Selector]) -> Vec<Option<usize>> {
        let mut rest = self.constructs.iter().enumerate();
        let wanted = selectors.iter().rev().filter(|selector| selector.set == "construct");
        wanted.map(|selector| Some(rest.rfind(|&(_, &name)| name == selector.name)?.0)).collect()
    }

    fn score(&self, tokens: &mut Tokens, selectors: &[Selector]) -> Option<u128> {
        let (mut powers, mut written) =
            (Vec::from_iter(self.positions(selectors).into_iter().flatten()), Vec::new());
        for selector in selectors {
            if let Some(score) = selector.score.clone() {
                let refusal = "in a metadirective, a score that is not a decimal number is not supported";
                written.push(number(tokens, score).or_else(|| tokens.refuse(selector.token, refusal))?);
            }
            let rank = ["kind", "arch", "isa"].iter().position(|&name| name == selector.name);
            powers.extend(
                rank.filter(|_| selector.properties != ["any"]).map(|rank| self.constructs.len() + rank),
            );
        }
        let implied = powers.into_iter().map(|power| 2u128.saturating_pow(power as u32));
        Some(implied.chain(written).fold(0, u128::saturating_add))
    }

    /// The selectors that are still to be tested, or `Some(None)` if the others rule the clause out.
    fn tests_left(&self, tokens: &mut Tokens, selectors: Vec<Selector>) -> Option<Option<Vec<Selector>>> {
        let mut holds: Vec<_> = self.positions(&selectors).iter().map(Option::is_some).collect();
        let (mut tests, mut extensions) = (Vec::new(), Vec::new());
        for selector in selectors {
            match (&*selector.set, &*selector.name) {
                ("construct", _) if self.is_incomplete => {
                    let what = "a 'construct' selector inside a metadirective whose condition is a constant expression";
                    return tokens.refuse(selector.token, &format!("{what} is not supported"));
                }
                ("construct", _) => {}
                (_, "extension") => extensions = selector.properties,
                ("user", _) if let Some(value) = number(tokens, selector.arguments.clone()) => {
                    holds.push(value != 0)
                }
                ("user" | "target_device", _) => tests.push(selector),
                _ if selector.is_requirement() => holds.push(false),
                (set, name) => holds.extend(
                    selector
                        .properties
                        .iter()
                        .map(|property| tokens.holds(set, name, property, self.is_host)),
                ),
            }
        }
        let [any, none] = ["match_any", "match_none"].map(|name| extensions.iter().any(|each| each == name));
        if let Some(test) = tests.first().filter(|_| any || none) {
            return tokens
                .refuse(test.token, "this selector is not supported beside 'match_any' or 'match_none'");
        }
        let is_compatible = if any { holds.contains(&true) } else { !holds.contains(&none) };
        Some(is_compatible.then_some(tests))
    }
}
