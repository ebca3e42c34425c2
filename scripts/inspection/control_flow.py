"""Finds a function's loops, and the path that one turn of each takes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .disassembly import Instruction

DESTINATION = re.compile(r"0x([0-9a-f]+) <.*>$")
CALL = re.compile(r"callq?|blx?|blr")
ALWAYS_JUMPS = re.compile(r"jmpq?|b(\.[wn])?|br|bx|retq?|ud2|udf|brk|\.word|\.short")
CONDITIONS = "eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le"
BRANCH = re.compile(rf"j\w+|b\.?({CONDITIONS})?(\.[wn])?|[ct]bn?z")

Graph = dict[int, list[int]]  # from the index of each instruction to those that may run next


@dataclass(frozen=True)
class Loop:
    path: list[Instruction]  # one turn
    body: frozenset[Instruction]  # those off the path and those of inner loops too
    inner: list["Loop"]

    @property
    def address(self) -> int:
        return self.path[0].address

    @property
    def runs_inner_loop(self) -> bool:
        return any(inner.body.intersection(self.path) for inner in self.inner)


def control_flow_graph(instructions: list[Instruction]) -> Graph:
    index_at = {instruction.address: i for i, instruction in enumerate(instructions)}
    graph: Graph = {}
    for i, instruction in enumerate(instructions):
        returns = instruction.mnemonic in ("pop", "pop.w") and "pc" in instruction.operands
        stops = returns or ALWAYS_JUMPS.fullmatch(instruction.mnemonic)
        graph[i] = [] if stops or i + 1 == len(instructions) else [i + 1]
        destination = DESTINATION.search(instruction.operands)
        if destination and BRANCH.fullmatch(instruction.mnemonic):
            j = index_at.get(int(destination[1], 16), i)
            if j != i:  # an unlinked tail call seems to jump to itself
                graph[i].append(j)
    return graph


def depth_first(graph: Graph, root: int, unseen: set[int]) -> list[int]:
    """Takes from `unseen` what the root reaches within it, and returns that in postorder."""
    unseen.remove(root)
    order, stack = [], [root]
    while stack:
        following = next((node for node in graph[stack[-1]] if node in unseen), None)
        if following is None:
            order.append(stack.pop())
        else:
            unseen.remove(following)
            stack.append(following)
    return order


def cycles(graph: Graph, reverse: Graph, nodes: set[int]) -> Iterator[set[int]]:
    """The strongly connected components, in the order that they run, by Kosaraju's method."""
    unseen, order = set(nodes), []
    for node in sorted(nodes):
        if node in unseen:
            order += depth_first(graph, node, unseen)
    unseen = set(nodes)
    for node in reversed(order):
        if node in unseen and len(component := depth_first(reverse, node, unseen)) > 1:
            yield set(component)


def one_turn(graph: Graph, body: set[int], head: int, weights: list[int]) -> list[int]:
    """The heaviest way round that repeats no instruction of an inner loop."""
    best: dict[int, tuple[int, int]] = {}  # the weight from each node on, and the next node
    for node in depth_first(graph, head, set(body)):
        ways = [(0 if n == head else best[n][0], n) for n in graph[node] if n == head or n in best]
        if ways:
            weight, following = max(ways)
            best[node] = weight + weights[node], following
    path = [head]
    while (following := best[path[-1]][1]) != head:
        path.append(following)
    return path


def find_loops(instructions: list[Instruction], weights: list[int]) -> list[Loop]:
    """Returns the outermost loops. Each instruction's weight decides the path of a turn."""
    graph = control_flow_graph(instructions)
    reverse: Graph = {node: [] for node in graph}
    for node, successors in graph.items():
        for successor in successors:
            reverse[successor].append(node)

    def loops_among(nodes: set[int]) -> Iterator[Loop]:
        for body in cycles(graph, reverse, nodes):
            head = min([node for node in body if not body.issuperset(reverse[node])] or body)
            members = frozenset(instructions[i] for i in body)
            path = [instructions[i] for i in one_turn(graph, body, head, weights)]
            yield Loop(path, members, list(loops_among(body - {head})))

    return list(loops_among(set(graph)))
