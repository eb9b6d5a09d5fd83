//! Whatever order the checker lets through, gathering it loses nothing.
#![no_main]

use tolmach_core::{Answer, BlockKind, Body, Event, EventOrder, FinishReason, MediaSource};

libfuzzer_sys::fuzz_target!(|steps: Vec<(u8, u8)>| {
    let mut order = EventOrder::default();
    let mut answer = Answer::default();
    let mut deltas = 0;
    let mut open = 0;
    let mut done = false;
    for (what, index) in steps {
        let index = u32::from(index % 4);
        let text = "x".to_owned();
        let start = |kind| Event::BlockStart { index, kind };
        let media = |url| BlockKind::Media { media_type: "image/png".into(), url };
        let event = match what % 12 {
            0 => Event::Started(Box::default()),
            1 => start(BlockKind::Text),
            2 => start(BlockKind::Reasoning),
            3 => start(BlockKind::ToolCall { id: text.clone(), name: text }),
            4 => start(media(None)),
            5 => start(media(Some(text))),
            6 => Event::Text { index, text },
            7 => Event::Arguments { index, text },
            8 => order.text_delta(index, text),
            9 => Event::Bytes { index, bytes: text.into() },
            10 => Event::block_end(index),
            _ => Event::done(FinishReason::Stop),
        };
        if order.check(&event).is_err() {
            continue;
        }
        assert!(!done);
        match event {
            Event::Started(_) => {}
            Event::BlockStart { .. } => open += 1,
            Event::BlockEnd(_) => open -= 1,
            Event::Done(_) => done = true,
            _ => deltas += 1,
        }
        assert!(open >= 0 && (!done || open == 0));
        answer.push(event).unwrap();
    }
    let gathered = answer.message.parts.iter().map(|part| match &part.body {
        Body::Text(text) | Body::Reasoning(text) => text.len(),
        Body::ToolCall(call) => call.arguments.len(),
        Body::Media(media) => match &media.source {
            MediaSource::Bytes(bytes) => bytes.len(),
            _ => 0,
        },
        _ => 0,
    });
    assert_eq!(gathered.sum::<usize>(), deltas);
});
