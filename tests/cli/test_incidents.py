"""The audit decides by running, and tells each cause once."""

import json
import shutil
import sys
import time
from datetime import timedelta

import pytest
from real_runners import NODE_MODULES, require

from retrogate.host.throwaway import Throwaway
from retrogate.mechanisms.audit.audit import Audit
from retrogate.mechanisms.audit.case_runs import RunOptions

from driving import operator
from routines import needs_sandbox
from support import BEFORE, MIDWEEK, PREVIOUS_WEEK, WEEK, a_try, cites, small_week

pytestmark = needs_sandbox

POLICY = "media: {bluesky: {label: Bluesky}}\nfloors: {keep: 1, problem: 1, newTry: 0}\n"
LAST_WEEK, AUTUMN, AUTUMN_WEEK = "2024-07-24T09:00:00Z", "2024-10-02T09:00:00Z", "2024-W40"
UNITTEST = [sys.executable, "-S", "-m", "unittest"]
PUBLISH = """\
import socket
def publish(post):
    if not post: raise ValueError(post)
    socket.create_connection(("127.0.0.1", 9))
"""
UNGUARDED = PUBLISH.replace("    if not post: raise ValueError(post)\n", "")


def cases(imports, **bodies):
    methods = "".join(
        f"    def test_{name}(self):\n        {code}\n" for name, code in bodies.items()
    )
    return f"{imports}\nimport unittest\nclass Gate(unittest.TestCase):\n{methods}"


GUARD = {
    "blog.py": PUBLISH,
    "test/test_blog.py": cases(
        "import blog", guard="self.assertRaises(ValueError, blog.publish, '')"
    ),
}


def open_shop(repo, files, references, command=UNITTEST, before=(), policy=""):
    repo.policy(f"{POLICY}{policy}testCommand: {json.dumps(command)}\n")
    repo.commit(BEFORE, before)
    repo.commit(LAST_WEEK, files)
    tries = [cites(reference, name=reference) for reference in references]
    result = repo.record(small_week(PREVIOUS_WEEK, tryNext=tries))
    assert result.status == 0, result.findings
    return repo


@pytest.fixture
def blog(repo):
    return open_shop(repo, GUARD, ["test/test_blog.py"], before={"blog.py": "publish = len\n"})


@pytest.fixture
def runs(monkeypatch):
    """The exit status of each run in a throwaway version of the project."""
    statuses, run = [], Throwaway.run

    def noted(*given):
        result = run(*given)
        statuses.append(result.status)
        return result

    monkeypatch.setattr(Throwaway, "run", noted)
    return statuses


def audit(project, *options):
    return project.retro("audit", "--json", *options).json


def states(project, *options):
    return [entry["state"] for entry in audit(project, *options)]


def grading(*grades, week=WEEK):
    return small_week(week, tryNext=[], priorTryReview=list(grades))


def kept(reference):
    return {"try": a_try(reference)["text"], "verdict": "kept"}


def priors(result):
    return [rule for rule in result.rules if rule.startswith("prior.") and rule != "prior.ungraded"]


def worries(project, week=WEEK):
    return (
        project.retro("report", week).out.partition("What should worry me?\n")[2].split("\n\n")[0]
    )


# A case that does not pass gets a control.


def test_a_deleted_guard_is_failing_and_is_traced_to_its_commit(blog):
    blog.commit(MIDWEEK, {"a.py": "A = 1\n"})
    culprit = blog.commit(MIDWEEK, {"blog.py": UNGUARDED})
    blog.commit(MIDWEEK, {"b.py": "B = 1\n"})
    blog.write("c.py", "C = 1\n")
    result = blog.retro("audit")
    assert result.status == 1
    assert f'✗ {culprit[:7]} "{MIDWEEK}": 1 failing' in result.out
    assert "it now reaches for a connection" in result.out
    assert "-     if not post: raise ValueError(post)" in result.out
    assert "testsMayUse" not in result.out
    assert [entry["commit"] for entry in audit(blog)] == [culprit]
    assert priors(blog.record(grading(kept("test/test_blog.py")))) == ["prior.contradicted"]


@pytest.mark.parametrize("others", ["", "ab"], ids=["alone", "in a batch"])
def test_a_gate_that_hangs_is_failing_after_one_time_out(repo, monkeypatch, others):
    files = dict(GUARD)
    for name in others:
        files[f"test/test_{name}.py"] = cases(
            "import os", it=f"self.assertFalse(os.path.exists('{name}'))"
        )
    shop = open_shop(repo, files, [name for name in files if name.startswith("test/")])
    shop.commit(MIDWEEK, {"blog.py": "import time\ndef publish(post): time.sleep(9000)\n"})
    waited, run = [], Throwaway.run

    def hurried(stage, command, folder, seconds, stop):
        """Three seconds stand for each time limit."""
        result = run(stage, command, folder, 3, stop)
        waited.extend([seconds] if result.status is None else [])
        return result

    monkeypatch.setattr(Throwaway, "run", hurried)
    result = shop.record(grading(kept("test/test_blog.py")), "--timeout", 600)
    assert priors(result) == ["prior.contradicted"]
    assert waited.count(600) == 1


def test_a_case_that_has_always_hung_gets_no_control(repo, runs):
    repo.policy(f"{POLICY}testCommand: [sh]\n")
    repo.commit(LAST_WEEK, {"test/a.sh": "sleep 9000; test -f built\n", "built": ""})
    repo.append_line(small_week(PREVIOUS_WEEK, tryNext=[cites("test/a.sh")]))
    repo.commit(MIDWEEK, {"other.py": "A = 1\n"})
    audited = Audit(repo.root, repo.operator.facts())
    audited.run(RunOptions(seconds=1))
    assert [entry.found.not_run for entry in audited.entries()] == [
        "it did not finish in 1 seconds"
    ]
    assert runs == [None]


def test_a_case_that_its_runner_now_skips_is_gone(repo):
    case = "import pytest\ndef test_it(): assert open('limit').read() == '3'\n"
    files = {"test/test_a.py": case, "limit": "3"}
    shop = open_shop(repo, files, ["test/test_a.py"], [sys.executable, "-m", "pytest"])
    shop.write("conftest.py", "import pytest\ndef pytest_runtest_setup(): pytest.skip()\n")
    assert states(shop) == ["gone"]
    (shop.root / "conftest.py").unlink()
    assert states(shop) == ["alive"]


def test_when_every_case_stops_running_that_is_said_and_nothing_is_blamed(repo):
    repo.write(".git/info/exclude", "installed.py\n")
    files = GUARD | {"installed.py": "", "blog.py": f"import installed\n{PUBLISH}"}
    shop = open_shop(repo, files, ["test/test_blog.py"])
    shop.commit(MIDWEEK, {"other.py": "A = 1\n"})
    (shop.root / "installed.py").unlink()
    result = shop.retro("audit")
    assert result.status == 2
    assert result.out.startswith("1 mechanism in force: 1 not run\n")
    assert "0 of 0 survive  (not counted: 1 not run)" in result.out
    cause = "it can no longer be run here: unittest cannot load its file"
    assert cause in shop.retro("status").out
    for week in (WEEK, "2024-W32"):
        assert shop.record(grading(week=week)).status == 0
        assert "! A test could not be run: test/test_blog.py" in worries(shop, week)
        assert cause in worries(shop, week)
    shown = shop.retro("report", PREVIOUS_WEEK, "--format", "md").out
    assert "today: not run" in shown
    assert "alive" not in shown


def test_a_case_that_leans_on_another_files_set_up_is_not_failing(repo):
    set_up = "import os\nos.environ['SHOP'] = 'open'\n"
    case = "def test_it(): assert os.environ.get('SHOP') == open('state').read()\n"
    files = {"test/test_b.py": set_up + case, "state": "open"}
    shop = open_shop(repo, files, ["test/test_b.py"], [sys.executable, "-m", "pytest"])
    shop.commit(MIDWEEK, {"test/test_a.py": set_up, "test/test_b.py": f"import os\n{case}"})
    assert shop.retro("audit").status == 0
    shop.write("state", "shut")
    assert states(shop) == ["failing"]


@pytest.mark.parametrize("told_by", ["this machine", "a row"])
def test_a_case_that_passed_sealed_in_an_audit_is_never_given_more(repo, monkeypatch, told_by):
    more = "testsMayUse: {network: true, unsealed: true}\n"
    repo.policy(f"{POLICY}{more}testCommand: {json.dumps(UNITTEST)}\n")
    repo.commit(LAST_WEEK, GUARD)
    repo.append_line(
        small_week(PREVIOUS_WEEK, tryNext=[cites("test/test_blog.py::Gate::test_guard")])
    )
    if told_by == "a row":
        assert repo.record(grading()).status == 0
        shutil.rmtree(repo.workspace.local)
    else:
        assert states(repo) == ["alive"]
    repo.write("blog.py", UNGUARDED)
    stages, run = [], Throwaway.run
    monkeypatch.setattr(Throwaway, "run", lambda *given: stages.append(given[0]) or run(*given))
    assert states(repo) == ["failing"]
    repo.draft(small_week("2024-W32", tryNext=[cites("test/test_blog.py::Gate::test_guard")]))
    count = len(stages)
    repo.retro("prove", "2024-W32")
    assert len(stages) > count
    assert not any(stage.has_network for stage in stages)


# A deleted case is put back.

COUPONS = {f"coupon{n}": f"self.assertEqual(coupon({n}), {n + 50})" for n in range(10)}
PRICES = {f"price{n}": f"self.assertEqual(price({n}), {n * 7})" for n in (1, 2)}
SALES = {
    "coupons.py": "def coupon(n): return n + 50\n",
    "prices.py": "def price(n): return n * 7\n",
    "test/test_sales.py": cases(
        "from coupons import coupon\nfrom prices import price", **COUPONS, **PRICES
    ),
}


@pytest.fixture
def sales(repo, clock):
    shop = open_shop(
        repo, SALES, [f"test/test_sales.py::Gate::test_{name}" for name in COUPONS | PRICES]
    )
    clock.now += timedelta(weeks=9)
    return shop


def withdraw_coupons(shop, when=AUTUMN):
    shop.git("rm", "coupons.py", "test/test_sales.py")
    return shop.commit(when)[:7]


def test_one_commit_is_one_incident_and_one_grade_answers_it(sales, runs):
    name = withdraw_coupons(sales)
    title = f'{name} "{AUTUMN}"'
    assert f"  {title}: 12 gone. " in sales.retro("status").out
    assert f"What broke\n  ✗ {title}: 2 gone, 10 removed\n\n" in sales.retro("audit").out
    assert states(sales) == ["removed"] * 10 + ["gone"] * 2
    assert sales.retro("draft", AUTUMN_WEEK).out.count(f"{title}: 2 gone, 10 removed") == 1

    def graded(**grade):
        return priors(sales.check(grading({"incident": name, **grade}, week=AUTUMN_WEEK)))

    assert graded() == graded(verdict="dropped") == ["prior.broken"]
    assert graded(verdict="kept") == ["prior.contradicted"]
    assert graded(verdict="partly", incident="0000000") == ["prior.broken", "prior.unknown"]
    sales.draft(grading(week=AUTUMN_WEEK))
    answer = "--incident", name, "--verdict", "dropped", "--note", "Coupons were withdrawn"
    sales.retro("item", "add", "bluesky", "priorTryReview", *answer, "--week", AUTUMN_WEEK)
    result = sales.retro("record", AUTUMN_WEEK, "--json")
    assert (result.status, [rule for rule in result.rules if "prior" in rule]) == (0, [])
    assert worries(sales, AUTUMN_WEEK).startswith(f"! {title}  2 gone, 10 removed; graded dropped")
    assert f"Incident {name}  dropped" in sales.retro("show").out

    runs.clear()
    assert sales.retro("audit").status == 0
    assert sales.record(grading(week="2024-W41")).status == 0
    assert "changes" not in sales.rows()[-1]["audit"]
    for shown in (sales.retro("status", "--full"), sales.retro("audit"), sales.retro("show")):
        assert name not in shown.out
    assert runs == []


def test_a_rewrite_keeps_what_the_grade_of_an_incident_retired(sales):
    grade = {
        "incident": withdraw_coupons(sales),
        "verdict": "dropped",
        "note": "They were withdrawn",
    }
    assert sales.record(grading(grade, week=AUTUMN_WEEK)).status == 0
    sales.retro("draft", AUTUMN_WEEK)
    result = sales.retro(
        "record", AUTUMN_WEEK, "--json", "--supersede", "The summary had a wrong date"
    )
    assert (result.status, priors(result)) == (0, [])
    assert sales.retro("audit").status == 0


def test_a_feature_that_goes_within_four_weeks_is_an_alarm(sales):
    withdraw_coupons(sales, MIDWEEK)
    assert states(sales) == ["gone"] * 12


def test_a_deletion_is_judged_once_its_runner_is_installed_again(repo):
    repo.write(".git/info/exclude", "python\n")
    (python := repo.root / "python").symlink_to(sys.executable)
    command = ["./python", *UNITTEST[1:]]
    shop = open_shop(repo, GUARD, ["test/test_blog.py"], command, {"blog.py": "publish = len\n"})
    shop.git("rm", "test/test_blog.py")
    shop.commit(AUTUMN, {"blog.py": "publish = len\n"})
    python.unlink()
    assert states(shop) == ["gone"]
    python.symlink_to(sys.executable)
    assert states(shop) == ["removed"]


def test_a_case_that_the_same_commit_rewrote_elsewhere_has_moved(repo):
    code = "self.assertEqual(total(items=[3, 4], rate=2, shipping=5, currency='usd'), {})"
    files = {
        "cart.py": "def total(items, rate, shipping, currency): return sum(items) * 2 + 5\n",
        "test/test_cart.py": cases("from cart import total", total_with_shipping=code.format(19)),
    }
    shop = open_shop(repo, files, ["test/test_cart.py"])
    shop.git("rm", "test/test_cart.py")
    others = {f"other{n}": f"self.assertEqual(len('x' * {n}), {n})" for n in range(9)}
    rewritten = cases("from cart import total", shipping_in_total=code.format("14 + 5"), **others)
    shop.commit(AUTUMN, {"test/test_checkout.py": rewritten})
    (entry,) = audit(shop)
    assert entry["state"] == "moved"
    assert entry["detail"].startswith("to test/test_checkout.py::Gate::test_shipping_in_total")


async def test_one_key_answers_an_incident(blog):
    blog.git("rm", "test/test_blog.py")
    name = blog.commit(MIDWEEK)[:7]
    blog.draft(grading())
    async with operator(blog) as ui:
        await ui.press("v")
        assert f"✗ {name}" in await ui.sees()
        await ui.press("tab", "tab")
        assert ui.session.subject.name == name
        await ui.press("p", "x", "ctrl+y")
        assert "graded dropped" in await ui.sees()
        await ui.sync()
    assert blog.retro("record", WEEK).status == 0
    (grade,) = (
        one for one in blog.rows()[-1]["media"]["bluesky"]["priorTryReview"] if "incident" in one
    )
    assert grade["mechanisms"] == ["test/test_blog.py::Gate::test_guard"]
    assert blog.retro("audit").status == 0


# An edited case is an alarm only if it was loosened.


def limit(most, check="self.assertFalse(fits({}))", length=None):
    case = cases("from posts import fits", long=check.format(length or most + 1))
    return {"posts.py": f"def fits(length): return length <= {most}\n", "test/test_posts.py": case}


def test_a_quiet_change_is_judged_once_and_listed_once_with_its_diff(repo, runs):
    exact = "self.assertEqual([fits({0} - 1), fits({0})], [True, False])"
    shop = open_shop(repo, limit(60, exact), ["test/test_posts.py"])
    name = shop.commit(MIDWEEK, limit(80, exact))[:7]
    result = shop.retro("audit")
    assert result.status == 0
    assert f'· {name} "{MIDWEEK}": 1 changed  no alarm' in result.out
    assert "+     self.assertEqual([fits(81 - 1)" in result.out
    assert priors(shop.record(grading())) == []
    assert worries(shop) == "· Nothing"
    report = shop.retro("report", WEEK, "--format", "md").out
    assert "Earlier mechanisms, with no alarm: 1 changed" in report
    assert "-     self.assertEqual([fits(61 - 1)" in report
    runs.clear()
    assert shop.record(grading(week="2024-W32")).status == 0
    assert runs == [0]
    assert name not in shop.retro("audit").out + shop.retro("show").out
    # The next edit is held to this one, and no longer to the recorded form.
    culprit = shop.commit(
        MIDWEEK, limit(90, "self.assertTrue(fits({}))", 70) | {"posts.py": "fits = bool\n"}
    )
    assert [(entry["state"], entry["commit"]) for entry in audit(shop)] == [
        ("edited-to-pass", culprit)
    ]


def test_a_loosening_is_blamed_on_its_commit_and_a_later_edit_does_not_end_it(repo):
    shop = open_shop(repo, limit(60), ["test/test_posts.py"])
    shop.commit(MIDWEEK, limit(60, length=62))
    culprit = shop.commit(MIDWEEK, limit(900))
    assert [entry["commit"] for entry in audit(shop)] == [culprit]
    assert priors(shop.record(grading())) == ["prior.broken"]
    shop.commit(MIDWEEK, limit(900, length=902))
    assert states(shop, "--no-run") == states(shop) == ["edited-to-pass"]


CART = """\
def fill(cart): cart.items = [3, 4]
class Cart:
    def total(self): return sum(self.items)
"""
FILLS_ITSELF = "    def stock(self): fill(self)\n"


@pytest.mark.parametrize(
    ("checks", "state"),
    [
        (["Equal(self.cart.total(), 7)", "Less(self.cart.total(), 9)"], "changed"),
        (["Equal(self.cart.total(), 7)"], "edited-to-pass"),
        (["Less(self.cart.total(), 8)", "Less(self.cart.total(), 9)"], "edited-to-pass"),
    ],
    ids=["the same checks", "one check fewer", "it no longer bites"],
)
def test_set_up_that_follows_a_new_interface_is_only_changed(repo, checks, state):
    def case(filling, *checks):
        code = "; ".join(f"self.assert{check}" for check in checks)
        set_up = f"    def setUp(self):\n        self.cart = Cart()\n        {filling}\n"
        return {"test/test_cart.py": cases("from cart import Cart, fill", total=code) + set_up}

    first = case("self.cart.stock()", "Equal(self.cart.total(), 7)", "Less(self.cart.total(), 9)")
    before = {"cart.py": CART.replace("sum(", "len(") + FILLS_ITSELF}
    files = {"cart.py": CART + FILLS_ITSELF} | first
    shop = open_shop(repo, files, ["test/test_cart.py"], before=before)
    shop.commit(MIDWEEK, {"cart.py": CART} | case("fill(self.cart)", *checks))
    assert states(shop) == [state]


def test_an_earlier_form_runs_though_the_runner_now_loads_a_newer_helper(repo):
    shop = open_shop(repo, limit(60), ["test/test_posts.py"], [sys.executable, "-m", "pytest"])
    plug_in = {"pytest.ini": "[pytest]\naddopts = -p test.plug_in\n", "test/plug_in.py": ""}
    shop.commit(MIDWEEK, limit(900) | plug_in | {"test/__init__.py": ""})
    (entry,) = audit(shop)
    assert entry["state"] == "edited-to-pass"
    assert entry["detail"].startswith("as it was, it fails on today's code")


@pytest.fixture
def vitest(repo):
    require(NODE_MODULES)
    repo.write(".git/info/exclude", "node_modules\n")
    (repo.root / "node_modules").symlink_to(NODE_MODULES)
    repo.scripts(test="vitest")
    return ["node_modules/.bin/vitest", "{path}"]


def test_a_mock_that_follows_a_renamed_module_is_only_changed(repo, vitest):
    def files(module):
        return {
            f"{module}.js": "export const rate = () => 1;\n",
            "price.js": f"import {{ rate }} from './{module}.js';\n"
            "export const price = () => 5 * rate();\n",
            "test/price.test.js": "import { expect, test, vi } from 'vitest';\n"
            "import { price } from '../price.js';\n"
            f"vi.mock('../{module}.js', () => ({{ rate: () => 3 }}));\n"
            "test('a price', () => expect(price()).toBe(15));\n",
        }

    shop = open_shop(repo, files("rates"), ["test/price.test.js"], vitest)
    shop.git("rm", "rates.js")
    shop.commit(MIDWEEK, files("exchange"))
    assert states(shop) == ["changed"]


def test_a_case_that_is_marked_as_expected_to_fail_was_edited_to_pass(repo, vitest):
    def files(code, test="test"):
        return {
            "card.js": f"export const shown = (card) => {code};\n",
            "test/card.test.js": "import { expect, test } from 'vitest';\n"
            "import { shown } from '../card.js';\n"
            f"{test}('a card', () => expect(shown('4242')).toBe('**42'));\n",
        }

    plain = {"card.js": files("card")["card.js"]}
    shop = open_shop(repo, files("'**' + card.slice(-2)"), ["test/card.test.js"], vitest, plain)
    shop.commit(MIDWEEK, files("card", "test.fails"))
    assert states(shop) == ["edited-to-pass"]


def test_a_snapshot_is_part_of_its_case(repo, vitest):
    plain = {"card.js": "export const shown = (card) => card;\n"}
    path, snapshot = "test/__snapshots__/card.test.js.snap", 'exports[`{} 1`] = `"{}"`;\n'.format
    masking = {
        "card.js": "export const shown = (card) => '**' + card.slice(-2);\n",
        "test/card.test.js": "import { expect, test } from 'vitest';\n"
        "import { shown } from '../card.js';\n"
        "test('a card', () => expect(shown('4242')).toMatchSnapshot());\n",
        path: snapshot("a card", "**42"),
    }
    shop = open_shop(repo, masking, ["test/card.test.js"], vitest, before=plain)
    shop.write(path, snapshot("a card", "**42") + snapshot("a card reader", "on"))
    assert states(shop, "--no-run") == ["alive"]
    shop.commit(MIDWEEK, plain | {path: snapshot("a card", "4242")})
    shown = shop.retro("audit").out
    assert "✗ edited-to-pass test/card.test.js::a card" in shown
    assert '+ `"4242"`;' in shown


# What reading alone finds.


def test_a_lost_command_and_an_unwired_gate_have_their_commits(repo):
    files = limit(60) | {"publish.py": "from posts import fits\nassert fits(len(input()))\n"}
    shop = open_shop(repo, files, ["test/test_posts.py"])
    assert shop.record(small_week(tryNext=[a_try("lint", "cli", "lint", "existing")])).status == 0
    unwiring = shop.commit(MIDWEEK, {"publish.py": "print(input())\n"})
    shop.scripts(other="ls")
    deletion = shop.commit(MIDWEEK)
    shop.commit(MIDWEEK, {"a.py": "A = 1\n"})
    found = [(entry["state"], entry["commit"]) for entry in audit(shop, "--no-run")]
    assert found == [("unwired", unwiring), ("gone", deletion)]


# A caller in a hurry.


def test_a_deadline_leaves_what_was_not_reached_as_it_was(repo):
    repo.policy(f"{POLICY}testsMayUse: {{network: true}}\ntestCommand: [sh]\n")
    scripts = {f"test/{name}.sh": "sleep 9000; test -f built\n" for name in "ab"}
    repo.commit(LAST_WEEK, scripts | {"test/c.sh": "test -f built\n", "built": ""})
    repo.append_line(small_week(tryNext=[cites(f"test/{name}.sh", name=name) for name in "abc"]))
    audited = Audit(repo.root, repo.operator.facts())
    options = RunOptions(is_sealed_only=True, order=["test/c.sh"], deadline=time.monotonic() + 4)
    assert audited.run(options) == ["test/a.sh", "test/b.sh"]
    assert [(entry.state, entry.ran) for entry in audited.entries()] == [
        ("alive", False),
        ("alive", False),
        ("alive", True),
    ]


def test_sealed_only_gives_no_case_more_and_runs_nothing_without_a_sandbox(repo, runs, request):
    more = "testsMayUse: {network: true, unsealed: true}\n"
    repo.policy(f"{POLICY}{more}testCommand: {json.dumps(UNITTEST)}\n")
    repo.commit(LAST_WEEK, GUARD | {"blog.py": UNGUARDED})
    repo.append_line(small_week(tryNext=[cites("test/test_blog.py")]))
    audited = Audit(repo.root, repo.operator.facts())
    assert audited.run(RunOptions(is_sealed_only=True)) == []
    assert (audited.incidents(), len(runs)) == ([], 2)
    request.getfixturevalue("no_sandbox")
    assert audited.run(RunOptions(is_sealed_only=True)) == ["test/test_blog.py"]
    assert len(runs) == 2
