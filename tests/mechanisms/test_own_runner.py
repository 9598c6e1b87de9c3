"""A test is run as its project runs it, and a wrong choice of runner refuses no week."""

import json
import shutil
import subprocess

import pytest
from real_runners import DJANGO, NODE_MODULES, empty_shop, proved, require, with_own_python

from retrogate.mechanisms.existence import never_run
from retrogate.mechanisms.reading.project_tree import ProjectTree
from retrogate.mechanisms.runners.launch import launch_for
from retrogate.models.policy import Policy

from support import BEFORE, MIDWEEK, SMALL_POLICY, WEEK, cites, small_week


@pytest.fixture
def shop(tmp_path, clock, monkeypatch):
    return empty_shop(tmp_path, monkeypatch)


@pytest.fixture
def web_shop(shop):
    require("node", NODE_MODULES and f"{NODE_MODULES}/@playwright/test")
    (shop.root / "node_modules").symlink_to(NODE_MODULES)
    return shop


def tree_with(project, files):
    for name, text in files.items():
        project.write(name, text)
    return ProjectTree.on_disk(project.root, ["."])


def manifest(**scripts):
    return json.dumps({"type": "module", "scripts": scripts})


def start(project, *more_policy):
    floors = "--floors=keep=1,problem=1,newTry=1"
    said = project.retro("init", "--timezone=UTC", "--media=bluesky", floors).out
    project.policy("\n".join((project.workspace.policy.read_text(), *more_policy)))
    return said


def week_citing(*references):
    return small_week(tryNext=[cites(reference, name=reference) for reference in references])


def proofs_of(project, *references):
    project.draft(week_citing(*references))
    proofs = {proof["reference"]: proof for proof in project.retro("prove", "--json").json}
    print(json.dumps(proofs, indent=1))
    return [proofs[reference] for reference in references]


def recorded_proofs(project, *references):
    result = project.record(week_citing(*references))
    assert result.status == 0, result.out
    print(project.rows("proofs"))
    items = project.rows()[-1]["media"]["bluesky"]["tryNext"]
    return [item["evidence"].get("proof") for item in items]


# Playwright.

SERVER = """import { createServer } from 'node:http';
import { price } from './price.js';
createServer((_, reply) => reply.setHeader('content-type', 'text/html').end(`<h1>${price()}</h1>`))
  .listen(process.argv[2], '127.0.0.1');
"""
PLAYWRIGHT_CONFIG = """export default {
  testDir: 'e2e',
  use: { baseURL: 'http://127.0.0.1:PORT' },
  webServer: { command: 'node server.js PORT', url: 'http://127.0.0.1:PORT' },
  projects: [
    { name: 'here', use: { launchOptions: { executablePath: 'CHROMIUM' } } },
    { name: 'not installed', use: { browserName: 'webkit' } },
  ],
};
"""
PAGE_SPEC = """import { expect, test } from './fixtures.js';
test.describe('the shop', () => {
  test('shows the price', async ({ page }) => {
    await page.goto('/');
    expect(await page.textContent('h1')).toBe('200');
  });
});
"""
UNIT_TEST = """import { expect, it } from 'vitest';
import { price } from './price.js';
it('has the new price', () => expect(price()).toBe(200));
"""
SPEC = """import { expect, test } from '@playwright/test';
import { price } from '../price.js';
test('bites', () => expect(price()).toBe(200));
test('passes', () => expect(price()).toBeGreaterThan(0));
test('fails', () => expect(price()).toBe(300));
test('is skipped', () => { test.skip(price() > 0); expect(price()).toBe(400); });
test('is known to fail', () => { test.fail(); expect(price()).toBe(500); });
for (const n of [1, 200]) test(`row ${n}`, () => expect(price() >= n).toBe(true));
"""
OLD_PRICE, NEW_PRICE = ({"price.js": f"export const price = () => {n};"} for n in (100, 200))


def test_a_playwright_spec_beside_vitest_is_recorded_proved(web_shop, unused_tcp_port):
    require("chromium")
    config = PLAYWRIGHT_CONFIG.replace("PORT", str(unused_tcp_port))
    scripts = {"test": "vitest run", "test:e2e": "playwright test", "start": "node server.js 80"}
    web_shop.commit(
        BEFORE,
        {
            "package.json": manifest(**scripts),
            "playwright.config.js": config.replace("CHROMIUM", shutil.which("chromium")),
            "e2e/fixtures.js": "export * from '@playwright/test';",
            "server.js": SERVER,
            **OLD_PRICE,
        },
    )
    tests = {"price.test.js": UNIT_TEST, "e2e/shop.spec.js": PAGE_SPEC}
    web_shop.commit(MIDWEEK, NEW_PRICE | tests)
    assert " runs the tests in the project's root that are written for it." in start(web_shop)
    assert recorded_proofs(web_shop, *tests) == ["bites", "bites"]
    assert "reference.unrun" not in web_shop.retro("check").out
    assert "2 proved" in web_shop.retro("show", WEEK).out
    assert not (web_shop.root / "test-results").exists()


def test_playwrights_report_is_read_case_by_case(web_shop):
    spec = "e2e/[slug].spec.js"
    head = "import { expect, test } from '@playwright/test';\n"
    after = {
        spec: SPEC,
        f"e2e/more/{spec}": head + "test('bites', () => expect(process.pid).toBe(0));",
        "e2e/broken.spec.js": f"{head}import {{ a }} from '../gone.js';\ntest('a', () => a());",
        "e2e/page.spec.js": head + "test('a', async ({ page }) => { await page.goto('/'); });",
    }
    titles = {"bites": "bites", "passes": "passes", "fails": "fails", "row ${n}": "bites"}
    titles |= {"is skipped": "unknown", "is known to fail": "unknown"}
    states = {f"{spec}::{title}": state for title, state in titles.items()}
    states |= {"e2e/broken.spec.js": "fails", "e2e/page.spec.js": "unknown"}
    before = {"package.json": manifest(test="playwright test"), **OLD_PRICE}
    assert proved(web_shop, before, after | NEW_PRICE, *states) == (
        "node_modules/.bin/playwright test {path}",
        list(states.values()),
    )
    assert any("playwright install" in row["detail"] for row in web_shop.rows("proofs"))


def test_playwright_specs_are_audited_together(web_shop):
    head = (
        "import { expect, test } from '@playwright/test';\nimport { price } from '../price.js';\n"
    )
    specs = {
        f"e2e/{name}.spec.js": f"{head}test('a', () => expect(price()).toBeGreaterThan({least}));"
        for name, least in (("low", 50), ("high", 150))
    }
    web_shop.commit(BEFORE, {"package.json": manifest(test="playwright test"), **OLD_PRICE})
    web_shop.commit(MIDWEEK, NEW_PRICE | specs)
    start(web_shop)
    assert recorded_proofs(web_shop, *specs) == ["passes", "bites"]
    web_shop.write("price.js", OLD_PRICE["price.js"])
    states = sorted(entry["state"] for entry in web_shop.retro("audit", "--json").json)
    assert states == ["alive", "failing"]


# Django.

OLD_MODEL = """from django.db import models
class Post(models.Model):
    title = models.CharField(max_length=200)
    def save(self, **options):
        super().save(**options)
"""
NEW_MODEL = OLD_MODEL.replace(
    "        super", "        self.title = self.title.strip()\n        super"
)
ADMIN = "from django.contrib import admin\nfrom .models import Post\nadmin.site.register(Post)\n"
POST_TESTS = """from unittest import skipIf
from django.test import TestCase
from .models import Post
class PostTests(TestCase):
    def test_bites(self): self.assertEqual(Post.objects.create(title=" a ").title, "a")
    def test_passes(self): self.assertEqual(self.client.get("/admin/").status_code, 302)
    def test_fails(self): self.assertEqual(Post.objects.count(), 3)
    @skipIf(Post, "never")
    def test_skipped(self): self.assertEqual(Post.objects.count(), 4)
class HeldUp(TestCase):
    @classmethod
    def setUpTestData(cls): Post.objects.get()
    def test_held_up(self): self.assertEqual(Post.objects.count(), 5)
"""


def django_blog(project, folder="."):
    """What `startproject` and `startapp` make, with one model. The week then adds its tests."""
    require(DJANGO)
    (with_own_python(project) / "packages.pth").write_text(DJANGO)
    (site := project.root / folder).mkdir(exist_ok=True)

    def run(*words):
        subprocess.run([project.root / ".venv/bin/python", "-B", *words], cwd=site, check=True)

    run("-m", "django", "startproject", "blog", ".")
    run("manage.py", "startapp", "posts")
    with (site / "blog/settings.py").open("a") as settings:
        settings.write('INSTALLED_APPS += ["posts"]\n')
    (site / "posts/models.py").write_text(OLD_MODEL)
    (site / "posts/admin.py").write_text(ADMIN)
    run("manage.py", "makemigrations")
    (site / "db.sqlite3").unlink(missing_ok=True)
    project.commit(BEFORE)
    week = {"posts/models.py": NEW_MODEL, "posts/tests.py": POST_TESTS}
    project.commit(MIDWEEK, {f"{folder}/{name}": text for name, text in week.items()})


def test_a_stock_django_project_is_recorded_proved(shop):
    django_blog(shop)
    said = start(shop)
    assert "Found 5 test cases in 1 file" in said
    assert "Test command: .venv/bin/python manage.py test {path}" in said
    assert recorded_proofs(shop, "posts/tests.py::PostTests::test_bites") == ["bites"]
    assert "✓ proved" in shop.retro("show", WEEK).out
    assert [entry["state"] for entry in shop.retro("audit", "--json").json] == ["alive"]
    shop.write("posts/models.py", OLD_MODEL)
    assert [entry["state"] for entry in shop.retro("audit", "--json").json] == ["failing"]


def test_djangos_report_is_read_case_by_case_in_a_sub_folder(shop):
    django_blog(shop, "backend")
    case = "from django.test import TestCase\n{}\nclass A(TestCase):\n    def test_a(self): a()\n"
    shop.write("backend/posts/tests_broken.py", case.format("from .gone import a"))
    shop.write("backend/posts/tests_package.py", case.format("from not_installed import a"))
    start(shop)
    names = {"bites": "bites", "passes": "passes", "fails": "fails", "skipped": "unknown"}
    names |= {"held_up": "fails"}
    states = {f"tests.py::test_{name}": state for name, state in names.items()}
    states |= {"tests_broken.py": "fails", "tests_package.py": "unknown"}
    proofs = proofs_of(shop, *(f"backend/posts/{name}" for name in states))
    assert [proof["state"] for proof in proofs] == list(states.values())


FEED = """from django.http import HttpResponse
from .models import Post
def feed(request):
    return HttpResponse(Post.objects.count())
"""
FEED_TESTS = """from .views import feed
class Feed(TestCase):
    def test_feed(self): self.assertEqual(feed(None).content, b"0")
"""


def test_a_new_name_in_a_django_test_fails_only_the_case_that_uses_it(shop):
    django_blog(shop)
    shop.commit(MIDWEEK, {"posts/views.py": FEED, "posts/tests.py": POST_TESTS + FEED_TESTS})
    start(shop)
    proofs = proofs_of(shop, "posts/tests.py::test_feed", "posts/tests.py::test_passes")
    assert [proof["state"] for proof in proofs] == ["bites", "passes"]


OWN_RUNNER = """import os
from django.test.runner import DiscoverRunner
class Runner(DiscoverRunner):
    def run_suite(self, suite, **options):
        os.environ["PREPARED"] = "yes"
        return super().run_suite(suite, **options)
"""


def test_djangos_own_settings_and_test_runner_apply(shop):
    django_blog(shop)
    shop.write("blog/runner.py", OWN_RUNNER)
    shop.write("blog/ci.py", 'from .settings import *\nTEST_RUNNER = "blog.runner.Runner"\n')
    check = 'self.assertEqual(__import__("os").environ["PREPARED"], "yes")'
    shop.write(
        "posts/tests.py", f"{POST_TESTS}class Own(TestCase):\n    def test_own(self): {check}"
    )
    command = ".venv/bin/python, manage.py, test, --settings=blog.ci, --parallel=2, --failfast"
    start(shop, f"testCommands: {{posts: [{command}]}}")
    proofs = proofs_of(shop, "posts/tests.py::test_own", "posts/tests.py::test_fails")
    assert proofs[0]["detail"].startswith("it passes")
    assert proofs[1]["state"] == "fails"


def test_a_database_that_cannot_be_set_up_fails_no_case(shop):
    django_blog(shop)
    with (shop.root / "blog/settings.py").open("a") as settings:
        settings.write('DATABASES["default"]["TEST"] = {"NAME": "no/such/folder/db"}\n')
    start(shop)
    (proof,) = proofs_of(shop, "posts/tests.py::test_bites")
    assert (proof["state"], "database" in proof["detail"]) == ("unknown", True)


def test_a_python_without_django_is_named_at_set_up(shop):
    with_own_python(shop)
    shop.commit(BEFORE, {"manage.py": "import django\n", "posts/tests.py": POST_TESTS})
    assert "Django is not installed" in start(shop)


# Which runner a file gets.

JEST_AND_PLAYWRIGHT = {"package.json": '{"devDependencies": {"jest": "", "@playwright/test": ""}}'}
JEST_TEST = "test('a', () => expect(load()).toBe(1));"
MANAGE = {"manage.py": "import django"}
NPX = "npx --no-install"


@pytest.mark.parametrize(
    ("usual", "files", "path", "text", "expected"),
    [
        ("jest", JEST_AND_PLAYWRIGHT, "e2e/a.spec.js", SPEC, f"`{NPX} playwright test`"),
        ("jest", JEST_AND_PLAYWRIGHT, "e2e/a.spec.js", PAGE_SPEC, f"`{NPX} playwright test`"),
        ("jest --ci", JEST_AND_PLAYWRIGHT, "a.test.js", JEST_TEST, "`jest --ci`"),
        ("playwright test", JEST_AND_PLAYWRIGHT, "a.test.js", JEST_TEST, f"`{NPX} jest`"),
        ("playwright test", {"playwright.config.js": ""}, "a.spec.js", "", "`playwright test`"),
        (
            "jest",
            {"e2e/playwright.config.js": ""},
            "e2e/a.spec.js",
            SPEC,
            "playwright test` in e2e",
        ),
        ("python3 -m unittest", MANAGE, "posts/tests.py", POST_TESTS, "`python3 manage.py test`"),
        ("pytest", {**MANAGE, "pytest.ini": ""}, "posts/tests.py", POST_TESTS, "manage.py test`"),
        ("pytest", {**MANAGE, "pytest.ini": ""}, "test_a.py", "def test_a(): a()", "`pytest`"),
        (
            "pytest",
            {**MANAGE, "requirements.txt": "pytest-django"},
            "posts/tests.py",
            POST_TESTS,
            "`pytest`",
        ),
        (
            "python3 site/manage.py test",
            {"site/manage.py": "import django"},
            "site/posts/tests.py",
            POST_TESTS,
            "`python3 manage.py test` in site",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_file_gets_the_runner_that_it_was_written_for(shop, usual, files, path, text, expected):
    tree = tree_with(shop, {**files, path: text})
    assert str(launch_for(path, Policy(test_command=usual.split()), tree)).endswith(expected)


@pytest.mark.parametrize(
    ("recipe", "path", "text", "is_run"),
    [
        ("vitest", "e2e/a.spec.js", SPEC, False),
        ("npx playwright test --project e2e", "test/a.spec.js", SPEC, True),
        ("npx playwright test test", "e2e/a.spec.js", SPEC, False),
        ("python manage.py test", "posts/tests.py", POST_TESTS, True),
        ("./manage.py test posts", "posts/tests.py", POST_TESTS, True),
        ("./manage.py test e2e", "posts/tests.py", POST_TESTS, False),
        ("pytest", "posts/tests.py", POST_TESTS, False),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_which_files_playwright_and_django_find(shop, recipe, path, text, is_run):
    files = {**MANAGE, "test/b": "", "e2e/b": "", path: text, "Makefile": f"t:\n\t{recipe}\n"}
    assert (not never_run({path}, tree_with(shop, files))) is is_run


# A runner that was only guessed, and one that is declared.

NEEDS_SET_UP = """const { rate } = require('../rate');
require('node:test')(`the fee of ${shopName()}`, () => require('assert').equal(rate(), 2));
"""


def with_a_test_script_of_its_own(project, folder="."):
    """Its test passes under `npm test`, and does not load under a bare `node --test`."""
    require("node")
    before = {
        "package.json": json.dumps({"scripts": {"test": "sh run.sh"}}),
        "run.sh": 'node --test --require ./set-up.js "$@"\n',
        "set-up.js": "globalThis.shopName = () => 'ours';",
        "rate.js": "exports.rate = () => 1;",
        "main.js": "console.log(require('./rate').rate());",
    }
    after = {"rate.js": "exports.rate = () => 2;", "test/fee.test.js": NEEDS_SET_UP}
    for when, files in ((BEFORE, before), (MIDWEEK, after)):
        project.commit(when, {f"{folder}/{name}": text for name, text in files.items()})


def test_a_file_that_does_not_load_under_a_guessed_runner_refuses_no_week(shop):
    with_a_test_script_of_its_own(shop)
    start(shop)
    assert recorded_proofs(shop, "test/fee.test.js") == ["unknown"]
    assert "testCommands" in shop.rows("proofs")[-1]["detail"]


@pytest.mark.parametrize(
    ("folder", "command", "state"),
    [
        (".", '[node, --test, --require, ./set-up.js, "{path}"]', "bites"),
        ("web", '[cd, web, "&&", node, --test, --require, ./set-up.js]', "bites"),
        ("web", '[cd, web, "&&", sh, run.sh, "{path}"]', "bites"),
        ("web", '[cd, wbe, "&&", sh, run.sh, "{path}"]', "unknown"),
        (".", "[node, --test]", "fails"),
    ],
)
def test_a_declared_command_is_run_and_believed(shop, folder, command, state):
    with_a_test_script_of_its_own(shop, folder)
    commands = f'testCommands: {{"*.js": ["false"], "**/test/*.js": {command}}}\n'
    shop.policy(f'{SMALL_POLICY}testRoots: ["**/*.test.js"]\n{commands}')
    path = f"{folder}/test/fee.test.js".removeprefix("./")
    assert proofs_of(shop, path)[0]["state"] == state


def test_a_spec_of_a_runner_that_is_not_known_refuses_no_week(web_shop):
    before = {"package.json": json.dumps({"scripts": {"test": "jest", "e2e": "cypress run"}})}
    after = {
        "cypress/a.spec.js": "it('opens', () => { cy.visit('/'); cy.contains('200'); });",
        "test/a.test.js": "it('is wrong', () => expect(process.pid).toBe(0));",
    }
    web_shop.commit(BEFORE, before)
    web_shop.commit(MIDWEEK, after)
    start(web_shop)
    assert [proof["state"] for proof in proofs_of(web_shop, *after)] == ["unknown", "fails"]


@pytest.mark.parametrize(
    ("commands", "is_looser"),
    [
        ("{b: [sh], a: [node]}", False),
        ("{a: [node], b: [bash]}", True),
        ("{a: [node]}", True),
        ("{a: [node], b: [sh], c: [sh]}", True),
    ],
)
def test_any_change_to_the_declared_commands_waits_for_the_operator(small, commands, is_looser):
    small.policy(SMALL_POLICY + "testCommands: {a: [node], b: [sh]}\n")
    assert small.record(small_week()).status == 0
    small.policy(f"{SMALL_POLICY}testCommands: {commands}\n")
    assert bool(small.retro("policy", "show", "--json").json["loosened"]) is is_looser
    assert "Test command for a: node" in small.retro("policy", "show").out
    assert ("testCommands has changed" in small.retro("audit").out) is is_looser


@pytest.mark.parametrize(
    ("commands", "said"),
    [
        ("{a: []}", "is not one command"),
        ("{a: [cd, web, jest]}", "is not one command"),
        ('{a: [make, "&&", jest]}', "is not one command"),
        ('{a: [cd, .., "&&", jest]}', "starts outside the project"),
        ("{../a: [jest]}", "is not inside the project"),
        ('{"!a": [jest]}', "cannot leave files out"),
        ("[jest]", "testCommands"),
    ],
)
def test_a_declared_command_that_cannot_be_right_is_named_with_its_line(small, commands, said):
    small.policy(f"{SMALL_POLICY}testCommands: {commands}\n")
    result = small.retro("policy", "show")
    print(result.err)
    assert (result.status, "policy.yaml:3" in result.err, said in result.err) == (2, True, True)


# Go's build tags.

TAGGED = """//go:build {}

package fees
import "testing"
func TestRate(t *testing.T) {{ if Rate() != 2 {{ t.Fail() }} }}
"""


@pytest.mark.parametrize(
    ("constraint", "makefile", "is_run"),
    [
        ("integration", "t:\n\tgo test ./...", False),
        ("integration", "t:\n\tgo test -tags slow ./...", False),
        ("integration", "t:\n\tgotestsum ./...", False),
        ("integration", "t:\n\tgo test -tags=slow,integration ./...", True),
        ("integration", "t:\n\tgo test -tags 'slow integration' ./...", True),
        ("integration", "t:\n\tgo test $$FLAGS ./...", True),
        ("integration", "export GOFLAGS=-tags=integration\nt:\n\tgo test ./...", True),
        ("integration && (linux || darwin)", "t:\n\tgo test ./...", False),
        ("integration || !windows", "t:\n\tgo test ./...", True),
        ("!integration && go1.21", "t:\n\tgo test ./...", True),
        ("!integration", "t:\n\tgo test -tags integration ./...", False),
        ("integration &&", "t:\n\tgo test ./...", True),
    ],
)
def test_a_go_test_is_run_only_with_its_build_tags(shop, constraint, makefile, is_run):
    files = {"go.mod": "", "a_test.go": TAGGED.format(constraint), "Makefile": f"{makefile}\n"}
    assert (not never_run({"a_test.go"}, tree_with(shop, files))) is is_run


def test_a_build_tag_that_nothing_passes_is_named(shop, go):
    code = "package fees\nfunc Rate() int {{ return {} }}\n"
    before = {"go.mod": "module fees\ngo 1.21\n", "Makefile": "test:\n\tgo test ./...\n"}
    shop.commit(BEFORE, {**before, "fees.go": code.format(1)})
    shop.commit(MIDWEEK, {"fees.go": code.format(2), "a_test.go": TAGGED.format("integration")})
    start(shop)
    findings = shop.check(week_citing("a_test.go")).json["findings"]
    (unrun,) = (finding for finding in findings if finding["rule"] == "reference.unrun")
    assert "the build tag integration" in unrun["message"]
    (proof,) = proofs_of(shop, "a_test.go")
    assert (proof["state"], "build tag integration" in proof["detail"]) == ("unknown", True)
    start(shop, 'testCommands: {"*_test.go": [go, test, -tags=integration]}')
    assert proofs_of(shop, "a_test.go")[0]["state"] == "bites"
