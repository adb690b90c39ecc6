"""Kill -9 worker processes, whole workers, the API and Redis while jobs run, and count the harm.

    python -m benchmarks.chaos [--store sqlite|redis] [--jobs 200] [--kills 28] [--seed 1]

The seed fixes the studies, the victims and the pauses. Each job's result must equal that of an
undisturbed run, which is computed here without any server.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import httpx

from roclab.analysis.work import finish, piece_count, run_piece
from tests.support.bench import as_json, maker
from tests.support.processes import RedisServer, Roclab, eventually
from tests.support.studies import synthetic_spec

SIZES = [(200, 2000), (5_000, 2000), (20_000, 2000), (20_000, 10_000), (50_000, 10_000)]
JOB_COUNTS = ("queue_depth", "jobs_running", "jobs_ended_total")
RESUME_SECONDS = 30


@dataclass
class Outcome:
    accepted: int
    kills: dict[str, int]
    lost: int
    different: int
    doubled: int
    pieces_run_again: int
    slowest_resumption: float

    @property
    def holds(self):
        harm = self.lost + self.different + self.doubled
        return not harm and self.slowest_resumption <= RESUME_SECONDS


class Installation:
    """An API and a worker, each restarted as an orchestrator would."""

    def __init__(self, stack, store, folder, **settings):
        self.parts = {}
        if store == "redis":
            self.parts["redis"] = stack.enter_context(RedisServer(folder / "redis"))
            settings["redis_url"] = self.parts["redis"].url
        for command in ("api", "worker"):
            self.parts[command] = stack.enter_context(Roclab(folder, command, **settings))
        self.api = self.parts["api"]

    def strike(self, victim, chance):
        if victim == "worker child":
            chance.choice(eventually(self.parts["worker"].children)).kill()
        else:
            self.parts[victim].kill()

    def recover(self, victim):
        if victim in self.parts:
            self.parts[victim].start()

    def try_to_submit(self, spec, key):
        """The job, or None if the caller cannot know whether it was accepted."""
        with suppress(httpx.TransportError):
            answer = self.api.client.post("/v1/jobs", json=spec, headers={"Idempotency-Key": key})
            if answer.status_code != 503:
                return answer.raise_for_status().json()
        return None

    def submit(self, spec, key):
        return eventually(lambda: self.try_to_submit(spec, key), 120)


def undisturbed(spec):
    study = maker(spec)()
    return as_json(finish(study, [run_piece(study, index) for index in range(piece_count(study))]))


def run(store, folder, *, jobs=200, kills=28, seed=1, **settings):
    chance = random.Random(seed)
    specs = [
        synthetic_spec(rows, seed=number, replicates=replicates)
        for number, (rows, replicates) in enumerate(chance.choices(SIZES, k=jobs))
    ]
    with ExitStack() as stack:
        site = Installation(stack, store, folder, **settings)
        victims = list(islice(cycle(["worker child", *site.parts]), kills))
        chance.shuffle(victims)
        submitter = stack.enter_context(ThreadPoolExecutor(2))
        submissions, resumptions = {}, []
        for turn, victim in enumerate(victims):
            numbers = range(turn, jobs, kills)
            for number in numbers:
                submissions[number] = submitter.submit(site.submit, specs[number], f"job {number}")
            submissions[turn].result()  # so the blow lands on submissions and on work alike
            time.sleep(chance.uniform(0, 0.2))
            site.strike(victim, chance)
            time.sleep(chance.uniform(0, 1))
            site.recover(victim)
            recovered = time.monotonic()
            site.api.finished(site.submit(synthetic_spec(), f"probe {turn}"))
            resumptions.append(time.monotonic() - recovered)
        ended = [await_end(site.api, submissions[number].result()) for number in range(jobs)]
        results = [job["result"] if job.get("status") == "succeeded" else None for job in ended]
        jobs_made = sum(site.api.metric(f"roclab_{name}") for name in JOB_COUNTS)
        retries = site.api.metric("roclab_job_retries_total")
    return Outcome(
        accepted=len(ended),
        kills=dict(Counter(victims)),
        lost=results.count(None),
        different=sum(
            result not in (None, undisturbed(spec))
            for result, spec in zip(results, specs, strict=True)
        ),
        doubled=max(0, int(jobs_made) - jobs - kills),
        pieces_run_again=int(retries),
        slowest_resumption=round(max(resumptions), 1),
    )


def await_end(api, job):
    """The job once it has ended, or nothing if it is unknown or never ends."""
    with suppress(httpx.HTTPStatusError, AssertionError):
        return api.finished(job)
    return {}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--store", choices=["sqlite", "redis"], help="both by default")
    for name, default in (("jobs", 200), ("kills", 28), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = vars(parser.parse_args())
    chosen, held = options.pop("store"), True
    for store in [chosen] if chosen else ["sqlite", "redis"]:
        with tempfile.TemporaryDirectory() as folder:
            outcome = run(store, Path(folder), **options)
        print(store, "holds:" if outcome.holds else "FAILS:", outcome, flush=True)
        held &= outcome.holds
    return 0 if held else 1


if __name__ == "__main__":
    sys.exit(main())
