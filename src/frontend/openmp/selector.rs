//! Context selectors. Clang's parser drops what it does not know of one, and in a system header says nothing.

use std::ops::Range;

use super::tokens::{DirectiveRewriter, closing, phrases};
use crate::frontend::clang::{Tokens, is_property, is_selector};

/// One selector of a set, such as `kind(gpu)`.
pub struct Selector {
    pub set: String,
    pub name: String,
    pub token: usize,
    pub score: Option<Range<usize>>,
    /// What is in the parentheses, after any score.
    pub arguments: Range<usize>,
    /// The arguments without quotes, unless they are an expression.
    pub properties: Vec<String>,
}

/// Reads `set = {selector, …}, …`. Gives `None` once it has reported a mistake.
pub fn read(tokens: &mut Tokens, all: Range<usize>, rewriter: &DirectiveRewriter) -> Option<Vec<Selector>> {
    let (mut selectors, mut start) = (Vec::<Selector>::new(), all.start);
    loop {
        let (set, close) = (tokens.at(start).to_owned(), closing(tokens, start + 2, all.end));
        let is_last = close + 1 == all.end;
        if tokens.at(start + 1) != "=" || tokens.at(start + 2) != "{" || close <= start + 3 {
            return tokens.refuse(start, "expected a set of selectors, such as 'device = {kind(gpu)}'");
        } else if tokens.at(close) != "}" || !is_last && tokens.at(close + 1) != "," {
            return tokens.refuse(close, "expected '}' and then ',' or the end of the selectors");
        } else if selectors.iter().any(|earlier| earlier.set == set) {
            return tokens.refuse(start, &format!("the set '{set}' was used already"));
        }
        for phrase in phrases(tokens, start + 3..close) {
            let selector = Selector::new(tokens, &set, phrase.word, phrase.arguments);
            let is_repeated = set != "construct"
                && selectors.iter().any(|earlier| earlier.set == set && earlier.name == selector.name);
            if is_repeated {
                return tokens
                    .refuse(phrase.word, &format!("the selector '{}' was used already", selector.name));
            } else if let Some(mistake) = selector.mistake(tokens, rewriter) {
                return tokens.refuse(phrase.word, &mistake);
            }
            for name in selector.unknown_properties() {
                tokens.warn(
                    phrase.word,
                    &format!("'{name}' is not a known {}, so it never matches", selector.name),
                );
            }
            selectors.push(selector);
        }
        if is_last {
            return Some(selectors);
        }
        start = close + 2;
    }
}

/// Clang would drop a property that it does not know, and match the rest. So this puts in one that never holds.
pub fn replace_unknown_properties(tokens: &mut Tokens, selectors: &[Selector]) {
    for selector in selectors.iter().filter(|selector| selector.unknown_properties().next().is_some()) {
        let never = match &*selector.name {
            "kind" => "fpga",
            "arch" => "armeb",
            _ => "ti",
        };
        let others = selector.properties.iter().filter(|name| selector.knows(name) && *name != never);
        let list: Vec<_> = others.map(String::as_str).chain([never]).collect();
        tokens.replace(selector.arguments.clone(), &list.join(" , "));
    }
}

impl Selector {
    fn new(tokens: &mut Tokens, set: &str, token: usize, inside: Range<usize>) -> Self {
        let has_score = tokens.at(inside.start) == "score" && tokens.at(inside.start + 1) == "(";
        let score = has_score.then(|| inside.start + 2..closing(tokens, inside.start + 1, inside.end));
        let arguments = score.as_ref().map_or(inside.start, |score| score.end + 2)..inside.end;
        let name = tokens.at(token).to_owned();
        let properties = match &*name {
            "kind" | "arch" | "isa" | "vendor" | "extension" => {
                arguments.clone().step_by(2).map(|each| tokens.at(each).trim_matches('"').into()).collect()
            }
            _ => Vec::new(),
        };
        Self { set: set.into(), name, token, score, arguments, properties }
    }

    pub fn is_requirement(&self) -> bool {
        self.set == "implementation" && !matches!(&*self.name, "vendor" | "extension")
    }

    fn knows(&self, property: &str) -> bool {
        is_property(&self.set, &self.name, property)
    }

    fn unknown_properties(&self) -> impl Iterator<Item = &String> {
        self.properties.iter().filter(|name| !self.knows(name))
    }

    fn mistake(&self, tokens: &mut Tokens, rewriter: &DirectiveRewriter) -> Option<String> {
        let Self { set, name, arguments, .. } = self;
        let is_list = arguments.len() % 2 == 1
            && arguments.clone().skip(1).step_by(2).all(|each| tokens.at(each) == ",");
        Some(if !is_selector(set, name) {
            format!("the selector '{name}' is not supported in the set '{set}'")
        } else if self.is_requirement() && rewriter.required.borrow().contains(name) {
            format!("selecting on the requirement '{name}' is not supported")
        } else if set == "construct" && !arguments.is_empty() {
            format!("selecting on the clauses of '{name}' is not supported")
        } else if set != "construct" && !self.is_requirement() && arguments.is_empty() {
            format!("the selector '{name}' needs an argument")
        } else if self.score.is_some() && set != "user" && set != "implementation" {
            format!("a selector in the set '{set}' cannot have a score")
        } else if self.score.as_ref().is_some_and(|score| tokens.at(score.end + 1) != ":") {
            "expected ':' after the score".into()
        } else if !self.properties.is_empty() && !is_list {
            "expected names with commas between them".into()
        } else {
            let unknown = self.unknown_properties().next().filter(|_| name == "extension")?;
            format!("the extension '{unknown}' is not supported")
        })
    }
}
