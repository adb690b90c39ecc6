"""The API's side and a worker's side of one store, driven step by step."""

from functools import partial

import orjson

from roclab.intake import study_from
from roclab.jobs import Jobs, Worker, leases
from roclab.jobs.records import LEASES
from roclab.jobs.studies import RecentStudies
from roclab.limits import Limits
from roclab.schemas.derive import to_json
from roclab.settings import Settings
from tests.support.studies import slow_spec, synthetic_spec


def maker(spec):
    return partial(study_from, spec, uploads={}, find_dataset=lambda _: None, limits=Limits())


def as_json(document):
    return orjson.loads(to_json(document))


SMALL = maker(synthetic_spec(40, replicates=100))
LARGE = maker(slow_spec(20_000))  # several pieces
BAD = maker({**synthetic_spec(40), "outcome": {"column": "absent", "positive": 1}})


class Bench:
    def __init__(self, store, **settings):
        self.store = store
        self.settings = Settings(**settings)
        self.wakes = []
        self.jobs = Jobs(store, self.settings, self.wakes.append)
        self.worker = Worker(store, self.settings, is_stopping=lambda: False)

    def submit(self, make_study=SMALL, owner="lab", **options):
        return self.jobs.submit(owner, make_study, **options)

    def submit_batch(self, makers, owner="lab", **options):
        studies = [(f"study {number}", make) for number, make in enumerate(makers)]
        return self.jobs.submit_batch(owner, studies, **options)

    def latest(self, job):
        return self.jobs.get("lab", job.id)

    def claim(self):
        return next(iter(leases.claim_next(self.store)), None)

    def reclaim_all(self):
        """Takes every lease back, as if its worker had died, and returns the last one's job."""
        held = self.store.scan(LEASES, limit=100)
        return [leases.reclaim(self.store, *lease, self.settings) for lease in held][-1]

    def run_one_piece(self):
        return self.worker.run_next_piece(RecentStudies(self.store))
