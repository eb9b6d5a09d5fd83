"""After a fork a host works, or else says why not. It never hangs."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import pytest
from support import PATIENCE

HELPERS = """
host = tolmach.Host(config)
def say(text, model="vendor"):
    return host.generate(text, model=model).answer()["text"]
def in_child(work):
    if pid := os.fork():
        assert os.waitpid(pid, 0)[1] == 0
        return
    try:
        work()
    except tolmach.Error as error:
        print(error.code, "fork" in error.message)
    sys.exit()
"""


def test_a_host_works_in_children_and_grandchildren(run):
    script = """
in_child(lambda: print(say("unused")))
print(say("parent"))
in_child(lambda: (print(say("child")), in_child(lambda: print(say("grandchild")))))
in_child(lambda: print(tolmach.Host(config).generate("new", model="echo").answer()["text"]))
print(say("again"))
"""
    assert run(HELPERS + script) == ["unused", "parent", "child", "grandchild", "new", "again"]


def test_an_open_call_stays_with_the_parent(run, vendor):
    script = """
call = host.generate("flood", model="vendor")
events = iter(call)
next(events)
in_child(call.answer)
in_child(lambda: list(call))
in_child(call.cancel)
print(len([next(events) for _ in range(200)]))
"""
    assert run(HELPERS + script) == ["unsupported", "True", "unsupported", "True", "200"]


def test_forks_while_calls_run(run):
    script = """
import threading
def ask_for_ever():
    while True:
        say("busy", "echo")
say("warm", "echo")
spinning = host.generate('{"midway": "spin"}', model="rogue")
next(event for event in spinning if event["type"] == "text")
for _ in range(3):
    threading.Thread(target=ask_for_ever, daemon=True).start()
for _ in range(10):
    in_child(lambda: print(say("child", "echo")))
"""
    assert run(HELPERS + script) == ["child"] * 10


def test_children_that_go_on_with_their_parents_event_loop(run):
    script = """
import asyncio
loop = asyncio.new_event_loop()
async def ask(times):
    for _ in range(times):
        await host.generate("Hi", model="vendor")
loop.run_until_complete(ask(1))
children = []
for _ in range(2):
    children.append(os.fork())
    if not children[-1]:
        loop.run_until_complete(ask(20))
        os._exit(0)
loop.run_until_complete(ask(20))
print(*(os.waitpid(child, 0)[1] for child in children))
"""
    assert run(HELPERS + script) == ["0", "0"]


def test_a_child_of_a_process_with_a_store_is_told_why_not(run):
    script = """
host = tolmach.Host(config | {"server": {"store": "state"}})
in_child(lambda: print(host.transport().client().get("/healthz").status_code))
host.transport().client().get("/healthz")
in_child(lambda: say("child"))
"""
    assert run(HELPERS + script) == ["200", "unsupported", "True"]


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_multiprocessing(run, method):
    script = f"""
import multiprocessing
if __name__ == "__main__":
    say("warm")
    with multiprocessing.get_context("{method}").Pool(2) as pool:
        print(*pool.map(say, ["a", "b", "c"]))
        try:
            pool.apply(say, ["d", "down"])
        except tolmach.Error as error:
            print(error.code)
"""
    assert run(HELPERS + script) == ["a", "b", "c", "unavailable"]


APPLICATION = """
import openai, tolmach
host = tolmach.Host("tolmach.json", lazy=False)
host.generate("warm", model="vendor").answer()
client = openai.OpenAI(**host.openai())

def application(request, respond):
    messages = [{"role": "user", "content": request["PATH_INFO"]}]
    text = client.chat.completions.create(model="echo", messages=messages).choices[0].message.content
    respond("200 OK", [])
    return [host.generate(text, model="vendor").answer()["text"].encode()]
"""


def test_gunicorn_with_preload(config, tmp_path):
    (tmp_path / "tolmach.json").write_text(json.dumps(config))
    (tmp_path / "app.py").write_text(APPLICATION)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        bound = listener.fileno()
        options = ["--preload", "--workers=2", "--threads=2", f"--timeout={PATIENCE}", f"--bind=fd://{bound}"]
        command = [sys.executable, "-m", "gunicorn", *options, "app"]
        server = subprocess.Popen(command, cwd=tmp_path, env=os.environ, pass_fds=[bound])

    def get(number):
        with urlopen(f"{url}/{number}", timeout=PATIENCE) as response:
            return response.read().decode()

    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(get, range(20))) == [f"/{number}" for number in range(20)]
    finally:
        server.terminate()
    assert server.wait(PATIENCE) == 0
