//! Metadirectives that choose at run time, which Clang would settle wrongly at compile time.
//!
//! ```c
//! #pragma omp metadirective when(user={condition(c)}: A) otherwise(B)
//! statement
//! ```
//! becomes
//! ```c
//! if (c) {
//!   #pragma omp metadirective when(user={condition(1)}: A) otherwise(B)
//!   statement
//! } else {
//!   #pragma omp metadirective otherwise(B)
//!   statement
//! }
//! ```
//! and each of those is rewritten in its turn, until what is left is for Clang to choose.

use std::ops::Range;

use super::selector::without_score;
use super::tokens::{
    DirectiveRewriter, Phrase, check_clauses, closing, end_of_directive, find_outermost, phrases,
    write_nothing,
};
use crate::device::{Device, DeviceKind, Side};
use crate::frontend::Options;
use crate::frontend::clang::Tokens;

/// What rewritten directives refer to. The hook also needs one declaration before the user's code.
pub const PRELUDE: &str = "#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Weverything\"\n\
    extern char __ompcc_placeholder;\n\
    int __ompcc_default_device(void) __asm__(\"omp_get_default_device\");\n\
    int __ompcc_host_device(void) __asm__(\"omp_get_initial_device\");\n\
    #pragma clang diagnostic pop";

/// A `when` or `otherwise` clause.
struct Choice {
    /// Each selector set: its name, and the tokens between its braces.
    sets: Vec<(usize, Range<usize>)>,
    directive: Range<usize>,
    all: Range<usize>,
}

/// Each run-time choice doubles its statement, so nested ones could fill the memory.
const MOST_COPIED_TOKENS: usize = 500_000;

pub fn rewrite(tokens: &mut Tokens, clauses: &[Phrase], end: usize, rewriter: &DirectiveRewriter) {
    let DirectiveRewriter { side, options, .. } = *rewriter;
    let choices: Vec<Choice> = clauses.iter().map(|clause| choice(tokens, clause)).collect();
    for choice in &choices {
        let directive = phrases(tokens, choice.directive.clone());
        if !check_clauses(tokens, &directive) {
            return write_nothing(tokens);
        }
    }
    let Some(chosen) =
        choices.iter().position(|choice| choice.sets.iter().any(|set| is_dynamic(tokens, set)))
    else {
        let launches = choices.iter().any(|choice| tokens.at(choice.directive.start) == "target");
        return if launches && *side != Side::Host {
            write_as_host(tokens, &choices, end)
        } else {
            tokens.write(0..end + 1)
        };
    };
    let is_standalone = |choice: &Choice| is_standalone(tokens, choice.directive.clone());
    let with_directive: Vec<_> = choices.iter().map(is_standalone).collect();
    let statement = end + 1..if with_directive.contains(&Some(true)) {
        end + 1
    } else {
        end_of_statement(tokens, end + 1)
    };
    let copied_before = rewriter.copied_tokens.replace(rewriter.copied_tokens.get() + statement.end);
    if rewriter.copied_tokens.get() > MOST_COPIED_TOKENS {
        if copied_before <= MOST_COPIED_TOKENS {
            let limit = format!("the limit is {MOST_COPIED_TOKENS} tokens in one file");
            tokens.report(0, &format!("metadirectives that choose at run time copy too much code: {limit}"));
        }
        write_nothing(tokens);
        return tokens.write(statement.end..tokens.count());
    }
    let (dynamic, fixed): (Vec<_>, Vec<_>) =
        choices[chosen].sets.iter().partition(|set| is_dynamic(tokens, set));

    tokens.write_new(0, "if ( 1");
    for (name, selectors) in dynamic {
        if tokens.at(*name) == "user" {
            tokens.write_new(*name, "&& (");
            let condition = without_score(tokens, selectors.start + 2..selectors.end - 1);
            tokens.write(condition);
            tokens.write_new(*name, ")");
        } else {
            write_device_test(tokens, selectors.clone(), options);
        }
    }
    tokens.write_new(0, ") {");
    for holds in [true, false] {
        let is_wanted = |(index, choice): &(usize, &Choice)| match index.cmp(&chosen) {
            std::cmp::Ordering::Less => true,
            std::cmp::Ordering::Equal => holds,
            // Nothing after a clause that is sure to match can be chosen.
            std::cmp::Ordering::Greater => !(holds && fixed.is_empty()) || choice.sets.is_empty(),
        };
        let wanted: Vec<_> = choices.iter().enumerate().filter(is_wanted).collect();
        tokens.write((!wanted.is_empty()).then_some([0, 1]).into_iter().flatten());
        for &(index, choice) in &wanted {
            if index != chosen {
                tokens.write(choice.all.clone());
                continue;
            }
            tokens.write(choice.all.start..choice.all.start + 2);
            for (name, selectors) in &fixed {
                tokens.write(*name..selectors.end + 1);
                tokens.write_new(*name, ",");
            }
            let has_user_set = fixed.iter().any(|(name, _)| tokens.at(*name) == "user");
            tokens.write_new(
                0,
                if has_user_set { "device = { kind ( any ) }" } else { "user = { condition ( 1 ) }" },
            );
            tokens.write(choice.directive.start - 1..choice.all.end);
        }
        tokens.write((!wanted.is_empty()).then_some(end));
        tokens.write(statement.clone());
        tokens.write_new(0, if holds { "} else {" } else { "}" });
    }
    tokens.write(statement.end..tokens.count());
}

/// A metadirective that may launch a kernel is host code, so a device's parse has to choose as the host does.
fn write_as_host(tokens: &mut Tokens, choices: &[Choice], end: usize) {
    tokens.write([0, 1]);
    for choice in choices {
        let Some((name, selectors)) = choice.sets.iter().find(|(name, _)| tokens.at(*name) == "device")
        else {
            tokens.write(choice.all.clone());
            continue;
        };
        let properties = properties(tokens, selectors.clone());
        let holds = properties.iter().all(|property| property.holds_for(None));
        tokens.write(choice.all.start..*name);
        tokens.write_new(
            *name,
            if holds { "device = { kind ( nohost ) }" } else { "device = { kind ( host ) }" },
        );
        tokens.write(selectors.end + 1..choice.all.end);
    }
    tokens.write([end]);
}

/// One name in a `kind`, `arch` or `isa` selector.
struct Property {
    selector: String,
    name: String,
    token: usize,
}

impl Property {
    /// Whether it is true of a device, or of the host.
    fn holds_for(&self, device: Option<&Device>) -> bool {
        let kind = device.map_or(DeviceKind::Cpu, |device| device.kind);
        match (&*self.selector, &*self.name) {
            ("kind", "any") => true,
            ("kind", "host" | "nohost") => device.is_none() == (self.name == "host"),
            ("kind", "gpu" | "cpu") => kind.is_gpu() == (self.name == "gpu"),
            ("arch", name) => crate::frontend::arguments::parse_triple(kind).starts_with(name),
            ("isa", name) => device.is_some_and(|device| device.arch == name),
            _ => false,
        }
    }
}

fn properties(tokens: &mut Tokens, selectors: Range<usize>) -> Vec<Property> {
    let mut properties = Vec::new();
    for phrase in phrases(tokens, selectors) {
        let selector = tokens.at(phrase.word).to_owned();
        for token in phrase.arguments.step_by(2).filter(|_| selector != "device_num") {
            properties.push(Property {
                selector: selector.clone(),
                name: tokens.at(token).trim_matches('"').into(),
                token,
            });
        }
    }
    properties
}

fn choice(tokens: &mut Tokens, clause: &Phrase) -> Choice {
    let inside = clause.arguments.clone();
    let colon = find_outermost(tokens, inside.clone(), ":").filter(|_| tokens.at(clause.word) == "when");
    let Some(colon) = colon else {
        return Choice { sets: Vec::new(), directive: inside, all: clause.tokens() };
    };
    let (mut sets, mut name) = (Vec::new(), inside.start);
    while name + 2 < colon && tokens.at(name + 2) == "{" {
        let close = closing(tokens, name + 2, colon);
        sets.push((name, name + 3..close));
        name = close + 2;
    }
    Choice { sets, directive: colon + 1..inside.end, all: clause.tokens() }
}

fn is_dynamic(tokens: &mut Tokens, (name, selectors): &(usize, Range<usize>)) -> bool {
    match tokens.at(*name) {
        "target_device" => true,
        "user" if selectors.len() > 3 => without_score(tokens, selectors.start + 2..selectors.end - 1)
            .any(|index| tokens.at(index).starts_with(|first: char| first.is_alphabetic() || first == '_')),
        _ => false,
    }
}

/// Writes `&& test` for each selector of a `target_device` set.
fn write_device_test(tokens: &mut Tokens, selectors: Range<usize>, options: &Options) {
    let number = phrases(tokens, selectors.clone())
        .into_iter()
        .find(|selector| tokens.at(selector.word) == "device_num");
    for property in properties(tokens, selectors) {
        let on_devices: Vec<bool> =
            options.devices.iter().map(|device| property.holds_for(Some(device))).collect();
        if on_devices.contains(&true) && on_devices.contains(&false) {
            tokens.report(
                property.token,
                "a selector that tells this program's devices apart is not supported",
            );
        }
        tokens.write_new(property.token, "&& ( (");
        match &number {
            Some(number) => tokens.write(number.arguments.clone()),
            None => tokens.write_new(property.token, "__ompcc_default_device ( )"),
        }
        let (on_host, on_device) = (u8::from(property.holds_for(None)), u8::from(on_devices.contains(&true)));
        tokens
            .write_new(property.token, &format!(") == __ompcc_host_device ( ) ? {on_host} : {on_device} )"));
    }
}

/// Whether a directive has no statement; `None` for `nothing`, which suits either.
fn is_standalone(tokens: &mut Tokens, directive: Range<usize>) -> Option<bool> {
    let second = tokens.at(directive.start + 1).to_owned();
    match tokens.at(directive.start) {
        _ if directive.is_empty() => None,
        "nothing" => None,
        "target" => Some(matches!(&*second, "enter" | "exit" | "update")),
        "ordered" => Some(matches!(&*second, "depend" | "doacross")),
        word => Some(matches!(
            word,
            "barrier"
                | "flush"
                | "taskwait"
                | "taskyield"
                | "cancel"
                | "cancellation"
                | "depobj"
                | "interop"
                | "error"
                | "scan"
        )),
    }
}

/// The index after the last token of the statement that begins at `start`.
fn end_of_statement(tokens: &mut Tokens, start: usize) -> usize {
    let after_brackets = |tokens: &mut Tokens, open| closing(tokens, open, usize::MAX) + 1;
    let follows_label = tokens.at(start + 1) == ":";
    match tokens.at(start) {
        "}" | Tokens::END_OF_FILE => start,
        "{" => after_brackets(tokens, start),
        "for" | "while" | "switch" | "if" => {
            let body = after_brackets(tokens, start + 1);
            let end = end_of_statement(tokens, body);
            if tokens.at(start) == "if" && tokens.at(end) == "else" {
                end_of_statement(tokens, end + 1)
            } else {
                end
            }
        }
        "do" => {
            let condition = end_of_statement(tokens, start + 1);
            after_brackets(tokens, condition + 1) + 1
        }
        Tokens::START => {
            let end = end_of_directive(tokens, start);
            if is_standalone(tokens, start + 1..end) == Some(true) {
                end + 1
            } else {
                end_of_statement(tokens, end + 1)
            }
        }
        pragma if pragma.starts_with("#annot") => end_of_statement(tokens, start + 1),
        _ if follows_label => end_of_statement(tokens, start + 2),
        _ => find_outermost(tokens, start..usize::MAX, ";").map_or(start, |semicolon| semicolon + 1),
    }
}
