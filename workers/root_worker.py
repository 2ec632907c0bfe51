"""The ROOT worker, which the server starts. It runs on any Python 3.10+ that can import ROOT."""

import os
import sys

from retort_root import keeper

if __name__ == "__main__":
    box = keeper.start_worker()
    from retort_root.serve import main  # only in the worker: the keeper stays small

    # As in a notebook, cells import from the working directory, and not from this one.
    sys.path[0] = ""
    sys.path += filter(None, os.environ.get("RETORT_PYTHONPATH", "").split(os.pathsep))
    main(box)
