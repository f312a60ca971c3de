"""Compares the ways to split work with the default method and one process, on Tiny Shakespeare at equal tokens."""

import sys

from tests.bench.methods.deltas import asynchronous, slices, two_gpus
from tests.bench.methods.gradients import pipeline, sync, too_large
from tests.bench.methods.noise import answers, es
from tests.bench.targets import run_cases

sys.exit(run_cases("methods", __doc__, [slices, asynchronous, sync, es, answers, pipeline, too_large, two_gpus]))
