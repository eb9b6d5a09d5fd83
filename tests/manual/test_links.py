"""Every relative link in the repository's pages leads to a file, and to a heading if it names one."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest
from pages import FENCED, ROOT

NOT_OURS = {".git", ".venv", "node_modules", "target"}


def pages():
    for folder, subfolders, files in os.walk(ROOT):
        subfolders[:] = sorted(set(subfolders) - NOT_OURS)
        yield from (Path(folder, file) for file in sorted(files) if file.endswith(".md"))


def anchors(page):
    """As GitHub makes them: a heading that repeats gets `-1`, `-2` and so on."""
    headings = re.findall(r"^#+ (.+)", FENCED.sub("", page.read_text()), re.MULTILINE)
    slugs = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{slug}-{number}" if number else slug for slug, count in slugs.items() for number in range(count)}


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", FENCED.sub("", page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


def test_no_link_is_broken():
    broken = {str(page.relative_to(ROOT)): broken_links(page) for page in pages()}
    assert "docs/tutorial.md" in broken
    assert {page: links for page, links in broken.items() if links} == {}


@pytest.mark.parametrize(
    ("link", "is_broken"),
    [("#a-b-and-c", False), ("page.md#a-b-and-c-1", False), ("#a-b-and-c-2", True), ("#code", True), ("lost.md", True)],
)
def test_a_broken_link_is_found(tmp_path, link, is_broken):
    page = tmp_path / "page.md"
    page.write_text(f"# `A`, b and c\n\n## A b and c\n\n```sh\n# code\n```\n\n[Here]({link})\n")
    assert broken_links(page) == [link] * is_broken
