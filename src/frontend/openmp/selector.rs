//! Context selectors that Clang would match wrongly.

use std::ops::Range;

use super::tokens::{DirectiveRewriter, Phrase, closing, phrases};
use crate::frontend::clang::{Tokens, is_trait};

/// The selectors of each set that Clang knows. It drops others, and in a system header says nothing.
const KNOWN: [(&str, &str); 5] = [
    ("construct", "target teams parallel for simd dispatch"),
    ("device", "kind arch isa"),
    ("target_device", "kind arch isa device_num"),
    (
        "implementation",
        "vendor extension unified_address unified_shared_memory reverse_offload dynamic_allocators \
         atomic_default_mem_order",
    ),
    ("user", "condition"),
];

/// Looks at each selector in a directive that ends at `end`. Gives false once it has reported an unknown one.
pub fn correct_selectors(tokens: &mut Tokens, end: usize, rewriter: &DirectiveRewriter) -> bool {
    for set in 1..end.saturating_sub(2) {
        if tokens.at(set + 1) != "=" || tokens.at(set + 2) != "{" {
            continue;
        }
        let (name, selectors) = (tokens.at(set).to_owned(), set + 3..closing(tokens, set + 2, end));
        let known = KNOWN.iter().find(|(each, _)| *each == name).map_or("", |(_, selectors)| selectors);
        for selector in phrases(tokens, selectors) {
            let word = tokens.at(selector.word).to_owned();
            if !known.split(' ').any(|each| each == word) {
                tokens.report(
                    selector.word,
                    &format!("the selector '{word}' is not supported in the set '{name}'"),
                );
                return false;
            }
            correct(tokens, set, &selector, rewriter);
        }
    }
    true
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
