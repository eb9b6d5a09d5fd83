"""A request's settings in no wire's terms, and the everyday ones that every model is sent."""

from dataclasses import dataclass

from rig import SCHEMA, TOOL

TOOLS = [TOOL, {"name": "clock", "description": "Tells the time.", "parameters": SCHEMA}]
NAMES = tuple(tool["name"] for tool in TOOLS)
CLOSED_SCHEMA = SCHEMA | {"additionalProperties": False}
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


@dataclass(frozen=True)
class Settings:
    temperature: float | None = None
    top_p: float | None = None
    stop: tuple[str, ...] | None = None
    limit: int | None = None
    effort: str | None = None
    budget: int | None = None
    # A switch beside the effort, in Claude's words: `enabled`, `adaptive`, `disabled` or `between_tools`.
    thinking: str | None = None
    # The keys of Bedrock's `additionalModelRequestFields`.
    maker_fields: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    # The tool that must be called.
    forced: str | None = None
    schema: bool = False

    @property
    def level(self) -> str | None:
        """The effort, where a switch that is off counts as `none`."""
        return "none" if self.thinking in ("disabled", "between_tools") else self.effort


EVERYDAY = {
    "plain": Settings(),
    "tools": Settings(tools=NAMES),
    "forced tool": Settings(tools=NAMES, forced="weather"),
    "temperature and top_p": Settings(temperature=0.5, top_p=0.75),
    "stop sequences": Settings(stop=("END",)),
    **{f"effort {effort}": Settings(effort=effort) for effort in EFFORTS},
    "budget": Settings(budget=2048),
    "large limit": Settings(limit=200_000),
    "response schema": Settings(schema=True),
    "tools with an effort": Settings(tools=NAMES, effort="high"),
    "forced tool with an effort": Settings(tools=NAMES, forced="weather", effort="high"),
    "temperature with an effort": Settings(temperature=0.5, effort="high"),
}
