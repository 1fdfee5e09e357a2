"""The traffic report and the picture of a buffer."""

from xml.etree import ElementTree

import numpy as np
import pytest

from .simulate import faults, kernel, run


def report(body, **options):
    arrays = {"x": np.zeros(4096, np.int32), "y": np.zeros(4096, np.int32)}
    text = run(kernel(body), arrays, shared=8192, report=True, **options).report
    return [" ".join(line.split()) for line in text.splitlines()[1:]]


def test_global_traffic():
    body = """mad.wide.u32 %rd0, %tid, 16, x; ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%rd0];
              mad.wide.u32 %rd0, %tid, 64, x; ld.global.b32 %r0, [%rd0];
              st.global.b32 [y_at+4], 1;
              red.global.add.u32 [y], 1;"""
    assert report(body, grid=2) == [
        "k.tile:1 global load 1024 32 100% 16 B -",
        "k.tile:2 global load 256 64 12% 4 B -",
        "k.tile:3 global store 256 10 80% 4 B -",
        "k.tile:4 global atomic 8 2 12% 4 B -",
    ]


@pytest.mark.parametrize(
    ("stride", "load", "row"),
    [
        (4, "ld.shared.b32 %r1,", "128 1 - 4 B 0"),
        (0, "ld.shared.b32 %r1,", "4 1 - 4 B 0"),
        (8, "ld.shared.b32 %r1,", "128 2 - 4 B 1"),
        (128, "ld.shared.b32 %r1,", "128 32 - 4 B 31"),
        (132, "ld.shared.b32 %r1,", "128 1 - 4 B 0"),
        (16, "ld.shared.v4.b32 {%r1, %r2, %r3, %r4},", "512 4 - 16 B 0"),
        (128, "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r1, %r2},", "256 16 - 16 B 14"),
    ],
)
def test_bank_conflicts(stride, load, row):
    body = f"mad.lo.u32 %r0, %tid, {stride}, %smem; {load} [%r0];"
    assert report(body) == ["k.tile:1 shared load " + row]


def draw(body, name, shape):
    """The texts of the picture, and the place and title of each coloured rectangle."""
    arrays = {name: np.zeros(shape, np.int32), "y": np.zeros(1, np.int32)}
    (svg,) = run(kernel(body), arrays, grid=2, block=4, pictures=[name]).pictures
    root = ElementTree.fromstring(svg)
    cells = {
        tuple(int(cell.get(key)) // 20 for key in ("y", "x", "width")): cell.findtext("{*}title")
        for cell in root.iterfind(".//{*}rect[{*}title]")
    }
    return [text.text for text in root.iterfind(".//{*}text")], cells


def test_picture():
    body = """mad.wide.u32 %rd0, %pid, 40, x_at; st.global.b32 [%rd0], 1;
              ld.global.b32 %r0, [x+64];"""
    texts, cells = draw(body, "x", (3, 8))
    assert cells == {
        (0, 0, 4): "written by program 0",
        (1, 2, 4): "written by program 1",
        (2, 0, 1): "read by program 0 and others",
    }
    assert texts[0] == "x: 3 x 8"
    assert texts[-2:] == ["by several programs", "not accessed"]


@pytest.mark.parametrize(
    ("name", "shape", "title"),
    [
        ("<b>&é\x01", 5, "<b>&é : 5"),
        ("x", 100, "x: 100, in rows of 32"),
        ("x", (2, 1000), "x: 2 x 1000, the first 2 x 512 shown"),
        ("x", (0, 3), "x: 0"),
    ],
)
def test_title(name, shape, title):
    assert draw("", name, shape)[0][0] == title


def test_unknown_buffer():
    with faults("no buffer 'z' to draw"):
        run(kernel("", "x"), {"x": np.zeros(1)}, pictures=["z"])
