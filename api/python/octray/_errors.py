"""What the server's refusals and warnings become."""
from typing import Any


class Error(Exception):
    """A request that the server refused. Its text is the server's `detail`.

    `problem` is the whole problem document, with `pointer`, `line` or `offset` where the fault has
    a place. `code` is None if the refusal came from something else, such as a proxy.
    """

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem)
        self.problem = problem
        self.status: int = problem["status"]
        self.detail: str = problem["detail"]
        self.code: str | None = problem.get("code")

    def __str__(self) -> str:
        return self.detail


class ServerWarning(UserWarning):
    """The server answered, but not quite as asked: a scatter had no room for its count, say."""
