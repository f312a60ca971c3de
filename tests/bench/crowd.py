"""Runs real volunteer processes against a served project, some of them slow or unreliable."""

import random
import re
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.programs import command, lullwork

LIMIT_SECONDS = 900


@dataclass
class VolunteerSlot:
    """Keeps one volunteer of the crowd running. When that volunteer is killed, a newcomer replaces it."""

    folder: Path
    pace: float
    abandon_share: float
    rng: random.Random
    taken: int = 0
    abandoned: int = 0
    homes: list[Path] = field(default_factory=list)
    # These are the times at which the first unit began and the last receipt arrived.
    first_unit_at: float = 0
    last_receipt_at: float = 0

    def history(self) -> list[dict]:
        return [entry for home in self.homes for entry in lullwork("history", "--home", home)]

    def abandons_this_unit(self) -> bool:
        """Chooses at random, with a bias that makes the abandoned share reach its target in every run."""
        behind = self.abandoned < self.abandon_share * self.taken + 1
        return self.abandon_share > 0 and self.rng.random() < (0.7 if behind else 0.1)

    def run_to_the_end(self, link: str) -> None:
        while not self.run_volunteer(link):
            self.abandoned += 1

    def run_volunteer(self, link: str) -> bool:
        self.homes.append(self.folder / str(len(self.homes)))
        options = ("--home", self.homes[-1], "--device", "cpu", "--threads", 1, "--pace", self.pace, "--always")
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command("donate", link, *options), **pipes) as volunteer:
            watchdog = threading.Timer(LIMIT_SECONDS, volunteer.kill)
            watchdog.start()
            try:
                line = ""
                for line in volunteer.stderr:
                    if re.search(r"Unit \d+: ", line):
                        self.last_receipt_at = time.monotonic()
                    if "Training unit" in line:
                        self.first_unit_at = self.first_unit_at or time.monotonic()
                        self.taken += 1
                        if self.abandons_this_unit():
                            # The server is not told, and notices only when the lease runs out.
                            volunteer.kill()
                            return False
                if volunteer.wait() != 0:
                    raise RuntimeError(f"A volunteer failed or ran out of time: {line}")
                return True
            finally:
                watchdog.cancel()


def run_crowd(link: str, folder: Path, paces: tuple[float, ...], abandon_share: float = 0) -> list[VolunteerSlot]:
    slots = [VolunteerSlot(folder / f"slot{i}", pace, abandon_share, random.Random(i)) for i, pace in enumerate(paces)]
    with ThreadPoolExecutor(len(slots)) as pool:
        list(pool.map(lambda slot: slot.run_to_the_end(link), slots))
    return slots
