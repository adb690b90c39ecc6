"""The HTML report's one style sheet, and a content security policy that allows nothing else."""

import base64
import hashlib
from importlib.resources import files

STYLE = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
_DIGEST = base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()
POLICY = f"default-src 'none'; style-src 'sha256-{_DIGEST}'; base-uri 'none'; form-action 'none'"
