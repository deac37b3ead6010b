"""nextpnr's estimate of the clock of each float module, and of a whole integer design, on an iCE40 HX8K."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import weft

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = ROOT / "src/backends/fpga/codegen/verilog"
PART = ["--hx8k", "--package", "ct256"]
CELLS = 7680
FLOAT64 = {"E": 11, "M": 52}


@dataclass
class Subject:
    module: str
    parameters: dict[str, int] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)  # By input.
    folder: Path = LIBRARY


def smooth(x: NDArray[Any], limit: Any) -> Any:
    return np.minimum((x[:-2] + x[1:-1] + x[1:-1] + x[2:]) >> 2, limit)


def run(*words: str | Path, folder: Path) -> None:
    done = subprocess.run(words, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{words[0]} has failed:\n{done.stdout[-2000:]}")


def read_subject(subject: Subject) -> str:
    return "read_verilog -defer " + " ".join(f'"{file}"' for file in sorted(subject.folder.glob("*.v")))


def harness(subject: Subject, folder: Path) -> str:
    """The part has too few pins, so the inputs come from a shift register, and the outputs are folded into another."""
    settings = "".join(f" -chparam {name} {value}" for name, value in subject.parameters.items())
    script = f"{read_subject(subject)}; hierarchy -top {subject.module}{settings}; proc; write_json ports.json"
    run("yosys", "-p", script, folder=folder)
    modules = json.loads((folder / "ports.json").read_text())["modules"].values()
    [ports] = [module["ports"] for module in modules if "top" in module["attributes"]]
    used = {"input": 0, "output": 0}
    connections = []
    for name, port in ports.items():
        way, width = port["direction"], len(port["bits"])
        signal = "clock" if name in ("clock", "aclk") else subject.constants.get(name)
        connections.append(f".{name}({signal or f'{way}s[{used[way]}+:{width}]'})")
        used[way] += 0 if signal else width
    parameters = ", ".join(f".{name}({value})" for name, value in subject.parameters.items())
    return f"""
        module harness(input clock, input in, output out);
          reg [{used["input"]}:0] inputs;
          wire [{used["output"] - 1}:0] outputs;
          reg [{used["output"] - 1}:0] held, folded;
          always @(posedge clock) {{inputs, held, folded}} <= {{inputs << 1 | in, outputs, folded << 1 ^ held}};
          assign out = folded[{used["output"] - 1}];
          {subject.module} {f"#({parameters})" if parameters else ""} subject({", ".join(connections)});
        endmodule"""


def measure(subject: Subject) -> str:
    """The cells of a row: the logic cells, with the harness's, and the frequency."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "harness.v").write_text(harness(subject, folder))
        script = "hierarchy -top harness; setattr -unset keep_hierarchy; synth_ice40 -json netlist.json"
        run("yosys", "-p", f"{read_subject(subject)} harness.v; {script}", folder=folder)
        placer = ["nextpnr-ice40", *PART, "--json", "netlist.json", "--seed", "1", "--report", "report.json"]
        run(*placer, "--pack-only", folder=folder)
        usage = json.loads((folder / "report.json").read_text())["utilization"]
        cells = f"{usage['ICESTORM_LC']['used']:,}"
        if any(each["used"] > each["available"] for each in usage.values()):
            return f"{cells} | does not fit"
        run(*placer, folder=folder)
        [clock] = json.loads((folder / "report.json").read_text())["fmax"].values()
        return f"{cells} | {clock['achieved']:.0f}"


def subjects(folder: Path) -> dict[str, Subject]:
    weft.jit(smooth).save(folder / "smooth.json", np.zeros(100, np.int32), np.int32(9))
    export = ["export", "smooth.json", "--target", "fpga", "--depth", "64", "--no-synthesis", "-o", "made"]
    run(ROOT / "build/bin/weft", *export, folder=folder)
    rows = {"integer design": Subject("smooth_top", folder=folder / "made/rtl")}
    for operation in "add", "multiply", "fma", "divide", "sqrt", "compare", "round", "to_integer":
        rows[f"float32 {operation}"] = Subject(f"weft_float_{operation}")
        rows[f"float64 {operation}"] = Subject(f"weft_float_{operation}", FLOAT64)
    return rows | {
        "float32 multiply by 0.75": Subject("weft_float_multiply", constants={"b": "32'h3f400000"}),
        "int32 to float32": Subject("weft_integer_to_float"),
        "int32 to float64": Subject("weft_integer_to_float", FLOAT64),
        "float32 to float64": Subject("weft_float_to_float"),
        "float64 to float32": Subject("weft_float_to_float", FLOAT64 | {"TO_E": 8, "TO_M": 23}),
    }


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        rows = subjects(Path(folder))
        if unknown := set(names) - rows.keys():
            sys.exit(f"there is no row {unknown.pop()!r}; the rows are: {', '.join(rows)}")
        print(f"| | Logic cells, of {CELLS:,} | MHz |\n|---|--:|--:|")
        for name, cells in zip(names or rows, pool.map(measure, [rows[name] for name in names or rows])):
            print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
