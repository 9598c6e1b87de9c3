"""The `//go:build` line of a Go test, which hides the file unless a command passes its tags."""

import ast
import re
from collections.abc import Collection

from ...shell.command import Words
from ..reading.project_tree import ProjectTree, once_per_tree

_CONSTRAINT = re.compile(r"(?m)^//go:build (.+)$|^package ")
_PASSED = re.compile(r"""-tags[= ]["']?([\w.]+(?:[, ][\w.]+)*)""")
_MAY_SET_GOFLAGS = re.compile(r"(?:.*/)?(?:\.?[\w-]+|.*\.(?:mk|just|sh|env|ya?ml|json|toml))")
# The machine, the toolchain or another option sets these, so each may be on or off.
_SET_BY_GO = re.compile(
    r"aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|unix"
    r"|wasip1|windows|zos|386|amd64.*|arm(?:64)?|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm"
    r"|gc|gccgo|cgo|race|msan|asan|boringcrypto|go1\.\d+|goexperiment\..*"
)


def tags_lacking(path: str, call: Words, tree: ProjectTree) -> list[str]:
    """The build tags for want of which the call would leave the file out."""
    if not path.endswith("_test.go") or (constraint := _constraint_of(path, tree)) is None:
        return []
    line = " ".join(call)
    if "$" in line:  # a variable may hold them
        return []
    passed = _tags_in(line)
    if _may_be(True, constraint, passed):
        return []
    passed |= _tags_in_goflags(tree)
    if _may_be(True, constraint, passed):
        return []
    named = {str(node.value) for node in ast.walk(constraint) if isinstance(node, ast.Constant)}
    own = {tag for tag in named if not _SET_BY_GO.fullmatch(tag)}
    return sorted(own - passed or own)  # a file may also ask that a tag is not passed


@once_per_tree
def _constraint_of(path: str, tree: ProjectTree) -> ast.expr | None:
    """The file's constraint, parsed as a Python expression in which each tag is a string."""
    found = _CONSTRAINT.search(tree.text(path))
    if not (found and found[1]):
        return None
    text = re.sub(r"[\w.]+", r'"\g<0>"', found[1])
    text = text.replace("&&", " and ").replace("||", " or ").replace("!", " not ")
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None  # Go will complain of it


def _may_be(wanted: bool, node: ast.expr, passed: Collection[str]) -> bool:
    """Whether the constraint has this value on some machine, given the tags that are passed."""
    match node:
        case ast.UnaryOp(operand=operand):
            return _may_be(not wanted, operand, passed)
        case ast.BoolOp(operator, operands):
            needs = all if isinstance(operator, ast.And) is wanted else any
            return needs(_may_be(wanted, operand, passed) for operand in operands)
        case ast.Constant(str(tag)) if not _SET_BY_GO.fullmatch(tag):
            return (tag in passed) is wanted
        case _:
            return True


def _tags_in(line: str) -> set[str]:
    return {tag for tags in _PASSED.findall(line) for tag in re.split("[, ]", tags)}


@once_per_tree
def _tags_in_goflags(tree: ProjectTree) -> set[str]:
    """The tags that a script, a Makefile or a CI job puts in the variable GOFLAGS."""
    texts = map(tree.text, filter(_MAY_SET_GOFLAGS.fullmatch, tree.files.paths))
    return _tags_in("\n".join(line for text in texts for line in re.findall("GOFLAGS.*", text)))
