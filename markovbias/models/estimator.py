"""The conventions of scikit-learn's estimators, without needing scikit-learn."""

import inspect
from typing import TYPE_CHECKING, Any, Self

from ..runtime.errors import NotFittedError, require


class Estimator:
    """The constructor only stores parameters; `fit` sets the attributes that end in an underscore."""

    def _store_params(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments, given its `locals()`."""
        vars(self).update({name: value for name, value in arguments.items() if value is not self})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments; with `deep`, also an inner estimator's, as `outer__inner`."""
        params = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        for name, value in list(params.items()):
            if deep and isinstance(value, Estimator):
                params |= {f"{name}__{inner}": setting for inner, setting in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change the constructor's arguments. Most take effect at the next `fit`."""
        for name, value in sorted(params.items()):  # an estimator comes before its own parameters
            require(name in self.get_params(), f"{type(self).__name__} has no parameter {name}")
            outer, _, inner = name.partition("__")
            setattr(self, outer, getattr(self, outer).set_params(**{inner: value}) if inner else value)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        shown = ((name, " ".join(repr(value).split())) for name, value in self.get_params(deep=False).items())
        changed = (f"{name}={value}" for name, value in shown if value != repr(defaults[name].default))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    if not TYPE_CHECKING:  # type checkers should still report a misspelt attribute

        def __getattr__(self, name: str) -> Any:
            fitted = any(attribute.endswith("_") for attribute in vars(self))
            if not fitted and not name.startswith("__") and (name.startswith("_") or name.endswith("_")):
                raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
