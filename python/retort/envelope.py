"""The reply of an ML/MM tool, for programs that call the MCP server."""

from typing import Any, Final, Literal, TypedDict, get_args

SubcmdStatus = Literal[
    "ok",
    "failed",
    "running",
    "cancelled",
    "died",
    "summary_missing",
    "summary_parse_error",
    "summary_run_mismatch",
]

MCP_SUBCMD_RESULT_STATUSES: Final[tuple[SubcmdStatus, ...]] = get_args(SubcmdStatus)
MCP_SUBCMD_RESULT_SCHEMA_VERSION: Final = "1.1"


class _Always(TypedDict):
    schema_version: str
    status: SubcmdStatus
    exit_code: int | None
    out_dir: str | None
    summary: dict[str, Any]
    stderr_tail: str
    stdout_tail: str
    hint: str | None
    argv: list[str]
    run_id: str


class SubcmdResultDict(_Always, total=False):
    """The envelope around a summary. The manual's server.md explains its fields."""

    verdict: str
    next_step: str
    state: str
    progress: str
    slurm: dict[str, Any]
    moved_to: str
