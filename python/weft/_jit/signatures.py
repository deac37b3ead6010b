"""The signature of a function that passes its arguments on to another, as those of `grad` and `vmap` do."""

import inspect


class Forwarded(inspect.Signature):
    """It shows as the other's. But a default or a keyword must not become a positional argument, which is mapped."""

    __slots__ = ()


def bound_by(signature: inspect.Signature) -> inspect.Signature:
    """The signature by which a call is bound. Required arguments always keep their names, for the ports."""
    if not isinstance(signature, Forwarded):
        return signature
    kinds = inspect.Parameter
    required = [
        each
        for each in signature.parameters.values()
        if each.default is kinds.empty and each.kind <= kinds.POSITIONAL_OR_KEYWORD
    ]
    return inspect.Signature([*required, kinds("_args", kinds.VAR_POSITIONAL), kinds("_keywords", kinds.VAR_KEYWORD)])
