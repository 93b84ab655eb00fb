"""The keys of `[solver]`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from pinnate.errors import ProblemError
from pinnate.language.source import did_you_mean, shorten

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Count = Annotated[int, Field(gt=0, lt=2**63)]
Natural = Annotated[int, Field(ge=0, lt=2**63)]


class Settings(BaseModel):
    """How to solve a problem. Where a value is None, the solver chooses."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    tol: Positive | Annotated[dict[str, Positive], Field(min_length=1)] = Field(
        default=1e-4, description="The relative error to reach, or a table of them by unknown or expression."
    )
    time_limit: Positive = Field(default=600, description="The most seconds to spend.")
    seed: Natural = Field(default=0, description="The seed of the first weights and of the points.")
    network: str = Field(default="sqr-resnet", description="The architecture of the network.")
    depth: Count | None = Field(default=None, description="The number of hidden layers.")
    width: Count | None = Field(default=None, description="The number of neurons in each hidden layer.")
    activation: str = Field(default="tanh", description="The activation function.")
    skip_every: Count = Field(default=2, description="The number of layers from one skip connection to the next.")
    optimizer: str | Annotated[list[str], Field(min_length=1)] = Field(
        default="gauss-newton", description="The optimiser, or several to run in turn."
    )
    steps: Natural | Annotated[list[Natural], Field(min_length=1)] | None = Field(
        default=None, description="The most steps to take, or one number for each optimiser."
    )
    learning_rate: Positive | None = Field(default=None, description="The step size of a first-order optimiser.")
    points: Count | dict[str, Count] | None = Field(
        default=None, description="The number of collocation points, or a table of such numbers."
    )
    weights: dict[str, Weight] | None = Field(default=None, description="A table of weights for the loss terms.")
    dtype: Literal["float64", "float32"] = Field(default="float64", description="The precision of training.")
    device: Literal["auto", "cpu", "gpu"] = Field(
        default="auto", description="Where to train: auto moves to a GPU, if there is one, once that pays."
    )
    correct: bool = Field(default=True, description="Whether to add the estimated error to the answer.")
    log_every: Count | None = Field(default=None, description="The number of steps between entries in the history.")

    def __init__(self, /, **keys: Any) -> None:
        for key in keys:
            if key not in Settings.model_fields:
                hint = did_you_mean(key, Settings.model_fields) or f" The keys are {', '.join(Settings.model_fields)}."
                hint = " Did you mean `tol`?" if key.lower().startswith("tol") else hint
                raise ProblemError(f"[solver]: unknown key `{shorten(key)}`.{hint}")
        try:
            super().__init__(**keys)
        except ValidationError as error:
            # Each member of a union complains. The one that got furthest is the one that was meant.
            fault = max(error.errors(), key=lambda e: (not e["type"].endswith("_type"), len(e["loc"])))
            key = str(fault["loc"][0])
            reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            meaning = Settings.model_fields[key].description
            raise ProblemError(f"[solver] {key} = {quoted(keys[key])}: {reason}. {meaning}") from None

    @field_validator("*", mode="before")
    @classmethod
    def _plain(cls, value: Any, info: Any) -> Any:
        value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
        entries = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else [value]
        if info.field_name != "correct" and any(isinstance(entry, bool) for entry in entries):
            raise ValueError("it cannot be true or false")
        if info.field_name in ("optimizer", "steps") and isinstance(value, str) and "," in value:
            return [part.strip() for part in value.split(",")]
        return value

    def replace(self, /, **overrides: Any) -> "Settings":
        """A copy with some keys changed. `model_fields_set` still tells which keys the user gave."""
        return Settings(**(self.model_dump(exclude_unset=True) | overrides))


def quoted(value: Any) -> str:
    """Any value, short enough for a message."""
    try:
        return shorten(repr(value))
    except (ValueError, RecursionError):  # A huge integer, or a deep list.
        return f"<{type(value).__name__}>"
