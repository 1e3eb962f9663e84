"""Run `sdd-hooks demo` on a terminal, and draw its telling steps as docs/demo.svg."""

import os
import pty
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from pathlib import Path

PICTURE = Path(__file__).parent.parent / "docs" / "demo.svg"
SHOWN_STEPS = (2, 3, 4, 5, 8)
FONT_SIZE, CELL_WIDTH, LINE_HEIGHT, MARGIN, TITLE_BAR = 14, 8.43, 19, 18, 34
COLOURS = {"31": "#ff7b72", "32": "#7ee787", "33": "#e3b341", "36": "#79c0ff"}
FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
STYLE = re.compile(r"\x1b\[(\d+)m")


def record() -> str:
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "sdd_hooks", "demo"]
    output = b""
    with subprocess.Popen(command, stdout=terminal, env=os.environ | {"NO_COLOR": ""}) as demo:
        os.close(terminal)
        with suppress(OSError):  # Linux ends a terminal's output with an error
            while piece := os.read(screen, 4096):
                output += piece
    os.close(screen)
    if demo.returncode:
        sys.exit(demo.returncode)
    return output.decode().replace("\r\n", "\n")


def telling_lines(output: str) -> list[str]:
    lines: list[str] = []
    step = 0
    for line in output.rpartition("\n\n")[0].splitlines():  # less the closing words
        if heading := re.match(r"(\d+)\. ", STYLE.sub("", line)):
            step = int(heading[1])
        if step in SHOWN_STEPS and (line or lines[-1]):
            lines.append(line)
    return lines


def _text_elements(lines: list[str]) -> Iterator[str]:
    """The demo styles whole lines."""
    for row, line in enumerate(lines, 1):
        codes = STYLE.findall(line)
        style = "".join(f' fill="{COLOURS[code]}"' for code in codes if code in COLOURS)
        style += ' font-weight="bold"' * ("1" in codes)
        if text := escape(STYLE.sub("", line), quote=False):
            y = TITLE_BAR + row * LINE_HEIGHT
            yield f'<text x="{MARGIN}" y="{y}" xml:space="preserve"{style}>{text}</text>'


def draw(lines: list[str]) -> str:
    width = round(max(len(STYLE.sub("", line)) for line in lines) * CELL_WIDTH) + 2 * MARGIN
    height = TITLE_BAR + len(lines) * LINE_HEIGHT + MARGIN
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="{FONTS}" font-size="{FONT_SIZE}"'
        ' fill="#e6edf3">',
        "<title>Steps from a run of sdd-hooks demo</title>",
        f'<rect width="{width}" height="{height}" rx="8" fill="#161b22"/>',
        *(f'<circle cx="{x}" cy="18" r="6" fill="#484f58"/>' for x in (24, 44, 64)),
        f'<text x="{width // 2}" y="23" text-anchor="middle" fill="#8b949e">'
        "sdd-hooks demo (excerpts)</text>",
        *_text_elements(lines),
        "</svg>",
    ]
    return "\n".join(elements) + "\n"


if __name__ == "__main__":
    PICTURE.write_text(draw(telling_lines(record())), encoding="utf-8")
