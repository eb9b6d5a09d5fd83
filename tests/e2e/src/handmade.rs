//! Components written by hand, for what no compiler would emit. They export only `base`.

/// The parts of a component that a test may replace. As it stands, it is valid and harmless.
#[expect(missing_docs, reason = "the text in `build` shows each part's place")]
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
        let Self { version, outer, imports, module, realloc, describe, post_return } = self;
        // Memory that is all zeros reads as an empty description at 0, and as no problems at 256.
        let text = format!(
            r#"(component
              {outer}
              (core module $cleaner (func (export "destroy") (param i32) (loop $again br $again)))
              (core instance $cleaner (instantiate $cleaner))
              (type $thing (resource (rep i32) (dtor (core func $cleaner "destroy"))))
              (core func $new (canon resource.new $thing))
              (core func $drop (canon resource.drop $thing))
              (core module $main
                {imports}
                (memory (export "memory") 32)
                {module}
                (func (export "realloc") (param i32 i32 i32 i32) (result i32) {realloc} i32.const 1024)
                (func (export "describe") (param i32 i32 i32 i32 i32 i32 i32 i32 i32) (result i32) {describe} i32.const 0)
                (func (export "post-return") (param i32) {post_return})
                (func (export "validate") (param i32 i32 i32 i32 i32 i32 i32 i32 i32) (result i32) i32.const 256))
              (core instance $main (instantiate $main
                (with "thing" (instance (export "new" (func $new)) (export "drop" (func $drop))))))
              (alias core export $main "memory" (core memory $memory))
              (alias core export $main "realloc" (core func $realloc))

              (type $extra (list (tuple string string)))
              (type $config0 (record (field "provider-type" string) (field "base-url" (option string))
                (field "options" string) (field "extra" $extra)))
              (export $config "config" (type $config0))
              (type $auth0 (record (field "scheme" string) (field "name" (option string)) (field "prefix" (option string))))
              (export $auth "auth" (type $auth0))
              (type $asks0 (record (field "base-url" (option string)) (field "routes" (list (tuple string (list string))))
                (field "auth" (option $auth)) (field "headers" (list string)) (field "files" (list string))
                (field "limits" (list (tuple string u64))) (field "extra" $extra)))
              (export $asks "asks" (type $asks0))
              (type $description0 (record (field "kind" string) (field "version" string) (field "jobs" (list string))
                (field "capabilities" (list string)) (field "asks" $asks) (field "extra" $extra)))
              (export $description "description" (type $description0))
              (type $problem0 (record (field "setting" (option string)) (field "message" string)))
              (export $problem "problem" (type $problem0))

              (func $describe (param "config" $config) (result $description)
                (canon lift (core func $main "describe") (memory $memory) (realloc $realloc)
                  (post-return (core func $main "post-return"))))
              (func $validate (param "config" $config) (result (list $problem))
                (canon lift (core func $main "validate") (memory $memory) (realloc $realloc)))
              (instance $base (export "describe" (func $describe)) (export "validate-config" (func $validate)))
              (export "tolmach:adapter/base@{version}" (instance $base)))"#
        );
        wat::parse_str(text).unwrap()
    }
}
