use serde_json::json;

use super::*;

fn after(text: &str, change: impl FnOnce(&mut Document) -> Result<(), ShareError>) -> String {
    let mut document = Document::parse(text).unwrap();
    change(&mut document).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    document.text
}

#[test]
fn a_setting_goes_where_a_person_would_put_it() {
    for (text, expected) in [
        ("", "a:\n  b: new\n"),
        ("---\n# c\n", "---\n# c\na:\n  b: new\n"),
        ("{\n\t\"y\": 1,\n\t\"z\": 1\n}", "{\n\t\"y\": 1,\n\t\"z\": 1,\n\t\"a\": {\n\t  \"b\": \"new\"\n\t}\n}"),
        ("# only", "# only\na:\n  b: new\n"),
        ("a:\r  c: 1 # c\rd: 2\r", "a:\r  c: 1 # c\r  b: new\rd: 2\r"),
        ("\u{feff}é: 1\r\n", "\u{feff}é: 1\r\na:\r\n  b: new\r\n"),
        ("a: # why\nz: 1\n", "a: # why\n  b: new\nz: 1\n"),
        ("a: {} # why\n", "a: # why\n  b: new\n"),
        ("a:\n    c: 1 # c\n\n# z\nz: 1\n", "a:\n    c: 1 # c\n    b: new\n\n# z\nz: 1\n"),
        ("a:\n  c: |\n    text\nz: 1\n", "a:\n  c: |\n    text\n  b: new\nz: 1\n"),
        ("a:\n  b: \"old\"  # b\n", "a:\n  b: new  # b\n"),
        ("a:\n  b: # b\n  c: 1\n", "a:\n  b: new # b\n  c: 1\n"),
        ("a: { c: 'é' } # a\n", "a: { c: 'é', \"b\": \"new\" } # a\n"),
        ("{\n  \"z\": 1\n}\n", "{\n  \"z\": 1,\n  \"a\": {\n    \"b\": \"new\"\n  }\n}\n"),
        ("a: {\r\n  c: 1, # c\r\n }", "a: {\r\n  c: 1, # c\r\n \"b\": \"new\",}"),
        ("{}", "{\"a\": {\"b\": \"new\"}}"),
    ] {
        assert_eq!(after(text, |document| document.set(&["a", "b"], json!("new"))), expected);
    }
}

#[test]
fn a_list_grows_in_its_own_style() {
    for (text, expected) in [
        ("a:\n- x # x\nz: 1", "a:\n- x # x\n- \"GET /\"\nz: 1"),
        ("a:\n  - route: x\n    key: true\n", "a:\n  - route: x\n    key: true\n  - \"GET /\"\n"),
        ("a: [x,] # a", "a: [x, \"GET /\",] # a"),
        ("a: [\n  x # x\n ]", "a: [\n  x # x\n , \"GET /\"]"),
        ("a: []", "a: [\"GET /\"]"),
        ("z: 1", "z: 1\na: [\"GET /\"]"),
    ] {
        assert_eq!(after(text, |document| document.push(&["a"], json!("GET /"))), expected);
    }
}

#[test]
fn a_change_that_would_reach_further_is_refused() {
    for text in ["a: &shared { c: 1 }\nz: *shared", "z: &shared { c: 1 }\na: *shared", "a: [1]", "a: word"] {
        let error = Document::parse(text).unwrap().set(&["a", "b"], json!(2)).unwrap_err();
        assert!(matches!(error, ShareError::Edit { setting, value } if setting == "a.b" && value == "2"), "{text}");
    }
}

#[test]
fn any_run_of_changes_keeps_every_comment() {
    const STARTS: [&str; 4] = [
        "# 1\na: # 2\n  # 3\n  b: {} # 4\n# 5",
        "# 1\r\n---\r\nb: { a: { x: 1 }, # 2\r\n  } # 3\r\n# 4\r\nc: # 5\r\n",
        "# 1\n{ \"a\": {}, # 2\n \"b\": null # 3\n} # 4\n# 5\n",
        "# 1\n# 2\n# 3\n# 4\n# 5\n",
    ];
    let values =
        [json!("word"), json!("12e345"), json!("true"), json!("a: #b\n"), json!("-"), json!(7), json!({"k": "v"})];
    let mut random = fastrand::Rng::with_seed(9);
    for start in STARTS.repeat(10) {
        let text = after(start, |document| {
            (0..8).try_for_each(|_| {
                let [first, second] = [(); 2].map(|()| random.choice(["a", "b", "c"]).unwrap());
                let value = random.choice(&values).unwrap().clone();
                match random.bool() {
                    true => document.set(&[first, second, "one"], value),
                    false => document.push(&[first, second, "many"], value),
                }
            })
        });
        assert!((1..=5).all(|number| text.contains(&format!("# {number}"))), "{text}");
    }
}

#[test]
fn a_setting_goes_and_its_neighbours_stay() {
    for (text, expected) in [
        ("a:\n  b: 1 # b\n  c: 2 # c\n", "a:\n  c: 2 # c\n"),
        ("a:\r\n  c: 2\r\n  b:\r\n    d: 1\r\n\r\n# z\r\nz: 1\r\n", "a:\r\n  c: 2\r\n\r\n# z\r\nz: 1\r\n"),
        ("a:\n  b:\n    d: 1\n  # c\n  c: 2\n", "a:\n  # c\n  c: 2\n"),
        ("a: # why\n  b: 1\n# z\nz: 1\n", "a: {} # why\n# z\nz: 1\n"),
        ("a: { c: 2, b: 1 } # a", "a: { c: 2 } # a"),
        ("{\"a\": {\"b\": 1}}", "{\"a\": {}}"),
    ] {
        assert_eq!(after(text, |document| document.remove(&["a", "b"])), expected);
    }
    let shared = Document::parse("a: &shared { b: 1 }\nz: *shared").unwrap().remove(&["a", "b"]);
    assert!(matches!(shared, Err(ShareError::Delete { setting }) if setting == "a.b"));
}
