"""The `local` adapter, in the real sandbox, against llama.cpp and the tokenizers that models are trained with."""

import models
import pytest
from engines import ask, download, llama_cpp
from tokenizers import Tokenizer

TEXTS = [
    "The quick brown fox isn't here; we'll say they'RE late, won't we?",
    "Съешь ещё этих булок. Größe, façade, naïve. 東京は日本の首都です。 नमस्ते दुनिया مرحبا بالعالم 안녕",
    "Emoji: 🦀👩‍👩‍👧 🇳🇴 ❤️‍🔥 e\u0301 and ½ + ²",
    'def f(x):\n\tif x >= 10_000:\n        return {"a": [1.5e-3, 0xFF]}  # done\r\n}\n\n\n',
    "   spaces  \u00a0\u2003 here \t\t and   42  1234567 \n \n there   ",
]
QUESTIONS = [
    "What is the capital of France?",
    "Write a Python function that adds two numbers.",
    "Traduis en anglais : « Où est la gare ? » 🚉",
    "Summarise this in one sentence. " + " ".join(TEXTS[:1] * 12),
]
# llama.cpp rounds its activations to 8 bits and we to 16, so of two tokens that are this close, either may win.
TIE = 0.25


@pytest.fixture(scope="module")
def model():
    return download()


@pytest.fixture(scope="module")
def reference(model):
    with llama_cpp(model) as post:
        yield post


@pytest.fixture(scope="module")
def hugging_face():
    return Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct").compile()


def tokenize(post, text):
    return post("/tokenize", content=text, add_special=True)["tokens"]


def check_choices(post, prompt, answer):
    """llama.cpp is shown our answer token by token, and must choose alike."""
    same = 0
    for at, token in enumerate(answer):
        # The chances are those before the grammar, without which a token that ends in mid-character would give none.
        reply = post("/completion", prompt=prompt + answer[:at], n_predict=1, n_probs=5, grammar="root ::= [a-z]")
        best = {it["id"]: it["logprob"] for it in reply["completion_probabilities"][0]["top_logprobs"]}
        assert best.get(token, -99) >= max(best.values()) - TIE, f"token {at} is {token}, and llama.cpp has {best}"
        same += best[token] == max(best.values())
    print(f"{same} of {len(answer)} choices are the same")
    assert same >= 0.8 * len(answer)


def test_it_knows_the_capital_of_france(model):
    assert ask(model, QUESTIONS[0], tokens=20)[2].startswith("The capital of France is Paris.")


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_token_ids(model, reference, hugging_face, text):
    assert ask(model, text, "--raw")[0] == hugging_face.encode(text).ids == tokenize(reference, text)


def test_bytes_with_no_token_are_left_out_as_in_training(model, hugging_face):
    text = "con\x04trol \x13\x1b[0m"
    assert ask(model, text, "--raw")[0] == hugging_face.encode(text).ids


@pytest.mark.parametrize("question", QUESTIONS, ids=range(len(QUESTIONS)))
def test_chats(model, reference, question):
    prompt, answer, text = ask(model, question, tokens=32)
    rendered = reference("/apply-template", messages=[{"role": "user", "content": question}])["prompt"]
    assert prompt == tokenize(reference, rendered)
    check_choices(reference, prompt, answer)
    assert text == reference("/detokenize", tokens=answer)["content"].removesuffix("<|im_end|>")


# Between them these files have every type of tensor.
@pytest.mark.parametrize("kind", ["F32", "F16", "BF16", "Q4_0", "Q4_1", "Q4_K_M", "Q5_K_M", "Q6_K", "rope"])
def test_other_kinds_of_file(model, kind, tmp_path):
    path = tmp_path / "model.gguf"
    other = models.with_rope_factors(model, path) if kind == "rope" else models.quantised(model, kind, path)
    with llama_cpp(other) as post:
        check_choices(post, *ask(other, QUESTIONS[1], tokens=24)[:2])
    path.unlink()


@pytest.mark.parametrize("name", ["gpt-2", "llama-bpe", "qwen2"])
def test_other_pre_tokenizers(model, name, tmp_path):
    other = models.with_pre_tokenizer(model, name, tmp_path / "model.gguf")
    text = "<|im_end|>".join(TEXTS)
    with llama_cpp(other) as post:
        assert ask(other, text, "--raw")[0] == tokenize(post, text)


def test_sentence_piece(tmp_path):
    other, pieces = models.with_sentence_piece(tmp_path / "model.gguf")
    with llama_cpp(other) as post:
        for text in TEXTS:
            assert ask(other, text, "--raw")[0] == pieces.encode(text, add_bos=True) == tokenize(post, text)
        assert ask(other, "</s>".join(TEXTS), "--raw")[0] == tokenize(post, "</s>".join(TEXTS))
        prompt, answer, text = ask(other, "Typed: </s>", tokens=8)
        assert prompt == pieces.encode("[INST] Typed: </s> [/INST]", add_bos=True)
        check_choices(post, prompt, answer)
        assert text == pieces.decode(answer)
