"""Every link in the manual leads somewhere, and the README leads everywhere."""

import re
import subprocess

import pytest

from support.paths import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    for target in re.findall(r"\]\(([^):]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchors(target).count(anchor) == 1, (target, anchor)


def test_any_page_or_folder_is_two_steps_from_the_readme():
    if not (ROOT / ".git").exists():
        pytest.skip("only a clone tells its folders from what was built")
    first = {target for target, _ in links(ROOT / "README.md")}
    second = {target for page in first & set(PAGES) for target, _ in links(page)}
    files = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    wanted = {*PAGES, *((ROOT / file).parent for file in files)} - {ROOT, ROOT / "README.md"}
    assert not wanted - first - second
