"""The examples on the pages about the protocol, hooks and automations print what they show."""

import shutil

import pytest

from manual_pages import follow, steps_on
from support import MONDAY_AFTER


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("page", ["protocol", "hooks"])
def test_a_page_that_sets_up_its_own_project(tmp_path, page):
    follow(steps_on(f"docs/{page}.md"), tmp_path, MONDAY_AFTER)


def test_the_page_about_the_sample_shops_automations(demo):
    follow(steps_on("docs/leverage.md"), demo.root, MONDAY_AFTER)


def test_the_page_about_signing(demo):
    follow(steps_on("docs/signing.md"), demo.root, MONDAY_AFTER)
