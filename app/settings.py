"""Every setting. Each is read from the environment variable WINGSPAN_<NAME>."""

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings

MIB = 1024 * 1024
LEAST_BYTES_PER_SECOND = 500  # at which a client must send its body and take its reply


class Limits(BaseModel, frozen=True):
    max_body_bytes: PositiveInt = 512 * MIB
    max_unpacked_bytes: PositiveInt = 1024 * MIB
    max_json_depth: PositiveInt = 32
    max_rows: PositiveInt = 10_000_000
    max_features: PositiveInt = 256
    max_classes: PositiveInt = 1000
    max_coefficients: PositiveInt = 500_000
    max_exact_coefficients: PositiveInt = 6000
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


class Settings(Limits, BaseSettings, frozen=True, env_prefix="WINGSPAN_", env_ignore_empty=True):
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    store: str = "./model_store"
    workers: PositiveInt = 1
    demo: bool = False
    root_path: str = Field("", pattern=r"^(/[A-Za-z0-9._~-]+)*$")
    api_key: SecretStr | None = None
    read_key: SecretStr | None = None
    open_hosts: str = ""
    cors_origins: str = ""
    # Longer than load balancers keep an idle connection, so that they never reuse one just closed.
    keep_alive_seconds: PositiveInt = 620
    log_requests: bool = False

    @field_validator("api_key", "read_key", mode="before")
    @classmethod
    def _trimmed(cls, key: str | None) -> str | None:
        """A key that was read from a file ends in a newline, which no header can carry."""
        if key and not key.strip():
            raise ValueError("it holds nothing but spaces")
        return key and key.strip()

    @property
    def origins(self) -> list[str]:
        return [
            origin.strip().rstrip("/").lower() for origin in self.cors_origins.split(",") if origin.strip()
        ]
