"""The API's endpoints."""

import os
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, HTTPException, Query, Request

from cup.profiles.build import LIGHT_METHODS
from cup.web import answers, messages
from cup.web.live import LiveModel, Model

T = TypeVar("T")

REFUSALS: dict[int | str, dict[str, Any]] = {"4XX": {"model": messages.Refusal, "description": "Names the cause."}}
FILE_BODY = {"requestBody": {"required": True, "content": {"text/csv": {"schema": {"type": "string"}}}}}


def api_routes(live: LiveModel) -> APIRouter:
    api = APIRouter(prefix="/api", responses=REFUSALS, generate_unique_id_function=lambda route: route.name)
    # Two queues, so that look-ups never wait behind the encoder. More threads than cores would only slow each other.
    cores = os.cpu_count() or 1
    quick, slow = CapacityLimiter(min(cores, 4)), CapacityLimiter(min(max(cores // 2, 1), 4))

    async def answer(request: Request, queue: CapacityLimiter, ask: Callable[[Model], T]) -> T:
        waits = not queue.available_tokens
        async with queue:
            # The page drops a request as soon as more is typed.
            if waits and await request.is_disconnected():
                raise HTTPException(408, "The client left while the request was waiting.")
            return await to_thread.run_sync(live.answer, ask)

    @api.get("/recommendations")
    async def recommend_to_user(
        request: Request, ask: Annotated[messages.KnownUserList, Query()]
    ) -> messages.Recommendations:
        """For a user that the model knows. Repeat a parameter to give a list."""
        return await answer(request, slow if ask.evidence else quick, partial(answers.known_user_list, ask))

    @api.post("/recommendations")
    async def recommend_to_anyone(request: Request, ask: messages.AnyoneList) -> messages.Recommendations:
        """For free text, for a few reviews, or for a known user with an edited profile or long filters."""
        stored = ask.user is not None and ask.text is None and not ask.evidence
        return await answer(request, quick if stored else slow, partial(answers.anyone_list, ask))

    @api.get("/profile")
    async def profile_of_user(request: Request, ask: Annotated[messages.KnownUserProfile, Query()]) -> messages.Profile:
        """A known user's profile, and their reviews with its pieces marked."""
        return await answer(request, slow if ask.method else quick, partial(answers.known_user_profile, ask))

    @api.post("/profile")
    async def profile_of_reviews(request: Request, ask: messages.NewcomerProfile) -> messages.Profile:
        """The profile that some reviews give."""
        return await answer(request, slow, partial(answers.newcomer_profile, ask))

    @api.post("/reviews", openapi_extra=FILE_BODY)
    async def read_reviews(request: Request) -> messages.ReadReviews:
        """Reads a Goodreads library export, or one person's reviews as CSV or JSON Lines. Nothing is kept."""
        return await answer(request, slow, partial(answers.read_file, await request.body()))

    @api.get("/titles")
    async def find_titles(request: Request, ask: Annotated[messages.Lookup, Query()]) -> messages.Titles:
        """Items whose title and author hold the typed words."""
        items = await answer(request, quick, lambda model: model.directory.titles(ask.q, ask.limit))
        return messages.Titles.model_validate({"items": items})

    @api.get("/users")
    async def find_users(request: Request, ask: Annotated[messages.Lookup, Query()]) -> messages.Users:
        """Ids that hold the typed text or, with none, a few at random."""
        return messages.Users(users=await answer(request, quick, lambda model: model.directory.users(ask.q, ask.limit)))

    @api.get("/model")
    async def describe_model() -> messages.About:
        """The model that is being served."""
        model = live.model
        recommender, profiles = model.recommender, model.recommender.bundle.settings.profiles
        return messages.About(
            version=model.version.number,
            trained=recommender.bundle.artifact.created,
            users=len(recommender.users),
            items=len(recommender.items),
            method=profiles.method,
            methods=list(dict.fromkeys([profiles.method, *LIGHT_METHODS])),
            budget=profiles.budget * profiles.chunks,
            problem=live.problem,
        )

    @api.get("/health", openapi_extra={"security": []})
    async def health() -> messages.Health:
        """Answers once a model is loaded. It needs no token."""
        return messages.Health(version=live.model.version.number)

    return api
