"""The dump command."""

import re
from argparse import Namespace

from .kernels import compiled_functions, functions_in_file, matching_variants
from .targets import TARGETS


def dump(options: Namespace) -> None:
    target = TARGETS.get(options.target)
    if options.object:
        functions = functions_in_file(options.pattern, options.object)
    else:
        variants = matching_variants(options.pattern, target)
        functions = compiled_functions(variants, target, options.compiler)

    options.output.mkdir(parents=True, exist_ok=True)
    for function in functions:
        name = re.sub(r"[^\w.$]", "_", function.name)  # a symbol may hold a slash
        binary = options.output / f"{name}.bin"
        binary.write_bytes(function.code)
        binary.with_suffix(".s").write_text(function.listing, encoding="utf-8")
        print(f"{binary}  {len(function.code)} bytes of {function.target.name}")
