use std::{fs, io::Read};

use serde_json::json;
use tolmach_mock::Reply;

use crate::{Desk, finish, interrupt};

fn audio() -> Reply {
    Reply::status(200).header("content-type", "audio/wav").chunk("RIFF")
}

#[test]
fn speak_writes_a_file_in_the_format_of_its_name() {
    let desk = Desk::new(|_| audio().chunk("more"));
    desk.run(&["speak", "Hello", "-o", "out.wav"]).ok();
    assert_eq!(fs::read(desk.path("out.wav")).unwrap(), b"RIFFmore");
    assert_eq!([&desk.last_request()["input"], &desk.last_request()["response_format"]], ["Hello", "wav"]);
    assert_eq!(desk.files(), ["out.wav"]);
    assert_eq!(desk.pipe(b"Hello", &["speak"]).ok().out, "RIFFmore");

    desk.vendor.forget();
    desk.run(&["speak", "Hello", "-o", "nowhere/out.wav"]).failed("can't write");
    assert!(desk.vendor.received().is_empty());
}

#[test]
fn a_failed_call_leaves_the_old_file_and_no_new_one() {
    let desk = Desk::new(|_| audio().cut());
    desk.write("old.wav", "old");
    desk.run(&["speak", "Hello", "-o", "old.wav"]).failed("error: ");
    desk.run(&["speak", "Hello", "-o", "new.wav"]).failed("error: ");
    desk.run(&["image", "A cat", "-o", "new.png"]).failed("error: ");
    assert_eq!((desk.files(), fs::read(desk.path("old.wav")).unwrap()), (vec!["old.wav".into()], b"old".into()));
}

#[test]
fn audio_reaches_a_pipe_as_it_arrives() {
    let desk = Desk::new(|_| audio().stall());
    let mut child = desk.command(&["speak", "Hello"]).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 4]).unwrap();
    interrupt(&child);
    assert_eq!(finish(child).status, Some(130));
}

#[test]
fn transcribe_prints_the_text_or_its_segments() {
    let desk = Desk::new(|_| {
        Reply::json(
            200,
            json!({"text": "Hello.", "language": "english", "segments": [{"start": 0.0, "end": 1.5, "text": "Hello."}]}),
        )
    });
    desk.write("in.wav", b"RIFF\0\0\0\0WAVEfmt ");
    assert_eq!(desk.run(&["transcribe", "in.wav"]).ok().out, "Hello.\n");
    let upload = String::from_utf8_lossy(&desk.vendor.received()[0].body).into_owned();
    assert!(upload.contains("in.wav") && upload.contains("audio/wav"), "{upload}");
    let transcript = desk.run(&["transcribe", "in.wav", "--json"]).ok().json();
    assert_eq!(transcript["language"], "english");
    assert_eq!(transcript["segments"], json!([{"start_seconds": 0.0, "end_seconds": 1.5, "text": "Hello."}]));
    desk.run(&["transcribe", "nothing.wav", "--json"]).failed("can't read nothing.wav").json();
}

#[test]
fn image_numbers_its_files_and_prints_links() {
    let desk = Desk::new(|_| {
        Reply::json(
            200,
            json!({"data": [{"b64_json": "b25l"}, {"b64_json": "dHdv"}, {"url": "https://cdn.acme.example/3.png"}]}),
        )
    });
    let ran = desk.run(&["image", "A cat", "-n", "3", "--size", "8x16", "-o", "cat.png"]).ok();
    assert_eq!(ran.out, "https://cdn.acme.example/3.png\n");
    assert_eq!(desk.files(), ["cat-2.png", "cat.png"]);
    assert_eq!(fs::read(desk.path("cat-2.png")).unwrap(), b"two");
    assert_eq!(desk.last_request()["size"], "8x16");
}

#[test]
fn embed_prints_one_array_for_each_text_in_order() {
    let desk = Desk::offline();
    let vectors = desk.run(&["embed", "-m", "echo", "one", "two", "one"]).ok().json_lines();
    assert!(vectors.len() == 3 && vectors[0] == vectors[2] && vectors[0] != vectors[1] && vectors[0][0].is_number());
    assert_eq!(desk.pipe(b"one\r\ntwo\r\none\r\n", &["embed", "-m", "echo"]).ok().json_lines(), vectors);
    desk.pipe(b"one\n\ntwo\n", &["embed", "-m", "echo"]).failed("text 2 is empty");
}

#[test]
fn rerank_prints_the_best_first_from_arguments_lines_or_files() {
    let desk = Desk::offline();
    let best = "1.000000\tA red fox\n0.500000\tA fox\n";
    assert_eq!(desk.run(&["rerank", "-m", "echo", "-n", "2", "red fox", "A dog", "A fox", "A red fox"]).ok().out, best);

    let lines = "\u{feff}A fox\r\n\r\nA red fox\r\n".as_bytes();
    assert_eq!(desk.pipe(lines, &["rerank", "-m", "echo", "red fox"]).ok().out, best);
    let summary = desk.pipe(lines, &["rerank", "-m", "echo", "--json", "red fox"]).ok().json();
    assert_eq!(summary["results"][0], json!({"index": 2, "score": 1.0, "document": "A red fox"}));
    assert_eq!(summary["usage"]["input_tokens"], 7);

    desk.write("a.txt", "A dog");
    desk.write("b.txt", "A\nfox");
    let ran = desk.run(&["rerank", "-m", "echo", "--files", "fox", "a.txt", "b.txt"]).ok();
    assert_eq!(ran.out, "1.000000\tb.txt\n0.000000\ta.txt\n");
    desk.run(&["rerank", "-m", "echo", "--files", "fox", "c.txt"]).failed("can't read c.txt");
    let refused = desk.run(&["rerank", "--json", "fox", "A fox"]).failed("does not do the job `rerank`").json();
    assert_eq!(refused["error"]["code"], "unsupported");
}

#[test]
fn tokens_marks_an_estimate_as_one() {
    let desk = Desk::offline();
    assert_eq!(desk.run(&["tokens", "-m", "p/gpt-2", "--tokenizer", "r50k_base"]).status, Some(2));
    assert_eq!(desk.run(&["tokens", "-m", "p/gpt2", "Hello, world!"]).ok().out, "11 (estimate)\n");
    assert_eq!(desk.run(&["tokens", "--tokenizer", "r50k_base", "Hello, world!"]).ok().out, "4\n");
    assert_eq!(desk.run(&["tokens", "-m", "echo", "--json", "Hello"]).ok().json()["estimated"], false);
}

#[test]
fn chat_takes_samplers_and_prints_logprobs() {
    let logprobs = json!({"content": [{"token": "Hi", "logprob": -0.5}]});
    let desk = Desk::new(move |_| {
        Reply::json(200, json!({"choices": [{"message": {"content": "Hi"}, "logprobs": logprobs}]}))
    });
    let settings = ["--presence-penalty", "-0.5", "--logit-bias", "13=-100,7=0.5", "--top-k", "5", "--logprobs", "0"];
    let ran = desk.run(&[&["chat", "Hi", "--json", "--extra", "opnai={}"], &settings[..]].concat()).ok();
    let sent = desk.last_request();
    assert_eq!([&sent["presence_penalty"], &sent["logit_bias"]], [&json!(-0.5), &json!({"13": -100, "7": 0.5})]);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&ran.out).unwrap()["logprobs"][0]["logprob"], -0.5);
    assert!(ran.err.contains("`top_k` was left out") && ran.err.contains("`extra.opnai` was ignored"), "{ran:?}");
    desk.run(&["chat", "Hi", "--logprobs", "0"]).failed("needs --json");
}
