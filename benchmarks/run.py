"""Every benchmark, one after another. Each prints Markdown, and docs/speed.md holds the results."""

import argparse
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def parts(data: Path, peer_python: str) -> dict[str, list[tuple[object, ...]]]:
    challenge = data / "physionet-2019"
    return {
        "peers": [("peers.py", challenge, "--peer-python", peer_python), ("audit.py",)],
        "features": [("features.py",)],
        "labelling": [("labelling.py", data / "mimic-iv-demo")],
        "service": [
            *(("service.py", "--beds", beds, "--seconds", 20, "--month-beds", 0) for beds in (1, 500, 5000)),
            ("board.py",),
        ],
        "month": [("service.py", "--beds", 0)],
        "million": [("million.py", challenge)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with physionet-2019 and mimic-iv-demo")
    parser.add_argument("parts", nargs="*", choices=list(parts(Path(), "")), help="by default, all")
    parser.add_argument("--peer-python", default=".peers/bin/python", help="a Python that has prodrome 0.1.0")
    options = parser.parse_args()
    every = parts(options.data, options.peer_python)
    for name in options.parts or every:
        print(f"\n## {name}", flush=True)
        for script, *arguments in every[name]:
            print(flush=True)
            subprocess.run([sys.executable, HERE / str(script), *map(str, arguments)], check=True)


if __name__ == "__main__":
    main()
