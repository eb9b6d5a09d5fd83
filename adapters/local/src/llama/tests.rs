//! The forward pass against the architecture's definition, written out with no regard for speed.

use tolmach_tiny_model::{Tensor, TinyModel, Value};

use super::*;
use crate::tests::open;

const WIDTH: usize = 64;
const HEAD: usize = 16;

fn dot(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

/// The logits after each token. `stretch` slows each pair's rotation.
fn plainly(model: &TinyModel, tokens: &[u32], stretch: impl Fn(usize) -> f32) -> Vec<Vec<f32>> {
    let weights = |name: &str| &model.tensors[&format!("{name}.weight")].values;
    let times = |name: &str, x: &[f32]| weights(name).chunks(x.len()).map(|row| dot(row, x)).collect::<Vec<_>>();
    let norm = |name: &str, x: &[f32]| {
        let size = (dot(x, x) / WIDTH as f32 + 1e-5).sqrt();
        x.iter().zip(weights(name)).map(|(x, weight)| x / size * weight).collect::<Vec<_>>()
    };
    let add = |x: &mut [f32], more: Vec<f32>| x.iter_mut().zip(more).for_each(|(x, more)| *x += more);
    let mut seen: [Vec<(Vec<f32>, Vec<f32>)>; 2] = Default::default();
    let step = |(position, &token): (usize, &u32)| {
        let rotate = |x: Vec<f32>| {
            let turn = |(pair, xy): (usize, &[f32])| {
                let pair = pair % (HEAD / 2);
                let angle = position as f32 / 10_000_f32.powf(2.0 * pair as f32 / HEAD as f32) / stretch(pair);
                [xy[0] * angle.cos() - xy[1] * angle.sin(), xy[0] * angle.sin() + xy[1] * angle.cos()]
            };
            x.chunks(2).enumerate().flat_map(turn).collect::<Vec<_>>()
        };
        let mut x = weights("token_embd")[token as usize * WIDTH..][..WIDTH].to_vec();
        for (layer, seen) in seen.iter_mut().enumerate() {
            let name = |part: &str| format!("blk.{layer}.{part}");
            let input = norm(&name("attn_norm"), &x);
            seen.push((rotate(times(&name("attn_k"), &input)), times(&name("attn_v"), &input)));
            let mut found = Vec::new();
            for (head, query) in rotate(times(&name("attn_q"), &input)).chunks(HEAD).enumerate() {
                let shared = head / 2 * HEAD;
                let powers: Vec<_> = seen.iter().map(|(key, _)| (dot(query, &key[shared..]) / 4.0).exp()).collect();
                let column = |at: usize| seen.iter().map(|(_, value)| value[shared + at]).collect::<Vec<_>>();
                found.extend((0..HEAD).map(|at| dot(&powers, &column(at)) / powers.iter().sum::<f32>()));
            }
            add(&mut x, times(&name("attn_output"), &found));
            let input = norm(&name("ffn_norm"), &x);
            let pairs = times(&name("ffn_gate"), &input).into_iter().zip(times(&name("ffn_up"), &input));
            let hidden: Vec<_> = pairs.map(|(gate, up)| gate / (1.0 + (-gate).exp()) * up).collect();
            add(&mut x, times(&name("ffn_down"), &hidden));
        }
        let output = if model.tensors.contains_key("output.weight") { "output" } else { "token_embd" };
        times(output, &norm("output_norm", &x))
    };
    tokens.iter().enumerate().map(step).collect()
}

#[track_caller]
fn agrees(model: &TinyModel, stretch: impl Fn(usize) -> f32) {
    let tokens: Vec<_> = (0..70).map(|at| at * 37 % 258).collect();
    let expected = plainly(model, &tokens, stretch);
    let mut file = open(model);
    let shape = Shape::read(&file.metadata).unwrap();
    let mut llama = Llama::load(&mut file, shape, 258).unwrap();
    // Whole and ragged batches, single tokens, and the ends of pages.
    for until in [1, 3, 31, 32, 33, 69, 70] {
        llama.read(&tokens[llama.position..until]);
        let errors = llama.logits().into_iter().zip(&expected[until - 1]).map(|(found, wanted)| (found - wanted).abs());
        let worst = errors.max_by(f32::total_cmp).unwrap();
        assert!(worst < 0.005, "off by {worst} after {until} tokens");
    }
}

#[test]
fn it_gives_the_logits_of_the_definition() {
    agrees(&TinyModel::seeded(1), |_| 1.0);
}

#[test]
fn with_a_tied_embedding_and_llama3s_rope_factors() {
    let mut model = TinyModel::seeded(2);
    model.tensors.remove("output.weight");
    let factor = |pair: usize| 1.0 + pair as f32;
    model.tensors.insert("rope_freqs.weight".into(), Tensor { shape: vec![8], values: (0..8).map(factor).collect() });
    agrees(&model, factor);
}

#[test]
fn with_linear_rope_scaling() {
    agrees(&TinyModel::seeded(3).with("llama.rope.scaling.factor", Value::F32(4.0)), |_| 4.0);
}
