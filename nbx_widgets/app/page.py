"""What each browser tab's kernel runs."""

import json
import os

from nbx_widgets.api import dashboard
from nbx_widgets.errors import NbxError

ARGUMENTS_VARIABLE = "NBX_DASHBOARD_ARGUMENTS"


def page() -> object:
    try:
        return dashboard(**json.loads(os.environ.get(ARGUMENTS_VARIABLE, "{}")))
    except NbxError as error:  # the file was fine at launch, but may have changed since
        print(error)
        return None
