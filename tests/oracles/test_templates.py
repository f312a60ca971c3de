"""Every chat template that TRL carries renders as in transformers, and scores the tokens of its assistant mask."""

import copy
import importlib.util
import json
import re
import subprocess
import tempfile
import unittest
from collections import Counter
from datetime import datetime
from pathlib import Path
from unittest import mock

import jinja2
from tokenizers import Tokenizer, decoders, pre_tokenizers
from transformers import PreTrainedTokenizerFast
from transformers.utils import chat_template_utils

from tests.oracles.test_tokenizers import gpt2_model
from tests.support.programs import command

FOLDER = Path(importlib.util.find_spec("trl").origin).parent / "chat_templates"
# These write nothing for a message whose content is a text, and not a list of texts and images.
NOT_FOR_TEXT = ("idefics2", "idefics3", "llava_next", "smolvlm.", "smolvlm_training")
SPECIAL_TOKEN = re.compile(r"<\|[^\s<>|'\"]+\|>|<\uff5c[^\s<>]+\uff5c>|<(?:start|end)_of_turn>|\[/?[A-Z_]{4,}\]")
PROPERTIES = {
    "city": {"type": "string", "description": 'Its name, as in "Łódź" <here>.'},
    "days": {"type": "integer", "description": "How many."},
    "units": {"type": "array", "items": {"type": "string", "enum": ["C", "F"]}, "description": "Scales."},
}
PARAMETERS = {"type": "object", "properties": PROPERTIES, "required": ["city"]}
TOOLS = [
    {"type": "function", "function": {"name": name, "description": f"Gets the {name}.", "parameters": PARAMETERS}}
    for name in ("weather", "tide")
]
THOUGHT = "Six times seven\nis needed."


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def call(number, name, **arguments):
    return {"id": f"call{number:05}", "type": "function", "function": {"name": name, "arguments": arguments}}


def result(number, name, content):
    return said("tool", content, tool_call_id=f"call{number:05}", name=name)


SYSTEM, QUESTION, ANSWER = said("system", "Be brief."), said("user", "Zoë's 测试?"), said("assistant", "It is 42.")
REASONED = said("assistant", "It is 42.", reasoning_content=THOUGHT)
FIRST_CALL = call(1, "weather", city="Łódź", days=2, units=["C"])
CALLING, RAIN = said("assistant", "", tool_calls=[FIRST_CALL]), result(1, "weather", '{"rain": true}')
TWO_CALLS = said("assistant", "Let me look.", tool_calls=[FIRST_CALL, call(2, "tide", city="Oban")])
CONVERSATIONS = {
    "one turn": {"messages": [QUESTION, ANSWER]},
    "system": {"messages": [SYSTEM, QUESTION, ANSWER]},
    "padded turns": {"messages": [said("user", " Hi \n"), said("assistant", "\n Yes. "), QUESTION, ANSWER]},
    "reasoning": {"messages": [QUESTION, REASONED]},
    "earlier reasoning": {"messages": [SYSTEM, QUESTION, REASONED, QUESTION, REASONED]},
    "think tags": {"messages": [QUESTION, said("assistant", f"<think>\n{THOUGHT}\n</think>\n\nIt is 42.")]},
    "unused tools": {"messages": [SYSTEM, QUESTION, ANSWER], "tools": TOOLS},
    "call": {"messages": [QUESTION, CALLING], "tools": TOOLS},
    "call and result": {"messages": [SYSTEM, QUESTION, CALLING, RAIN, ANSWER], "tools": TOOLS},
    "two calls": {"messages": [QUESTION, TWO_CALLS, RAIN, result(2, "tide", "Low"), ANSWER], "tools": TOOLS},
    "reasoned call": {"messages": [QUESTION, CALLING | {"reasoning_content": THOUGHT}, RAIN, REASONED], "tools": TOOLS},
}


class FixedDay(datetime):
    @classmethod
    def now(cls):
        return cls(2024, 7, 26, 12)


def in_dialect(messages, inlines_reasoning, arguments_as_text):
    """The same messages in the form that one template expects, which a user of transformers has to know."""
    messages = copy.deepcopy(messages)
    for message in messages:
        if "reasoning_content" in message and inlines_reasoning:
            message["content"] = f"<think>\n{message.pop('reasoning_content')}\n</think>\n\n{message['content']}"
        elif "reasoning_content" in message:
            message["reasoning"] = message["thinking"] = message["reasoning_content"]
        for each in message.get("tool_calls", []) if arguments_as_text else []:
            each["function"]["arguments"] = json.dumps(each["function"]["arguments"], ensure_ascii=False)
    return messages


class Reference:
    def __init__(self, tokenizer, source):
        self.tokenizer, self.source, self.dialect = tokenizer, source, [False, False]
        self.dialect[0] = "</think>" in source and THOUGHT not in (self.text(CONVERSATIONS["reasoning"]) or "")
        if "days" not in (self.text(CONVERSATIONS["call"] | {"tools": None}) or ""):
            self.dialect[1] = True
            self.dialect[1] = "days" in (self.text(CONVERSATIONS["call"] | {"tools": None}) or "")

    def apply(self, conversation, **options):
        return self.tokenizer.apply_chat_template(
            in_dialect(conversation["messages"], *self.dialect),
            tools=conversation.get("tools"),
            chat_template=self.source,
            enable_thinking="Six times seven" in json.dumps(conversation),
            **options,
        )

    def text(self, conversation):
        """Nothing if the template refuses the conversation."""
        try:
            return self.apply(conversation, tokenize=False)
        except (jinja2.TemplateError, TypeError):
            return None

    def loses_tool_use(self, conversation):
        """True if a call or a result is missing from the text, so that training on it would teach a falsehood."""
        text = self.text(conversation)
        messages = json.dumps(conversation["messages"])
        changed = (
            messages.replace(old, new) for old, new in (('"days": 2', '"days": 3'), ("rain", "snow"), ("Low", "High"))
        )
        return any(
            self.text(conversation | {"messages": json.loads(each)}) == text for each in changed if each != messages
        )


class Templates(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.enterClassContext(mock.patch.object(chat_template_utils, "datetime", FixedDay))
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.files = sorted(file for file in FOLDER.glob("*.jinja") if not file.name.startswith(NOT_FOR_TEXT))
        tokenizer = Tokenizer(gpt2_model(1256, merges=1000))
        tokenizer.pre_tokenizer, tokenizer.decoder = (
            pre_tokenizers.ByteLevel(add_prefix_space=False),
            decoders.ByteLevel(),
        )
        special = {token for file in cls.files for token in SPECIAL_TOKEN.findall(file.read_text())}
        tokenizer.add_special_tokens(["<s>", "</s>", *sorted(special)])
        cls.tokenizer = PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>")
        cls.tokenizer.save_pretrained(cls.folder)

    def tokenize(self, template, conversations):
        lines = "\n".join(map(json.dumps, conversations))
        arguments = command("tokenize", self.folder, "--chat", "--chat-template", template)
        return subprocess.run(arguments, input=lines, capture_output=True, text=True, check=False)

    def compare(self, file, counts):
        reference = Reference(self.tokenizer, file.read_text())
        suitable = {}
        for name, conversation in CONVERSATIONS.items():
            if reference.text(conversation) is None or reference.loses_tool_use(conversation):
                self.assertIn("does not suit the conversation", self.tokenize(file, [conversation]).stderr, name)
                counts["refused"] += 1
            else:
                suitable[name] = conversation
        self.assertIn("one turn", suitable)
        done = self.tokenize(file, suitable.values())
        self.assertEqual(done.stderr, "")
        has_mask = re.search(r"\{%-?\s*generation", reference.source) is not None
        for (name, conversation), line in zip(suitable.items(), done.stdout.splitlines(), strict=True):
            ours = json.loads(line)
            self.assertEqual(ours["text"], reference.text(conversation), name)
            theirs = reference.apply(conversation, return_assistant_tokens_mask=has_mask)
            self.assertEqual(ours["ids"], theirs["input_ids"], name)
            scored = self.tokenizer.decode([id for id, flag in zip(ours["ids"], ours["scored"], strict=True) if flag])
            if has_mask:
                self.assertEqual(ours["scored"], list(map(bool, theirs["assistant_masks"])), (name, scored))
            else:
                self.assertIn("weather" if name == "call" else "It is 42.", scored, name)
                for unscored in ("Be brief", "测试", 'rain"', "Gets the"):
                    self.assertNotIn(unscored, scored, name)
            counts.update(rendered=1, masked=has_mask)

    def test_every_template_for_text(self):
        self.assertGreater(len(self.files), 200)
        counts = Counter()
        for file in self.files:
            with self.subTest(file.name):
                self.compare(file, counts)
        print(f"{len(self.files)} templates, conversations: {dict(counts)}", end=" ", flush=True)

    def test_those_left_out_write_no_text_in_transformers_and_are_refused(self):
        for file in sorted(set(FOLDER.glob("*.jinja")) - set(self.files)):
            with self.subTest(file.name):
                text = Reference(self.tokenizer, file.read_text()).text(CONVERSATIONS["one turn"]) or ""
                self.assertFalse(QUESTION["content"] in text and ANSWER["content"] in text)
                self.assertIn(
                    "cannot use this model's chat template", self.tokenize(file, [CONVERSATIONS["one turn"]]).stderr
                )

    def test_an_unsupported_construct_is_refused_by_name_and_line(self):
        file = self.folder / "odd.jinja"
        for construct, name in (("{% include 'a' %}", "include"), ("{{ 'a' | wordwrap(3) }}", "wordwrap")):
            file.write_text("{% for m in messages %}\n{{ m.content }}{% endfor %}\n" + construct)
            self.assertRegex(self.tokenize(file, [CONVERSATIONS["one turn"]]).stderr, rf"[Ll]ine 3\b.*{name}")
