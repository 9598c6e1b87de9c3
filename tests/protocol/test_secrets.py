"""Nothing that may be a secret reaches a file that gets committed. All tokens here are made up."""

import random
import shlex
import string
import subprocess
import sys

import pytest

from retrogate.authority.reviewing import add_comment
from retrogate.ledgers.secrets import masked_command
from retrogate.models.errors import Refused
from retrogate.models.paths import ItemPath
from retrogate.models.week import Week

from support import REASON, WEEK, a_try, as_yaml, small_week

GITHUB = "ghp_" + "a1" * 18
TOKENS = [
    GITHUB,
    "whsec_" + "b2" * 16,
    "sk_live_" + "c3" * 12,
    "sk-ant-api03-" + "d4" * 20,
    "AKIA" + "E5" * 8,
    "xoxb-" + "123-456-abcdef123456",
    "glpat-" + "f6" * 10,
    "hf_" + "g" * 34,
    "AIza" + "h7_" * 11 + "hh",
    "postgres://shop:" + "pw@db.example/x",
    "-----BEGIN RSA " + "PRIVATE KEY-----",
]
DRAWN = "q7Lm2XvT" + "9aKd4RzP" + "w1BnY6sE"
NAMED = [
    f"DEVTO_API_KEY={DRAWN}",
    f"export STRIPE_KEY='{DRAWN}'",
    f"https://api.example/me?access_token={DRAWN}&page=2",
    f"https://api.example/me?a=1&key={DRAWN}",
    f"Authorization: Bearer {DRAWN}",
    f"Authorization: Basic {DRAWN}",
    f'{{"clientSecret": "{DRAWN}"}}',
    f"SECRET_KEY_BASE: {DRAWN}",
    f"x-api-key: {DRAWN}",
    f"post --token {DRAWN}",
    f"the API key is {DRAWN}.",
    f"トークンは「{DRAWN}」",
    "HASHNODE_TOKEN: 550e8400-e29b-" + "41d4-a716-446655440000",
    "DB_PASSWORD=" + "correcthorse",
    "password: " + "Summer2024!",
    "logged in with k3vq-7hxa-" + "m2zr-wd5t",
    "app password abcd-efgh-" + "ijkl-mnop",
]
PROSE = [
    "Set DEVTO_API_KEY=$DEVTO_API_KEY, TOKEN=${TOKEN} or API_KEY=<yours> in CI",
    "max_tokens=4096 cut it short; --max-new-tokens 512, eos_token=50256, tokens: 1200000",
    "GH_TOKEN=xxxxxxxx, DB_PASSWORD=*** and API_KEY=your-key-here are placeholders",
    "token = os.environ['TOKEN']; password=settings.DB_PASSWORD; secret=readSecret(path)",
    "The token: expired. The password is argon2id now, and Bearer authentication failed",
    f"Fixed the token {'1f3a9c' * 6}0b2d, CACHE_KEY={'a1b2' * 8}, ?page_token={DRAWN}",
    "GOOGLE_CREDENTIALS=~/.config/shop/key2.json, --password-file secrets/db1",
    "The read-only-file-mode and i18n-test-page-name branches, order 2024-0731-0900-0001",
    "パスワードは変更した。トークンはOAuth2で取る",
]


@pytest.fixture
def lab(small):
    """Every preflight is recorded, since none has the field."""
    small.write(
        ".retro/protocol.yaml",
        "rules:\n- {id: named, why: To compare, requireFields: [model]}\n"
        "- {id: same, why: To compare, when: '*train *', flag: --key-set, sameAcrossRuns: true}",
    )
    return small


def stored(project, line):
    project.retro("preflight", "--", *shlex.split(line))
    return " ".join(project.rows("runs")[-1]["command"])


@pytest.mark.parametrize(
    ("line", "row"),
    [
        ("env PGPASS=hunter2 DB_PW=hunter2 psql shop", "env PGPASS=*** DB_PW=*** psql ***"),
        ("curl -U user:hunter2 -b session=hunter2", "curl -U *** -b ***"),
        ("gh secret set NAME --body hunter2", "gh *** *** *** --body ***"),
        ("tool hunter2 -xhunter2 --x=hunter2 hunter2= HUNTER2==", "tool *** -x*** --x=*** *** ***"),
        ("tool 123456 hunter2/.. /etc/passwd", "tool *** *** ***"),
        ("node scripts/lint.js --token-budget 4096 -n5 --rate=0.25", None),
        ("npm run lint", None),
        ("tool train --key-set user_id", None),
    ],
)
def test_a_row_holds_only_words_that_are_known_to_be_harmless(lab, line, row):
    assert stored(lab, line) == (row or line)


@pytest.mark.parametrize("seed", range(5))
def test_no_password_reaches_the_ledger_wherever_it_stands(lab, seed):
    chance = random.Random(seed)
    forms = ["{}", "-p{}", "--x={}", "X={}", "a:{}", "--x {}", "-x {}", "./{}", "'sh {}'", "x={}"]
    for _ in range(10):
        password = "".join(chance.choices(string.ascii_letters + "0123456789_-+/.", k=9)) + "q"
        words = (form.format("Z" + password) for form in chance.choices(forms, k=4))
        assert password not in stored(lab, f"tool {' '.join(words)}")


def test_the_whole_command_stays_on_this_machine_with_known_secrets_masked(lab):
    stored(lab, f"tool airline --password hunter2 {GITHUB}")
    assert "tool airline --password '***' '***'" in lab.retro("runs").out
    lab.git("init")
    lab.git("add", "-A")
    lab.retro("draft")
    assert "airline" not in lab.git("diff", "--cached") + lab.draft_path().read_text()
    lab.git("clean", "-fdX")
    assert lab.retro("runs", "--json").json[0]["command"] == [
        "tool",
        "***",
        "--password",
        *["***"] * 2,
    ]


def test_runs_compare_on_another_machine_by_a_flag_that_a_rule_names(lab):
    for value in ("user_id", "user_id", "order_id"):
        stored(lab, f"tool train --key-set {value}")
    (lab.workspace.local / "commands.jsonl").unlink(missing_ok=True)
    a, b, c = (row["id"] for row in lab.rows("runs"))
    assert lab.retro("runs", "compare", a, b).status == 0
    assert "user_id and order_id" in lab.retro("runs", "compare", a, c).out


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (
            ["env", "PGPASS=x1", "DB_PW=x1", "SECRETKEY=x1"],
            "env PGPASS=*** DB_PW=*** SECRETKEY=***",
        ),
        (["curl", "-U", "me:x1", "-b", "session=x1"], "curl -U me:*** -b session=***"),
        (["gh", "secret", "set", "A", "--body", "x1"], "gh secret set A --body ***"),
        (["post", '{"password": "a\\"x1", "n": 2}'], 'post {"password": ***, "n": 2}'),
        (["bash", "-c", "TOKEN=x1 deploy --all"], "bash -c TOKEN=*** deploy --all"),
        (["job", "--token-budget", "4096", "--key-column", "user_id"], None),
        (["curl", "-b", "cookies.txt"], None),
        (["train", "--max-new-tokens", "512", "--tokens", "50000", "--eos-token-id=50256"], None),
        (["post", "--token", "123456"], "post --token ***"),
    ],
)
def test_masking_by_name(words, shown):
    assert " ".join(masked_command(words)) == (shown or " ".join(words))


@pytest.mark.parametrize("token", TOKENS + NAMED, ids=range(len(TOKENS + NAMED)))
def test_a_token_in_a_draft_is_refused_with_its_place(small, token):
    result = small.record(small_week(keep=[{"text": f"鍵は {token} でした"}]))
    finding = result.only("item.secret")
    assert (finding["path"], finding["line"]) == ("media.bluesky.keep[0].text", 6)
    assert (token in result.out, small.rows()) == (False, [])


@pytest.mark.parametrize("text", PROSE)
def test_a_secrets_name_without_a_secret_passes_and_is_stored_as_typed(lab, text):
    assert lab.record(small_week(problem=[text])).status == 0
    assert lab.retro("leverage", "add", "x", "--purpose", text).status == 0
    assert lab.rows("leverage")[-1]["terms"]["purpose"] == text
    lab.retro("preflight", "--override", text, "--", "true")
    assert lab.rows("runs")[-1]["override"]["reason"] == text


def test_a_quoted_private_key_is_masked_to_its_end(small):
    about = small.operator, Week.parse(WEEK), ItemPath("a", "keep", 0)
    assert add_comment(*about, f"Used {TOKENS[-1]}\n{DRAWN}", "Revoke it").item == "Used ***"


@pytest.mark.parametrize("text", NAMED, ids=range(len(NAMED)))
def test_quoted_text_is_masked_so_that_a_ledger_takes_it(small, text):
    about = small.operator, Week.parse(WEEK), ItemPath("a", "keep", 0)
    item = add_comment(*about, f"Used {text} twice: {text}", "Revoke it").item
    assert item.count("***") == 2
    assert " twice: " in item


def test_a_count_of_tokens_is_shown(lab):
    lab.process("run", "--", "true", "--max-new-tokens", "512", "--new-tokens", "2048")
    assert "--max-new-tokens 512 --new-tokens 2048" in lab.retro("runs").out


def test_a_token_in_a_comment_is_refused_too(small):
    text = as_yaml(small_week()).replace("    problem:", f"    # {GITHUB}\n    problem:")
    assert "a comment holds" in small.check(text).only("item.secret")["message"]


def test_prose_hashes_ids_and_a_tests_own_title_pass(small):
    title = f"hides {GITHUB}"
    small.write("test/a.test.js", f"test('{title}', () => assert.ok(hidden(log())));\n")
    texts = [
        "Rotated the API token; the password: it was weak",
        f"Commit {'a1' * 20}, digest {'b2' * 32}, at 1722500000:{'c3' * 20}",
        "Order 550e8400-e29b-41d4-a716-446655440000 by did:plc:z72i7hdynmk6r22z27h6tvur",
        "sk-learn-pipeline-clean-up-notes and npm_config_user_agent, https://a.example/@shop",
    ]
    week = small_week(keep=texts, tryNext=[a_try(reference=f"test/a.test.js::{title}")])
    assert small.record(week).status == 0


@pytest.mark.parametrize(("secret", "masked"), [(GITHUB, "***"), (NAMED[0], "DEVTO_API_KEY=***")])
def test_a_token_in_any_other_text_is_refused(lab, secret, masked):
    commands = {
        "name holds": ("quota", "declare", WEEK, "--name", secret, "--target", "5"),
        "purpose holds": ("leverage", "add", "x", "--purpose", secret),
        "command[1] holds": ("leverage", "add", "x", "--", "post", secret),
        "fields.model holds": ("run", "--field", f"model={secret}", "--", "true"),
        "override holds": ("preflight", "--override", f"{REASON} {secret}", "--", "true"),
    }
    for place, command in commands.items():
        result = lab.retro(*command)
        assert (result.status, place in result.err) == (1, True), result.err
    about = lab.operator, Week.parse(WEEK), ItemPath("a", "keep", 0)
    with pytest.raises(Refused, match="comment holds"):
        add_comment(*about, "An item", secret)
    assert add_comment(*about, f"Used {secret}", "Revoke it").item == f"Used {masked}"
    assert not any(secret.encode() in data for data in lab.files().values())
    assert lab.retro("leverage", "add", "x", "--", "job", "--key-column", "user_id").status == 0


def test_a_week_of_plain_words_does_not_load_the_library(small):
    small.draft(small_week(keep=["Added test_refuses_a_post_without_a_cover"]))
    command = [sys.executable, "-X", "importtime", "-m", "retrogate", "check", WEEK]
    done = subprocess.run(command, cwd=small.root, capture_output=True, text=True, check=False)
    assert "retrogate.models" in done.stderr
    assert "detect_secrets" not in done.stderr
