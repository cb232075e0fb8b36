//! Context selectors that Clang would match wrongly.

use std::ops::Range;

use super::tokens::{DirectiveRewriter, Phrase, closing, phrases};
use crate::frontend::clang::{Tokens, is_trait};

/// Looks at each selector in a directive that ends at `end`.
pub fn correct_selectors(tokens: &mut Tokens, end: usize, rewriter: &DirectiveRewriter) {
    for set in 1..end.saturating_sub(2) {
        if tokens.at(set + 1) == "=" && tokens.at(set + 2) == "{" {
            let selectors = set + 3..closing(tokens, set + 2, end);
            for selector in phrases(tokens, selectors) {
                correct(tokens, set, &selector, rewriter);
            }
        }
    }
}

fn correct(tokens: &mut Tokens, set: usize, selector: &Phrase, rewriter: &DirectiveRewriter) {
    let [set, word] = [set, selector.word].map(|index| tokens.at(index).to_owned());
    let listed = without_score(tokens, selector.arguments.clone());
    let names: Vec<String> =
        listed.clone().step_by(2).map(|name| tokens.at(name).trim_matches('"').into()).collect();
    // Clang drops a name that it does not know, and matches the rest. So add one that never holds here.
    let never = match (&*set, &*word) {
        ("device" | "target_device", "kind") => Some("fpga"),
        ("device" | "target_device", "arch") => Some("armeb"),
        ("implementation", "vendor") => Some("ti"),
        ("implementation", "extension") => None,
        ("implementation", _) if rewriter.required.borrow().contains(&word) => {
            return tokens
                .report(selector.word, &format!("selecting on the requirement '{word}' is not supported"));
        }
        _ => return,
    };
    let Some(unknown) = names.iter().find(|name| !is_trait(&set, &word, name)) else { return };
    match never {
        Some(never) if names.iter().any(|name| name == never) => {}
        Some(never) => tokens.insert_before(listed.start, format!("{never} ,")),
        None => tokens.report(selector.word, &format!("the extension '{unknown}' is not supported")),
    }
}

/// A selector's arguments after `score(…):`.
pub fn without_score(tokens: &mut Tokens, arguments: Range<usize>) -> Range<usize> {
    match tokens.at(arguments.start) == "score" && tokens.at(arguments.start + 1) == "(" {
        true => closing(tokens, arguments.start + 1, arguments.end) + 2..arguments.end,
        false => arguments,
    }
}
