"""The ways in which a job can fail, other than by its input."""

from roclab.schemas.problems import Problem

DELETED = Problem.of(410, "deleted", "The job has been deleted.")
OUT_OF_MEMORY = Problem.of(
    500,
    "out_of_memory",
    "The worker ran out of memory. Ask for less, or have the operator give it more.",
)
INTERNAL = Problem.of(
    500,
    "internal_error",
    "The analysis met an error in roclab. The operator's log has it under this job's id.",
)
STORE_FULL = Problem.of(
    507,
    "store_full",
    "The job store has no room for this job's result. Delete what you can spare or ask for less, "
    "and submit the job again.",
)
DATA_LOST = Problem.of(
    500, "data_lost", "Part of this job is missing from the job store. Submit the job again."
)


def worker_lost(attempts: int) -> Problem:
    detail = (
        f"A worker died {attempts} times on the same piece of this job. "
        "It may need more memory than the workers have."
    )
    return Problem.of(500, "worker_lost", detail)


def time_limit(seconds: float) -> Problem:
    detail = (
        f"The job needs more than {seconds:g} seconds of CPU time. "
        "Ask for less, or have the operator raise ROCLAB_MAX_JOB_SECONDS."
    )
    return Problem.of(422, "time_limit_exceeded", detail)
