"""The server's settings. Each is read from the environment variable WINGSPAN_<NAME>."""

from pydantic import Field, PositiveInt, SecretStr, field_validator

from wingspan.schemas.limits import Limits

LEAST_BYTES_PER_SECOND = 500  # at which a client must send its body and take its reply


class Settings(Limits, frozen=True):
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
