"""What each browser tab's kernel runs."""

import atexit
import json
import logging
import os

from nbx_widgets.api import dashboard, with_saved_model
from nbx_widgets.errors import NbxError

ARGUMENTS_VARIABLE = "NBX_DASHBOARD_ARGUMENTS"


def page() -> object:
    # As ipykernel closes its sockets, another thread may still use one and log a traceback.
    atexit.register(logging.disable)
    try:
        return dashboard(**with_saved_model(json.loads(os.environ.get(ARGUMENTS_VARIABLE, "{}"))))
    except NbxError as error:  # the file was fine at launch, but may have changed since
        print(error)
        return None
