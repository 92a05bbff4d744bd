"""Time the training and scoring of COMPOSER and InSight, and print a Markdown table."""

import argparse
import sys
import tempfile
from pathlib import Path

from timing import HEADER, run, tocsin


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", type=Path, help="the folder with PhysioNet 2019's .tar.xz files")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        cohort, scores, one = (Path(folder, name) for name in ("cohort", "scores.parquet", "one.csv"))
        run(sys.executable, "-m", "tocsin", "import", options.archives, "-o", cohort)
        one.write_text(
            "id,hour,HR,Resp,Temp,SBP,DBP,SpO2\n" + "".join(f"a,{h},{80 + h},22,38,110,60,95\n" for h in range(48))
        )

        print(HEADER)
        for model in ("composer", "insight"):
            run(sys.executable, "-m", "tocsin", "score", one, "--model", model, "-o", scores)  # Compiles its loops.
            train = ("train", options.archives, "--model", model, "-o", Path(folder, model))
            tocsin(f"`train --model {model}`: all files", *train, repeats=1)
            tocsin(f"`score --model {model}`: the imported cohort", "score", cohort, "--model", model, "-o", scores)
            tocsin(f"`score --model {model}`: one stay", "score", one, "--model", model, "-o", scores)


if __name__ == "__main__":
    main()
