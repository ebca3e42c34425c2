"""What is timed: one workload's description, the project's list of them, and the goals."""

import csv
import dataclasses
import math
import re
from pathlib import Path
from typing import Any, NamedTuple

# In the order of the C enums race_op, npk_type and npk_layout.
OPS = (
    "softmax",
    "log_softmax",
    "logsumexp",
    "softmax_backward",
    "log_softmax_backward",
    "attention",
    "step",
    "apply",
    "merge",
    "rmax",
    "raddstoreexpminusmax",
    "lrn",
    "lrn_backward",
)
TYPES = ("f32", "f16", "bf16", "s8", "u8", "bool")
LAYOUTS = ("nchw", "nhwc", "nchw8c", "nchw16c")

FLOATS = TYPES[:3]
INTEGERS = TYPES[3:5]
TILE_OPS = ("attention", "step", "apply")
F32_ROW_OPS = ("merge", "rmax", "raddstoreexpminusmax")
LOGIT_KINDS = ("normal", "wide", "masked", "underflow", "ascending", "far")
IMAGE_KINDS = ("normal", "wide", "sparse", "tiny")

# Large enough for a wrong window to show in the result.
LRN_ALPHA = 0.5
LRN_K = 1.0


class Goal(NamedTuple):
    floor: float  # for each shape's ratio
    target: float | None  # for the family's geometric mean
    target_on_each_shape: bool = False
    most_over_usual: float | None = None  # for each shape, against size 5 and beta 0.75


GOALS = {
    "short": Goal(2, 4),
    "rows": Goal(1.6, 2),
    "vocab": Goal(1.5, 2),
    "sweep": Goal(1.4, 2),
    "strided": Goal(2, 4),
    "log": Goal(1.6, 3),
    "half": Goal(2.5, 3.5),
    "attention": Goal(1.3, 2),
    "backward": Goal(1, 1.3),
    "8-bit": Goal(1, None),
    "lrn": Goal(1.6, 2, target_on_each_shape=True),
    "lrn-any": Goal(15, None, most_over_usual=2.5),
}


@dataclasses.dataclass(frozen=True)
class Options:
    """The notes of a workload, each written `name` or `name=value`."""

    type: str = "f32"  # of an LRN, whose form is its layout
    out: str = ""  # the output's type, where it is not the input's
    data: str = "normal"
    inplace: bool = False
    offset: int = 0  # elements from a page boundary to each buffer
    stride: int = 0  # elements between rows
    queries: int = 0
    causal: bool = False
    window: int = 0
    softcap: float = 0.0
    mask: str = ""  # its type
    within: bool = False
    size: int = 5
    beta: float = 0.75
    train: bool = False

    @staticmethod
    def parse(words: list[str]) -> "Options":
        defaults = dataclasses.asdict(Options())
        values: dict[str, Any] = {}
        for word in words:
            name, _, value = word.partition("=")
            if name not in defaults or isinstance(defaults[name], bool) == bool(value):
                raise ValueError(f"unknown note {word!r}; the notes are {', '.join(defaults)}")
            values[name] = type(defaults[name])(value or True)
        return Options(**values)

    def words(self) -> list[str]:
        defaults = dataclasses.asdict(Options())
        return [
            name if value is True else f"{name}={value}"
            for name, value in dataclasses.asdict(self).items()
            if value != defaults[name]
        ]


@dataclasses.dataclass(frozen=True)
class Workload:
    op: str
    form: str  # a type, or an LRN's layout
    shape: tuple[int, ...]  # outer x axis x inner, or n x c x h x w
    options: Options = Options()
    family: str = "custom"
    model: str = ""

    def __post_init__(self) -> None:
        o = self.options
        for name, value, allowed in (
            ("operator", self.op, OPS),
            ("form", self.form, LAYOUTS if self.is_lrn else TYPES[:5]),
            ("type", self.type, ("f32",) if self.op in F32_ROW_OPS else TYPES[:5]),
            ("out", self.output_type, TYPES[:5]),
            ("mask", o.mask or "bool", (*FLOATS, "bool")),
            ("data", o.data, IMAGE_KINDS if self.is_lrn else LOGIT_KINDS),
        ):
            if value not in allowed:
                raise ValueError(f"{name} {value!r} is not one of {', '.join(allowed)}")
        if len(self.shape) != (4 if self.is_lrn else 3) or min(self.shape) < 1:
            raise ValueError("a shape is OUTERxAXISxINNER, or NxCxHxW for LRN, each at least 1")
        for wrong, message in (
            (min(o.offset, o.stride, o.queries, o.window, o.size) < 0, "a count is negative"),
            (o.size % 2 == 0, "size must be odd: the peers disagree on an even window"),
            (self.op in TILE_OPS + F32_ROW_OPS and self.shape[2] != 1, "inner must be 1"),
            (self.shape[0] % self.queries != 0, "queries must divide outer"),
            (o.queries and self.op != "attention", "only attention takes queries"),
            (o.stride and (self.is_lrn or self.op in F32_ROW_OPS), f"{self.op} takes no stride"),
            (0 < o.stride < math.prod(self.shape[1:]), "stride is shorter than a row"),
            (
                o.inplace and (self.reduces or o.out or o.within or self.op in F32_ROW_OPS),
                "this cannot run in place",
            ),
        ):
            if wrong:
                raise ValueError(message)

    @staticmethod
    def parse(text: str, family: str = "custom", model: str = "") -> "Workload":
        """From `OP FORM SHAPE [NOTE...]`, which is also how a workload prints."""
        try:
            if len(text.split()) < 3:
                raise ValueError("expected OP FORM SHAPE [NOTE...], as in 'softmax f32 8x100x1'")
            op, form, shape, *notes = text.split()
            sizes = tuple(int(size) for size in shape.split("x"))
            return Workload(op, form, sizes, Options.parse(notes), family, model)
        except ValueError as error:
            raise ValueError(f"workload {text!r}: {error}") from None

    def __str__(self) -> str:
        return " ".join([self.op, self.form, "x".join(map(str, self.shape)), *self.options.words()])

    def with_options(self, **changes: Any) -> "Workload":
        return dataclasses.replace(self, options=dataclasses.replace(self.options, **changes))

    @property
    def is_lrn(self) -> bool:
        return self.op.startswith("lrn")

    @property
    def is_backward(self) -> bool:
        return self.op.endswith("backward")

    @property
    def reduces(self) -> bool:
        return self.op in ("logsumexp", "merge", "rmax")

    @property
    def type(self) -> str:
        return self.options.type if self.is_lrn else self.form

    @property
    def output_type(self) -> str:
        return "f32" if self.reduces else self.options.out or self.type

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def queries(self) -> int:
        return self.options.queries or self.shape[0]

    @property
    def scale(self) -> float:
        """An 8-bit input's quantization step, or attention's factor for a head size of 64."""
        if self.type in INTEGERS:
            return 0.5  # oneDNN has no such step; a finer one would give it subnormal results
        return 0.125 if self.op in TILE_OPS else 1.0

    @property
    def peer_op(self) -> str:
        """No peer has attention's softmax, so each runs a plain one, unless there is a cap."""
        return "softmax" if self.op == "attention" and not self.options.softcap else self.op


def listed() -> list[Workload]:
    with Path(__file__).with_name("workloads.tsv").open(newline="") as file:
        return [
            Workload.parse("{op} {form} {shape} {notes}".format(**row), row["family"], row["model"])
            for row in csv.DictReader(file, delimiter="\t")
        ]


def select(workloads: list[Workload], patterns: list[str]) -> list[Workload]:
    """Those that match any pattern: a family's or operator's name, or else a regex."""

    def matches(pattern: str, workload: Workload) -> bool:
        if any(pattern == other.family for other in workloads):
            return pattern == workload.family
        if pattern in OPS:
            return pattern == workload.op
        return re.search(pattern, f"{workload} {workload.model}") is not None

    for pattern in patterns:
        if not any(matches(pattern, workload) for workload in workloads):
            families = ", ".join(dict.fromkeys(workload.family for workload in workloads))
            raise ValueError(f"{pattern!r} matches no workload; the families are {families}")
    return [w for w in workloads if not patterns or any(matches(p, w) for p in patterns)]
