"""check_errors.py FILE [FLAGS...]: checks each line of FILE that ends in `# error: TEXT`.

With all such lines taken out, FILE must compile. With any one of them put back, tile-opt must
fail at that line with a message that holds TEXT.
"""

import subprocess
import sys

MARK = "  # error: "


def compile_with(lines: list[str], kept: int | None) -> subprocess.CompletedProcess[str]:
    def without(line: str) -> str:
        return line[: len(line) - len(line.lstrip())] + "pass"

    source = [
        line.partition(MARK)[0] if number == kept or MARK not in line else without(line)
        for number, line in enumerate(lines, 1)
    ]
    command = ["tile-opt", "-", "--emit=tile", *sys.argv[2:]]
    return subprocess.run(command, input="\n".join(source), capture_output=True, text=True)


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        lines = file.read().split("\n")
    if (done := compile_with(lines, None)).returncode != 0:
        sys.exit(done.stderr)
    wanted = {n: line.partition(MARK)[2] for n, line in enumerate(lines, 1) if MARK in line}
    problems = [] if wanted else ["no line is marked"]
    for number, text in wanted.items():
        done = compile_with(lines, number)
        place, _, message = done.stderr.partition("\n")[0].partition(": error: ")
        if done.returncode != 1 or done.stdout or f":{number}:" not in place or text not in message:
            problems.append(f"line {number}: status {done.returncode}, no '{text}' in\n{done.stderr}")
    sys.exit("\n".join(problems) or None)


main()
