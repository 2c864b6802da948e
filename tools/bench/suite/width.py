"""Start-up, and every other command, on shapes that stress one thing each."""

import shutil
from collections.abc import Callable

from .heat import HOT
from .measure import Bench, Cost, best, header, ratio, row, run, typical

Files = dict[str, str]


def startup(bench: Bench) -> None:
    folder = bench.folder()
    (folder / "main.go").write_text("package main\n\nfunc main() {}\n")
    run(["go", "build", "-o", "empty", "main.go"], folder, bench.env | {"XDG_CACHE_HOME": ""})
    header("Command", "Wall ms", "CPU ms")
    for name, argv in {
        "an empty Go program": [str(folder / "empty")],
        "hearth version": [bench.hearth, "version"],
        "hearth validate group.yaml": [bench.hearth, "validate", str(HOT / "group.yaml")],
    }.items():
        cost = typical(run(argv, folder, bench.env) for _ in range(20 * bench.runs))
        row(name, f"{1000 * cost.wall:.1f}", f"{1000 * cost.cpu:.1f}")


def data(name: str, body: str) -> str:
    return f'resource "terraform_data" "{name}" {{\n  {body}\n}}\n'


def tiny() -> Files:
    return {"main.tf": data("a", "input = 1") + 'output "a" {\n  value = terraform_data.a.id\n}\n'}


def long_chain() -> Files:
    links = (data(f"r{i}", f"input = terraform_data.r{i - 1}.id" if i else "input = 0") for i in range(300))
    return {"main.tf": "".join(links)}


def wide_fan_in() -> Files:
    ids = ", ".join(f"terraform_data.r{i}.id" for i in range(500))
    leaves = "".join(data(f"r{i}", f"input = {i}") for i in range(500))
    return {"main.tf": leaves + data("all", f"input = [{ids}]") + 'output "all" {\n  value = terraform_data.all.output\n}\n'}


def huge_map() -> Files:
    entries = "".join(f'    k{i:05} = {{ name = "n{i}", size = {i} }}\n' for i in range(5000))
    picks = data("pick", 'count = 200\n  input = lookup(local.big, format("k%05d", count.index))')
    return {"main.tf": f"locals {{\n  big = {{\n{entries}  }}\n}}\n" + picks + data("whole", "input = local.big")}


def nested_blocks() -> Files:
    source = 'dynamic "source" {\n    for_each = range(500)\n    content {\n      filename = "f${source.value}"\n      content  = "x"\n    }\n  }'
    return {"main.tf": f'resource "archive_file" "a" {{\n  type        = "zip"\n  output_path = "a.zip"\n  {source}\n}}\n'}


def many_modules() -> Files:
    """Like the popular public modules: large locals, called many times."""
    values = "".join(f'  v{i:03} = merge(var.tags, {{ for k in range(5) : "t${{k}}" => "${{var.name}}-{i}" }})\n' for i in range(200))
    leaf = f'variable "name" {{}}\nvariable "tags" {{}}\nlocals {{\n{values}}}\n' + data("a", "input = local.v199")
    calls = "".join(f'module "m{i}" {{\n  source = "./leaf"\n  name   = "m{i}"\n  tags   = {{ a = "b" }}\n}}\n' for i in range(40))
    return {"main.tf": calls, "leaf/main.tf": leaf}


def deep_modules() -> Files:
    call = 'module "m" {\n  source = "./m"\n  up     = terraform_data.a.id\n}\n'
    body = 'variable "up" {\n  default = 0\n}\n' + data("a", "input = var.up")
    return {"m/" * depth + "main.tf": body + (call if depth < 39 else "") for depth in range(40)}


SHAPES: list[Callable[[], Files]] = [tiny, long_chain, wide_fan_in, huge_map, nested_blocks, many_modules, deep_modules]
COMMANDS = ["init", "validate", "fmt", "graph", "test", "plan", "apply -auto-approve", "show -json", "output", "state list", "destroy -auto-approve"]


def commands(bench: Bench) -> None:
    """Each cell is the ratio against the faster peer."""
    header("Shape", *(command.replace(" -auto-approve", "") for command in COMMANDS))
    for shape in SHAPES:
        if not bench.wants(shape.__name__):
            continue

        def play(binary: str) -> list[Cost]:
            folder = bench.folder()
            for name, text in (shape() | {"main.tftest.hcl": 'run "plan" {\n  command = plan\n}\n'}).items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text)
            costs = [run([binary, *command.split()], folder, bench.env) for command in COMMANDS]
            shutil.rmtree(folder)
            return costs

        runs = [[play(binary) for binary in (bench.hearth, "tofu", "terraform")] for _ in range(bench.runs)]
        ours, tofu, terraform = ([typical(costs) for costs in zip(*side)] for side in zip(*runs))
        row(shape.__name__.replace("_", " "), *(ratio(best(peers), cost) for cost, *peers in zip(ours, tofu, terraform)))
