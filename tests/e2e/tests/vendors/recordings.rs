//! Real vendors' answers to the jobs other than chat. They are other people's data, so they are read from beside the
//! checkout, where there are any.

use std::{fs, path::Path};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tolmach::{
    Answer, CallOptions, EmbeddingRequest, ImageRequest, Media, MediaSource, Provider, Request, SpeechRequest,
    TranscriptionRequest,
};
use tolmach_mock::{MockVendor, Reply};
use tolmach_tests::host_of;

#[tokio::test]
async fn recorded_answers_give_their_expected_values() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/recordings");
    let within = |folder| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    for folder in within(folder).flat_map(within).filter(|folder| folder.join("case.json").exists()) {
        let case: Value = serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap()).unwrap();
        let provider_type = case["wire"].as_str().unwrap().trim_end_matches("-chat");
        // Each of Bedrock's embedding models has a protocol of its own, and the adapter speaks none of them.
        if case["operation"] == "generate" || (provider_type == "bedrock" && case["operation"] == "embed") {
            continue;
        }
        let reply = Reply::status(case["status"].as_u64().unwrap() as u16)
            .header("content-type", case["headers"]["content-type"].as_str().unwrap())
            .chunk(fs::read(folder.join("response.body")).unwrap());
        let vendor = MockVendor::replying([reply]);
        let provider = host_of(provider_type, &vendor.url()).await.provider("p").await.unwrap();
        let found = match run(&*provider, &case).await {
            Ok(found) => found,
            Err(error) => json!({"error": error.code.as_str()}),
        };
        for (name, expected) in case["expect"].as_object().unwrap() {
            let single = |value: &Value| value.as_f64().filter(|_| name == "first_value").map(|it| json!(it as f32));
            assert_eq!(found[name], single(expected).unwrap_or(expected.clone()), "{name} in {}", folder.display());
        }
    }
}

async fn run(provider: &dyn Provider, case: &Value) -> tolmach::Result<Value> {
    Ok(match case["operation"].as_str().unwrap() {
        "list-models" => {
            let models = provider.models(CallOptions::default()).await?;
            json!({"model_ids": models.into_iter().map(|model| model.id).collect::<Value>()})
        }
        "count-tokens" => {
            json!({"input_tokens": provider.count_tokens(Request::prompt("x"), CallOptions::default()).await?.tokens})
        }
        "embed" => {
            let inputs = vec!["x"; case["expect"]["vector_count"].as_u64().unwrap_or(1) as usize];
            let vectors = provider.embed(EmbeddingRequest::new(inputs)).answer().await?.embeddings;
            json!({"vector_count": vectors.len(), "dimension": vectors[0].len(), "first_value": vectors[0][0]})
        }
        "transcribe" => {
            let request = TranscriptionRequest::new(Media::bytes("audio/wav", "x"));
            json!({"text": provider.transcribe(request).answer().await?.text()})
        }
        "speech" => {
            let audio = sources(&provider.speak(SpeechRequest::new("x")).answer().await?).0.concat();
            let digest: String = Sha256::digest(&audio).iter().map(|byte| format!("{byte:02x}")).collect();
            json!({"byte_length": audio.len(), "sha256": digest})
        }
        "image" => {
            let (pictures, urls) = sources(&provider.image(ImageRequest::new("x")).answer().await?);
            let lengths: Value = pictures.iter().map(Vec::len).collect();
            json!({"image_count": pictures.len() + urls.len(), "byte_lengths": lengths, "urls": urls})
        }
        other => panic!("`{other}` is no known operation"),
    })
}

fn sources(answer: &Answer) -> (Vec<Vec<u8>>, Vec<String>) {
    let mut bytes = Vec::new();
    let mut urls = Vec::new();
    for media in answer.message.media() {
        match &media.source {
            MediaSource::Bytes(content) => bytes.push(content.to_vec()),
            MediaSource::Url(url) => urls.push(url.clone()),
            other => panic!("{other:?}"),
        }
    }
    (bytes, urls)
}
