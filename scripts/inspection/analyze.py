"""The analyze command."""

import json
import os
import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor

from .analysis import Analysis, analyze_function
from .disassembly import Function
from .kernels import compiled_functions, functions_in_file, matching_variants
from .report import as_json, print_details, print_ranking
from .targets import TARGETS, Target, cannot_analyze, host_cpu, target_of_cpu, usual_target
from .tools import InspectionError


def functions_for(options: Namespace, cpu: str) -> list[Function]:
    """Of the kernels that match, those of the model's architecture."""
    asked: Target | None = TARGETS.get(options.target)
    if options.object:
        functions = functions_in_file(options.pattern, options.object)
        asked = functions[0].target
    target = target_of_cpu(cpu, asked)
    if asked and asked is not target:
        raise cannot_analyze(asked, cpu)
    if options.object:
        return functions

    variants = matching_variants(options.pattern)
    usable = [variant for variant in variants if variant.isa in target.isas]
    if not usable:
        raise cannot_analyze(usual_target(variants[0].isa), cpu)
    chosen = [variant for variant in usable if variant.selected or not options.selected]
    if not chosen:
        raise InspectionError(f"{options.pattern!r} matches no selected kernel; drop --selected")
    return compiled_functions(chosen, target, options.compiler)


def analyze_all(functions: list[Function], cpu: str, loop: int | None = None) -> list[Analysis]:
    """Leaves out, with a note, those that fail, as AVX-512 does on Zen 3. Raises if all do."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [pool.submit(analyze_function, function, cpu, loop) for function in functions]
    failures = [job.exception() for job in jobs if isinstance(job.exception(), InspectionError)]
    if failures and len(failures) == len(jobs):
        raise InspectionError(failures[0])
    if failures:
        print(f"Left out {len(failures)} of {len(jobs)}: {failures[0]}", file=sys.stderr)
    return [job.result() for job in jobs if job.exception() not in failures]


def analyze(options: Namespace) -> None:
    cpu = options.cpu or host_cpu()
    analyses = analyze_all(functions_for(options, cpu), cpu, options.loop)
    analyses.sort(key=lambda analysis: analysis.cycles_per_element or float("inf"))
    if options.json:
        print(json.dumps([as_json(analysis) for analysis in analyses], indent=2))
    elif len(analyses) == 1:
        print_details(analyses[0])
    else:
        print_ranking(analyses)
