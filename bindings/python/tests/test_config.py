"""Making a host."""

from pathlib import Path

import openai
import pytest
import tolmach


def test_from_a_path_or_the_environment(tmp_path, monkeypatch):
    file = tmp_path / "tolmach.yaml"
    file.write_text("providers:\n  fake: { type: echo }\n")
    assert tolmach.Host(file).providers == tolmach.Host(str(file)).providers == ["fake"]
    monkeypatch.setenv("MISTRAL_API_KEY", "sk-0123456789")
    assert tolmach.Host().providers == ["mistral"]
    monkeypatch.setenv("TOLMACH_CONFIG", str(file))
    assert tolmach.Host().providers == ["fake"]


def test_a_dictionary_reads_variables(config, vendor, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-from-the-environment")
    config["providers"]["vendor"]["api_key"] = "${MY_KEY}"
    tolmach.Host(config).generate("Hi", model="vendor").answer()
    assert vendor.keys == ["Bearer sk-from-the-environment"]


def test_every_problem_is_listed(tmp_path):
    with pytest.raises(tolmach.Error) as caught:
        tolmach.Host({"providers": {"a": {"type": "ehco"}, "b": {"type": "echo", "max_retires": 1}}})
    assert caught.value.code == "invalid-config" and "line" not in caught.value.message
    assert {it["setting"] for it in caught.value.problems} == {"providers.a.type", "providers.b.max_retires"}
    (tmp_path / "wrong.yaml").write_text("providers:\n  a: { type: ehco }\n")
    with pytest.raises(tolmach.Error, match=r"wrong\.yaml:2: providers\.a\.type"):
        tolmach.Host(tmp_path / "wrong.yaml")
    with pytest.raises(TypeError, match="not list"):
        tolmach.Host([])


def test_a_missing_key_fails_its_calls_or_else_an_eager_host():
    config = {"providers": {"echo": {}, "anthropic": {}}}
    host = tolmach.Host(config)
    assert host.generate("Hi", model="echo").answer()["text"] == "Hi"
    with pytest.raises(tolmach.Error, match="ANTHROPIC_API_KEY"):
        host.generate("Hi", model="anthropic/m").answer()
    with pytest.raises(tolmach.Error, match="ANTHROPIC_API_KEY"):
        tolmach.Host(config, lazy=False)


def test_no_store_is_opened_unasked(host, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert openai.OpenAI(**host.openai()).embeddings.create(model="echo", input="Hi").data
    assert not list(Path.home().iterdir())


def test_a_named_store_has_the_usage_after_exit(run, tmp_path):
    script = """
        host = tolmach.Host(config | {"server": {"store": "state"}})
        client = host.transport().client()
        client.post("/v1/chat/completions", json={"model": "echo", "messages": [{"role": "user", "content": "Hi"}]})
        print(sum(row["requests"] for row in client.get("/v1/usage").json()["usage"]))
    """
    assert (run(script), run(script)) == (["1"], ["2"])
    assert (tmp_path / "state").is_dir()
