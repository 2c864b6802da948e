"""How Hearth's cost grows with the work."""

from collections.abc import Callable, Sequence

from . import heat, terraform
from .measure import Bench, Cost, header, row, typical

LifeCycle = Callable[[int], list[Cost]]


def grow(bench: Bench, shapes: dict[str, tuple[Sequence[str], LifeCycle]], small: int, large: int) -> None:
    header("Shape", "Operation", f"ms a resource at {small:,}", f"at {large:,}", "Growth", f"Peak MB at {large:,}")
    for shape, (operations, life_cycle) in shapes.items():
        if not bench.wants(shape):
            continue
        few = map(typical, zip(*(life_cycle(small) for _ in range(bench.runs))))
        for operation, a, b in zip(operations, few, life_cycle(large)):
            before, after = 1000 * a.wall / small, 1000 * b.wall / large
            row(shape, operation, f"{before:.2f}", f"{after:.2f}", f"{after / before:.2f}x", f"{b.megabytes:.0f}")


def hcl_shape(bench: Bench, shape: str) -> tuple[Sequence[str], LifeCycle]:
    operations = list(terraform.WHOLE)
    if shape == "flat":
        operations.insert(-1, "replace one with -target")
    return operations, lambda size: list(terraform.life_cycle(bench, bench.hearth, bench.env, shape, size, operations).values())


def linear(bench: Bench) -> None:
    grow(bench, {"linked": hcl_shape(bench, "linked")}, 1000, 10_000)


def scale(bench: Bench) -> None:
    def group(size: int) -> list[Cost]:
        return heat.with_hearth(bench, bench.env | bench.private(), heat.HOT / "group.yaml", {"count": size // 3})

    def chain(size: int) -> list[Cost]:
        return heat.with_hearth(bench, bench.env | bench.private(), heat.chain(bench.folder(), size), {})

    shapes = {shape: hcl_shape(bench, shape) for shape in ("flat", "linked", "blocks", "modules")}
    grow(bench, shapes | {"group.yaml": (heat.OPERATIONS, group), "chain.sh": (heat.OPERATIONS, chain)}, 1000, 100_000)
