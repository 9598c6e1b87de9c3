"""Result files that must not pass unseen, and schemas as their authors mean them."""

import json

import pytest


def checked(project, schema, name, content, files="results/*"):
    rule = {"id": "it", "why": "Because", "files": files, "schema": schema}
    project.write(".retro/protocol.json", json.dumps({"rules": [rule]}))
    project.write(f"results/{name}", content)
    return project.retro("protocol", "check", "--json").json


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", "", "no record"),
        ("a.json", " \n", "no record"),
        ("a.json", "null", "no record"),
        ("a.json", "[]", "no record"),
        ("a.yaml", "Segmentation fault\n", "no record"),
        ("a.json", "Killed\n", "cannot be read"),
        ("a.jsonl", '{"unit": 1}\nnull\n', "not of type 'object'"),
        ("a.json", '{"unit": 1, "unit": 2}', "given twice"),
    ],
)
def test_a_file_without_sound_records_is_a_violation(small, name, content, cause):
    (violation,) = checked(small, {"required": ["unit"]}, name, content)["violations"]
    assert cause in violation["message"]


@pytest.mark.parametrize(
    ("field", "good", "bad"),
    [
        ({"multipleOf": 0.01}, "19.99", "19.995"),
        ({"format": "date-time"}, "2024-07-31T09:00:00Z", "yesterday"),
        ({"format": "uri"}, "https://example.com/a", "not a link"),
        ({"dependencies": {"a": ["b"]}}, "{a: 1, b: 2}", "{a: 1}"),
    ],
)
def test_a_schema_means_what_its_author_expects(small, field, good, bad):
    schema = {"properties": {"x": field}}
    verdicts = [checked(small, schema, "a.yaml", f"x: {value}\n")["ok"] for value in (good, bad)]
    assert verdicts == [True, False]


@pytest.mark.parametrize(
    ("schema", "name", "files", "said"),
    [
        ({}, "lanes/a/1.json", "results/lanes/*", "leaves out 1 file in subfolders"),
        ({}, "1.json", "result/*", "matches no file"),
        ({"properties": {"x": {"format": "money"}}}, "1.json", "results/*", "money is not checked"),
    ],
)
def test_what_goes_unchecked_is_said(small, schema, name, files, said):
    (line,) = checked(small, {"type": "object", **schema}, name, "{}", files)["unchecked"]
    assert said in line
