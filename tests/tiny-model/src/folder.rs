//! Writes a model as the files of a Hugging Face folder.

use std::collections::BTreeMap;

use half::{bf16, f16};
use serde_json::{Map, json};

use crate::{END, HEADS, HIDDEN, KEY_HEADS, LAYERS, START, TEMPLATE, Tensor, TinyModel, Value, WIDTH};

const NAMES: [(&str, &str); 13] = [
    ("token_embd", "model.embed_tokens"),
    ("output_norm", "model.norm"),
    ("blk", "model.layers"),
    ("attn_norm", "input_layernorm"),
    ("attn_q", "self_attn.q_proj"),
    ("attn_k", "self_attn.k_proj"),
    ("attn_v", "self_attn.v_proj"),
    ("attn_output", "self_attn.o_proj"),
    ("ffn_norm", "post_attention_layernorm"),
    ("ffn_gate", "mlp.gate_proj"),
    ("ffn_up", "mlp.up_proj"),
    ("ffn_down", "mlp.down_proj"),
    ("output", "lm_head"),
];

impl TinyModel {
    /// Each file by its name, with the tensors as `BF16`, `F16` or `F32` in this many shards.
    ///
    /// Of the metadata, only the vocabulary is taken over.
    pub fn to_folder(&self, dtype: &str, shards: usize) -> BTreeMap<String, Vec<u8>> {
        let Value::Texts(tokens) = &self.metadata["tokenizer.ggml.tokens"] else { panic!("no vocabulary") };
        let config = json!({
            "model_type": "llama", "vocab_size": tokens.len(), "hidden_size": WIDTH, "intermediate_size": HIDDEN,
            "num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "num_key_value_heads": KEY_HEADS,
            "max_position_embeddings": 2048, "rms_norm_eps": 1e-5, "bos_token_id": START, "eos_token_id": END,
        });
        let tokenizer = json!({
            "added_tokens": ([START, END].map(|id| json!({"id": id, "content": tokens[id as usize], "special": true}))),
            "pre_tokenizer": {"type": "Sequence", "pretokenizers": [
                {"type": "Digits", "individual_digits": true}, {"type": "ByteLevel", "add_prefix_space": false},
            ]},
            "model": {
                "type": "BPE",
                "merges": [],
                "vocab": Map::from_iter(tokens.iter().enumerate().map(|(id, token)| (token.clone(), id.into()))),
            },
        });
        let mut texts = vec![
            ("config.json", config),
            ("tokenizer.json", tokenizer),
            ("tokenizer_config.json", json!({"chat_template": TEMPLATE})),
        ];

        let mut files = BTreeMap::new();
        let mut index = Map::new();
        for shard in 0..shards {
            let file = if shards == 1 { "model.safetensors".into() } else { format!("model-{shard}.safetensors") };
            let mut table = json!({"__metadata__": {"format": "pt"}});
            let mut data = Vec::new();
            for (name, tensor) in self.tensors.iter().skip(shard).step_by(shards) {
                let start = data.len();
                let stored = stored_name(name);
                data.extend(stored_order(name, tensor).iter().flat_map(|&value| match dtype {
                    "BF16" => bf16::from_f32(value).to_le_bytes().to_vec(),
                    "F16" => f16::from_f32(value).to_le_bytes().to_vec(),
                    _ => value.to_le_bytes().to_vec(),
                }));
                let shape = Vec::from_iter(tensor.shape.iter().rev());
                table[&stored] = json!({"dtype": dtype, "shape": shape, "data_offsets": [start, data.len()]});
                index.insert(stored, file.clone().into());
            }
            let table = table.to_string();
            files.insert(file, [&(table.len() as u64).to_le_bytes(), table.as_bytes(), &data].concat());
        }
        texts.extend((shards > 1).then(|| ("model.safetensors.index.json", json!({"weight_map": index}))));
        files.extend(texts.into_iter().map(|(name, json)| (name.into(), json.to_string().into())));
        files
    }
}

fn stored_name(name: &str) -> String {
    let stored = |part| NAMES.iter().find(|(own, _)| *own == part).map_or(part, |(_, stored)| *stored);
    Vec::from_iter(name.split('.').map(stored)).join(".")
}

/// Transformers keeps the even rows of a query's or a key's head before the odd ones.
fn stored_order(name: &str, tensor: &Tensor) -> Vec<f32> {
    if !name.contains("attn_q") && !name.contains("attn_k") {
        return tensor.values.clone();
    }
    let heads = tensor.values.chunks(WIDTH / HEADS * WIDTH);
    let halves = heads.flat_map(|head| [0, 1].map(|first| head.chunks(WIDTH).skip(first).step_by(2)));
    halves.flatten().flatten().copied().collect()
}
