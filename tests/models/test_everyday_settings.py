"""Every everyday setting for every current model, through each dialect, and for a sample through the library."""

import re
import zlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import faults
import known
import pytest
from dialects import WRITERS, in_dialect
from settings import EVERYDAY


class Case(NamedTuple):
    model: str
    setting: str
    dialect: str


def family(model):
    """`global.anthropic.claude-opus-5-6` is of the family `anthropic.claude-opus-5`."""
    return re.match(r"(?:global\.|us\.|eu\.)?(\D*[\d.]*[a-z]?)", model)[1]


def cases(provider_type):
    models = known.current(provider_type)
    assert models, "the installed packages name no model"
    models += known.future(provider_type)
    for model in models:
        for setting, asked in EVERYDAY.items():
            yield from (Case(model, setting, dialect) for dialect in WRITERS if in_dialect(dialect, asked))
    # Each call of the library is a process, so each setting goes to one model.
    for index, setting in enumerate(EVERYDAY):
        yield Case(models[index * len(models) // len(EVERYDAY)], setting, "library")


@pytest.fixture(scope="module", params=known.TYPES)
def provider_type(request):
    return request.param


@pytest.fixture(scope="module")
def outcomes(client, provider_type):
    def ask(case):
        asked = in_dialect(case.dialect, EVERYDAY[case.setting])
        # Half of the cases stream, and always the same half.
        stream = zlib.adler32(repr(case).encode()) % 2 == 0
        return case, client.ask(case.dialect, f"{provider_type}/{case.model}", asked, stream)

    with ThreadPoolExecutor(4) as pool:
        return dict(pool.map(ask, cases(provider_type)))


def expect_none(check, provider_type, outcomes):
    """Fails with a line for each setting and finding, and under it the families of models, by dialects."""
    found = defaultdict(lambda: defaultdict(set))
    failed = set()
    for case, outcome in outcomes.items():
        for finding in check(outcome):
            found[case.setting, finding][family(case.model)].add(case.dialect)
            failed.add(case)
    if not failed:
        return
    lines = [f"{provider_type}: {check.__name__} in {len(failed)} of {len(outcomes)} cases"]
    for (setting, finding), families in sorted(found.items()):
        lines.append(f"  [{setting}] {finding}")
        by_dialects = defaultdict(list)
        for name, dialects in families.items():
            by_dialects[", ".join(sorted(dialects - {"library"})) or "library"].append(name)
        lines += [f"      {' '.join(names)} (from {dialects})" for dialects, names in by_dialects.items()]
    pytest.fail("\n".join(lines), pytrace=False)


def test_the_vendor_refuses_nothing(provider_type, outcomes):
    expect_none(faults.refused, provider_type, outcomes)


def test_the_client_gets_its_answer_or_its_forced_call(provider_type, outcomes):
    expect_none(faults.unanswered, provider_type, outcomes)


def test_a_setting_that_the_model_takes_reaches_it(provider_type, outcomes):
    # Nobody knows what a future model takes, so a careful guess is no fault.
    current = {case: outcome for case, outcome in outcomes.items() if case.model not in known.future(provider_type)}
    expect_none(faults.lost, provider_type, current)


def test_each_change_comes_with_a_warning(provider_type, outcomes):
    expect_none(faults.silent, provider_type, outcomes)
