"""Compares four volunteers with TRL's GRPOTrainer, from the same model and with the same number of rollouts."""

import statistics
import sys
import tempfile
from pathlib import Path

import transformers

from tests.bench.crowd import run_crowd
from tests.bench.rollouts import sums, trl_peer
from tests.bench.targets import at_least, at_most, note, require
from tests.support.programs import lullwork, serving

SEEDS = (0, 1, 2)
TRL_RATES = (1e-3, 3e-3, 1e-2)
# This many tokens of answers are about 25,000 rollouts.
TOKENS = 86_000

# Each answer gets the true reward of a random earlier answer, so the rewards keep their distribution.
SHUFFLING_PROGRAM = """import json, random, sys
pool = [0.0, 1.0] * 64
for line in sys.stdin:
    request, place = json.loads(line), random.randrange(len(pool))
    print(pool[place], flush=True)
    pool[place] = float(request["answer"].strip() == request["reference"])
"""


def unseen_accuracy(model: Path) -> sums.Accuracy:
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    return sums.accuracy(transformers.AutoModelForCausalLM.from_pretrained(model), tokenizer, sums.questions()[2])


def train_with_crowd(start: Path, folder: Path, seed: int, *options: object) -> tuple[sums.Accuracy, dict]:
    """Gives the accuracy of the last round, and the status. The volunteers begin as newcomers, with all checks on."""
    folder.mkdir()
    training, validation, _ = sums.questions()
    data = ("--data", sums.write_jsonl(folder / "training.jsonl", training))
    data += ("--holdout", sums.write_jsonl(folder / "validation.jsonl", validation))
    limits = ("--tokens", TOKENS, "--set", f"grpo.max_tokens={sums.ANSWER_TOKENS}", "--seed", seed)
    project = folder / "project"
    lullwork("init", project, "--model", start, "--method", "grpo", *data, *limits, *options)
    with serving(project) as link:
        run_crowd(link, folder, paces=(1, 1, 1, 1))
    lullwork("export", project, folder / "model", "--round", "last")
    return unseen_accuracy(folder / "model"), lullwork("status", project)


def mean_of(results: list[sums.Accuracy]) -> sums.Accuracy:
    return sums.Accuracy(statistics.mean(r.sampled for r in results), statistics.mean(r.greedy for r in results))


def tuned_trl(start: Path, rollouts: list[int]) -> sums.Accuracy:
    by_rate = {rate: trl_peer.train(start, rollouts[0], rate, SEEDS[0]) for rate in TRL_RATES}
    for rate, result in by_rate.items():
        note(f"TRL at a learning rate of {rate:g}, seed {SEEDS[0]}: {result}")
    best = max(by_rate, key=lambda rate: by_rate[rate].sampled)
    require(best == TRL_RATES[1], "TRL's best learning rate lies inside its grid")
    results = [by_rate[best]]
    for seed, count in zip(SEEDS[1:], rollouts[1:], strict=True):
        results.append(trl_peer.train(start, count, best, seed))
        note(f"TRL at {best:g}, seed {seed}: {results[-1]}")
    return mean_of(results)


def learning() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        start = sums.warm_up(folder / "start")
        before = unseen_accuracy(start)
        note(f"The warmed-up model, on 1,500 unseen questions: {before}")
        require(0.3 <= before.sampled <= 0.5, "the model starts at a sampled accuracy of 30 to 50%")

        results, rollouts = [], []
        for seed in SEEDS:
            result, status = train_with_crowd(start, folder / str(seed), seed, "--reward", "exact")
            results.append(result)
            rollouts.append(status["rollouts"]["answers"])
            note(f"Four volunteers, seed {seed}: {result}, from {rollouts[-1]:,} rollouts in {status['round']} rounds")
            require(status["rejected"] == 0, "no honest result is rejected")
        crowd, peer = mean_of(results), tuned_trl(start, rollouts)
        for kind in ("sampled", "greedy"):
            first, ours, theirs = (getattr(accuracy, kind) for accuracy in (before, crowd, peer))
            beside = f" ({first:.1%} to {ours:.1%}, TRL {theirs:.1%})"
            at_least(f"Share of TRL's gain in {kind} accuracy", (ours - first) / (theirs - first), 0.9, beside)

        program = folder / "shuffled.py"
        program.write_text(f"#!{sys.executable}\n{SHUFFLING_PROGRAM}")
        program.chmod(0o755)
        shuffled, _ = train_with_crowd(start, folder / "shuffled", 0, "--reward-program", program)
        note(f"Four volunteers with shuffled rewards: {shuffled}")
        at_most("Gain in sampled accuracy from shuffled rewards", shuffled.sampled - before.sampled, 0)
