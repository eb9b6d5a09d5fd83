"""What only some vendors have, and vendors' own fields, through the official SDKs."""

import base64
import json

import anthropic
import openai
import pytest
from google import genai
from scripted_vendor import KEY, PICTURE, SOUND

HI = [{"role": "user", "content": "Hi"}]
GROUNDED = [{"role": "user", "content": "grounded"}]
WORDS = ["Héllo", " there."]
MASK = PICTURE + b"the mask"

each_way = pytest.mark.parametrize("streamed", [False, True])


@pytest.fixture(scope="module")
def client(host):
    with openai.OpenAI(**host.openai("client-key"), max_retries=0, timeout=120) as client:
        yield client


def sent(vendor):
    return json.loads(vendor.last.body)


def chat(client, streamed, **request):
    if not streamed:
        return client.chat.completions.create(**request)
    with client.chat.completions.stream(**request) as stream:
        return stream.get_final_completion()


def test_samplers_reach_the_vendors_that_have_them(client, vendor):
    settings = {"messages": HI, "presence_penalty": 0.5, "logit_bias": {"13": -100}, "extra_body": {"top_k": 5}}
    answer = client.chat.completions.create(model="gemini", **settings)
    assert sent(vendor)["generationConfig"] == {"topK": 5, "presencePenalty": 0.5}
    assert [it["message"].split("`")[1] for it in answer.warnings] == ["logit_bias"]
    answer = client.chat.completions.create(model="claude", **settings)
    assert (sent(vendor)["top_k"], len(answer.warnings)) == (5, 2)


@each_way
def test_logprobs_in_chat(client, streamed):
    [choice] = chat(client, streamed, model="gemini", messages=HI, logprobs=True, top_logprobs=1).choices
    assert [(it.token, it.top_logprobs[0].logprob) for it in choice.logprobs.content] == [(it, -0.5) for it in WORDS]


@each_way
def test_logprobs_in_responses(client, streamed):
    request = {"model": "chat", "input": "Hi", "include": ["message.output_text.logprobs"]}
    if streamed:
        with client.responses.stream(**request) as stream:
            deltas = [it for it in stream if it.type == "response.output_text.delta"]
            assert [it.token for delta in deltas for it in delta.logprobs] == WORDS
            answer = stream.get_final_response()
    else:
        answer = client.responses.create(**request)
    assert [bytes(it.bytes).decode() for it in answer.output[0].content[0].logprobs] == WORDS


@each_way
def test_logprobs_for_googles_sdk(host, vendor, streamed):
    request = {"model": "chat", "contents": "Hi", "config": {"response_logprobs": True, "logprobs": 2, "top_k": 5}}
    with genai.Client(**host.google("client-key")) as client:
        models = client.models
        chunks = list(models.generate_content_stream(**request)) if streamed else [models.generate_content(**request)]
    results = filter(None, (chunk.candidates[0].logprobs_result for chunk in chunks))
    assert [it.token for result in results for it in result.chosen_candidates] == WORDS
    assert (sent(vendor)["top_logprobs"], sent(vendor)["top_k"]) == (2, 5)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_completions_fill_in_the_middle_and_have_logprobs(client, vendor):
    assert client.completions.create(model="coder", prompt="f(", suffix=")").choices[0].text == "middle"
    assert sent(vendor)["suffix"] == ")"
    with pytest.raises(openai.BadRequestError, match="suffix"):
        client.completions.create(model="claude", prompt="f(", suffix=")")
    logprobs = client.completions.create(model="gemini", prompt="Hi", logprobs=1).choices[0].logprobs
    assert (logprobs.tokens, logprobs.text_offset) == (WORDS, [0, 5])


@each_way
def test_a_citation_marks_its_words(client, streamed):
    message = chat(client, streamed, model="gemini", messages=GROUNDED).choices[0].message
    citation = message.annotations[0].url_citation
    assert message.content[citation.start_index : citation.end_index] == "there"


def test_grounding_comes_whole_and_without_the_key(client, host):
    chunks = client.chat.completions.create(model="gemini", messages=GROUNDED, stream=True)
    answers = [list(chunks)[-1], client.responses.create(model="gemini", input="grounded")]
    with anthropic.Anthropic(**host.anthropic("client-key")) as other:
        answers.append(other.messages.create(model="gemini", messages=GROUNDED, max_tokens=99))
        with other.messages.stream(model="gemini", messages=GROUNDED, max_tokens=99) as stream:
            answers.extend(it for it in stream if it.type == "message_delta")
    assert len(answers) == 4
    for answer in answers:
        [custom] = answer.custom
        [query] = custom["data"]["webSearchQueries"]
        assert custom["kind"] == "gemini/grounding" and query.startswith("key ") and KEY not in query


def test_a_vendors_own_fields_reach_only_that_vendor(client, vendor):
    own = {"extra": {"gemini": {"labels": {"a": "b"}}, "openrouter": {"route": "x"}, "gemnii": {}}}
    for model, has, lacks in [("gemini", "labels", b"route"), ("chat", "route", b"labels")]:
        answer = client.chat.completions.create(model=model, messages=HI, extra_body=own)
        assert has in sent(vendor) and lacks not in vendor.last.body and "extra" not in sent(vendor)
        assert [it["message"].split("`")[1] for it in answer.warnings] == ["extra.gemnii"]

    del own["extra"]["openrouter"]
    relayed = client.chat.completions.create(model="chat", messages=HI, extra_body=own)
    assert "extra" not in sent(vendor) and "gemnii" in relayed.warnings[0]["message"]
    with pytest.raises(openai.BadRequestError, match="can't set `model`"):
        client.chat.completions.create(model="chat", messages=HI, extra_body={"extra": {"openrouter": {"model": "x"}}})


def test_word_times_and_a_vendors_own_fields_in_a_form(client, vendor):
    answer = client.audio.transcriptions.create(
        model="ears",
        file=("talk.mp3", SOUND),
        response_format="verbose_json",
        timestamp_granularities=["word"],
        extra_body={"extra": {"deepgram": {"diarize": True, "keyterm": ["a", "b"]}}},
    )
    assert [(it.word, it.start, it.end) for it in answer.words] == [("Hello.", 0.5, 1.0)]
    assert "diarize=true&keyterm=a&keyterm=b" in vendor.last.path


def test_an_embeddings_purpose(client, vendor):
    client.embeddings.create(model="gemini/m", input="a", extra_body={"purpose": "query"})
    assert sent(vendor)["requests"][0]["taskType"] == "RETRIEVAL_QUERY"


@pytest.mark.parametrize("own", [{}, {"extra": {"openai": {"background": "opaque"}}}], ids=["relayed", "translated"])
def test_an_edit_with_a_mask(client, vendor, own):
    answer = client.images.edit(
        model="drawer/m", image=[PICTURE, PICTURE], mask=MASK, prompt="A hat", n=1, extra_body=own
    )
    assert base64.b64decode(answer.data[0].b64_json) == PICTURE
    form = vendor.last.body
    assert (form.count(b'name="image[]"'), form.count(b"image/png"), b"opaque" in form) == (2, 3, bool(own))
    assert MASK in form.split(b'name="mask"')[1]


def test_an_edit_at_a_vendor_with_no_masks(client, vendor):
    [event] = client.images.edit(model="gemini/m", image=PICTURE, prompt="A hat", stream=True)
    assert event.type == "image_edit.completed" and base64.b64encode(PICTURE) in vendor.last.body
    url = f"data:image/png;base64,{base64.b64encode(PICTURE).decode()}"
    assert client.images.edit(model="gemini/m", images=[{"image_url": url}], prompt="A hat").data[0].b64_json
    with pytest.raises(openai.BadRequestError, match="image-mask"):
        client.images.edit(model="gemini/m", image=PICTURE, mask=MASK, prompt="A hat")
