# The names that __init__.py imports on first use, for type checkers and editors.
from roclab.errors import InputError as InputError
from roclab.library.client import Client as Client
from roclab.library.client import ServiceError as ServiceError
from roclab.library.functions import analyze as analyze
from roclab.library.functions import list_cases as list_cases
from roclab.library.functions import roc as roc
from roclab.library.result import Result as Result

__version__: str
