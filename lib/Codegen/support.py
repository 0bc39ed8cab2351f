import math  # noqa: F401
from typing import Any

import torch
import torch.nn.functional as F  # noqa: F401
from torch import nn

DTYPES = {
    "fp64": torch.float64,
    "fp32": torch.float32,
    "bf16": torch.bfloat16,
    "fp16": torch.float16,
    "fp8": torch.float8_e4m3fn,
    "int64": torch.int64,
    "int32": torch.int32,
    "int16": torch.int16,
    "int8": torch.int8,
    "uint8": torch.uint8,
    "bool": torch.bool,
    "complex64": torch.complex64,
    "complex128": torch.complex128,
}


def parameter(shape: list[int], dtype: str, trained: bool = True) -> nn.Parameter:
    """A vector starts at zero, and anything larger as in nn.Linear."""
    data = torch.zeros(shape, dtype=DTYPES[dtype])
    if data.dim() > 1 and data.is_floating_point():
        bound = max(math.prod(shape[1:]), 1) ** -0.5
        data.uniform_(-bound, bound)
    return nn.Parameter(data, requires_grad=trained and data.is_floating_point())


def buffer(shape: list[int], dtype: str) -> torch.Tensor:
    return torch.zeros(shape, dtype=DTYPES[dtype])


def hold(module: nn.Module, name: str, tensor: torch.Tensor | None) -> None:
    if isinstance(tensor, nn.Parameter):
        module.register_parameter(name, tensor)
    else:
        module.register_buffer(name, tensor)


def sinusoids(length: int, width: int) -> torch.Tensor:
    feature = torch.arange(width)
    angles = torch.arange(length)[:, None] / 10000 ** (feature // 2 * 2 / width)
    return torch.where(feature % 2 == 0, angles.sin(), angles.cos())


def on_scores(function: str, *operands: Any) -> Any:
    """A function of attention's mask and score expressions."""
    if function == "t5_bucket":
        offset, buckets, reach, both_ways = operands
        side = buckets // 2 if both_ways else buckets
        distance, near = (offset.abs() if both_ways else (-offset).clamp(min=0)), side // 2
        growth = (distance.clamp(min=near) / near).log() / math.log(reach / near)
        far = (near + (growth * (side - near)).long()).clamp(max=side - 1)
        return torch.where(distance < near, distance, far) + (offset > 0) * (side * both_ways)
    device = next((each.device for each in operands if torch.is_tensor(each)), None)
    tensors = [torch.as_tensor(each, device=device) for each in operands]
    if function == "read":
        return tensors[0][tuple(index.long() for index in tensors[1:])]
    return getattr(torch, {"min": "minimum", "max": "maximum"}.get(function, function))(*tensors)


class Layer(nn.Module):
    """A function with its weights and settings. `path` is its node in tcad's report."""

    def __init__(self, run: Any, path: str, weights: dict[str, Any], /, **settings: Any) -> None:
        super().__init__()
        self.run_layer, self.path, self.settings = run, path, settings
        self.kind = run.__name__.removeprefix("run_")
        self.weight_names = list(weights)
        for name, tensor in weights.items():
            hold(self, name, tensor)
            if tensor is None:
                continue
            if name == "running_var" or (self.kind.endswith("norm") and name == "weight"):
                tensor.data.fill_(1)
            elif self.kind == "positional_encoding":
                tensor.data.copy_(sinusoids(*tensor.shape))

    def forward(self, /, *inputs: Any, **sized: Any) -> Any:
        weights = {name: getattr(self, name) for name in self.weight_names}
        return self.run_layer(*inputs, **weights, **self.settings, **sized, training=self.training)

    def extra_repr(self) -> str:
        return ", ".join([self.kind, *(f"{key}={value!r}" for key, value in self.settings.items())])


class Experts(nn.Module):
    """Gives each token to its best experts, and stacks their results before the last axis."""

    def __init__(self, experts: list[nn.Module], chosen: int, dense: bool) -> None:
        super().__init__()
        self.experts, self.chosen, self.dense = nn.ModuleList(experts), chosen, dense

    def forward(self, x: torch.Tensor, logits: torch.Tensor, router: nn.Module) -> torch.Tensor:
        balance = getattr(router, "balance", None)
        scores = logits.detach() if balance is None else logits.detach() + balance
        choice = scores.topk(self.chosen).indices
        if self.dense:
            results = torch.stack([expert(x) for expert in self.experts], -2)
            return results.take_along_dim(choice[..., None], -2)
        if x.is_meta:
            # With no values to route by, any choice costs the same.
            return torch.stack([expert(x) for expert in self.experts[: self.chosen]], -2)
        order = choice.flatten().argsort()
        counts = choice.flatten().bincount(minlength=len(self.experts)).tolist()
        shares = x.flatten(0, -2)[order // self.chosen].split(counts)
        leading = (None,) * (x.dim() - 2)
        pairs = zip(self.experts, shares, strict=True)
        rows = torch.cat([expert(share[leading]).flatten(0, -2) for expert, share in pairs])
        return rows[order.argsort()].unflatten(0, choice.shape)
