import subprocess
import sys

from roclab import __version__
from tests.service.calls import roclab


def test_the_command_loads_nothing_heavy_until_asked():
    check = (
        "import sys, roclab_service.cli.main; print({'numpy', 'flask', 'celery'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"
    assert __version__ in roclab("--version").stdout


def test_serve_prints_its_address(service):
    assert f"roclab is listening on {service.url}\n" in service.log


def test_a_port_in_use_is_explained_at_once(service, tmp_path):
    ran = roclab("serve", "--port", str(service.port), "--data-dir", tmp_path)
    assert ran.returncode == 2
    assert "Choose another --host or --port" in ran.stderr


def test_a_key_name_must_fit_into_the_list_of_entries():
    ran = roclab("key", "lab,ward:1")
    assert (ran.returncode, ran.stdout) == (2, "")
