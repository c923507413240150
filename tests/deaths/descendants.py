"""A process below the test dies, or outlives it. The test sees an exit status at most."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from native import DIE, deaths, libc
from processes import exit_code, forking, inner_pytest, start, wait_until

PR_SET_PDEATHSIG = 1


def run_layer():
    deaths.WriteThroughNull()


def idle(ready):
    ready.set()
    threading.Event().wait()


def test_child_faults():
    assert exit_code(start(run_layer)) == 0


def test_grandchild_aborts():
    assert subprocess.call(["sh", "-c", f"'{DIE}' FailAssertion 2>&1 || exit 1"]) == 0


def test_crash_goes_unnoticed():
    assert exit_code(start(run_layer)) is not None


def test_waits_for_dead_child():
    answered = forking.Event()
    start(run_layer)
    answered.wait()


def test_exits_because_child_died():
    if exit_code(start(run_layer)) != 0:
        os._exit(1)


def test_two_children_die():
    statuses = [subprocess.call([DIE, way]) for way in ("FaultInMethod", "RunIllegalInstruction")]
    assert statuses == [0, 0]


def test_crash_then_awaits_release():
    status = exit_code(start(run_layer))
    wait_until(Path("release").exists)
    assert status == 0


def test_rank_given_at_exec():
    environment = os.environ | {"RANK": "5", "WORLD_SIZE": "8"}
    assert subprocess.call([DIE, "WriteThroughNull"], env=environment) == 0


def test_rank_set_after_fork():
    def become_rank():
        os.environ.update(RANK="2", WORLD_SIZE="4")
        run_layer()

    assert exit_code(start(become_rank)) == 0


def test_sibling_sends_sigkill():
    def evict(pid):
        os.kill(pid, signal.SIGKILL)

    ready = forking.Event()
    server = start(idle, ready)
    ready.wait()
    start(evict, server.pid).join()
    assert exit_code(server) == 0


def test_sibling_sends_sigsegv():
    ready = forking.Event()
    server = start(idle, ready)
    ready.wait()
    subprocess.call(["sh", "-c", f"kill -SEGV {server.pid}"])
    assert exit_code(server) == 0


def test_forking_thread_ends():
    ready = forking.Event()
    children = []

    def follow_parent():
        libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        idle(ready)

    def launch():
        children.append(start(follow_parent))
        ready.wait()

    thread = threading.Thread(target=launch)
    thread.start()
    thread.join()
    assert exit_code(children[0]) == 0


def test_child_outgrows_cgroup():
    """SMALL_CGROUP allows far less than the 512 MiB that the child touches."""
    enter = 'echo $$ > "$SMALL_CGROUP/cgroup.procs" && exec "$@"'
    hoard = ["dd", "if=/dev/zero", "of=/dev/null", "bs=512M", "count=1"]
    assert subprocess.call(["sh", "-c", enter, "sh", *hoard]) == 0


def test_inner_pytest_faults():
    assert inner_pytest("neighbours.py::test_first", "in_process.py::test_null_write") == 0


def test_inner_pytest_exits_zero():
    assert inner_pytest("in_process.py::test_exit[0]") == 0
    raise AssertionError("the inner pytest wrote no results")


def test_inner_pytest_has_last_words():
    assert inner_pytest("in_process.py::test_last_words") == 0


def test_two_pytests_deep():
    assert inner_pytest("descendants.py::test_inner_pytest_faults") == 0


def test_child_of_inner_pytest():
    assert inner_pytest("descendants.py::test_child_faults") == 0


def test_leaks_session_leader():
    assert subprocess.Popen(["sleep", "3600"], start_new_session=True).poll() is None


def test_leaks_process_deaf_to_sigterm():
    command = ["env", "--ignore-signal=TERM", "sh", "-c", "echo; exec sleep 3600"]
    assert subprocess.Popen(command, stdout=subprocess.PIPE).stdout.readline() == b"\n"


def test_child_signals_the_whole_group():
    script = "import os\ndef tidy_up(): os.killpg(0, 15)\ntidy_up()"
    subprocess.run([sys.executable, "-c", script], check=False)


def test_launcher_is_hung_up():
    ready = forking.Event()

    def launch():
        signal.signal(signal.SIGHUP, lambda *_: sys.exit("told to stop"))
        idle(ready)

    def end_login_session(pid):
        os.kill(pid, signal.SIGHUP)

    launcher = start(launch)
    ready.wait()
    exit_code(start(end_login_session, launcher.pid))
    assert exit_code(launcher) == 0
