;; The names in braces are filled in by handmade.rs, and by the edge's tests.
;; Memory that is all zeros reads as an empty description at 0, and as no problems at 256.
(component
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
  (instance $base (export "config" (type $config)) (export "extra" (type $extra)) (export "auth" (type $auth))
    (export "asks" (type $asks)) (export "description" (type $description)) (export "problem" (type $problem))
    (export "describe" (func $describe)) (export "validate-config" (func $validate)))
  (export "tolmach:adapter/base@{version}" (instance $base)))
