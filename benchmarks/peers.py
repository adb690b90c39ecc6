"""The R packages that roclab is timed beside."""

import math
import socket
import subprocess
from pathlib import Path

from benchmarks.inputs import Columns, as_csv
from tests.support.processes import Process, free_port

HERE = Path(__file__).parent
REPLICATES = 2000


def in_r(work: str, data: Columns, folder: Path, replicates: int = REPLICATES) -> float:
    """Seconds for 2,000 replicates, scaled up if fewer are run. NaN if R lacks the package."""
    path = folder / "peer.csv"
    path.write_bytes(as_csv(data))
    command = ["Rscript", str(HERE / "peers.R"), work, str(path), str(replicates)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return math.nan if printed == "NA" else float(printed) * REPLICATES / replicates


class Plumber(Process):
    def __init__(self, folder: Path) -> None:
        self.port = free_port()
        super().__init__(["Rscript", HERE / "plumber.R", str(self.port)], folder / "plumber.log")

    def is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
