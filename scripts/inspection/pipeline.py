"""Runs a loop through llvm-mca's model of a CPU."""

import json
import re
from dataclasses import dataclass

from .control_flow import DESTINATION
from .disassembly import Instruction
from .targets import Target
from .tools import InspectionError, attempt, complaint, llvm

# Enough that filling the pipeline adds well under 1% to the cycles of a turn.
SIMULATED_INSTRUCTIONS = 30000
# A loop within this factor of a bound counts as held by it.
CLOSE = 1.1


@dataclass(frozen=True)
class Cost:
    micro_ops: int
    latency: int
    pressure: dict[str, float]  # busy cycles of each resource, in one turn


@dataclass(frozen=True)
class Prediction:
    cycles: float  # for each turn, in the steady state
    micro_ops: int
    dispatch_width: int
    pressure: dict[str, float]
    costs: list[Cost]  # of each instruction

    @property
    def front_end_bound(self) -> float:
        return self.micro_ops / self.dispatch_width

    @property
    def port_bound(self) -> float:
        return max(self.pressure.values(), default=0)

    @property
    def bottleneck(self) -> str:
        if self.cycles > CLOSE * max(self.front_end_bound, self.port_bound):
            return "dependency chain"
        if self.front_end_bound > self.port_bound:
            return "front end"
        busiest = (name for name, busy in self.pressure.items() if busy > 0.97 * self.port_bound)
        return "port " + ", ".join(busiest)


def explain(failure: str, target: Target, cpu: str) -> str:
    remedy = f"pass a model such as --cpu {target.example_cpu}"
    if "scheduling information" in failure:
        return f"LLVM knows {cpu} but has no pipeline model of it; {remedy}"
    if lacking := re.search(r"instruction: (.+)|invalid instruction.*?: (\S+)", failure):
        return f"{cpu} lacks the instruction '{lacking[1] or lacking[2]}'; {remedy}"
    return f"llvm-mca failed for {cpu} ({failure}); {remedy}"


def predict(path: list[Instruction], target: Target, cpu: str) -> Prediction:
    source = "".join(DESTINATION.sub("turn", str(instruction)) + "\n" for instruction in path)
    turns = max(100, SIMULATED_INSTRUCTIONS // len(path))
    options = [f"-mtriple={target.mca_triple}", f"-mcpu={cpu}", f"-iterations={turns}", "-json"]
    result = attempt(llvm("mca"), *options, text="turn:\n" + source)
    if result.returncode != 0 or "error:" in result.stderr:
        raise InspectionError(explain(complaint(result), target, cpu))

    report = json.loads(result.stdout)
    region = report["CodeRegions"][0]
    # The number of a resource's unit comes as a raw byte.
    resources = [
        re.sub(r"(?<=\.)[\0-\x1f]", lambda unit: str(ord(unit[0])), name)
        for name in report["TargetInfo"]["Resources"]
    ]
    instructions = region["InstructionInfoView"]["InstructionList"]
    pressures: list[dict[str, float]] = [{} for _ in range(len(instructions) + 1)]  # then the total
    for use in region["ResourcePressureView"]["ResourcePressureInfo"]:
        if busy := round(use["ResourceUsage"], 2):
            pressures[use["InstructionIndex"]][resources[use["ResourceIndex"]]] = busy
    summary = region["SummaryView"]
    return Prediction(
        cycles=summary["TotalCycles"] / turns,
        micro_ops=summary["TotaluOps"] // turns,
        dispatch_width=summary["DispatchWidth"],
        pressure=pressures.pop(),
        costs=[
            Cost(instruction["NumMicroOpcodes"], instruction["Latency"], pressure)
            for instruction, pressure in zip(instructions, pressures, strict=True)
        ],
    )
