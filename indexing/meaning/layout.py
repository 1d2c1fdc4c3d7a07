"""A model's files, in a folder or on the Hugging Face hub, and the steps that Sentence Transformers reads from them.

A step that we cannot take raises ValueError, since vectors made without it would be wrong.
"""

import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import huggingface_hub
import msgspec
import numpy as np
from safetensors.numpy import load_file

from sitebee.indexing.meaning import ENGLISH, MULTILINGUAL
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.runtime.packing import hash64

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
_MODULES, _SETTINGS, _ENCODER = "modules.json", "config_sentence_transformers.json", "sentence_bert_config.json"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
# The E5 models name their prompts only in their cards. A card also names a model that was saved under another name.
_E5, _E5_PROMPTS = re.compile(r"(\b|_)e5([-_][^/]*)?$", re.IGNORECASE), ("query: ", "passage: ")
_NAME_IN_CARD = re.compile(r"^model-index:\s+- name: (\S+)", re.MULTILINE)
# Each mode with the flag that older files have for it, in the order in which those are joined.
# A pooling takes the states of tokens, and their places in the text, counted from 1.
_POOLINGS: dict[str, tuple[str, Callable[[Array, Array], Array]]] = {
    "cls": ("cls_token", lambda states, _: states[0]),
    "max": ("max_tokens", lambda states, _: states.max(axis=0)),
    "mean": ("mean_tokens", lambda states, _: states.mean(axis=0)),
    "mean_sqrt_len_tokens": ("mean_sqrt_len_tokens", lambda states, _: states.sum(axis=0) / len(states) ** 0.5),
    "weightedmean": ("weightedmean_tokens", lambda states, places: places @ states / places.sum()),
    "lasttoken": ("lasttoken", lambda states, _: states[-1]),
}
_TANH, _IDENTITY = "torch.nn.modules.activation.Tanh", "torch.nn.modules.linear.Identity"


class ModelFiles:
    def __init__(self, name: str) -> None:
        self.name, self._folder = name, Path(name).expanduser()
        self._is_on_hub, self._is_unexplored = not self._folder.is_dir(), False
        if self._is_on_hub:
            if not _HUB_NAME.fullmatch(name):
                raise FileNotFoundError("it is neither a folder nor a name like owner/model")
            # The cache also knows which files the hub lacks. The default models have no module that counts.
            telling = [WEIGHTS] if name in (ENGLISH, MULTILINGUAL) else [WEIGHTS, _MODULES]
            self._is_unexplored = any(huggingface_hub.try_to_load_from_cache(name, file) is None for file in telling)

    def needed(self, file: str) -> Path:
        if path := self._at_hand(file) or (self._download(file) if self._is_on_hub else None):
            return path
        raise FileNotFoundError(f"it has no {file}")

    def optional(self, file: str) -> Path | None:
        return self._at_hand(file) or (self._download(file) if self._is_unexplored else None)

    def settings(self, file: str) -> dict[str, Any]:
        return _object(path) if (path := self.optional(file)) else {}

    def is_e5(self) -> bool:
        card = None if self._is_on_hub else self._at_hand("README.md")
        in_card = _NAME_IN_CARD.findall(card.read_text("utf-8", "replace")) if card else []
        return any(map(_E5.search, [self.name, *in_card]))

    def _at_hand(self, file: str) -> Path | None:
        if not self._is_on_hub:
            return self._folder / file if (self._folder / file).is_file() else None
        cached = huggingface_hub.try_to_load_from_cache(self.name, file)
        return Path(cached) if isinstance(cached, str) else None

    def _download(self, file: str) -> Path | None:
        try:
            return Path(huggingface_hub.hf_hub_download(self.name, file))
        except huggingface_hub.errors.RemoteEntryNotFoundError:
            return None
        except huggingface_hub.errors.LocalEntryNotFoundError:
            raise OSError(f"its {file} is not in this machine's cache, and the hub did not supply it") from None


class _Dense(NamedTuple):
    weight: Array
    bias: Array
    has_tanh: bool

    def __call__(self, vector: Array) -> Array:
        output: Array = self.weight @ vector + self.bias
        return np.tanh(output) if self.has_tanh else output

    def __repr__(self) -> str:
        return f"dense {hash64(self.weight.tobytes() + self.bias.tobytes())} {self.has_tanh}"


class Steps:
    """What is done to a text before the encoder, and to its tokens' states afterwards."""

    def __init__(self, files: ModelFiles) -> None:
        settings = files.settings(_SETTINGS)
        self.encoder_folder, pooling, later = _modules(files)
        self.lowers_case = bool(files.settings(self.encoder_folder + _ENCODER).get("do_lower_case"))
        self.query_prompt, self.passage_prompt = _prompts(settings, files)
        self.pools_prompt = bool(pooling.get("include_prompt", True))
        self._modes, self._later, self._dimensions = _modes(pooling), later, settings.get("truncate_dim")

    def vector(self, states: Array, skipped: int) -> Array:
        """Of length 1. The first `skipped` tokens are not pooled."""
        places = np.arange(skipped + 1, len(states) + 1, dtype=np.float32)
        vector = np.concatenate([_POOLINGS[mode][1](states[skipped:], places) for mode in self._modes])
        for step in self._later:
            vector = step(vector) if step else unit(vector)
        return unit(vector[: self._dimensions])

    def traits(self) -> tuple[object, ...]:
        """All that shapes a passage's vector. Stored vectors depend on these, so a plain model's must not change."""
        unusual = {
            "pooling": self._modes not in (["mean"], ["cls"]) and self._modes,
            "later": self._later,
            "dimensions": self._dimensions,
            "lower case": self.lowers_case,
            "prompt left out": self.passage_prompt and not self.pools_prompt,
        }
        return self._modes == ["cls"], self.passage_prompt, *(trait for trait in unusual.items() if trait[1])


def unit(vector: Array) -> Array:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)


def _object(path: Path) -> dict[str, Any]:
    return msgspec.json.decode(path.read_bytes(), type=dict[str, Any])


def _modules(files: ModelFiles) -> tuple[str, dict[str, Any], list[_Dense | None]]:
    """The encoder's folder, the settings of the pooling, and the steps after it, where None normalises."""
    if not (listing := files.optional(_MODULES)):
        return "", files.settings(f"1_Pooling/{CONFIG}"), []
    modules = msgspec.json.decode(listing.read_bytes(), type=list[dict[str, Any]])
    # Classes have moved between releases, but kept their names. One from another package is the model's own code.
    kinds = [re.sub(r"^sentence_transformers\.(\w+\.)*", "", module["type"]) for module in modules]
    if kinds[:2] != ["Transformer", "Pooling"] or not set(kinds[2:]) <= {"Dense", "Normalize"}:
        raise ValueError(
            f"its modules are {', '.join(kinds)}, and only Transformer, Pooling, Dense and Normalize can be run"
        )
    folders = ["".join(f"{part}/" for part in PurePosixPath(module["path"]).parts) for module in modules]
    while kinds[-1] == "Normalize":  # every vector ends so
        kinds.pop()
    later = [_dense(files, folders[at]) if kinds[at] == "Dense" else None for at in range(2, len(kinds))]
    return folders[0], _object(files.needed(folders[1] + CONFIG)), later


def _modes(pooling: dict[str, Any]) -> list[str]:
    flagged = [mode for mode, (flag, _) in _POOLINGS.items() if pooling.get(f"pooling_mode_{flag}")]
    named = pooling.get("pooling_mode") or flagged or "mean"
    modes = [named] if isinstance(named, str) else list(named)
    if unknown := [mode for mode in modes if mode not in _POOLINGS]:
        raise ValueError(f"its pooling, {unknown[0]}, cannot be run")
    return modes


def _dense(files: ModelFiles, folder: str) -> _Dense:
    config = _object(files.needed(folder + CONFIG))
    activation = config.get("activation_function", _TANH)
    ends = {config.get(f"module_{end}_name") or "sentence_embedding" for end in ("input", "output")}
    if activation not in (_TANH, _IDENTITY) or config.get("use_residual") or ends != {"sentence_embedding"}:
        raise ValueError("of Dense modules, only a plain one with Tanh or no activation can be run")
    tensors = {name: values.astype(np.float32) for name, values in load_file(files.needed(folder + WEIGHTS)).items()}
    return _Dense(tensors["linear.weight"], tensors.get("linear.bias", np.zeros(1, np.float32)), activation == _TANH)


def _prompts(settings: dict[str, Any], files: ModelFiles) -> tuple[str, str]:
    """For a query and for a passage. Sentence Transformers saves empty ones for a model that has none."""
    prompts = {name: text for name, text in (settings.get("prompts") or {}).items() if text}
    passage = next((prompts[name] for name in ("document", "passage", "corpus") if name in prompts), "")
    if passage or "query" in prompts:
        return prompts.get("query", ""), passage
    default = prompts.get(settings.get("default_prompt_name"), "")
    return _E5_PROMPTS if not default and files.is_e5() else (default, default)
