"""The task on which reinforcement learning is compared: adding two numbers below 100, with a tiny model."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from tests.support.models import CHATML

ANSWER_TOKENS = 6
WARMED_UP_ACCURACY = 0.35
Pairs = list[tuple[str, str]]


def questions() -> tuple[Pairs, Pairs, Pairs]:
    """Gives the questions to train on, those that the project may measure itself on, and those that nothing sees."""
    pairs = [(f"{a}+{b}", str(a + b)) for a in range(100) for b in range(100)]
    random.Random(0).shuffle(pairs)
    return pairs[:8000], pairs[8000:8500], pairs[8500:]


def write_jsonl(path: Path, pairs: Pairs) -> Path:
    path.write_text("".join(json.dumps({"prompt": prompt, "completion": answer}) + "\n" for prompt, answer in pairs))
    return path


def new_tokenizer() -> transformers.PreTrainedTokenizerFast:
    """Each digit is a token, and so is each word of the chat template."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False)
    tokenizer.train_from_iterator(["user", "assistant"], trainer)
    tokenizer.add_special_tokens(["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<|im_end|>", pad_token="<|endoftext|>", chat_template=CHATML
    )


def prompt_text(tokenizer: transformers.PreTrainedTokenizerFast, question: str) -> str:
    messages = [{"role": "user", "content": question}]
    return tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)


@dataclass(frozen=True)
class Accuracy:
    sampled: float
    greedy: float

    def __str__(self) -> str:
        return f"{self.sampled:.1%} sampled, {self.greedy:.1%} greedy"


def forward(model: torch.nn.Module, tokenizer: transformers.PreTrainedTokenizerFast, pairs: Pairs) -> tuple:
    """Gives the logits of each position, the token that follows it, and whether that token belongs to the answer."""
    prompts = [prompt_text(tokenizer, question) for question, _ in pairs]
    texts = [prompt + answer + tokenizer.eos_token for prompt, (_, answer) in zip(prompts, pairs, strict=True)]
    batch = tokenizer(texts, padding=True, padding_side="right", return_tensors="pt")
    lengths = torch.tensor([len(ids) for ids in tokenizer(prompts).input_ids])
    is_answer = (torch.arange(batch.input_ids.shape[1]) >= lengths[:, None]) & batch.attention_mask.bool()
    return model(batch.input_ids[:, :-1]).logits, batch.input_ids[:, 1:], is_answer[:, 1:]


@torch.no_grad()
def accuracy(model: torch.nn.Module, tokenizer: transformers.PreTrainedTokenizerFast, pairs: Pairs) -> Accuracy:
    """Only one sequence of tokens is right, so its probability is the sampled accuracy, free of sampling noise."""
    logits, targets, is_answer = forward(model.eval(), tokenizer, pairs)
    log_probabilities = logits.log_softmax(-1).gather(2, targets[..., None])[..., 0]
    sampled = (log_probabilities * is_answer).sum(1).exp().mean()
    greedy = ((logits.argmax(-1) == targets) | ~is_answer).all(1).float().mean()
    return Accuracy(sampled.item(), greedy.item())


def warm_up(folder: Path) -> Path:
    """Trains a new model on worked examples until its sampled accuracy first reaches WARMED_UP_ACCURACY."""
    training, validation, _ = questions()
    tokenizer = new_tokenizer()
    torch.manual_seed(0)
    sizes = {"hidden_size": 96, "intermediate_size": 256, "num_hidden_layers": 2, "num_attention_heads": 4}
    ids = {"bos_token_id": None, "eos_token_id": tokenizer.eos_token_id, "pad_token_id": tokenizer.pad_token_id}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=128, **sizes, **ids)
    model = transformers.LlamaForCausalLM(config)
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-3)
    rng = random.Random(0)
    while accuracy(model, tokenizer, validation).sampled < WARMED_UP_ACCURACY:
        for _ in range(20):
            logits, targets, is_answer = forward(model.train(), tokenizer, rng.sample(training, 64))
            torch.nn.functional.cross_entropy(logits[is_answer], targets[is_answer]).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimiser.step()
            optimiser.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
