"""The Ewald plans of a summary, and where the time went."""

from .._stored import Json
from .drawing import GREY, INK, colour, finish, new_axes
from .page import Cell, Plot, Section, Table, number

DEVICE_COLOURS = {"CPU": colour(0), "GPU": colour(2)}
DEVICES_OF_HALVES = {"cpu": ("CPU", "CPU"), "hybrid": ("CPU", "GPU"), "gpu": ("GPU", "GPU")}
MOST_LABELLED_TRIALS = 12


def distinct_plans(summary: Json) -> Json:
    """Where one plan does all the work, the summary may have it under both names."""
    plans: Json = summary["plans"]
    copied = plans.get("block") == plans.get("product")
    return {name: plan for name, plan in plans.items() if not (copied and name == "block")}


def cutoff_of(plan: Json) -> str:
    return "none" if plan["cutoff"] is None else number(plan["cutoff"], ".3g")


def plan_table(plans: Json) -> Table:
    rows = []
    for name, plan in plans.items():
        mesh = " \N{MULTIPLICATION SIGN} ".join(map(str, plan["mesh"]))
        of_mesh = (
            (number(plan["shape"], ".3g"), mesh, plan["order"]) if plan["order"] else ("none",) * 3
        )
        figures = cutoff_of(plan), *of_mesh
        cells = [Cell(str(figure), number=True) for figure in figures]
        rows.append([Cell(name), *cells, Cell(plan["interpolation"].replace("_", " "))])
    return Table(["Plan", "Cutoff", "Shape", "Mesh", "Order", "Weights"], rows)


def device_plot(plans: Json, placement: str) -> Plot:
    near, wave = DEVICES_OF_HALVES[placement]
    bars = {
        "near_ms": (f"near half, {near}", DEVICE_COLOURS[near]),
        "wave_ms": (f"wave half, {wave}", DEVICE_COLOURS[wave]),
        "wall_ms": ("both, by the clock", GREY),
    }
    axes = new_axes("ms for one use")
    places, labels = [], []
    for group, (name, plan) in enumerate(plans.items()):
        for row, (key, (label, tint)) in enumerate(bars.items()):
            places.append(group * (len(bars) + 0.6) + row)
            labels.append(f"{name}: {label}" if len(plans) > 1 else label)
            axes.bar_label(
                axes.barh(places[-1], plan[key], 0.62, color=tint), fmt="%.3g", padding=4
            )
    axes.set_yticks(places, labels)
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    axes.margins(x=0.14, y=0.3 / len(plans) ** 2)
    caption = "Where the halves overlap, the clock shows less than their sum."
    return finish(axes, "devices", "Time on each device", caption)


def balancer_plot(name: str, plan: Json, placement: str) -> Plot:
    trials = plan["trials"]
    numbers = range(1, len(trials) + 1)
    near, wave = DEVICES_OF_HALVES[placement]
    axes = new_axes("trial", "ms for one use")
    for key, label, tint in (
        ("near_ms", f"near half, {near}", colour(0)),
        ("wave_ms", f"wave half, {wave}", colour(2)),
        ("wall_ms", "both, by the clock", INK),
    ):
        axes.plot(numbers, [trial[key] for trial in trials], "o-", color=tint, lw=1.2, label=label)

    settings = ("cutoff", "shape", "mesh", "order", "interpolation")
    kept = [n for n in numbers if all(trials[n - 1][key] == plan[key] for key in settings)]
    if kept:
        times = [trials[n - 1]["wall_ms"] for n in kept]
        axes.plot(kept, times, "o", ms=12, mfc="none", color=colour(1), label="the plan in use")
    if len(trials) <= MOST_LABELLED_TRIALS:
        axes.set_xticks(numbers, [f"{cutoff_of(trial)}\n{trial['order']}" for trial in trials])
        axes.set_xlabel("cutoff and order of each trial")
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    caption = "The plans that were timed, in turn. A longer cutoff moves work to the near half."
    title = f"The balancer's path: {name} plan"
    return finish(axes, f"balancer_{name}", title, caption, ncols=2)


def performance_section(summary: Json) -> Section:
    placement = summary["placement"]
    text = f"A step took {summary['ms_per_step']:.3g} ms with placement {placement}."
    if not summary["plans"]:
        return Section("Performance", paragraphs=[f"{text} It had no Ewald plan to balance."])

    plans = distinct_plans(summary)
    timed = {name: plan for name, plan in plans.items() if plan["wall_ms"] is not None}
    paths = [balancer_plot(name, plan, placement) for name, plan in plans.items() if plan["trials"]]
    text += f" Choosing plans cost {summary['tuning_ms'] / 1e3:.2g} s."
    if any(plan["setup_ms"] for plan in timed.values()):
        setup_ms = sum(plan["setup_ms"] for plan in timed.values())
        text += f" Sorting and searching took {setup_ms:.3g} ms a window, besides the times below."
    if not paths:
        text += " The balancer made no trials: the run was short, or it had no choice."
    if summary["gpu_memory_mib"]:
        text += f" The GPU held up to {summary['gpu_memory_mib']:,.1f} MiB."
    plots = [device_plot(timed, placement)] if timed else []
    return Section("Performance", None, [text], [plan_table(plans)], plots + paths)
