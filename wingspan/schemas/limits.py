"""The limits on what is read and fitted. Each is read from the environment variable WINGSPAN_<NAME>."""

from pydantic import Field, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings

MIB = 1024 * 1024


class Limits(BaseSettings, frozen=True, env_prefix="WINGSPAN_", env_ignore_empty=True, extra="ignore"):
    max_body_bytes: PositiveInt = 512 * MIB
    max_unpacked_bytes: PositiveInt = 1024 * MIB
    max_model_bytes: PositiveInt = 64 * MIB
    max_json_depth: PositiveInt = 32
    max_rows: PositiveInt = 10_000_000
    max_features: PositiveInt = 256
    max_classes: PositiveInt = 1000
    max_coefficients: PositiveInt = 500_000
    max_exact_coefficients: PositiveInt = 6000
    max_basis_cells: PositiveInt = 200_000_000
    max_scores: PositiveInt = 50_000_000
    max_label_length: PositiveInt = 200
    max_iterations: PositiveInt = 10_000
    max_trainings: PositiveInt = 1
    max_waiting: int = Field(32, ge=0)
    max_training_seconds: PositiveFloat = 900
    max_temporary_bytes: PositiveInt = 4096 * MIB
    max_client_seconds: PositiveFloat = 30

    def naming(self, limit: str) -> str:
        """How a refusal names a limit: its value, and the setting that raises it."""
        return f"the limit of {getattr(self, limit):,} (WINGSPAN_{limit.upper()})"
