import argparse
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import benchmarks.coverage
from benchmarks.coverage.simulation import Key, Rate, checks, simulate

Rates = dict[str, dict[Key, Rate]]  # by population


def table(rates: Rates, kind: str, least_studies: int, apart: bool) -> Iterator[str]:
    worst = max if kind == "test" else min
    rows: dict[str, dict[bool, list[tuple[float, str]]]] = defaultdict(lambda: defaultdict(list))
    for population, found in rates.items():
        for key, rate in found.items():
            if key.kind == kind and rate.studies >= least_studies:
                name = key.name if apart else key.name.partition("|")[0]
                rows[name][key.usual].append((100 * worst(np.ravel(rate.mean)), population))
    usual = any(row[True] for row in rows.values())
    headings = [kind.capitalize(), "Median", "Worst", "Where"]
    if usual:
        headings += "Usual method: median", "Worst"
    if rows:
        yield from ("", f"| {' | '.join(headings)} |", "|---" * len(headings) + "|")
    for name, row in rows.items():
        own, others = (
            [f"{np.median([rate for rate, _ in found]):.1f}", f"{worst(found)[0]:.1f}"]
            if found
            else ["", ""]
            for found in (row[False], row[True])
        )
        cells = [name, *own, worst(row[False])[1], *(others if usual else ())]
        yield f"| {' | '.join(cells)} |"


def errors(rates: Rates) -> Iterator[str]:
    """The mean absolute error of corrected figures, as a share of the uncorrected ones'."""
    shares = defaultdict(list)
    for population, found in rates.items():
        for key, rate in found.items():
            if key.kind == "error" and not key.usual:
                shares[key.name].append(
                    (rate.mean / found[key._replace(usual=True)].mean, population)
                )
    if shares:
        yield from (
            "",
            "| Error after correction, over that before | Median | Worst | Where |",
            "|---" * 4 + "|",
        )
    for name, found in shares.items():
        median, (share, where) = np.median([share for share, _ in found]), max(found)
        yield f"| At {name} cutoff | {median:.2f} | {share:.2f} | {where} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=benchmarks.coverage.__doc__)
    parser.add_argument("checks", nargs="*", help=f"of: {'; '.join(checks())}")
    parser.add_argument("--studies", type=int, default=500, help="for each population")
    parser.add_argument("--in-doubt", type=int, default=0, help="more, where a figure misses")
    parser.add_argument("--only", default="", help="populations whose name holds this text")
    parser.add_argument("--apart", action="store_true", help="show every measure and rule")
    parser.add_argument("--processes", type=int)
    asked = parser.parse_args()
    with ProcessPoolExecutor(asked.processes) as pool:
        for name in asked.checks or checks():
            populations = [p for p in checks()[name].populations if asked.only in str(p)]
            found = pool.map(
                partial(simulate, name, studies=asked.studies, in_doubt=asked.in_doubt), populations
            )
            rates = dict(zip(map(str, populations), found, strict=True))
            print(f"\n### {name}\n\n{len(rates)} populations, {asked.studies:,} studies each.")
            for kind in ("interval", "test"):
                print(*table(rates, kind, asked.studies // 3, asked.apart), sep="\n")
            print(*errors(rates), sep="\n", flush=True)


main()
