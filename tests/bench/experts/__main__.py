"""Compares experts, mixtures and merges with their controls, on four corpora that are mixed without labels."""

import sys

from tests.bench.experts.adapters import many
from tests.bench.experts.merges import merge
from tests.bench.experts.training import clusters, evolve, mixture
from tests.bench.targets import run_cases

sys.exit(run_cases("experts", __doc__, [clusters, mixture, merge, evolve, many]))
