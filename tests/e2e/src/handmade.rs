//! Components written by hand, for what no compiler would emit. They export only `base`.

/// The parts of a component that a test may replace. As it stands, it is valid and harmless.
#[expect(missing_docs, reason = "handmade.wat shows each part's place")]
pub struct Handmade {
    pub version: &'static str,
    /// More of the component.
    pub outer: &'static str,
    pub imports: &'static str,
    /// More of the core module.
    pub module: String,
    pub realloc: &'static str,
    pub describe: &'static str,
    pub post_return: &'static str,
}

impl Default for Handmade {
    fn default() -> Self {
        Self {
            version: "0.1.0",
            outer: "",
            imports: "",
            module: String::new(),
            realloc: "",
            describe: "",
            post_return: "",
        }
    }
}

impl Handmade {
    /// One with more of the core module.
    pub fn with(module: impl Into<String>) -> Self {
        Self { module: module.into(), ..Self::default() }
    }

    /// The component.
    pub fn build(&self) -> Vec<u8> {
        let text = format!(
            include_str!("handmade.wat"),
            version = self.version,
            outer = self.outer,
            imports = self.imports,
            module = self.module,
            realloc = self.realloc,
            describe = self.describe,
            post_return = self.post_return,
        );
        wat::parse_str(text).unwrap()
    }
}
