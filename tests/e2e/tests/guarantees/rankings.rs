//! What an adapter may give as a ranking, and what a caller may ask to have ranked.

use tolmach::{Answer, ErrorCode, Provider, Ranked, RerankRequest, Result};

use crate::rig::{Rig, events, ok};

/// The adapter gives these events between `started` and `done`, for the best two of three documents.
async fn ranked(rig: &Rig, events: &str) -> Result<Answer> {
    let request = RerankRequest { top_n: Some(2), ..RerankRequest::new(format!("{events}\ndone"), ["a", "b", "c"]) };
    rig.provider.rerank(request).answer().await
}

fn rank(items: &[(&str, &str)]) -> String {
    let items: Vec<_> = items.iter().map(|(index, score)| format!(r#"{{"index":{index},"score":{score}}}"#)).collect();
    format!("rank [{}]", items.join(","))
}

#[tokio::test]
async fn g37_a_ranking_has_the_documents_that_were_asked_for_once_each_and_in_order() {
    let rig = Rig::new(ok).await;
    let honest = rank(&[("2", "0.5"), ("0", "-3")]);
    let answer = ranked(&rig, &format!("started\n{honest}")).await.unwrap();
    assert_eq!(answer.ranking, [Ranked { index: 2, score: 0.5 }, Ranked { index: 0, score: -3.0 }]);

    let broken = [
        (rank(&[("3", "1"), ("0", "0")]), "has the index 3, among 3 documents"),
        (rank(&[("18446744073709551615", "1"), ("0", "0")]), "among 3 documents"),
        (rank(&[("-1", "1"), ("0", "0")]), "agreed form"),
        (rank(&[("1", "1"), ("1", "0")]), "has the index 1 twice"),
        (rank(&[("1", "1e999"), ("0", "0")]), "agreed form"),
        (rank(&[("1", "null"), ("0", "0")]), "agreed form"),
        (rank(&[("1", "0"), ("0", "1")]), "out of order"),
        (rank(&[("1", "1")]), "has 1 documents, where 2 are due"),
        (rank(&[("1", "2"), ("0", "1"), ("2", "0")]), "has 3 documents, where 2 are due"),
        (format!("{honest}\n{honest}"), "where none was due"),
        ("usage 1".into(), "it gave no ranking"),
    ];
    for (events, cause) in broken {
        let error = ranked(&rig, &format!("started\n{events}")).await.unwrap_err();
        assert!(error.code == ErrorCode::ContractViolation && error.message.contains(cause), "{events}: {error}");
    }
    assert_eq!(ranked(&rig, &honest).await.unwrap_err().code, ErrorCode::ContractViolation);
    let in_a_chat = rig.start(events(&[&["started", "rank []", "done"]])).answer().await.unwrap_err();
    assert_eq!(in_a_chat.code, ErrorCode::ContractViolation);
}

#[tokio::test]
async fn a_request_that_nobody_could_rank_is_refused_by_its_cause() {
    let rig = Rig::new(ok).await;
    let with = |count: usize| RerankRequest::new("query", vec!["text"; count]);
    let wrong = [
        (with(0), "no documents"),
        (with(10_001), "10001 documents, more than 10000"),
        (RerankRequest { query: " ".into(), ..with(1) }, "the query is empty"),
        (RerankRequest { top_n: Some(0), ..with(1) }, "`top_n` must be at least 1"),
    ];
    for (request, cause) in wrong {
        let error = rig.provider.rerank(request).answer().await.unwrap_err();
        assert!(error.code == ErrorCode::InvalidRequest && error.message.contains(cause), "{error}");
    }
}
