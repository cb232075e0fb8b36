//! Directives written as attributes, which become pragmas so that they are read in the same way.

use std::ops::Range;

use super::tokens::closing;
use crate::frontend::clang::Tokens;

/// Passes on the attribute list that starts at the first token.
pub fn rewrite(tokens: &mut Tokens) {
    let Some(directives) = directives_of_list(tokens) else { return tokens.write(0..tokens.count()) };
    for directive in directives {
        tokens.write_new(directive.start, Tokens::START);
        tokens.write(directive.clone());
        tokens.write_new(directive.end, Tokens::END);
    }
}

fn directives_of_list(tokens: &mut Tokens) -> Option<Vec<Range<usize>>> {
    if tokens.at(2) != "omp" {
        return None;
    }
    let close = closing(tokens, 1, usize::MAX);
    directives(tokens, 2..close).filter(|_| tokens.at(close + 1) == "]")
}

/// The text of each directive, or `None` if the list holds anything else.
fn directives(tokens: &mut Tokens, list: Range<usize>) -> Option<Vec<Range<usize>>> {
    let (mut found, mut word) = (Vec::new(), list.start);
    while word < list.end {
        if tokens.at(word) == "omp" && tokens.at(word + 1) == "::" {
            word += 2;
        }
        let has_arguments = tokens.at(word + 1) == "(";
        match tokens.at(word) {
            "," | ")" => word += 1,
            "sequence" if has_arguments => word += 2,
            "directive" if has_arguments => {
                let close = closing(tokens, word + 1, list.end);
                found.push(word + 2..close);
                word = close + 1;
            }
            _ => return None,
        }
    }
    Some(found).filter(|found| !found.is_empty())
}
