"""Kill processes and fill the disk while jobs run beside a greedy key, and count the harm.

    python -m benchmarks.chaos [--store sqlite|redis] [--jobs 200] [--kills 28] [--seed 1]

The victims are worker processes, whole workers, the API, Redis and the disk. The seed fixes the
studies, the victims and the pauses. Each job's result must equal that of an undisturbed run, which
is computed here without any server. The disk is a tmpfs, which needs Linux's user namespaces.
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

from roclab.library import running
from tests.support.bench import as_json, maker
from tests.support.processes import RedisServer, Roclab, SmallDisk, eventually, keys_for
from tests.support.studies import slow_spec, synthetic_spec

SIZES = [(200, 2000), (5_000, 2000), (20_000, 2000), (20_000, 10_000), (50_000, 10_000)]
JOB_COUNTS = ("queue_depth", "jobs_running", "jobs_ended_total")
RESUME_SECONDS = 30
SMALL_JOB_SECONDS = 2
DISK_MEGABYTES = 1024
KEYS, LAB, GREEDY = keys_for("lab", "greedy")
GREEDY_SPEC = slow_spec(20_000, replicates=100_000)
GREEDY_SPEC["bootstrap"]["band"] = False  # or its outputs would soon fill the disk


@dataclass
class Outcome:
    accepted: int
    kills: dict[str, int]
    lost: int
    different: int
    doubled: int
    pieces_run_again: int
    erasures_refused: int  # on a full disk
    slowest_resumption: float
    slowest_small_job: float  # while the greedy key had filled its queue

    @property
    def holds(self):
        harm = self.lost + self.different + self.doubled + self.erasures_refused
        resumes = self.slowest_resumption <= RESUME_SECONDS
        return not harm and resumes and self.slowest_small_job <= SMALL_JOB_SECONDS


class Installation:
    """An API and a worker, each restarted as an orchestrator would."""

    def __init__(self, stack, store, folder, **settings):
        self.disk = stack.enter_context(SmallDisk(folder, DISK_MEGABYTES))
        self.parts, self.erasures_refused = {}, 0
        if store == "redis":
            self.parts["redis"] = stack.enter_context(RedisServer(folder, disk=self.disk))
            settings["redis_url"] = self.parts["redis"].url
        for command in ("api", "worker"):
            part = Roclab(folder, command, self.disk, api_keys=KEYS, **settings)
            self.parts[command] = stack.enter_context(part)
        self.api = self.parts["api"]
        self.api.client.headers.update(LAB)

    def strike(self, victim, chance):
        if victim == "worker child":
            chance.choice(eventually(self.parts["worker"].children)).kill()
        elif victim == "disk":
            self.fill_disk()
        else:
            self.parts[victim].kill()

    def fill_disk(self):
        """SQLite must still erase. Redis exits when it cannot write its log."""
        data = {"data": synthetic_spec(200_000)["data"]}
        dataset = self.api.client.post("/v1/datasets", json=data).raise_for_status()
        self.filler = self.disk.fill()
        if "redis" in self.parts:
            self.parts["redis"].process.wait(60)
        else:
            self.erasures_refused += self.api.client.delete(dataset.headers["Location"]).is_error

    def recover(self, victim):
        if victim == "disk":
            self.filler.unlink()
            victim = "redis"
        if victim in self.parts:
            self.parts[victim].start()

    def fill_greedy_queue(self):
        """Submit long jobs under the greedy key until it is refused, and return them."""
        jobs = []
        while (
            answer := self.api.client.post("/v1/jobs", json=GREEDY_SPEC, headers=GREEDY)
        ).is_success:
            jobs.append(answer.json())
        assert answer.status_code == 429, answer.text
        return jobs

    def time_small_job(self, key):
        started = time.monotonic()
        self.api.finished(self.submit(synthetic_spec(), key))
        return time.monotonic() - started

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
    return as_json(running.run(maker(spec)()))


def run(store, folder, *, jobs=200, kills=28, seed=1, sizes=SIZES, **settings):
    chance = random.Random(seed)
    specs = [
        slow_spec(rows, seed=number, replicates=replicates)
        for number, (rows, replicates) in enumerate(chance.choices(sizes, k=jobs))
    ]
    with ExitStack() as stack:
        site = Installation(stack, store, folder, max_queue_depth=jobs + 1, **settings)
        greedy_jobs = site.fill_greedy_queue()
        small_jobs = [site.time_small_job(f"small {number}") for number in range(5)]
        victims = list(islice(cycle(["disk", "worker child", *site.parts]), kills))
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
            resumptions.append(site.time_small_job(f"probe {turn}"))
        ended = [await_end(site.api, submissions[number].result()) for number in range(jobs)]
        results = [job["result"] if job.get("status") == "succeeded" else None for job in ended]
        for job in greedy_jobs:  # they must all still exist, and the counts below must stand still
            site.api.client.post(job["links"]["cancel"], headers=GREEDY).raise_for_status()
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
        doubled=max(0, int(jobs_made) - jobs - kills - len(greedy_jobs) - len(small_jobs)),
        pieces_run_again=int(retries),
        erasures_refused=site.erasures_refused,
        slowest_resumption=round(max(resumptions), 1),
        slowest_small_job=round(max(small_jobs), 2),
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
