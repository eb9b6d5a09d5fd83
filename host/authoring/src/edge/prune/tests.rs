use tolmach::bundled::{ADAPTERS, edge};
use wasmparser::Validator;

use super::*;

fn holds(whole: &[u8], text: &str) -> bool {
    whole.windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
fn a_features_code_and_data_go_with_it_and_no_others() {
    let texts = [
        (Feature::Anthropic, "content_block_delta\ndata"),
        (Feature::Gemini, "candidatesTokenCount"),
        (Feature::Responses, "response.output_item.added"),
        (Feature::Transcription, "the multipart body is broken"),
        (Feature::Routes, "every provider failed"),
        (Feature::Redaction, "PRIVATE KEY"),
    ];
    let mut features = vec![Feature::OpenAi, Feature::Text];
    let mut size = 0;
    for added in 0..=texts.len() {
        let pruned = prune(edge::GATEWAY, &features).unwrap();
        for (place, (feature, text)) in texts.iter().enumerate() {
            assert_eq!(holds(&pruned, text), place < added, "{feature:?} in a build with {features:?}");
        }
        assert!(pruned.len() > size);
        size = pruned.len();
        features.extend(texts.get(added).map(|(feature, _)| *feature));
    }
}

#[test]
fn every_bundled_component_stays_valid_and_gets_smaller() {
    let adapters = ADAPTERS.iter().filter(|adapter| adapter.name != "local").map(|adapter| adapter.component);
    for component in adapters.chain([edge::GATEWAY, edge::GUARD, edge::RUNNER]) {
        let pruned = prune(component, &[Feature::Text]).unwrap();
        Validator::new().validate_all(&pruned).unwrap();
        assert!(pruned.len() < component.len());
    }
}
