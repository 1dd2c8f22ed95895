"""What a binding's placeholders are filled from."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fracta_strategies.definition.contract import Param


class TemplateValues(NamedTuple):
    """A run's checked params, and what the contract says of them."""

    params: Mapping[str, Any]
    declared: Mapping[str, Param]

    def including(self, late: Mapping[str, Any]) -> "TemplateValues":
        """With values for `{{page...}}` or `{{job...}}`, which are otherwise left as they are."""
        return TemplateValues({**self.params, **late}, self.declared)
