"""Makes a failing case small. NumPy's evaluation weeds out the edits that break the program."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace

from .case import Case, Expectation, evaluate

Fails = Callable[[Case, Expectation], bool]


def _simpler(node: ast.AST) -> list[list[ast.AST]]:
    """What could stand in a node's place."""
    match node:
        case ast.For(body=body) | ast.While(body=body) | ast.If(body=body):
            return [[], list(body)]
        case ast.stmt():
            return [[]]
        case ast.BinOp(left=left, right=right):
            return [[left], [right]]
        case ast.UnaryOp(operand=inner) | ast.Call(func=ast.Attribute(value=inner)):
            return [[inner]]
        case ast.Call(func=ast.Name(id="load" | "store" as name), args=[*kept, _]):
            is_enough = len(kept) >= (1 if name == "load" else 2)
            return [[ast.Call(node.func, kept, [])]] if is_enough else []
        case ast.Call(args=[*arguments]):
            return [[inner] for inner in arguments if not isinstance(inner, ast.Constant)]
    return []


def _edits(node: ast.AST, kind: type[ast.AST]) -> Iterator[None]:
    """Makes each edit to a node of that kind in turn, last first, and takes it back."""
    for field, value in reversed(list(ast.iter_fields(node))):
        children = value if isinstance(value, list) else [value]
        for at, child in reversed(list(enumerate(children))):
            if not isinstance(child, ast.AST):
                continue
            for stand_in in _simpler(child) if isinstance(child, kind) else []:
                edited = children[:at] + stand_in + children[at + 1 :]
                setattr(node, field, edited if isinstance(value, list) else edited[0])
                yield
                setattr(node, field, value)
            yield from _edits(child, kind)


def _bodies(case: Case, kind: type[ast.AST]) -> list[Case]:
    tree = ast.parse(case.body)
    return [replace(case, body=ast.unparse(tree)) for _ in _edits(tree, kind)]


def _launches(case: Case) -> list[Case]:
    fewer = [[other for other in case.flags if other != flag] for flag in case.flags]
    alone = [replace(case, grid=(1, 1))] if case.grid != (1, 1) else []
    return [replace(case, flags=flags) for flags in fewer] + alone


def _still_fails(case: Case, fails: Fails) -> bool:
    try:
        expectation = evaluate(case)
    except Exception:  # An edit may break the program in any way.
        return False
    return fails(case, expectation)


def _descend(case: Case, neighbours: Callable[[Case], list[Case]], fails: Fails) -> Case:
    at, candidates = 0, neighbours(case)
    while at < len(candidates):
        if _still_fails(candidates[at], fails):
            case = candidates[at]
            candidates = neighbours(case)
        else:
            at += 1
    return case


def shrink(case: Case, fails: Fails) -> Case:
    def fewer_statements(case: Case) -> list[Case]:
        return _bodies(case, ast.stmt)

    def shorter_expressions(case: Case) -> list[Case]:
        return _bodies(case, ast.expr)

    for neighbours in (fewer_statements, _launches, shorter_expressions, fewer_statements):
        case = _descend(case, neighbours, fails)
    return case
