"""Values that are not known exactly. Each acts as a plain float, its typical value, until it is fitted or drawn."""

import math
from statistics import NormalDist
from typing import Any, ClassVar, Self


class Uncertain(float):
    """A distribution that stands for its median."""

    keys: ClassVar[tuple[str, ...]]
    arguments: tuple[float, float]

    def __new__(cls, first: float, second: float) -> Self:
        value = super().__new__(cls, cls._quantile(first, second, 0.5))
        value.arguments = (float(first), float(second))
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.arguments

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self.arguments}"

    @staticmethod
    def _quantile(first: float, second: float, probability: float) -> float:
        raise NotImplementedError

    def quantile(self, probability: float) -> float:
        """The value below which this share of the distribution lies."""
        return self._quantile(*self.arguments, probability)

    def written(self) -> dict[str, Any]:
        """As it is written in YAML, in SI."""
        if len(self.keys) == 1:
            return {self.keys[0]: list(self.arguments)}
        return dict(zip(self.keys, self.arguments, strict=True))


class Uniform(Uncertain):
    """`{uniform: [low, high]}`."""

    keys = ("uniform",)

    @staticmethod
    def _quantile(first: float, second: float, probability: float) -> float:
        return first + probability * (second - first)


class Between(Uncertain):
    """`{between: [low, high]}`: uniform in the logarithm if both are positive, else uniform."""

    keys = ("between",)

    @staticmethod
    def _quantile(first: float, second: float, probability: float) -> float:
        if first > 0:
            return float(first * (second / first) ** probability)
        return Uniform._quantile(first, second, probability)


class Normal(Uncertain):
    """`{mean: m, sd: s}`, cut off at four standard deviations."""

    keys = ("mean", "sd")

    @staticmethod
    def _quantile(first: float, second: float, probability: float) -> float:
        return first + second * NormalDist().inv_cdf(min(max(probability, 3.2e-5), 1 - 3.2e-5))


class Lognormal(Uncertain):
    """`{median: m, scatter: s}`, where s is the standard deviation of the natural logarithm."""

    keys = ("median", "scatter")

    @staticmethod
    def _quantile(first: float, second: float, probability: float) -> float:
        return first * math.exp(Normal._quantile(0.0, second, probability))


DISTRIBUTIONS = (Between, Uniform, Normal, Lognormal)
