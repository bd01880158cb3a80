"""How settings are read, keys to outside services among them."""

from typing import Annotated

from pydantic import AfterValidator, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Group(BaseSettings):
    """A field `x` is the variable `RESEARCH_X`, unless its alias names another. Its docstring is its description."""

    model_config = SettingsConfigDict(
        env_prefix="RESEARCH_",
        env_nested_delimiter="__",
        env_file=".env",
        env_ignore_empty=True,
        extra="ignore",
        validate_by_name=True,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )


def _fit_for_a_header(key: SecretStr) -> SecretStr:
    """Any other key would be quoted back in the HTTP library's error."""
    text = key.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("holds a character that no API key has; copy it again")
    return SecretStr(text)


ApiKey = Annotated[SecretStr, AfterValidator(_fit_for_a_header)]
