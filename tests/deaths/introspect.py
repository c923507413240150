"""Writes down what a test can see of its own process."""

import json
import os
import resource
import sys
import threading
from pathlib import Path


def test_describes_itself():
    lines = Path("/proc/self/status").read_text().splitlines()
    status = dict(line.split(":", 1) for line in lines)
    fields = ["SigBlk", "SigIgn", "SigCgt", "Threads", "Umask", "Cpus_allowed_list"]
    description = {field: status[field].strip() for field in fields} | {
        "environment": dict(os.environ),
        "directory": os.getcwd(),
        "python_threads": threading.active_count(),
        "hooks": repr([sys.gettrace(), sys.getprofile()]),
        "sitecustomize": getattr(sys.modules.get("sitecustomize"), "__file__", None),
        "open_file_limit": resource.getrlimit(resource.RLIMIT_NOFILE),
        "leads_session": os.getsid(0) == os.getpid(),
    }
    assert Path("description.json").write_text(json.dumps(description))
