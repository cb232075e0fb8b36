//! Finds the text of an access in the source, for the reports of checked runs.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::diagnostics::Location;

/// The lines of each file that was asked about. One that cannot be read has none.
#[derive(Default)]
pub(super) struct Sources(FxHashMap<String, Vec<Vec<u8>>>);

impl Sources {
    /// The operand that an access at `location` reads or writes, and where it starts. The text may be empty.
    pub fn operand_at(&mut self, location: &Location) -> (Location, String) {
        let lines = self.0.entry(location.file.clone()).or_insert_with(|| read_lines(location.file.as_ref()));
        let line = lines.get((location.line as usize).wrapping_sub(1)).map_or(&[][..], Vec::as_slice);
        let (start, text) = operand(line, (location.column as usize).saturating_sub(1));
        (
            Location { column: start as u32 + 1, ..location.clone() },
            String::from_utf8_lossy(text).into_owned(),
        )
    }
}

fn read_lines(path: &Path) -> Vec<Vec<u8>> {
    // A pipe or a terminal has already been read.
    let bytes = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    bytes.split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect()
}

/// A read is located at its operand, and a write at its operator, which may follow the operand.
fn operand(line: &[u8], at: usize) -> (usize, &[u8]) {
    let Some(rest) = line.get(at..) else { return (at, &[]) };
    let at = if rest.starts_with(b"++") || rest.starts_with(b"--") { at + 2 } else { at };
    let here = leading_operand(&line[at..]);
    if !here.is_empty() {
        return (at, here);
    }
    let before = line[..line.len() - rest.len()].trim_ascii_end();
    let is_whole = |&start: &usize| leading_operand(&before[start..]).len() == before.len() - start;
    // In `if (x)*p = 1` the condition would pass for a part of the operand; little is lost.
    (0..before.len()).find(is_whole).map_or((at, &[]), |start| (start, &before[start..]))
}

/// Such as `*p` or `s.rows[i + 1]->x`. Empty if there is none, or if it does not end on the line.
fn leading_operand(text: &[u8]) -> &[u8] {
    let stars = text.iter().take_while(|&&byte| byte == b'*').count();
    let (mut end, mut depth) = (stars, 0);
    while let Some(&byte) = text.get(end) {
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' if depth > 0 => depth -= 1,
            b'-' | b'+'
                if end > stars && [b"->", b"++", b"--"].iter().any(|pair| text[end..].starts_with(*pair)) =>
            {
                end += 1
            }
            _ if depth > 0 || byte.is_ascii_alphanumeric() || b"_$.".contains(&byte) || !byte.is_ascii() => {}
            _ => break,
        }
        end += 1;
    }
    if depth == 0 && end > stars { &text[..end] } else { &[] }
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_operand_at_or_before_the_caret() {
        for (marked, operand) in [
            ("y = ^s.rows[i + 1]->x + 2;", "s.rows[i + 1]->x"),
            ("^*(p + i)*3", "*(p + i)"),
            ("f(^a[i]), b", "a[i]"),
            ("^a[i]-1", "a[i]"),
            ("  if (x) s->a[i + 1] ^*= 2;", "s->a[i + 1]"),
            ("*p++ ^= 0;", "*p++"),
            ("x, a[i]^++;", "a[i]"),
            ("^++a[i];", "a[i]"),
            ("^a[i +", ""),
            ("^#pragma omp target", ""),
        ] {
            let (line, at) = (marked.replace('^', ""), marked.find('^').unwrap());
            assert_eq!(str::from_utf8(super::operand(line.as_bytes(), at).1), Ok(operand));
        }
    }
}
