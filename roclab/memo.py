"""Results that an object works out once and keeps for as long as it lives."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def remembered(function: Function) -> Function:
    """Keep a function's results in the `memo` of its first argument, by the other arguments."""

    @wraps(function)
    def recall(owner: Any, /, *arguments: Any, **keywords: Any) -> Any:
        key = (function, *arguments, *keywords.items()) if arguments or keywords else function
        if key not in (memo := owner.memo):
            memo[key] = function(owner, *arguments, **keywords)
        return memo[key]

    return cast(Function, recall)


def remembered_alone(function: Function) -> Function:
    """Keep one result, where the other arguments never change: a curve has only one spec."""

    @wraps(function)
    def recall(owner: Any, /, *arguments: Any) -> Any:
        if function not in (memo := owner.memo):
            memo[function] = function(owner, *arguments)
        return memo[function]

    return cast(Function, recall)
