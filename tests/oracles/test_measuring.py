"""`eval` scores choices as lm-evaluation-harness does, and TensorBoard reads the curves that a server writes."""

import json
import random
import tempfile
import unittest
from pathlib import Path

import datasets
import lm_eval
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.support import models
from tests.support.programs import lullwork, shared_data

QUESTIONS_IN_FILE = 16


def cloze_questions(corpus, seed):
    """Each asks how a passage goes on, and its wrong choices come from elsewhere in the text."""
    chance, words = random.Random(seed), shared_data(f"corpora/{corpus}").read_text().split()

    def passage(start, most):
        return " ".join(words[start : start + most])

    for number in range(QUESTIONS_IN_FILE):
        start = chance.randrange(len(words) - 20)
        choices = [passage(chance.randrange(len(words) - 3), chance.randint(1, 3)) for _ in range(chance.randint(1, 3))]
        answer = chance.randint(0, len(choices))
        choices.insert(answer, passage(start + 6, chance.randint(1, 3)))
        yield {"text": passage(start, 6) + ("\n" if number % 5 == 0 else ""), "choices": choices, "answer": answer}


class Choices(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        datasets.disable_progress_bars()
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.model = models.hub_model(models.SMOLLM2)
        cls.harness = HFLM(str(cls.model), dtype="float32", device="cpu", batch_size=16)

    def compare(self, tests, chat=False):
        """Each test is a list of records, and the harness's template for their question."""
        tasks, files = [], []
        for name, (records, template) in tests.items():
            files.append(self.folder / f"{name}.jsonl")
            files[-1].write_text("".join(json.dumps(record) + "\n" for record in records))
            task = {"task": name, "dataset_path": "json", "test_split": "test", "output_type": "multiple_choice"}
            task["dataset_kwargs"] = {"data_files": {"test": str(files[-1])}, "cache_dir": str(self.folder / "cache")}
            task |= {"doc_to_text": template, "doc_to_choice": "choices", "doc_to_target": "answer"}
            tasks.append(task | {"metric_list": [{"metric": "acc"}, {"metric": "acc_norm"}]})
        theirs = lm_eval.simple_evaluate(
            self.harness,
            tasks=tasks,
            task_manager=TaskManager(include_defaults=False),
            apply_chat_template=chat,
            bootstrap_iters=0,
        )["results"]
        ours = lullwork("eval", self.model, "--choices", *files, *(["--chat"] if chat else []))["results"]
        self.assertEqual(len(ours), 2 * len(tests))
        for result in ours:
            name = result["data"].partition(".")[0]
            expected = theirs[name][f"{result['metric']},none"]
            print(f"\n  {result['data']} {result['metric']}: {result['model']['value']} and {expected}", end=" ")
            self.assertEqual(result["questions"], QUESTIONS_IN_FILE)
            self.assertAlmostEqual(result["model"]["value"], expected, 12)

    def test_smollm2_has_the_harnesss_accuracy(self):
        asked = [{"question": each.pop("text").strip()} | each for each in cloze_questions("tinyshakespeare.txt", 3)]
        self.compare(
            {
                "english": (cloze_questions("origin-of-species.en.txt", 1), "text"),
                "spanish": (cloze_questions("don-quijote.es.txt", 2), "text"),
                "asked": (asked, "Question: {{question}}\nAnswer:"),
            }
        )

    def test_and_so_it_has_with_its_chat_template(self):
        self.compare({"chat": (cloze_questions("wikitext2-valid.txt", 4), "text")}, chat=True)


class Curves(unittest.TestCase):
    def test_tensorboard_reads_every_metric_of_every_round(self):
        project = Path(self.enterContext(tempfile.TemporaryDirectory())) / "project"
        data = [shared_data("corpora/tinyshakespeare.txt"), shared_data("corpora/don-quijote.es.txt")]
        options = ("--weights", "3,1", "--tokens", "40K", "--volunteers", 2, "--set", "recipe.steps=4")
        lullwork("init", project, "--data", *data, *options, "--set", "recipe.sample_rows=16")
        status = lullwork("rehearse", project, "--device", "cpu")
        reader = EventAccumulator(str(project / "tensorboard")).Reload()
        metrics = lullwork("metrics", project)
        names = {"train/" + name for name in ("loss", "gradient_norm", "learning_rate", "tokens_per_second")}
        names |= {"held_out/loss", *(f"held_out/loss/{file.name}" for file in data)}
        self.assertEqual(set(reader.Tags()["scalars"]), names)
        for name in names:
            events = reader.Scalars(name)
            self.assertEqual([event.step for event in events], [point["round"] for point in metrics[name]])
            self.assertEqual(events[-1].step, status["rounds"])
            for event, point in zip(events, metrics[name], strict=True):
                self.assertAlmostEqual(event.value, point["value"], delta=1e-6 * point["value"])
        self.assertAlmostEqual(reader.Scalars("held_out/loss")[-1].value, status["loss"], 5)
        self.assertGreater(status["rounds"], 3)
