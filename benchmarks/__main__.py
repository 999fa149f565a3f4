"""Every speed benchmark in turn, and then all the ratios, the worst first.

    python benchmarks [NAME...] [--data DIR]

`--data` is a folder laid out as the tests' development data. Without it, phantoms stand in and `quantify` is left out.
The peers need the `dev` extra, the programs `bart` and `chromium`, and:

    pip install sigpy einops && pip install --no-deps spandrel==0.4.2
"""

import re
import subprocess
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path

SCRIPTS = {
    "commands": [],
    "study": ["brats/test"],
    "swinmr": [],
    "swinmr_training": [],
    "multi_coil": [],
    "measures": ["brats/test", "brats/predictions"],
    "mlem": [],
    "tipnet": [],
    "quantify": ["spect/patients"],
    "report": [],
    "readers": [],
    "scaling": [],
}
"""Each script, with the folders of real data that it takes."""

parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SCRIPTS))
parser.add_argument("--data", type=Path)
options = parser.parse_args()
if unknown := set(options.names) - set(SCRIPTS):
    parser.error(f"no benchmark is named {', '.join(unknown)}")

ratios, failed = [], []
for name in options.names or [name for name in SCRIPTS if options.data or name != "quantify"]:
    print(f"== {name}", flush=True)
    folders = [options.data / folder for folder in SCRIPTS[name]] if options.data else []
    command = [sys.executable, "-u", Path(__file__).with_name(f"{name}.py"), *folders]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as script:
        for line in script.stdout:
            print(line, end="", flush=True)
            if result := re.fullmatch(r"(.*): peer .*, ([\d.]+)x\n", line):
                ratios.append((float(result[2]), result[1]))
    failed += [name] * bool(script.returncode)

print("== The peer's time over clinrecon's")
for ratio, title in sorted(ratios):
    print(f"{ratio:8.2f}x  {title}")
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
