"""Is anything lost when machines, processes and networks fail? ./run bench faults [CASE...]"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from tests.bench.targets import at_most, note, require, run_cases
from tests.support.programs import ROOT, command, lullwork, shared_data

SEEDS = 20_000
KILLS = 100
VOLUNTEERS = 4
LIMIT_SECONDS = 1500


def simulate(core: int, first: int, count: int) -> dict:
    # The simulation's threads take turns, which is quickest on one core.
    arguments = ["taskset", "-c", str(core), ROOT / "build/tests/bin/simulate", str(first), str(count)]
    return json.loads(subprocess.run(arguments, stdout=subprocess.PIPE, check=True).stdout)


def simulation() -> None:
    cores = sorted(os.sched_getaffinity(0))
    bounds = [SEEDS * i // len(cores) for i in range(len(cores) + 1)]
    with ThreadPoolExecutor(len(cores)) as pool:
        parts = list(pool.map(lambda i: simulate(cores[i], bounds[i], bounds[i + 1] - bounds[i]), range(len(cores))))
    counts = sum((Counter(part["counts"]) for part in parts), Counter())
    note("; ".join(f"{times:,} {what}" for what, times in sorted(counts.items())))
    broken = [run for part in parts for run in part["broken"]]
    for run in broken[:10]:
        note(f"build/tests/bin/simulate {run['seed']}: {run['how']}")
    at_most(f"Seeds of {SEEDS:,} that break an invariant", len(broken), 0)


class Program:
    """Runs a process and restarts it after each kill, as a service manager would."""

    def __init__(self, log: Path, *arguments: object) -> None:
        self.log = log
        self.arguments = arguments
        self.start()

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command(*self.arguments), stdout=log, stderr=log)

    def kill(self) -> bool:
        if self.process.poll() is not None:
            return False
        self.process.kill()
        self.process.wait()
        self.start()
        return True

    def kill_trainer(self) -> bool:
        for children in Path(f"/proc/{self.process.pid}/task").glob("*/children"):
            # The child may end at any moment.
            with suppress(OSError):
                for child in children.read_text().split():
                    if b"lullwork-trainer" in Path(f"/proc/{child}/cmdline").read_bytes():
                        os.kill(int(child), signal.SIGKILL)
                        return True
        return False

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


def start_server(project: Path) -> tuple[Program, str]:
    server = Program(project.parent / "server.log", "serve", project, "--listen", "127.0.0.1:0")
    for _ in range(300):
        with suppress(FileNotFoundError):
            origin = json.loads((project / "address.json").read_text())["origin"]
            server.arguments = ("serve", project, "--listen", origin.removeprefix("https://"))
            return server, lullwork("invite", project)["link"]
        time.sleep(0.1)
    raise RuntimeError(f"The server did not start: {server.log.read_text()}")


def kill_throughout(project: Path, server: Program, volunteers: list[Program], wanted: int) -> Counter:
    """Spreads the kills over the first nine tenths of the rounds, at random moments within each."""
    rng = random.Random(0)
    kills: Counter = Counter()
    started = time.monotonic()
    due = 0.0
    while any(volunteer.process.poll() is None for volunteer in volunteers):
        if time.monotonic() - started > LIMIT_SECONDS or server.process.poll() is not None:
            raise RuntimeError(f"The project did not finish: {server.log.read_text()[-2000:]}")
        # On a fast machine, the project would end before all the kills had been made at the usual pace.
        time.sleep(rng.uniform(0, 0.5 if due > kills.total() + 2 else 2))
        status = lullwork("status", project)
        due = wanted * min(1, (status["round"] + 1) / (0.9 * status["rounds"]))
        if kills.total() < due:
            volunteer = rng.choice(volunteers)
            victims = {
                "server": server.kill,
                "volunteer": volunteer.kill,
                "trainer": rng.choice([server, *volunteers]).kill_trainer,
            }
            victim = rng.choice(list(victims))
            kills[victim] += victims[victim]()
    return kills


def train(wanted_kills: int) -> float:
    with tempfile.TemporaryDirectory(prefix="lullwork-bench-") as scratch:
        project = Path(scratch) / "project"
        lullwork("init", project, "--data", shared_data("corpora/tinyshakespeare.txt"), "--volunteers", VOLUNTEERS)
        server, link = start_server(project)
        homes = [Path(scratch) / f"home{number}" for number in range(VOLUNTEERS)]
        options = ("--device", "cpu", "--threads", 1, "--pace", 1, "--always")
        volunteers = [Program(home.with_suffix(".log"), "donate", link, "--home", home, *options) for home in homes]
        try:
            kills = kill_throughout(project, server, volunteers, wanted_kills)
            for volunteer in volunteers:
                require(volunteer.process.returncode == 0, f"no volunteer gives up: {volunteer.log.read_text()[-300:]}")
        finally:
            for program in (server, *volunteers):
                program.stop()
        status = lullwork("status", project)
        entries = [entry for home in homes for entry in lullwork("history", "--home", home)]
    earned = sum(entry["tokens"] for entry in entries if entry["outcome"] == "accepted")
    note(f"kills: {dict(kills)}; loss {status['loss']:.4f} after {status['tokens']:,} tokens")
    note(
        f"credited {status['credited_tokens']:,}, histories {earned:,}; {dict(Counter(e['outcome'] for e in entries))}"
    )
    require(kills.total() == wanted_kills, f"there are {wanted_kills} kills")
    require(status["state"] == "finished", "the project finishes")
    require(status["credited_tokens"] == earned, "the server and the volunteers agree on the credit")
    return status["full"]["loss"]


def kills() -> None:
    calm = train(0)
    loss = train(KILLS)
    at_most(f"Loss after {KILLS} kills", loss, 1.03 * calm, f" (a calm run: {calm:.3f}; {loss / calm - 1:+.1%})")


if __name__ == "__main__":
    sys.exit(run_cases("faults", __doc__, (simulation, kills)))
