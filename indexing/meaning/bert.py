"""A BERT encoder for ONNX Runtime, built from its safetensors weights, so that no model needs PyTorch or an export."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import msgspec
import numpy as np
import onnxruntime
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

from sitebee.indexing.runtime.arrays import Array

_CONTRIB = "com.microsoft"  # ONNX Runtime's own operators
_BLOCK = 128  # weights that share a scale. Inputs are scaled by block too, which spares BERT's few large values


class Config(msgspec.Struct):
    """The part of config.json that shapes the network."""

    model_type: str
    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    max_position_embeddings: int = 512
    layer_norm_eps: float = 1e-12
    hidden_act: str = "gelu"
    position_embedding_type: str = "absolute"

    def check(self) -> None:
        if (self.model_type, self.hidden_act, self.position_embedding_type) != ("bert", "gelu", "absolute"):
            raise ValueError(f"it is of type {self.model_type}, and only plain BERT models can be run")


class Bert:
    """Safe to share between threads. It reads one text at a time, so a vector never depends on other texts."""

    def __init__(self, config: Config, weights: Path) -> None:
        self._file = cast("Any", safe_open(weights, "np"))
        self._prefix = "bert." * any(name.startswith("bert.") for name in self._file.keys())  # noqa: SIM118
        # Most of a multilingual model is this table. It stays on disk, and only the rows in use are read.
        self._words = self._file.get_slice(f"{self._prefix}embeddings.word_embeddings.weight")
        self._places = self.tensor("embeddings.position_embeddings.weight")
        self._places += self.tensor("embeddings.token_type_embeddings.weight")[0]
        self._session = _Graph(config, self.tensor).session()

    def tensor(self, name: str) -> Array:
        return np.array(self._file.get_tensor(self._prefix + name), np.float32)

    def states(self, tokens: Sequence[int]) -> Array:
        """The last layer's output for each token."""
        words = np.concatenate([self._words[token : token + 1] for token in tokens], dtype=np.float32)
        given = {"words": words[None], "places": self._places[None, : len(words)]}
        states: Array = self._session.run(None, given)[0][0]
        return states


class _Graph:
    def __init__(self, config: Config, tensor: Callable[[str], Array]) -> None:
        self._config, self._tensor = config, tensor
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def session(self) -> Any:
        states = self._normalised("words", "places", "embeddings")
        for number in range(self._config.num_hidden_layers):
            states = self._layer(states, f"encoder.layer.{number}")
        shape: list[int | str] = [1, "tokens", self._config.hidden_size]
        *inputs, output = (
            helper.make_tensor_value_info(n, TensorProto.FLOAT, shape) for n in ("words", "places", states)
        )
        graph = helper.make_graph(self._nodes, "bert", inputs, [output], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        model = helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def _layer(self, states: str, name: str) -> str:
        parts = [self._dense(states, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self._node("MultiHeadAttention", parts, num_heads=self._config.num_attention_heads)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        states = self._normalised(attended, states, f"{name}.attention.output")
        widened = self._node("Gelu", [self._dense(states, f"{name}.intermediate.dense")])
        return self._normalised(self._dense(widened, f"{name}.output.dense"), states, f"{name}.output")

    def _dense(self, states: str, name: str) -> str:
        """With 8-bit weights, and 8-bit arithmetic."""
        weights = self._tensor(f"{name}.weight")
        outputs, inputs = weights.shape
        blocks = np.pad(weights, ((0, 0), (0, -inputs % _BLOCK))).reshape(outputs, -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        levels = (blocks / scales[..., None] + 128.5).astype(np.uint8)
        given = [states, self._constant(levels), self._constant(scales), "", ""]
        given.append(self._constant(self._tensor(f"{name}.bias")))
        return self._node("MatMulNBits", given, K=inputs, N=outputs, bits=8, block_size=_BLOCK, accuracy_level=4)

    def _normalised(self, states: str, skipped: str, name: str) -> str:
        constants = [self._constant(self._tensor(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias")]
        return self._node("SkipLayerNormalization", [states, skipped, *constants], epsilon=self._config.layer_norm_eps)

    def _constant(self, values: Array) -> str:
        self._constants.append(numpy_helper.from_array(values, name := f"constant{len(self._constants)}"))
        return name

    def _node(self, operator: str, inputs: list[str], **attributes: Any) -> str:
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], domain=_CONTRIB, **attributes))
        return output
