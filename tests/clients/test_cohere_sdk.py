"""Cohere's SDK reranks through the server."""

import cohere
import pytest

DOCUMENTS = ["A dog.", "A red fox.", "A fox."]


def test_version_2(gateway):
    client = cohere.ClientV2(api_key="client-key", base_url=gateway)
    answer = client.rerank(model="ranker", query="red fox", documents=DOCUMENTS, top_n=2, max_tokens_per_doc=4000)
    assert [(it.index, it.relevance_score) for it in answer.results] == [(1, 1.0), (2, 0.5)]
    assert answer.meta.billed_units.input_tokens == 9
    assert "max_tokens_per_doc" in answer.warnings[0]["message"]


def test_version_1_with_objects(gateway):
    client = cohere.Client(api_key="client-key", base_url=gateway)
    documents = [{"text": "Nothing", "title": title} for title in DOCUMENTS]
    answer = client.rerank(
        model="ranker", query="red fox", documents=documents, rank_fields=["title"], return_documents=True
    )
    assert [it.document.title for it in answer.results] == ["A red fox.", "A fox.", "A dog."]


@pytest.mark.parametrize(
    ("key", "model", "error"),
    [
        ("wrong", "ranker", cohere.UnauthorizedError),
        ("client-key", "nobody", cohere.NotFoundError),
        ("client-key", "claude", cohere.BadRequestError),
    ],
)
def test_errors_have_their_classes(gateway, key, model, error):
    with pytest.raises(error):
        cohere.ClientV2(api_key=key, base_url=gateway).rerank(model=model, query="fox", documents=DOCUMENTS)
