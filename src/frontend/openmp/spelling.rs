//! Valid clauses that Clang's parser would refuse as they are written.

use std::ops::Range;

use super::tokens::{Phrase, find_outermost, phrases};
use crate::frontend::arguments::DEFAULT_VERSION;
use crate::frontend::clang::Tokens;

/// A variable of the prelude that stands in a clause only for the parser's sake.
pub const PLACEHOLDER: &str = "__ompcc_placeholder";

/// The version of OpenMP in which to read a directive. Unless the user chose one, spellings that 5.2 dropped work too.
pub fn version(tokens: &mut Tokens, phrases: &[Phrase], words: &[&str], chosen: Option<u32>) -> u32 {
    let is_old = phrases.iter().zip(words).any(|(phrase, word)| match (words[0], *word) {
        // From 5.2 on, Clang takes no form of it.
        ("depobj", "destroy") => true,
        _ if chosen.is_some() => false,
        ("declare", "to") | (_, "uses_allocators") => modifiers(tokens, phrase.arguments.clone()).is_empty(),
        (_, "linear") => tokens.at(phrase.arguments.start + 1) == "(",
        _ => false,
    });
    chosen.unwrap_or(DEFAULT_VERSION).min(if is_old { 51 } else { u32::MAX })
}

/// Puts clauses into forms that Clang takes.
pub fn respell_clauses(tokens: &mut Tokens, directive: &str, phrases: &[Phrase], words: &[&str]) {
    for (phrase, &word) in phrases.iter().zip(words) {
        let inside = phrase.arguments.clone();
        match (directive, word) {
            // Clang refuses to update a `static` variable, which its devices do not export; but it only
            // looks at the first motion clause.
            ("target update", "to" | "from") => {
                return tokens.replace(phrase.word..phrase.word + 1, &format!("to ( {PLACEHOLDER} ) {word}"));
            }
            // Clang cannot read the condition of an assumption, and no assumption is used.
            ("assume", "no_openmp" | "no_openmp_constructs" | "no_openmp_routines" | "no_parallelism") => {
                tokens.replace(phrase.tokens(), word)
            }
            // Clang cannot read a range, and a region gets the most teams that it allows.
            (_, "num_teams") if let Some(colon) = end_of_lower_bound(tokens, inside.clone()) => {
                tokens.replace(inside.start..colon + 1, "")
            }
            (_, "map") => {
                let modifiers = modifiers(tokens, inside);
                let map_type = take_modifier(
                    tokens,
                    &modifiers,
                    &["to", "from", "tofrom", "alloc", "release", "delete"],
                );
                if let (Some(map_type), Some(last)) = (map_type, modifiers.last()) {
                    let colon = last.tokens().end;
                    tokens.replace(colon..colon + 1, &format!(", {map_type} :"));
                }
            }
            // Every memory space is the same memory.
            (_, "uses_allocators") => {
                let modifiers = modifiers(tokens, inside);
                if let (None, [first, last]) =
                    (take_modifier(tokens, &modifiers, &["memspace"]), &modifiers[..])
                    && tokens.at(last.word) == "memspace"
                {
                    tokens.replace(first.tokens().end..last.tokens().end, "");
                }
            }
            // The argument has to be the directive's own.
            ("depobj", "destroy") => tokens.replace(phrase.tokens(), word),
            ("ordered", "doacross") if tokens.at(inside.start) == "source" => {
                tokens.replace(inside, "source :")
            }
            _ => {}
        }
    }
}

/// The first colon that is not of a conditional expression.
fn end_of_lower_bound(tokens: &mut Tokens, arguments: Range<usize>) -> Option<usize> {
    let (mut after_colon, mut after_question) = (arguments.start, arguments.start);
    loop {
        let colon = find_outermost(tokens, after_colon..arguments.end, ":")?;
        let Some(question) = find_outermost(tokens, after_question..colon, "?") else { return Some(colon) };
        (after_colon, after_question) = (colon + 1, question + 1);
    }
}

/// The phrases before a clause's colon.
fn modifiers(tokens: &mut Tokens, arguments: Range<usize>) -> Vec<Phrase> {
    let colon = find_outermost(tokens, arguments.clone(), ":");
    colon.map_or(Vec::new(), |colon| phrases(tokens, arguments.start..colon))
}

/// Takes out the modifier that has one of the names, unless it is the last, and gives its name.
fn take_modifier(tokens: &mut Tokens, modifiers: &[Phrase], names: &[&str]) -> Option<String> {
    let pair = modifiers.windows(2).find(|pair| names.contains(&tokens.at(pair[0].word)))?;
    tokens.replace(pair[0].word..pair[1].word, "");
    Some(tokens.at(pair[0].word).to_owned())
}
