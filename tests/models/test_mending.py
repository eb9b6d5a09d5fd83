"""A model that no catalogue has, whose 400 names a tuning value."""

import faults
import pytest
from dialects import WRITERS, in_dialect
from rules import Rules
from settings import Settings

TEMPERATURE = (Settings(temperature=0.5), Rules(sampling=False))
STOP = (Settings(stop=("END",)), Rules(stop=False))
EFFORT = (Settings(effort="low"), Rules(efforts=frozenset()))
REFUSED = {
    "openai-temperature": ("openai", *TEMPERATURE),
    "openai-effort": ("openai", *EFFORT),
    "responses-temperature": ("openai-responses", *TEMPERATURE),
    "anthropic-stop": ("anthropic", *STOP),
    "gemini-effort": ("gemini", *EFFORT),
    "bedrock-temperature": ("bedrock", *TEMPERATURE),
    "bedrock-stop": ("bedrock", *STOP),
}
CASES = [
    (name, dialect)
    for name, (_, asked, _) in REFUSED.items()
    for dialect in [*WRITERS, "library"]
    if in_dialect(dialect, asked)
]


@pytest.mark.parametrize(("name", "dialect"), CASES)
def test_a_refused_value_is_mended_once_and_remembered(judge, client, name, dialect):
    provider_type, asked, rules = REFUSED[name]
    model = f"house-{name.partition('-')[2][:2]}-{dialect}"
    judge.made_up[model] = rules

    def refusals_of_a_call():
        outcome = client.ask(dialect, f"{provider_type}/{model}", in_dialect(dialect, asked))
        assert outcome.error is None
        assert [*faults.unanswered(outcome), *faults.silent(outcome)] == []
        return [bool(verdict.refusals) for verdict in outcome.verdicts]

    assert refusals_of_a_call() == [True, False]
    # The library's memory ends with its process.
    if dialect != "library":
        assert refusals_of_a_call() == [False]
