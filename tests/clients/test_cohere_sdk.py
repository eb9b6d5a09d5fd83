"""Cohere's SDK reranks through the server."""

import cohere
import httpx
import pytest

DOCUMENTS = ["A dog.", "A red fox.", "A fox."]


def arguments(host, key):
    base_url = host.anthropic(key)["base_url"]
    return {"api_key": key, "base_url": base_url, "httpx_client": httpx.Client(transport=host.transport(), timeout=120)}


def test_version_2(host):
    client = cohere.ClientV2(**arguments(host, "client-key"))
    answer = client.rerank(model="ranker", query="red fox", documents=DOCUMENTS, top_n=2, max_tokens_per_doc=4000)
    assert [(it.index, it.relevance_score) for it in answer.results] == [(1, 1.0), (2, 0.5)]
    assert answer.meta.billed_units.input_tokens == 9
    assert "max_tokens_per_doc" in answer.warnings[0]["message"]


def test_version_1_with_objects(host):
    client = cohere.Client(**arguments(host, "client-key"))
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
def test_errors_have_their_classes(host, key, model, error):
    with pytest.raises(error):
        cohere.ClientV2(**arguments(host, key)).rerank(model=model, query="fox", documents=DOCUMENTS)
