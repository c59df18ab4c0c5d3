"""Every error as `application/problem+json` (RFC 9457), with the reason code that the CLI gives."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from sayso.errors import SaysoError
from sayso.store import StoreError
from sayso.store.errors import Unscrubbed

MEDIA_TYPE = "application/problem+json"

_STATUS_OF_REASON = {
    "unknown_profile": HTTPStatus.NOT_FOUND,
    "unknown_attempt": HTTPStatus.NOT_FOUND,
    "unknown_label": HTTPStatus.NOT_FOUND,
    "profile_exists": HTTPStatus.CONFLICT,
    "not_enrolled": HTTPStatus.CONFLICT,
    "no_challenge": HTTPStatus.CONFLICT,
}
_HEADERS_OF_STATUS = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "1"},
}


class Problem(BaseModel):
    status: int
    title: str
    reason: str = Field(description="A stable code, for programs.")
    detail: str = Field(description="One line, fit to show.")

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        headers = headers or _HEADERS_OF_STATUS.get(HTTPStatus(self.status))
        return Response(self.model_dump_json(), self.status, headers, MEDIA_TYPE)


class Refusal(SaysoError):
    """An error that only a server has, so that it knows its own status."""

    def __init__(self, message: str, reason: str = "error", status: int = 400) -> None:
        super().__init__(message, reason)
        self.status = status


def describe(error: Exception) -> Problem:
    match error:
        case Refusal():
            return _problem(error.status, error.reason, str(error))
        case Unscrubbed():
            return _problem(503, error.reason, str(error))
        case StoreError():  # Its own message names the database, so that goes to the log.
            return _problem(503, error.reason, "the store cannot be used at the moment")
        case SaysoError():
            return _problem(_STATUS_OF_REASON.get(error.reason, 422), error.reason, str(error))
        case RequestValidationError():
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            return _problem(422, "invalid_input", f"{place}: {first['msg']}")
        case HTTPException():
            return _problem(
                error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail
            )
    return _problem(500, "internal_error", "the server failed; its log says where")


async def answer_framework_error(request: Request, error: Exception) -> Response:
    return describe(error).response(getattr(error, "headers", None))


def _problem(status: int, reason: str, detail: str) -> Problem:
    detail = detail.encode(errors="replace").decode()  # JSON can bring half a character
    return Problem(status=status, title=HTTPStatus(status).phrase, reason=reason, detail=detail)
