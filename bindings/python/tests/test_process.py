"""A good guest: the GIL, threads, Ctrl-C, exit and signal handlers."""

import asyncio
import gc
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import tolmach
from support import PATIENCE, first_text

TRAP = """
def trap(host):
    for trick in ['"trap"', '"recurse"']:
        try:
            host.generate(trick, model="rogue").answer()
        except tolmach.Error as error:
            print(error.code)
"""
TRAPPED = ["adapter-crashed"] * 2


def test_a_spinning_adapter_holds_up_neither_python_nor_other_calls(host):
    spinning = host.generate('{"midway": "spin"}', model="rogue")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(spinning.answer)
        assert [host.generate("Hi", model="echo").answer()["text"] for _ in range(20)] == ["Hi"] * 20
        assert not waiting.done()
        spinning.cancel()
        assert waiting.exception(PATIENCE).code == "cancelled"


def test_threads_and_loops_share_several_hosts():
    hosts = [tolmach.Host({"providers": {f"p{number}": {"type": "echo"}}}) for number in range(4)]

    async def in_loop(call):
        return await call

    def ask(number):
        call = hosts[number % 4].generate(f"call {number}")
        answer = call.answer() if number % 3 else asyncio.run(in_loop(call))
        return answer["provider"], answer["text"]

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(ask, range(200))) == [(f"p{number % 4}", f"call {number}") for number in range(200)]


def test_a_call_outlives_its_host(config, vendor):
    call = tolmach.Host(config).generate("hold", model="vendor")
    assert first_text(call) == "hold"
    gc.collect()
    vendor.release.set()
    assert call.answer()["text"] == "holdreleased"


def test_loops_leave_no_files_open(host):
    async def ask():
        await host.generate("Hi", model="echo")

    def files_after(loops):
        for _ in range(loops):
            asyncio.run(ask())
        gc.collect()
        return len(os.listdir("/dev/fd"))

    assert files_after(1) + 10 > files_after(50)


@pytest.mark.parametrize(
    "wait",
    [
        "list(call())",
        "call().answer()",
        "asyncio.run(asyncio.wait_for(later(), 600))",
        "host.transport().client().post('/v1/chat/completions', json=request)",
    ],
)
def test_ctrl_c_interrupts_a_wait_and_closes_the_vendors_connection(start, vendor, wait):
    process = start(f"""
        import asyncio, signal, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        host = tolmach.Host(config)
        request = dict(model="vendor", messages=[dict(role="user", content="mute")])
        kept = []
        def call():
            kept.append(host.generate(**request))
            return kept[0]
        async def later():
            await call()
        try:
            {wait}
        except KeyboardInterrupt:
            print(host.generate("interrupted", model="echo").answer()["text"])
            time.sleep(600)
    """)
    assert vendor.asked.wait(PATIENCE)
    process.send_signal(signal.SIGINT)
    assert process.stdout.readline() == "interrupted\n"
    assert vendor.hung_up.wait(PATIENCE)


def test_exit_with_calls_open(run):
    assert run("""
        import asyncio, threading
        host = tolmach.Host(config)
        def begun(prompt, model):
            call = host.generate(prompt, model=model)
            next(event for event in call if event["type"] == "text")
            return call
        async def read(call):
            async for _ in call: pass
        def ask_for_ever():
            while True:
                host.generate("Hi", model="echo").answer()
        unread = begun("flood", "vendor")
        spinning = begun('{"midway": "spin"}', "rogue")
        for work in [spinning.answer, ask_for_ever, lambda call=begun("hold", "vendor"): asyncio.run(read(call))]:
            threading.Thread(target=work, daemon=True).start()
        print(host.generate("leaving", model="echo").answer()["text"])
    """) == ["leaving"]


@pytest.mark.parametrize("stored", ["with_media", "'no history'"])
def test_exit_while_daemon_threads_are_given_values_or_errors(run, stored):
    assert run(f"""
        import contextlib, threading, time
        sys.setswitchinterval(1e-6)
        parts = [dict(body=dict(media=tolmach.media("image/png", b"x")))] * 300
        with_media = tolmach.dump_history([dict(role="user", parts=parts)])
        def load_for_ever():
            while True:
                with contextlib.suppress(tolmach.Error):
                    tolmach.load_history({stored})
        for _ in range(8):
            threading.Thread(target=load_for_ever, daemon=True).start()
        time.sleep(0.1)
        print("leaving")
    """) == ["leaving"]


@pytest.mark.parametrize(
    "steps",
    [
        "host = make()",
        "enable(); host = make()",
        "host = make(); enable()",
        "enable(); host = make(); disable()",
        "host = make(); enable(); warm(host); disable(); warm(host); enable()",
        # No thread of the host's ever sleeps.
        "host = make(); calls = [spin(host) for _ in range(16)]; enable()",
    ],
)
def test_a_trap_is_an_error_beside_faulthandler(run, steps):
    script = f"""
from faulthandler import disable, enable
def warm(host):
    host.generate("Hi", model="echo").answer()
    return host
def spin(host):
    call = host.generate('{{"midway": "spin"}}', model="rogue")
    next(event for event in call if event["type"] == "text")
    return call
def make():
    return warm(tolmach.Host(config))
{TRAP}
{steps}
trap(host)
"""
    assert run(script) == TRAPPED


@pytest.mark.parametrize(
    ("before", "after", "is_reported"),
    [("enable", "int", True), ("int", "enable", True), ("enable", "disable", False), ("int", "int", False)],
)
def test_a_real_crash_is_still_a_crash(start, before, after, is_reported):
    process = start(f"""
import ctypes, resource
from faulthandler import disable, enable
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
{TRAP}
{before}()
host = tolmach.Host(config)
{after}()
trap(host)
ctypes.string_at(0)
""")
    output, complaints = process.communicate(timeout=PATIENCE)
    assert (output.split(), process.returncode) == (TRAPPED, -signal.SIGSEGV)
    assert ("in string_at" in complaints) == is_reported


def test_importing_is_light(run):
    heavy = "{'asyncio', 'httpx2', 'tolmach.types'}"
    script = f"tolmach.Host(config).generate('Hi', model='echo').answer(); print({heavy} & set(sys.modules))"
    assert run(script) == ["set()"]


def test_adapters_compile_in_a_child_that_the_current_folder_cannot_change(run, tmp_path):
    script = """
        import resource
        open("json.py", "w").write("raise SystemExit(1)")
        print(tolmach.Host(config).generate("Hi", model="echo").answer()["text"])
        print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime > 0)
    """
    assert run(script, TOLMACH_CACHE=str(tmp_path / "cache"), LD_LIBRARY_PATH="/nowhere") == ["Hi", "True"]
