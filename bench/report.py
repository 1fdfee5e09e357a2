"""Renders stored results: tables between markers in performance.md and the README, and a chart."""

import json
import math
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

VERSION = 1
Results = dict[str, Any]

# The README's rows. Where a row stands for several workloads, it shows the least speed-up.
_HEADLINES = {
    "matmul bf16 4096x4096x4096": r"matmul bf16 4096x4096x4096",
    "matmul bf16 4000x5000x3000": r"matmul bf16 4000x5000x3000",
    "matmul f32 4096x4096x4096": r"matmul f32 4096x4096x4096",
    "attention, head size 128": r"attention bf16 .*x128",
    "attention, head size 72": r"attention bf16 .*x72",
    "attention's backward pass, at worst": r"attention backward .*",
    "block-scaled fp8, at worst": r"block-scaled fp8 .*",
    "mixture of experts, at worst": r"MoE .*",
    "4-bit weights, against cuBLAS on bf16 weights": r"4-bit weights .*",
    "fill, gather and popcount, at worst": r"(fill|gather|popcount) .*",
}
_KERNELS = {
    "FlexAttention forward, at worst": r"triton_tem_fused_flex_attention_\d+",
    "FlexAttention's main backward kernel, at worst": r"triton_tem_fused_flex.*backward_\d+",
    "the main backward kernel of Triton's attention tutorial": r"_attn_bwd",
    "vLLM's 4-bit AWQ product, at worst": r"awq_gemm_kernel",
    "vLLM's fp8 mixture of experts": r"fused_moe_kernel",
}
_PACKAGES = {"fla": "flash-linear-attention", "liger_kernel": "liger-kernel"}


def update(results: Path, docs: Path) -> None:
    page = docs / "performance.md"
    text = page.read_text()
    suites = {"gpu": _gpu, "libraries": _libraries, "training": _training, "host": _host}
    suites["survey"] = _survey
    for suite, render in suites.items():
        path = results / f"{suite}.json"
        if not path.exists():
            continue
        measured = _read(path)
        for name, table in render(measured):
            text = _replace(page, text, name, f"{table}\n\nMeasured on: {measured['machine']}.")
        if suite == "gpu":
            (docs / "performance.svg").write_text(chart(measured))
    page.write_text(text)


def update_readme(results: Path, page: Path) -> None:
    suites = (_read(results / f"{suite}.json") for suite in ("gpu", "libraries", "survey", "host"))
    page.write_text(_replace(page, page.read_text(), "headlines", _headlines(*suites)))


def _read(path: Path) -> Results:
    measured: Results = json.loads(path.read_text())
    if measured.get("version") != VERSION:
        raise SystemExit(f"bench: error: {path} has another format; measure again")
    return measured


def _replace(page: Path, text: str, name: str, content: str) -> str:
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    text, count = re.subn(
        f"{start}.*?{end}", lambda _: f"{start}\n{content}\n{end}", text, flags=re.S
    )
    if count != 1:
        raise SystemExit(f"bench: error: {page.name} needs one pair of {start} and {end}")
    return text


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heads, ["---"] + ["--:"] * (len(heads) - 1), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _ratio(value: float | None) -> str:
    """Bold marks a loss."""
    if value is None:
        return "**fails**"
    return f"**{value:.2f}**" if round(value, 2) < 1 else f"{value:.2f}"


def _speed_up(row: Results, peer: str) -> float | None:
    """Over the peer's fastest form."""
    times = row["microseconds"]
    theirs = [time for name, time in times.items() if name.startswith(peer)]
    return min(theirs) / times["tilec"] if "tilec" in times and theirs else None


def _took_part(row: Results, peer: str) -> bool:
    return any(name.startswith(peer) for name in (*row["microseconds"], *row["failures"]))


def _rate(row: Results, who: str) -> str:
    if who not in row["microseconds"]:
        return "fails" if who in row["failures"] else ""
    rate = row["work"] / row["microseconds"][who] / (1e3 if row["unit"] == "GB/s" else 1e6)
    return f"{rate:.0f}" if rate >= 100 else f"{rate:.3g}"


def _gpu(results: Results) -> Iterator[tuple[str, str]]:
    heads = "workload", "unit", "library", "Triton", "Triton, descriptors", "tilec"
    rows = [
        [name, row["unit"]]
        + [_rate(row, who) for who in ("library", "triton", "triton descriptors", "tilec")]
        + [_ratio(_speed_up(row, p)) if _took_part(row, p) else "" for p in ("library", "triton")]
        for name, row in results["workloads"].items()
    ]
    yield "workloads", _table([*heads, "tilec / library", "tilec / best Triton"], rows)
    yield "launch", _table(["call", "µs"], results["launch"].items())
    rows = [[n, row["microseconds"], f"{row['error']:.1e}"] for n, row in results["naive"].items()]
    yield "naive", _table(["form", "µs", "relative error"], rows)


def _launch_speed_up(row: Results) -> float | None:
    counts = row["result"] in ("agrees", "varies") and row["tilec_us"]
    return row["triton_us"] / row["tilec_us"] if counts else None


def _libraries(results: Results) -> Iterator[tuple[str, str]]:
    launches, rows = results["launches"], []
    for library in sorted({row["library"] for row in launches}):
        own = [row for row in launches if row["library"] == library]
        agree = sum(row["result"] == "agrees" for row in own)
        ratios = [*filter(None, map(_launch_speed_up, own))]
        spread = [
            _ratio(f(ratios) if ratios else None) for f in (min, statistics.geometric_mean, max)
        ]
        rows.append([library, len(own), agree, *spread])
    heads = "library", "launches", "agree", "least speed-up", "geometric mean", "greatest"
    summary = _table(heads, rows)

    rows = []
    for row in launches:
        times = [f"{us:.1f}" if us else "" for us in (row["triton_us"], row["tilec_us"])]
        ratio = _ratio(speed_up) if (speed_up := _launch_speed_up(row)) else ""
        rows.append([f"`{row['kernel']}`", row["library"], row["result"], *times, ratio])
    each = _table(["kernel", "library", "result", "Triton, µs", "tilec, µs", "speed-up"], rows)
    failed = results["failed"] and f"\n\nThese did not finish: {', '.join(results['failed'])}."
    yield "libraries", f"{summary}\n\n{each}{failed or ''}"


def _training(results: Results) -> Iterator[tuple[str, str]]:
    keys, rows, failures = ("step_ms", "gpu_ms", "compile_s"), [], ""
    for name, row in results["models"].items():
        failures += "".join(f"\n\n**{name} fails:** {why}." for why in row["failures"])
        if "tilec" in row:
            pairs = [(row["triton"][key], row["tilec"][key]) for key in keys]
            cells = [f"{a:.2f} → {b:.2f} ({_ratio(a / b)})" for a, b in pairs]
            errors = " → ".join(f"{row[who]['gradient_error']:.1e}" for who in ("triton", "tilec"))
            rows.append([name, *cells, errors])
    heads = "model", "step, ms", "on the GPU, ms", "compiling kernels, s", "worst gradient's error"
    yield "training", _table(heads, rows) + failures


def _compile_speed_ups(results: Results) -> dict[str, float]:
    return {name: ms["triton"] / ms["tilec"] for name, ms in results["compile"].items()}


def _host(results: Results) -> Iterator[tuple[str, str]]:
    ratios = _compile_speed_ups(results)
    rows = [
        [
            name,
            ms["triton"],
            ms["tilec"],
            _ratio(ratios[name]),
            ms["triton ptxas"],
            ms["tilec ptxas"],
        ]
        for name, ms in results["compile"].items()
    ]
    rows.append(
        ["geometric mean", "", "", _ratio(statistics.geometric_mean(ratios.values())), "", ""]
    )
    heads = "kernel", "Triton, ms", "tile-opt, ms", "speed-up", "ptxas on Triton's", "ptxas on ours"
    yield "compile", _table(heads, rows)

    rows = [[name, *cost.values()] for name, cost in results["examples"].items()]
    yield "examples", _table(["file", "ms", "MB"], rows)

    rows = []
    for name, sizes in results["growth"].items():
        small, large = sizes.values()
        costs = [f"{small[k]:.0f} → {large[k]:.0f} ({large[k] / small[k]:.1f}x)" for k in small]
        rows.append([name, " → ".join(sizes), *costs])
    yield "growth", _table(["ten times the", "count", "ms", "MB"], rows)
    yield "simulator", _table(["type", "ms"], results["simulator"].items())


def _survey(results: Results) -> Iterator[tuple[str, str]]:
    counts = [results[key] for key in ("launches", "agree", "timed", "under_0.95")]
    ratios = [_ratio(results[key]) for key in ("least", "median", "geometric_mean")]
    heads = "launches", "agree", "timed", "under 0.95", "least speed-up", "median", "geometric mean"
    yield "survey", _table(heads, [counts + ratios])


def _headlines(gpu: Results, libraries: Results, survey: Results, host: Results) -> str:
    def card(results: Results) -> str:
        return str(results["machine"]).removeprefix("NVIDIA ").replace(",", " ").split()[0]

    def least(pattern: str, peer: str) -> str:
        rows = [row for name, row in gpu["workloads"].items() if re.fullmatch(pattern, name)]
        if not any(_took_part(row, peer) for row in rows):
            return ""
        return _ratio(min(_speed_up(row, peer) or 0 for row in rows) or None)

    rows = [
        [label, card(gpu), least(pattern, "library"), least(pattern, "triton")]
        for label, pattern in _HEADLINES.items()
    ]
    for label, pattern in _KERNELS.items():
        if own := [row for row in libraries["launches"] if re.fullmatch(pattern, row["kernel"])]:
            worst = min(_launch_speed_up(row) or 0 for row in own)
            rows.append([label, card(libraries), "", _ratio(worst or None)])
    for library, package in _PACKAGES.items():
        own = [row for row in libraries["launches"] if row["library"] == library]
        if ratios := [*filter(None, map(_launch_speed_up, own))]:
            label = f"{package}, geometric mean of {len(ratios)} launches"
            rows.append([label, card(libraries), "", _ratio(statistics.geometric_mean(ratios))])
    label = f"a survey of six projects, geometric mean of {survey['timed']} launches"
    rows.append([label, card(survey), "", _ratio(survey["geometric_mean"])])
    table = _table(["workload", "GPU", "speed-up over the vendor's library", "over Triton"], rows)

    ratios = [*_compile_speed_ups(host).values()]
    return (
        f"{table}\n\nFrom source to PTX, `tile-opt` is {statistics.geometric_mean(ratios):.2f} "
        f"times as fast as Triton, as a geometric mean over {len(ratios)} kernels."
    )


def chart(results: Results) -> str:
    """Bars on a log scale, so that half the speed looks as large as twice the speed."""
    rows, pitch, top, octave, reach = results["workloads"], 20, 56, 60, 2
    panels = {"library": (440, "the vendor's library"), "triton": (780, "Triton at its best")}
    bottom = top + pitch * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="960" height="{bottom + 30}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(10, bottom + 20, results["machine"]),
        *(_text(10, top + pitch * index + 14, name) for index, name in enumerate(rows)),
    ]
    for peer, (axis, title) in panels.items():
        parts.append(_text(axis, 22, f"tilec's speed over {title}", "middle"))
        for power in range(-reach, reach + 1):
            x, colour = axis + power * octave, "#ddd" if power else "#333"
            parts.append(f'<path d="M{x} {top}V{bottom}" stroke="{colour}"/>')
            parts.append(_text(x, top - 6, f"{2**power:g}x", "middle"))
        for index, row in enumerate(rows.values()):
            if not _took_part(row, peer):
                continue
            ratio, y = _speed_up(row, peer), top + pitch * index
            length = octave * max(-reach, min(reach, math.log2(ratio) if ratio else -reach))
            parts.append(
                f'<rect x="{axis + min(length, 0):.1f}" y="{y + 3}" width="{abs(length):.1f}" '
                f'height="{pitch - 6}" fill="{"#d55e00" if length < 0 else "#0072b2"}"/>'
            )
            label, side = f"{ratio:.2f}" if ratio else "fails", -1 if length < 0 else 1
            parts.append(
                _text(axis + length + 4 * side, y + 14, label, "end" if side < 0 else "start")
            )
    return "\n".join([*parts, "</svg>\n"])


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'
