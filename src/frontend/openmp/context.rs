//! The constructs around a point, as a `construct` selector sees them.

/// The constructs that a selector can name. `best_variant` in the accessors numbers them in this order.
pub const CONSTRUCTS: [&str; 6] = ["target", "teams", "parallel", "for", "simd", "dispatch"];

/// The constructs since the innermost `target`, outermost first. All device code is in a target region.
pub fn constructs<'n>(directives: impl IntoIterator<Item = &'n str>, is_device_code: bool) -> Vec<&'n str> {
    let mut constructs = Vec::from_iter(is_device_code.then_some("target"));
    let words = directives.into_iter().filter(|&name| name != "target data").flat_map(|name| name.split(' '));
    for word in words.filter(|word| CONSTRUCTS.contains(word)) {
        if word == "target" {
            constructs.clear();
        }
        constructs.push(word);
    }
    constructs
}

/// The names of the directives that the parser is inside, or has lately been inside.
#[derive(Default)]
pub struct OpenDirectives {
    names: Vec<String>,
    /// The parser reads ahead, so a directive's depth is known only after the hook has passed it on.
    latest: Option<String>,
}

impl OpenDirectives {
    pub fn open(&mut self, name: String) {
        self.latest = Some(name);
    }

    pub fn place_latest(&mut self, depth: usize) {
        if let Some(name) = self.latest.take() {
            self.names.resize(depth, String::new());
            self.names.push(name);
        }
    }

    pub fn outermost(&self, count: usize) -> impl Iterator<Item = &str> {
        self.names.iter().take(count).map(String::as_str)
    }
}
