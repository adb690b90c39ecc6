import subprocess
import sys

import pytest

SCRIPT = """
from numba.core import event
from roclab.stats.warm_up import warm_up
from tests.analysis.test_contract import EXAMPLES
from tests.analysis.test_invariance import DATA, EVERYTHING, LAYOUTS, run

warm_up()
with event.install_recorder("numba:compiler_lock") as compiled_or_loaded:
    for layout in ("groups", "clusters", "split"):
        for method in ("delong", "bootstrap", "venkatraman"):
            run(data=DATA, **EVERYTHING, **LAYOUTS[layout], count="n", compare={"method": method})
    for spec in EXAMPLES.values():
        run(**spec)
print(len(compiled_or_loaded.buffer))
"""


@pytest.mark.slow
def test_no_kernel_is_left_for_a_request_to_compile(pytestconfig):
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=pytestconfig.rootpath)
    assert printed.strip() == b"0"
