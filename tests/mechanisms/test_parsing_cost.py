"""A command parses each content once, and keeps no syntax tree."""

import gc

from retrogate.mechanisms.reading.code.syntax import Syntax
from retrogate.mechanisms.reading.project_tree import ProjectTree

FILE = "a.test.js"


def syntax_nodes():
    return sum(type(one) is Syntax for one in gc.get_objects())


def test_a_syntax_tree_is_freed_though_the_collector_is_off(tmp_path):
    (tmp_path / FILE).write_text("test('is freed', () => assert.ok(isFreed()));")
    gc.collect()
    gc.disable()
    try:
        before = syntax_nodes()
        assert len(ProjectTree.on_disk(tmp_path).cases(FILE)) == 1
        assert syntax_nodes() == before
    finally:
        gc.enable()


def test_two_trees_share_a_files_outline_until_it_is_edited(tmp_path):
    (tmp_path / FILE).write_text("test('one', () => assert.ok(isShared()));")
    first = ProjectTree.on_disk(tmp_path).cases(FILE)
    assert ProjectTree.on_disk(tmp_path).cases(FILE) is first
    (tmp_path / FILE).write_text("test('two', () => assert.ok(isShared()));")
    assert [case.names for case in ProjectTree.on_disk(tmp_path).cases(FILE)] == [["two"]]
