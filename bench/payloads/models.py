"""Whole models in JAX: a BERT encoder, and one training step of a GPT. Weights are arguments."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from payloads.kernels import Array
from payloads.transformers import BERT_EPSILON, MODELS, Transformer

Tree = Any  # Nested dicts and tuples of arrays, or of what describes them.

LEARNING_RATE, MOMENTUM, VARIANCE_DECAY, MOST_NORM = 1e-2, 0.9, 0.95, 1.0


@dataclass(frozen=True)
class Input:
    """An argument that is not yet drawn."""

    shape: tuple[int, ...]
    draw: Callable[[np.random.Generator], Array]
    dtype: type = np.float32


def normal(shape: tuple[int, ...], deviation: float, mean: float = 0) -> Input:
    return Input(shape, lambda random: random.standard_normal(shape, "f4") * deviation + mean)


def uniform(shape: tuple[int, ...], low: float, high: float) -> Input:
    return Input(shape, lambda random: random.random(shape, "f4") * (high - low) + low)


def integers(shape: tuple[int, ...], limit: int) -> Input:
    return Input(shape, lambda random: random.integers(limit, size=shape, dtype="i4"), np.int32)


def given(array: Array) -> Input:
    return Input(array.shape, lambda _: array.astype(np.int32), np.int32)


@dataclass(frozen=True)
class Model:
    function: Callable[..., Tree]
    arguments: dict[str, Tree]  # By name, of `Input`s.

    def inputs(self) -> dict[str, Input]:
        """In the lowered function's order, by paths such as `weights.norm.bias`."""
        leaves = jax.tree.leaves_with_path(self.arguments)
        return {jax.tree_util.keystr(path, simple=True, separator="."): x for path, x in leaves}

    def lower(self) -> Any:
        """To a function from a flat list of arrays to another."""
        leaves, structure = jax.tree.flatten(self.arguments)

        def flat(*arrays: Any) -> Any:
            return jax.tree.leaves(self.function(**jax.tree.unflatten(structure, arrays)))

        shapes = (jax.ShapeDtypeStruct(each.shape, each.dtype) for each in leaves)
        return jax.jit(flat, keep_unused=True).lower(*shapes)


# Weights keep the activations near 1, and no bias or scale is trivial.


def dense_weights(inputs: int, outputs: int) -> Tree:
    return {"matrix": normal((inputs, outputs), inputs**-0.5), "bias": normal((outputs,), 0.1)}


def table(rows: int, width: int) -> Input:
    return normal((rows, width), width**-0.5)


def common_weights(t: Transformer) -> Tree:
    norm = {"scale": normal((t.width,), 0.1, mean=1), "bias": normal((t.width,), 0.1)}
    layer = {
        "qkv": dense_weights(t.width, 3 * t.width),
        "out": dense_weights(t.width, t.width),
        "up": dense_weights(t.width, t.hidden),
        "down": dense_weights(t.hidden, t.width),
        "norm1": norm,
        "norm2": norm,
    }
    return {
        "tokens": table(t.vocabulary, t.width),
        "positions": table(t.positions, t.width),
        "layers": [layer] * t.layers,
        "norm": norm,
    }


def dense(weights: Tree, x: Any) -> Any:
    return x @ weights["matrix"] + weights["bias"]


def layer_norm(weights: Tree, x: Any, epsilon: float) -> Any:
    centred = x - x.mean(-1, keepdims=True)
    variance = jnp.square(centred).mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt(variance + epsilon) * weights["scale"] + weights["bias"]


def attention(layer: Tree, x: Any, visible: Any, heads: int) -> Any:
    """`visible` broadcasts to (batch, head, query, key)."""
    parts = jnp.split(dense(layer["qkv"], x), 3, axis=-1)
    q, k, v = (part.reshape(*x.shape[:2], heads, -1) for part in parts)
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / math.sqrt(q.shape[-1])
    shares = jax.nn.softmax(jnp.where(visible, scores, -1e9))
    return dense(layer["out"], jnp.einsum("bhqk,bkhd->bqhd", shares, v).reshape(x.shape))


def bert(t: Transformer) -> Model:
    """Returns the hidden states and the pooled output. The last quarter of the text is padding."""
    norm = partial(layer_norm, epsilon=BERT_EPSILON)

    def encode(weights: Tree, tokens: Any, segments: Any, mask: Any) -> Tree:
        x = weights["tokens"][tokens] + weights["segments"][segments]
        x = norm(weights["norm"], x + weights["positions"][: t.length])
        visible = mask[:, None, None, :] != 0
        for layer in weights["layers"]:
            x = norm(layer["norm1"], x + attention(layer, x, visible, t.heads))
            hidden = jax.nn.gelu(dense(layer["up"], x), approximate=False)
            x = norm(layer["norm2"], x + dense(layer["down"], hidden))
        return x, jnp.tanh(dense(weights["pooler"], x[:, 0]))

    own = {"segments": table(2, t.width), "pooler": dense_weights(t.width, t.width)}
    places = np.arange(t.length)[None]
    arguments = {
        "weights": common_weights(t) | own,
        "tokens": integers(places.shape, t.vocabulary),
        "segments": given(places >= t.length // 3),
        "mask": given(places < t.length * 3 // 4),
    }
    return Model(encode, arguments)


def gpt_loss(weights: Tree, tokens: Any, t: Transformer) -> Any:
    """The cross-entropy of each next token."""
    norm = partial(layer_norm, epsilon=1e-5)
    causal = jnp.tril(jnp.ones((t.length, t.length), bool))
    x = weights["tokens"][tokens[:, :-1]] + weights["positions"][: t.length]
    for layer in weights["layers"]:
        x += attention(layer, norm(layer["norm1"], x), causal, t.heads)
        x += dense(layer["down"], jax.nn.gelu(dense(layer["up"], norm(layer["norm2"], x))))
    logs = jax.nn.log_softmax(norm(weights["norm"], x) @ weights["tokens"].T)
    # IREE cannot compile the gradient of `take_along_axis`, a scatter with batch dimensions.
    return -logs[0][np.arange(t.length), tokens[0, 1:]].mean()


def gpt_training(t: Transformer) -> Model:
    """One step of Adam on the clipped gradient. Returns the loss, that norm and the new state."""

    def train(weights: Tree, means: Tree, variances: Tree, step: Any, tokens: Any) -> Tree:
        loss, gradients = jax.value_and_grad(gpt_loss)(weights, tokens, t)
        norm = jnp.sqrt(sum(jnp.sum(g * g) for g in jax.tree.leaves(gradients)))
        clip = jnp.minimum(1.0, MOST_NORM / (norm + 1e-6))
        gradients = jax.tree.map(lambda g: g * clip, gradients)
        means = jax.tree.map(lambda m, g: MOMENTUM * m + (1 - MOMENTUM) * g, means, gradients)
        variances = jax.tree.map(
            lambda v, g: VARIANCE_DECAY * v + (1 - VARIANCE_DECAY) * g * g, variances, gradients
        )
        step += 1
        mean_share, variance_share = 1 - MOMENTUM**step, 1 - VARIANCE_DECAY**step

        def update(w: Any, m: Any, v: Any) -> Any:
            return w - LEARNING_RATE * (m / mean_share) / (jnp.sqrt(v / variance_share) + 1e-8)

        return loss, norm, jax.tree.map(update, weights, means, variances), means, variances, step

    # From moments of zero, Adam would keep only a gradient's sign, and hide errors of scale.
    weights = common_weights(t)
    typical = MOST_NORM / math.sqrt(sum(math.prod(w.shape) for w in jax.tree.leaves(weights)))
    arguments = {
        "weights": weights,
        "means": jax.tree.map(lambda w: uniform(w.shape, -typical / 2, typical / 2), weights),
        "variances": jax.tree.map(lambda w: uniform(w.shape, typical**2 / 2, typical**2), weights),
        "step": given(np.array(7)),
        "tokens": integers((1, t.length + 1), t.vocabulary),
    }
    return Model(train, arguments)


def build(name: str) -> Model:
    return (gpt_training if MODELS[name].trains else bert)(MODELS[name])
