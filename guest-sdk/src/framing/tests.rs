use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::*;
use crate::ErrorCode;

type Frames = Vec<(String, String)>;

fn read<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> Result<(Frames, usize)> {
    let mut lines = Lines::default();
    let mut frames = Frames::new();
    let mut sink = |frame: Frame| {
        frames.push((frame.name.into(), frame.data.into()));
        Ok(())
    };
    reads.into_iter().try_for_each(|bytes| lines.push(bytes.into(), &mut sink))?;
    lines.end(&mut sink)?;
    Ok((frames, lines.work))
}

fn frames(body: &str) -> Vec<String> {
    read([body.as_bytes()]).unwrap().0.into_iter().map(|(name, data)| format!("{name}={data}")).collect()
}

fn cut<'a>(mut body: &'a [u8], sizes: &[usize]) -> Vec<&'a [u8]> {
    sizes
        .iter()
        .cycle()
        .map_while(|&size| (!body.is_empty()).then(|| body.split_off(..size.min(body.len())))?)
        .collect()
}

#[test]
fn events_follow_the_standard() {
    let body = "\u{feff}data: a\r\rdata:b\r\nid: 7\r\nevent: x\r\n: hm\r\ndata:  c\r\n\r\nevent: lone\n\ndata\n\ndatum: d\n\ndata: e";
    assert_eq!(frames(body), ["=a", "x=b\n c", "=e"]);
}

#[test]
fn bare_json_is_a_frame_however_it_is_laid_out() {
    let body = "data: 1\n\n{\n  \"error\": \"} \\\" ]\\\\\",\n\n  \"list\": [\n[]]\n}\n{\"a\":{}}\r\n[2]";
    assert_eq!(
        frames(body),
        ["=1", "={\n  \"error\": \"} \\\" ]\\\\\",\n\n  \"list\": [\n[]]\n}", "={\"a\":{}}", "=[2]"]
    );
}

#[test]
fn a_frame_is_passed_on_by_the_read_that_ends_it() {
    for body in ["data: a\n\n", "data: a\r\r", "data: a\r\n\r", "{}\n"] {
        let mut count = 0;
        let mut sink = |_: Frame| {
            count += 1;
            Ok(())
        };
        Lines::default().push(body.into(), &mut sink).unwrap();
        assert_eq!(count, 1, "{body:?}");
    }
}

#[test]
fn a_large_image_fits_and_an_endless_event_does_not() {
    let mebibyte = vec![b'A'; 1 << 20];
    let event = |size| read([&b"data: "[..]].into_iter().chain(std::iter::repeat_n(&*mebibyte, size)));
    assert_eq!(event(28).unwrap().0[0].1.len(), 28 << 20);
    let error = event(usize::MAX).unwrap_err();
    assert_eq!(
        (&error.code, &*error.message),
        (&ErrorCode::BadResponse, "the vendor sent more than 64 MiB in one piece")
    );
}

#[test]
fn work_is_linear_whatever_the_shape_and_the_cuts() {
    let shapes = [
        ("data: ", "x"),
        ("", "data: x\n"),
        ("", "data: x\n\n"),
        ("data: x\n", ": c\r"),
        ("{\n", "\"x\",\n"),
        ("", "\n"),
    ];
    for (start, unit) in shapes {
        let body = [start, &unit.repeat(5000)].concat();
        for size in [1, 7, 4096, body.len()] {
            let (_, work) = read(body.as_bytes().chunks(size)).unwrap();
            assert!(work <= 5 * body.len(), "{unit:?} in reads of {size}: {work} for {} bytes", body.len());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn events_survive_any_line_ending_and_any_cuts(
        events in vec(("[a-z]{0,3}", vec("[a-z{é山🦉][a-z :{é山🦉]{0,9}", 1..4)), 0..6),
        ending in select(&["\n", "\r\n", "\r"][..]),
        mark in select(&["", "\u{feff}"][..]),
        sizes in vec(1..12usize, 1..8),
    ) {
        let mut body = String::from(mark);
        for (name, lines) in &events {
            body.extend(["event: ", name, ending]);
            body.extend(lines.iter().flat_map(|line| ["data: ", line, ending, ": ping", ending]));
            body.push_str(ending);
        }
        let expected: Frames = events.into_iter().map(|(name, lines)| (name, lines.join("\n"))).collect();
        prop_assert_eq!(read(cut(body.as_bytes(), &sizes)).unwrap().0, expected);
    }

    #[test]
    fn cuts_change_nothing_even_in_nonsense(
        pieces in vec(select(vec![
            &b"data:"[..], b"data", b"event:", b" ", b"x", b"\n", b"\n", b"\r", b"{", b"}", b"[", b"]", b"\"", b"\\", b":",
            b"\xff", b"\xc3", b"\xa9", BOM,
        ]), 0..60),
        sizes in vec(1..9usize, 1..8),
    ) {
        let body = pieces.concat();
        let (frames, work) = read(cut(&body, &sizes)).unwrap();
        prop_assert_eq!(frames, read([&*body]).unwrap().0);
        prop_assert!(work <= 5 * (body.len() + 1));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn text_that_is_sliced_as_utf_16_is_whole_again(text in r#"[a"\\u😀𝄞é]{0,24}"#, size in 1..5_usize) {
        let mut joined = String::new();
        let mut sink = |frame: Frame| frame.json().map(|[piece]: [String; 1]| joined.push_str(&piece));
        let mut surrogates = Surrogates::default();
        for slice in text.encode_utf16().collect::<Vec<_>>().chunks(size) {
            let escaped: String = slice.iter().map(|unit| format!(r"\u{unit:04x}")).collect();
            surrogates.push(Frame { name: "", data: &format!(r#"["{escaped}"]"#) }, &mut sink).unwrap();
        }
        surrogates.end(&mut sink).unwrap();
        prop_assert_eq!(joined, text);
    }
}
