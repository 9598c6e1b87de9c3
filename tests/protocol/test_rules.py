import json
import random
import socket
from datetime import timedelta
from pathlib import Path

import pytest

from retrogate.ledgers.secrets import masked_command

from support import REASON, as_yaml, small_week

GOOD = "bench/tau.py --user-llm simulator-v1 --agent-llm small --max-steps 200 --max-concurrency=1"
LONG = "It doubled the latency on all twelve tasks"
ENERGY = {"unit": "W", "delta_w": 0.2, "mean_w_active": 0.3, "baseline_w": 0.1}


@pytest.fixture
def lab(small):
    small.write(
        ".retro/protocol.yaml", Path(__file__).with_name("benchmark_protocol.yaml").read_text()
    )
    return small


def one_rule(project, **rule):
    project.write(
        ".retro/protocol.json", json.dumps({"rules": [{"id": "it", "why": "Because", **rule}]})
    )


def broken(project, line, *options):
    result = project.retro("preflight", "--json", *options, "--", *line.split())
    assert result.status == (1 if result.json["violations"] else 0)
    return [violation["rule"] for violation in result.json["violations"]]


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("", "", []),
        ("--max-steps 200", "--max-steps=200.0", []),
        ("--max-steps 200", "--max-steps 40", ["step-budget"]),
        ("--max-steps 200", "", ["step-budget"]),
        ("--max-steps 200", "--max-steps", ["step-budget"]),
        ("--max-steps 200", "--max-steps-total 200", ["step-budget"]),
        ("--max-steps 200", "--max-steps 200 -- --max-steps=40", ["step-budget"]),
        ("concurrency=1", "concurrency=4", ["one-at-a-time"]),
        ("simulator-v1", "other", ["simulator"]),
        ("small", "simulator-v1", ["simulator-is-not-the-agent"]),
        (GOOD, "bench/tau.py", ["simulator", "step-budget", "one-at-a-time"]),
        (GOOD, "ls", []),
    ],
)
def test_a_benchmarks_command_rules(lab, old, new, rules):
    assert broken(lab, GOOD.replace(old, new), "--field", "model=small") == rules


def test_a_refusal_prints_the_reason_and_the_claim(lab):
    out = lab.retro("preflight", "--", *GOOD.replace("200", "40").split()).out
    assert all(text in out for text in ("stopped early", "clm-0007", "measured", "--field model="))


@pytest.mark.parametrize(
    ("rule", "kept", "refused"),
    [
        (
            {"min": -1, "max": 5, "basis": "chosen"},
            ["-n -1", "-n5", "-name x", "-n=0", ""],
            ["-n -2", "-n 5.1", "-n nan", "-n", "-n 1 -n6"],
        ),
        ({"oneOf": ["a", 2]}, ["-n a", "-n 2.0", ""], ["-n b", "-n a -n b"]),
        ({"equals": True}, ["-n", "-n -v", "-n=true"], ["", "-n=false"]),
    ],
)
def test_bounds_and_sets(small, rule, kept, refused):
    one_rule(small, flag="-n", **rule)
    assert [line for line in kept if broken(small, f"tool {line}")] == []
    assert [line for line in refused if not broken(small, f"tool {line}")] == []


@pytest.mark.parametrize(
    ("folder", "good", "bad", "rule"),
    [
        (
            "gates",
            {"verdict": "rejected", "reason": LONG, "evidence": ["r1"]},
            {"evidence": []},
            "rejection-has-evidence",
        ),
        (
            "gates",
            {"verdict": "adopted", "reason": LONG},
            {"verdict": "rejected"},
            "rejection-has-evidence",
        ),
        ("gates", {"reason": LONG[:30]}, {"reason": LONG[:29]}, "gate-reason"),
        ("energy", ENERGY, {"joules": 9}, "energy"),
        ("energy", ENERGY, {"unit": "J"}, "energy"),
        ("energy", ENERGY, {"delta_w": 0.21}, "energy"),
        ("energy", ENERGY, {"baseline_w": True}, "energy"),
        (
            "lanes",
            {"lane": "gpu", "headline_metric": "pass_rate", "metrics_inherit_from": "cpu"},
            {"lane": "npu"},
            "npu-is-measured",
        ),
        (
            "lanes",
            {"lane": "npu", "headline_metric": "delta_w"},
            {"headline_metric": "best"},
            "headline",
        ),
        ("claims", {"rate": 0.8, "denominator": 50}, {"denominator": None}, "denominator"),
    ],
)
def test_a_benchmarks_result_rules_both_ways_in_every_format(lab, folder, good, bad, rule):
    def write(record):
        lab.write(f"results/{folder}/a.json", "\ufeff" + json.dumps([good, record]))
        lab.write(f"results/{folder}/b.jsonl", f"{json.dumps(good)}\r\n\r\n{json.dumps(record)}")
        lab.write(
            f"results/{folder}/c.yaml",
            "".join(f"{key}: {json.dumps(value)}\n" for key, value in record.items()),
        )
        return lab.retro("protocol", "check", "--json")

    assert write(good).status == 0
    result = write(good | bad)
    places = [(entry["place"].split("/")[-1], entry["rule"]) for entry in result.json["violations"]]
    assert (result.status, places) == (
        1,
        [("a.json[1]", rule), ("b.jsonl:3", rule), ("c.yaml", rule)],
    )


BOMB = "a: &a [1, 2]\n" + "".join(
    f"k{n}: &k{n} [{', '.join(['*k' + str(n - 1) if n else '*a'] * 9)}]\n" for n in range(12)
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", "{"),
        ("a.json", '{"x": NaN}'),
        ("a.json", ""),
        ("a.json", b"\x93\xfa"),
        ("a.yaml", "x: .nan"),
        ("a.yaml", ""),
        ("a.yaml", "x: ["),
        ("a.yaml", BOMB),
        ("a.yaml", "a: !!bool x"),
    ],
    ids=range(9),
)
def test_a_result_that_cannot_be_read_is_a_violation(small, name, content):
    one_rule(small, files="results/**", schema={"properties": {"x": {"maximum": 1}}})
    small.write(f"results/deep/{name}", content)
    small.write("results/deep/.gitkeep", "")
    (violation,) = small.retro("protocol", "check", "--json").json["violations"]
    assert "cannot be read" in violation["message"]


def test_equations_have_a_tolerance_and_never_crash(small):
    one_rule(small, files="*.jsonl", equation="abs(a.b / c) <= 1", tolerance=0.1, basis="chosen")
    records = [
        {"a": {"b": -10.9}, "c": 10},
        {"a": {"b": 12}, "c": 10},
        {"a": {"b": 1}, "c": 0},
        {"c": 1},
        5,
        {"a": {"b": 10**400}, "c": 1},
    ]
    small.write("r.jsonl", "\n".join(map(json.dumps, records)))
    violations = small.retro("protocol", "check", "--json").json["violations"]
    assert [entry["place"] for entry in violations] == [f"r.jsonl:{line}" for line in range(2, 7)]


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        ("flag: --n\n    equals: 200", 2, "no basis"),
        ("flag: --n\n    equal: x", 5, "Did you mean equals?"),
        ("flag: --n", 2, "go together"),
        ("flag: n\n    equals: x", 4, "is no flag"),
        ("flag: --n\n    max: many\n    basis: chosen", 5, "must be a number"),
        ("when: '*'", 2, "demands nothing"),
        ("when: '*'\n    never: true", 2, "what is forbidden"),
        ("edits: a.json", 2, "Add `never: true`"),
        ("edits: ../a.json\n    never: true", 4, "inside the project"),
        ("edits: a.json\n    never: true\n    program: sed", 2, "every command"),
        ("flag: --n\n    equals: x\n    never: true", 2, "nothing else"),
        ("program: post\n    measure: posts", 2, "needs a bound"),
        ("measure: posts\n    max: 2\n    basis: chosen", 2, "and a command"),
        ("program: post\n    measure: posts\n    max: 2", 2, "no basis"),
        ("flag: --n\n    measure: posts\n    max: 2\n    basis: chosen", 2, "not both"),
        ("prose: Take care\n    refuses: [ls]", 2, "only for a rule about commands"),
        (
            "files: a.json\n    equation: __import__('os').system('touch ran') == 0",
            5,
            "cannot hold",
        ),
        ("files: a.json\n    equation: a = b", 5, "one comparison"),
        ("files: ../*.json\n    schema: {}", 4, "inside the project"),
        ("files: a.json\n    schema:\n      type: obejct", 6, "not valid"),
        ("files: a.json\n    schema:\n      requried: [a]", 6, "Did you mean required"),
        (
            "files: a.json\n    schema: {properties: {a: {requird: [b]}}}",
            5,
            "Did you mean required",
        ),
        ("files: a.json\n    schema: {pattern: '('}", 5, "regex"),
        ("prose: x\n  - {id: it, why: Again, prose: y}", 5, "used twice"),
        ("when: *bench*\n    requireFields: [a]", 4, "alias"),
    ],
)
def test_a_malformed_protocol_names_the_line_and_lets_nothing_run(small, lines, line, cause):
    small.write(".retro/protocol.yaml", f"rules:\n  - id: it\n    why: Because\n    {lines}\n")
    for _ in range(2):
        result = small.retro("run", "--override", REASON, "--", "touch", "ran")
        assert (result.status, (small.root / "ran").exists()) == (2, False)
        assert f"protocol.yaml:{line}:" in result.err
        assert cause in result.err


def test_an_empty_protocol_is_malformed_and_none_is_no_rules(small):
    assert broken(small, "anything") == []
    small.write(".retro/Protocol.YAML", "")
    assert small.retro("preflight", "--", "anything").status == 2


def test_no_remote_reference_is_fetched(small):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        one_rule(
            small,
            files="package.json",
            schema={"$ref": f"http://127.0.0.1:{listener.getsockname()[1]}/s"},
        )
        assert "nothing is fetched" in small.retro("protocol", "check").err
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_an_override_never_applies_to_a_weeks_floors(small, monkeypatch):
    monkeypatch.setenv("PROTOCOL_OVERRIDE", REASON)
    assert small.record(as_yaml(small_week(keep=[]))).rules == ["floor.keep"]


@pytest.mark.parametrize(
    "words",
    [
        ["--api-key", "hunter2"],
        ["--password=hunter2 with spaces"],
        ["--accessToken", "hunter2"],
        ["env", "AWS_SECRET_ACCESS_KEY=hunter2"],
        ["https://shop:hunter2@example.com/x"],
        ["postgres://shop:p@hunter2@db.example/x"],
        ["https://example.com/?a=1&access_token=hunter2&b=2"],
        ["-H", "Authorization: Bearer hunter2"],
        ["-H", "X-Api-Key: hunter2"],
        ["-u", "shop:hunter2"],
        ["-su", "shop:hunter2"],
        ["--proxy-user", "shop:hunter2"],
        ["mysqldump", "-uroot", "-phunter2"],
        ["login", "-p", "hunter2"],
        ["-c", "redis-cli -a hunter2 ping"],
        ["set", "aws_secret_access_key", "hunter2"],
        ["set", "_authToken", "hunter2"],
        ["SECRET_KEY_BASE=hunter2", "OPENAI_API_KEY_2=hunter2", "--api-keys", "hunter2"],
        ["postgres://shop:a/hunter2@db.example/x"],
        ["-H", "Authorization: ApiKey hunter2", "-H", "Cookie: a=1; session=hunter2"],
        ["--env=DB_PASSWORD=a,hunter2"],
        ["-d", '{"user": "shop", "password": "hunter2"}'],
        ["-c", "deploy --token hunter2 && true"],
        ["sk-" + "hunter2" * 4],
        ["ghp_" + "hunter2" * 5],
        ["Zq8hunter2Lm4Xw9Rt2Yb7Nc5Vd1Kf3Hg6"],
    ],
)
def test_secrets_are_masked(words):
    masked = masked_command(["tool", *words, "--last"])
    assert ("hunter2" not in " ".join(masked), len(masked), masked[-1]) == (
        True,
        len(words) + 2,
        "--last",
    )


def test_ordinary_arguments_are_not_masked():
    words = [
        "bench",
        "--max-tokens",
        "200",
        "--tokenizer=bpe",
        "--key",
        "2",
        "-u",
        "1000:1000",
        "--key-file",
        "a.pem",
        "-p",
        "8080",
        "--no-auth",
        "--sort-key",
        "date",
        "--user-llm",
        "meta/Llama-3.1-8B-Instruct",
        "a1" * 20,
        "https://example.com/a?b=c",
        "TOKEN=$SHOP_TOKEN",
    ]
    assert masked_command(words) == words


@pytest.mark.parametrize("seed", range(10))
def test_any_command_line_gets_a_verdict(lab, seed, clock):
    chance = random.Random(seed)
    pieces = [
        *GOOD.split(),
        "--",
        "-",
        "=",
        "",
        "1e9999",
        "--max-steps=",
        "\udcff",
        "語\x1b",
        "token: ",
        "'",
        "://@",
    ]
    for _ in range(10):
        clock.now += timedelta(seconds=1)
        words = [
            "".join(chance.choices(pieces, k=chance.randint(1, 2)))
            for _ in range(chance.randint(0, 8))
        ]
        command = ("bench/tau.py", *words)
        assert lab.retro("preflight", "--override", REASON, "--", *command).status == 0
    assert len(lab.retro("runs", "--json").json) == 10


@pytest.mark.parametrize(
    "name",
    ["CACHE_PASSWORD", "GROUP_TOKEN", "FILE_SERVER_SECRET", "NO_REPLY_PASSWORD", "CACHE_API_KEY"],
)
def test_a_settings_word_elsewhere_in_a_name_does_not_unmask_it(name):
    assert masked_command(["env", f"{name}=hunter2"]) == ["env", f"{name}=***"]


@pytest.mark.parametrize(
    "option", ["--max-new-tokens", "--cache-key", "--password-file", "--token-limit", "--no-auth"]
)
def test_a_setting_about_a_secret_stays_readable(option):
    assert masked_command(["tool", option, "4096"]) == ["tool", option, "4096"]
