//! One turn of a model, streamed on any chat wire.

use serde_json::{Value, json};

use crate::{Reply, openai};

/// The provider type of each chat wire.
pub const CHAT_WIRES: [&str; 7] = ["openai", "openai-responses", "anthropic", "gemini", "ollama", "bedrock", "cohere"];

/// What a model says in one turn. It reports 100 tokens of input and 10 of output.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    /// Its thinking, and the signature for wires that have one.
    pub reasoning: Option<(String, String)>,
    /// Its text.
    pub text: String,
    /// The id, tool and arguments of each call.
    pub calls: Vec<(String, String, Value)>,
    /// Streams its text, and its arguments on wires that can, one word at a time.
    pub word_by_word: bool,
}

impl Turn {
    /// A turn of text alone.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Adds a call.
    #[must_use]
    pub fn call(mut self, id: &str, tool: &str, arguments: Value) -> Self {
        self.calls.push((id.into(), tool.into(), arguments));
        self
    }

    /// The whole turn on one of the [`CHAT_WIRES`].
    pub fn on(&self, wire: &str) -> Reply {
        let (reply, chunks) = self.chunks(wire);
        reply.chunks(chunks.into_iter().map(Into::into))
    }

    /// All of its content, but none of the chunks that end it.
    pub fn unfinished_on(&self, wire: &str) -> Reply {
        let (reply, mut chunks) = self.chunks(wire);
        chunks.pop();
        reply.chunks(chunks.into_iter().map(Into::into))
    }

    /// The head and the chunks of [`on`](Self::on). The last chunk holds everything that follows the content.
    pub fn chunks(&self, wire: &str) -> (Reply, Vec<Vec<u8>>) {
        let typed = |media_type| Reply::status(200).header("content-type", media_type);
        let named =
            |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default()).into();
        let data = |event: &Value| format!("data: {event}\n\n").into();
        let (reply, (content, end), frame): (_, _, fn(&Value) -> Vec<u8>) = match wire {
            "openai" => (Reply::sse(), self.chat_completions(), data),
            "openai-responses" => (Reply::sse(), self.responses(), named),
            "anthropic" => (Reply::sse(), self.anthropic(), named),
            "gemini" => (Reply::sse(), self.gemini(), data),
            "ollama" => (typed("application/x-ndjson"), self.ollama(), |line| format!("{line}\n").into()),
            "bedrock" => (typed("application/vnd.amazon.eventstream"), self.bedrock(), aws_frame),
            "cohere" => (Reply::sse(), self.cohere(), named),
            other => panic!("`{other}` is no chat wire"),
        };
        (reply, content.iter().map(frame).chain([end.iter().flat_map(frame).collect()]).collect())
    }

    fn said(&self) -> Option<&str> {
        Some(self.text.as_str()).filter(|text| !text.is_empty())
    }

    /// The deltas of a text.
    fn pieces<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        let word_by_word = self.word_by_word;
        text.split_inclusive(move |letter| word_by_word && letter == ' ')
    }

    fn finish<'a>(&self, stop: &'a str, tools: &'a str) -> &'a str {
        if self.calls.is_empty() { stop } else { tools }
    }

    fn chat_completions(&self) -> (Vec<Value>, Vec<Value>) {
        let thought = self.reasoning.iter().map(|(text, _)| json!({"reasoning_content": text}));
        let calls = self.calls.iter().enumerate().flat_map(|(index, (id, name, arguments))| {
            let piece = |piece: &str| json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]});
            let mut deltas: Vec<_> = self.pieces(&arguments.to_string()).map(piece).collect();
            let first = &mut deltas[0]["tool_calls"][0];
            first["id"] = json!(id);
            first["type"] = json!("function");
            first["function"]["name"] = json!(name);
            deltas
        });
        let deltas = thought.chain(self.pieces(&self.text).map(|text| json!({"content": text}))).chain(calls);
        let choice = json!({"index": 0, "delta": {}, "finish_reason": self.finish("stop", "tool_calls")});
        let end = json!({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}});
        (deltas.map(openai::delta).collect(), vec![end])
    }

    fn responses(&self) -> (Vec<Value>, Vec<Value>) {
        // Each item as it begins, the kind and text of its delta, and the fields that it ends with.
        let thought = self.reasoning.iter().map(|(text, signature)| {
            let end = json!({"summary": [{"type": "summary_text", "text": text}], "encrypted_content": signature});
            (json!({"type": "reasoning", "id": "rs_1", "summary": []}), "reasoning_summary_text", text.clone(), end)
        });
        let said = self.said().map(|text| {
            let end = json!({"content": [{"type": "output_text", "text": text, "annotations": []}]});
            (
                json!({"type": "message", "id": "msg_1", "role": "assistant", "content": []}),
                "output_text",
                text.into(),
                end,
            )
        });
        let calls = self.calls.iter().enumerate().map(|(index, (id, name, arguments))| {
            let item = json!({"type": "function_call", "id": format!("fc_{index}"), "call_id": id, "name": name, "arguments": ""});
            (item, "function_call_arguments", arguments.to_string(), json!({"arguments": arguments.to_string()}))
        });
        let mut events = vec![json!({"type": "response.created", "response": {"id": "resp_1", "model": "m"}})];
        let mut output = Vec::new();
        for (index, (mut item, kind, delta, end)) in thought.chain(said).chain(calls).enumerate() {
            events.push(json!({"type": "response.output_item.added", "output_index": index, "item": item}));
            events.extend(self.pieces(&delta).map(|delta| {
                json!({
                    "type": format!("response.{kind}.delta"), "output_index": index, "item_id": item["id"],
                    "summary_index": 0, "content_index": 0, "delta": delta,
                })
            }));
            end.as_object().into_iter().flatten().for_each(|(key, value)| item[key] = value.clone());
            events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
            output.push(item);
        }
        let usage = json!({"input_tokens": 100, "output_tokens": 10});
        let response = json!({"id": "resp_1", "model": "m", "status": "completed", "output": output, "usage": usage});
        (events, vec![json!({"type": "response.completed", "response": response})])
    }

    fn anthropic(&self) -> (Vec<Value>, Vec<Value>) {
        let thought = self.reasoning.iter().map(|(text, signature)| {
            let signature = json!({"type": "signature_delta", "signature": signature});
            (
                json!({"type": "thinking", "thinking": ""}),
                vec![json!({"type": "thinking_delta", "thinking": text}), signature],
            )
        });
        let said = self.said().map(|text| {
            (
                json!({"type": "text", "text": ""}),
                self.pieces(text).map(|text| json!({"type": "text_delta", "text": text})).collect(),
            )
        });
        let calls = self.calls.iter().map(|(id, name, arguments)| {
            let delta = |piece: &str| json!({"type": "input_json_delta", "partial_json": piece});
            (
                json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                self.pieces(&arguments.to_string()).map(delta).collect(),
            )
        });
        let message =
            json!({"id": "msg_1", "model": "m", "content": [], "usage": {"input_tokens": 100, "output_tokens": 1}});
        let mut events = vec![json!({"type": "message_start", "message": message})];
        for (index, (block, deltas)) in thought.chain(said).chain(calls).enumerate() {
            events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
            events.extend(
                deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
            );
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        let delta = json!({"stop_reason": self.finish("end_turn", "tool_use")});
        let end = json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": 10}});
        (events, vec![end, json!({"type": "message_stop"})])
    }

    fn gemini(&self) -> (Vec<Value>, Vec<Value>) {
        let thought = self.reasoning.iter().map(|(text, _)| json!({"text": text, "thought": true}));
        let calls =
            self.calls.iter().map(|(id, name, args)| json!({"functionCall": {"id": id, "name": name, "args": args}}));
        let mut parts: Vec<_> =
            thought.chain(self.pieces(&self.text).map(|text| json!({"text": text}))).chain(calls).collect();
        if let Some((_, signature)) = &self.reasoning {
            let first_call_or_last = parts.len() - self.calls.len().max(1);
            parts[first_call_or_last]["thoughtSignature"] = json!(signature);
        }
        let chunk =
            |part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}], "modelVersion": "m"});
        let usage = json!({"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110});
        (
            parts.into_iter().map(chunk).collect(),
            vec![json!({"candidates": [{"finishReason": "STOP"}], "usageMetadata": usage})],
        )
    }

    fn ollama(&self) -> (Vec<Value>, Vec<Value>) {
        let thought =
            self.reasoning.iter().map(|(text, _)| json!({"role": "assistant", "content": "", "thinking": text}));
        let calls = self.calls.iter().map(|(id, name, arguments)| {
            let call = json!({"id": id, "function": {"name": name, "arguments": arguments}});
            json!({"role": "assistant", "content": "", "tool_calls": [call]})
        });
        let messages = thought
            .chain(self.pieces(&self.text).map(|text| json!({"role": "assistant", "content": text})))
            .chain(calls);
        let end =
            json!({"model": "m", "done": true, "done_reason": "stop", "prompt_eval_count": 100, "eval_count": 10});
        (messages.map(|message| json!({"model": "m", "message": message, "done": false})).collect(), vec![end])
    }

    fn cohere(&self) -> (Vec<Value>, Vec<Value>) {
        let event = |kind: &str, index: usize, message: Value| json!({"type": kind, "index": index, "delta": {"message": message}});
        let thought =
            self.reasoning.iter().map(|(text, _)| event("content-delta", 0, json!({"content": {"thinking": text}})));
        let said = self.pieces(&self.text).map(|text| event("content-delta", 1, json!({"content": {"text": text}})));
        let calls = self.calls.iter().enumerate().flat_map(|(index, (id, name, arguments))| {
            let piece = |piece: &str| {
                event("tool-call-delta", index, json!({"tool_calls": {"function": {"arguments": piece}}}))
            };
            let mut events =
                vec![event("tool-call-start", index, json!({"tool_calls": {"id": id, "function": {"name": name}}}))];
            events.extend(self.pieces(&arguments.to_string()).map(piece));
            events.push(json!({"type": "tool-call-end", "index": index}));
            events
        });
        let usage = json!({"billed_units": {"input_tokens": 100, "output_tokens": 10}});
        let end = json!({"type": "message-end", "delta": {"finish_reason": self.finish("COMPLETE", "TOOL_CALL"), "usage": usage}});
        (thought.chain(said).chain(calls).collect(), vec![end])
    }

    fn bedrock(&self) -> (Vec<Value>, Vec<Value>) {
        let thought = self.reasoning.iter().map(|(text, signature)| {
            (
                None,
                vec![
                    json!({"reasoningContent": {"text": text}}),
                    json!({"reasoningContent": {"signature": signature}}),
                ],
            )
        });
        let calls = self.calls.iter().map(|(id, name, arguments)| {
            (
                Some(json!({"toolUse": {"toolUseId": id, "name": name}})),
                self.pieces(&arguments.to_string()).map(|piece| json!({"toolUse": {"input": piece}})).collect(),
            )
        });
        let blocks = thought
            .chain(self.said().map(|text| (None, self.pieces(text).map(|text| json!({"text": text})).collect())))
            .chain(calls);
        let mut events = vec![json!(["messageStart", {"role": "assistant"}])];
        for (index, (start, deltas)) in blocks.enumerate() {
            events
                .extend(start.map(|start| json!(["contentBlockStart", {"contentBlockIndex": index, "start": start}])));
            events.extend(
                deltas.iter().map(|delta| json!(["contentBlockDelta", {"contentBlockIndex": index, "delta": delta}])),
            );
            events.push(json!(["contentBlockStop", {"contentBlockIndex": index}]));
        }
        let stop = json!(["messageStop", {"stopReason": self.finish("end_turn", "tool_use")}]);
        (
            events,
            vec![stop, json!(["metadata", {"usage": {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110}}])],
        )
    }
}

/// `[TYPE, PAYLOAD]` as a frame of AWS's event stream.
fn aws_frame(event: &Value) -> Vec<u8> {
    let mut headers = Vec::new();
    for (name, value) in [(":event-type", event[0].as_str().unwrap_or_default()), (":message-type", "event")] {
        let string_of_length = [7, 0, value.len() as u8];
        headers.extend([&[name.len() as u8], name.as_bytes(), &string_of_length, value.as_bytes()].concat());
    }
    let payload = event[1].to_string();
    let with_checksum = |bytes: Vec<u8>| [&bytes[..], &crc32fast::hash(&bytes).to_be_bytes()].concat();
    let lengths = [16 + headers.len() + payload.len(), headers.len()].map(|length| (length as u32).to_be_bytes());
    with_checksum([with_checksum(lengths.concat()), headers, payload.into()].concat())
}
