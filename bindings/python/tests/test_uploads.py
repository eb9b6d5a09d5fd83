"""An application's path for its users' adapters."""

import asyncio
import gc
import json
import threading
import weakref

import openai
import pytest
import tolmach
from support import PATIENCE, ROGUE, first_text, manual_examples, user

COMPONENT = ROGUE.read_bytes()
CHOSEN = ("allow.text POST", "auth")


@pytest.fixture
def host(vendor):
    return tolmach.Host({"uploads": {"private_origins": [vendor.url]}})


@pytest.fixture
def approval(host):
    review = host.examine_upload(COMPONENT)
    ids = (it["id"] for it in review["permissions"] if it["id"].startswith(CHOSEN))
    return json.loads(json.dumps(tolmach.approve(review, ids)))


@pytest.fixture
def upload(host, approval):
    return host.load_upload(COMPONENT, approval)


@pytest.fixture
def settings(vendor):
    return {"base_url": vendor.url, "default_model": "m"}


def test_a_review_shows_what_cannot_be_approved(host):
    review = host.examine_upload(COMPONENT)
    [file] = [it for it in review["permissions"] if it["id"].startswith("files")]
    assert review["kind"] == "rogue" and file["refusal"]
    assert file["id"] not in tolmach.approve(review)["granted"]
    with pytest.raises(tolmach.Error, match="can't read files"):
        tolmach.approve(review, [file["id"]])
    with pytest.raises(tolmach.Error, match=r"^invalid-config"):
        host.examine_upload(b"no component")


def test_from_a_form_to_an_answer(upload, settings, vendor):
    assert upload.form["needs_key"] and "base_url" in [field["name"] for field in upload.form["fields"]]
    assert [it["field"] for it in upload.read_form({"base_url": "no address"})["problems"]] == ["base_url"]
    assert upload.read_form(settings) == {"settings": settings, "problems": []}
    assert upload.check(settings) == []
    provider = upload.provider("ann", settings, "sk-ann-0123456789")
    assert provider.generate("Hi").answer()["text"] == "Hello"
    answer = openai.OpenAI(**provider.openai()).chat.completions.create(model="m", messages=user("Hi"))
    assert (answer.choices[0].message.content, vendor.keys) == ("Hello", ["sk-ann-0123456789"] * 2)


def test_removing_ends_running_calls(upload, settings):
    provider = upload.provider("ann", settings, "sk-ann-0123456789")
    call = provider.generate('{"midway": "sleep"}')
    first_text(call)
    upload.remove()
    for ended in [call, provider.generate("Hi")]:
        with pytest.raises(tolmach.Error, match=r"^provider-not-found"):
            ended.answer()


@pytest.mark.parametrize("is_async", [False, True])
def test_a_key_function_is_asked_at_each_call(upload, settings, vendor, is_async):
    store = {}

    async def from_store():
        return store["ann"]

    provider = upload.provider("ann", settings, from_store if is_async else lambda: store["ann"])
    for key in ["sk-first-0123456789", "sk-second-0123456789"]:
        store["ann"] = key
        provider.generate("Hi").answer()
    assert vendor.keys == ["sk-first-0123456789", "sk-second-0123456789"]


def test_the_whole_path_on_one_event_loop(host, approval, settings, vendor):
    async def main():
        loop = asyncio.get_running_loop()

        async def key():
            return "sk-on-the-loop" if asyncio.get_running_loop() is loop else "sk-elsewhere"

        assert (await host.async_examine_upload(COMPONENT))["sha256"] == approval["sha256"]
        upload = await host.async_load_upload(COMPONENT, approval)
        assert await upload.async_check(settings) == (await upload.async_read_form(settings))["problems"] == []
        await (await upload.async_provider("ann", settings, key)).generate("Hi")

    asyncio.run(main())
    assert vendor.keys == ["sk-on-the-loop"]


@pytest.mark.parametrize(
    ("key", "cause"), [(lambda: {}["secret"], "raised KeyError"), (lambda: None, "returned NoneType")]
)
def test_a_key_function_that_fails(upload, settings, key, cause):
    with pytest.raises(tolmach.Error, match=f"^auth: .*the key function {cause}") as caught:
        upload.provider("ann", settings, key).generate("Hi").answer()
    assert "secret" not in str(caught.value.details)


def test_a_slow_key_function_holds_up_no_other_call(upload, settings):
    release = threading.Event()
    slow = upload.provider("ann", settings, lambda: release.wait(PATIENCE) and "sk-0123456789").generate("Hi")
    assert upload.provider("bob", settings, "sk-0123456789").generate("Hi").answer()["text"] == "Hello"
    release.set()
    assert slow.answer()["text"] == "Hello"


def test_exit_while_a_key_function_runs(run, approval, settings):
    script = f"""
        import threading
        host = tolmach.Host(dict(uploads=dict(private_origins=[{settings["base_url"]!r}])))
        upload = host.load_upload(open({str(ROGUE)!r}, "rb").read(), {approval})
        asked = threading.Event()
        def key():
            asked.set()
            while True: pass
        call = upload.provider("ann", {settings}, key).generate("Hi")
        print(asked.wait())
    """
    assert run(script) == ["True"]


def test_a_key_function_lives_as_long_as_what_may_ask_it(upload, settings):
    class Session:
        def __init__(self):
            self.provider = upload.provider("ann", settings, self.key)

        def key(self):
            return "sk-0123456789"

    session = Session()
    alive = weakref.ref(session)
    client = openai.OpenAI(**session.provider.openai())
    call = session.provider.generate("Hi")
    del session
    gc.collect()
    assert call.answer()["text"] == "Hello"
    del call
    gc.collect()
    assert client.chat.completions.create(model="m", messages=user("Hi")).choices[0].message.content == "Hello"
    del client
    for thread in threading.enumerate():
        if thread.name == "tolmach-key":
            thread.join(PATIENCE)
    gc.collect()
    assert alive() is None


def test_the_manuals_example(host, approval, settings, vendor):
    names = {"component": COMPONENT, "chosen_ids": approval["granted"], "posted": settings, "user": "ann"}
    names |= {"tolmach": tolmach, "host": host, "vault": {"ann": "sk-0123456789"}}
    exec(manual_examples()[-1], names)  # noqa: S102
    assert vendor.keys == ["sk-0123456789"]
