//! Changes to a directive's tokens, where Clang's parser would refuse valid OpenMP or never return.

use std::ops::Range;

use super::metadirective;
use crate::device::Side;
use crate::frontend::Options;
use crate::frontend::arguments::DEFAULT_VERSION;
use crate::frontend::clang::{Tokens, is_clause};

/// The clauses that Clang's parser of executable directives can read. On most others it loops for ever.
const READABLE_CLAUSES: &str = "acq_rel acquire affinity align aligned allocate allocator at atomic_default_mem_order \
    bind capture collapse compare copyin copyprivate default defaultmap depend destroy detach device dist_schedule \
    doacross dynamic_allocators exclusive fail filter final firstprivate from full grainsize has_device_addr hint \
    if in_reduction inclusive init is_device_ptr lastprivate linear map mergeable message nocontext nogroup \
    nontemporal novariants nowait num_tasks num_teams num_threads order ordered partial permutation priority private \
    proc_bind read reduction relaxed release safelen schedule seq_cst severity shared simd simdlen sizes \
    task_reduction thread_limit threads threadset to unified_address unified_shared_memory untied update use \
    use_device_addr use_device_ptr uses_allocators weak write";

/// The words that directive names are made of.
const DIRECTIVE_WORDS: &str = "allocate assume atomic barrier cancel cancellation critical data declare depobj dispatch \
    distribute enter error exit flush for interchange interop loop mapper masked master nothing ordered parallel point \
    requires reverse scan scope section sections simd single stripe target task taskgroup taskloop taskwait taskyield \
    teams threadprivate tile unroll update";

/// A variable of the prelude that stands in a clause only for the parser's sake.
pub const PLACEHOLDER: &str = "__ompcc_placeholder";

/// A word at the outermost level of a directive, and what follows it in parentheses.
pub struct Phrase {
    pub word: usize,
    pub arguments: Range<usize>,
}

impl Phrase {
    pub fn tokens(&self) -> Range<usize> {
        self.word..if self.arguments.start == self.word + 1 { self.word + 1 } else { self.arguments.end + 1 }
    }
}

/// Passes one directive on to the parser.
pub fn rewrite_directive(tokens: &mut Tokens, side: &Side, options: &Options) {
    let end = end_of_directive(tokens, 0);
    let phrases = phrases(tokens, 1..end);
    let words: Vec<String> = phrases.iter().map(|phrase| tokens.at(phrase.word).to_owned()).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    if options.openmp_version.is_none() {
        let is_old = has_old_spelling(tokens, &phrases, &words);
        tokens.set_version(if is_old { 51 } else { DEFAULT_VERSION });
    }
    match words[..] {
        ["metadirective", ..] => return metadirective::rewrite(tokens, &phrases[1..], end, side, options),
        ["declare", "target" | "simd" | "variant" | "reduction", ..]
        | ["begin" | "end" | "assumes" | "assume", ..] => {}
        _ if !check_clauses(tokens, &phrases) => return write_nothing(tokens),
        _ => {}
    }
    tokens.write([0]);
    let mut next = 1;
    for (phrase, word) in phrases.iter().zip(&words) {
        let inside = phrase.arguments.clone();
        let last = inside.end.saturating_sub(1);
        match (&words[..], *word) {
            // Clang refuses to update a `static` variable, which its devices do not export; but it only
            // looks at the first motion clause.
            (["target", "update", ..], "to" | "from") if next == 1 => {
                tokens.write(next..phrase.word);
                tokens.write_new(phrase.word, &format!("to ( {PLACEHOLDER} )"));
                next = phrase.word;
            }
            (["ordered", ..], "doacross")
                if tokens.at(inside.start) == "source" && tokens.at(last) != ":" =>
            {
                tokens.write(next..inside.start + 1);
                tokens.write_new(inside.start, ":");
                next = inside.end;
            }
            _ => {}
        }
    }
    tokens.write(next..end + 1);
}

/// Puts an empty statement, which may also stand at file scope, in the place of a reported directive.
pub fn write_nothing(tokens: &mut Tokens) {
    tokens.write_new(0, ";");
}

/// Reports the first clause that the parser must not see.
pub fn check_clauses(tokens: &mut Tokens, phrases: &[Phrase]) -> bool {
    let is_in = |list: &str, word: &str| list.split_whitespace().any(|each| each == word);
    let mut is_in_name = true;
    for (position, phrase) in phrases.iter().enumerate() {
        let word = tokens.at(phrase.word).to_owned();
        is_in_name &= is_in(DIRECTIVE_WORDS, &word)
            && (position == 0 || !matches!(&*word, "flush" | "depobj" | "threadprivate"));
        is_in_name &= word != "enter" || tokens.at(phrase.word + 1) == "data";
        if is_in_name || is_in(READABLE_CLAUSES, &word) {
            is_in_name &= phrase.tokens().len() == 1;
            continue;
        }
        let message = match position {
            0 => format!("the '{word}' directive is not supported"),
            _ if is_clause(&word) => format!("the '{word}' clause is not supported on this directive"),
            _ => format!("'{word}' is not an OpenMP clause"),
        };
        tokens.report(phrase.word, &message);
        return false;
    }
    true
}

/// Whether the directive uses a spelling that version 5.2 dropped.
fn has_old_spelling(tokens: &mut Tokens, phrases: &[Phrase], words: &[&str]) -> bool {
    phrases.iter().zip(words).any(|(phrase, word)| match (words[0], *word) {
        ("declare", "to") | (_, "uses_allocators") => !has_colon(tokens, phrase.arguments.clone()),
        ("depobj", "destroy") => phrase.arguments.is_empty(),
        (_, "linear") => tokens.at(phrase.arguments.start + 1) == "(",
        _ => false,
    })
}

/// The index of the token that ends the directive starting at `start`.
pub fn end_of_directive(tokens: &mut Tokens, start: usize) -> usize {
    (start..).find(|&index| matches!(tokens.at(index), Tokens::END | Tokens::END_OF_FILE)).unwrap_or(start)
}

pub fn phrases(tokens: &mut Tokens, range: Range<usize>) -> Vec<Phrase> {
    let (mut phrases, mut word) = (Vec::new(), range.start);
    while word < range.end {
        if tokens.at(word) == "," {
            word += 1;
            continue;
        }
        let arguments = match word + 1 < range.end && tokens.at(word + 1) == "(" {
            true => word + 2..closing(tokens, word + 1, range.end),
            false => word + 1..word + 1,
        };
        let phrase = Phrase { word, arguments };
        word = phrase.tokens().end;
        phrases.push(phrase);
    }
    phrases
}

fn nesting(spelling: &str) -> i32 {
    match spelling {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// The index of the bracket that closes the one at `open`, or `limit`.
pub fn closing(tokens: &mut Tokens, open: usize, limit: usize) -> usize {
    let mut depth = 0;
    let closes = |&index: &usize| {
        depth += nesting(tokens.at(index));
        depth <= 0 || tokens.at(index) == Tokens::END_OF_FILE
    };
    (open..limit).find(closes).unwrap_or(limit)
}

/// The first token with that spelling outside any brackets.
pub fn find_outermost(tokens: &mut Tokens, mut range: Range<usize>, spelling: &str) -> Option<usize> {
    let mut depth = 0;
    range.find(|&index| {
        let is_found = depth == 0 && tokens.at(index) == spelling;
        depth += nesting(tokens.at(index));
        is_found || tokens.at(index) == Tokens::END_OF_FILE
    })
}

fn has_colon(tokens: &mut Tokens, range: Range<usize>) -> bool {
    find_outermost(tokens, range, ":").is_some()
}
