"""The settings of a fixed suite (`kind = "fixed"`)."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field, field_validator, model_validator

from trivet.config.application import AppSuite
from trivet.config.base import Section
from trivet.config.replay import ReplaySettings
from trivet.support.text import did_you_mean

Scheme = Literal["light", "dark"]


@dataclass(frozen=True)
class Variant:
    """A viewport's name and a colour scheme. Either is None where the matrix does not vary it."""

    viewport: str | None
    scheme: Scheme | None

    @property
    def id(self) -> str:
        """The variant's name in a test's id, such as `phone-dark`."""
        return "-".join(filter(None, (self.viewport, self.scheme)))


class Viewport(Section):
    width: int = Field(gt=0, le=10_000, description="The window's width in CSS pixels.")
    height: int = Field(gt=0, le=10_000, description="The window's height in CSS pixels.")


BUILT_IN_VIEWPORTS = {
    "phone": Viewport(width=375, height=812),
    "tablet": Viewport(width=768, height=1024),
    "desktop": Viewport(width=1280, height=720),
}


class ScreenshotSettings(Section):
    folder: str = Field("screenshots", description="The baselines' folder, inside the suite's.")
    failures: str = Field(
        "reports/screenshots", description="Where a failure's images go, from the project's root."
    )
    tolerance: float = Field(
        0, ge=0, lt=1, description="The share of pixels that may differ: 0.001 is one in 1,000."
    )
    threshold: int = Field(
        4, ge=0, lt=255, description="By how much (of 255) a pixel's colour channels may differ."
    )
    leave_out_new_builds: bool = Field(
        False,
        description="On a platform or browser build that has no baselines, skip the comparisons "
        "and count them in the summary, instead of failing.",
    )


class FixedSuite(AppSuite):
    kind: Literal["fixed"] = "fixed"
    clock: datetime | Literal[False] = Field(
        datetime(2025, 1, 15, 12, tzinfo=UTC),
        description="The date and time at which each test's clock starts; `false` keeps real time.",
    )
    timezone: str = Field("UTC", description="The browser's time zone, such as `Europe/Paris`.")
    locale: str = Field("en-US", description="The browser's language and formats.")
    reduced_motion: bool = Field(True, description="Whether the browser asks for reduced motion.")
    reuse_tabs: bool = Field(
        True,
        description="Whether a test's tab may open in the cleaned context of an earlier test, "
        "whose process and cache are warm. `false` gives each test a fresh context.",
    )
    viewports: dict[str, Viewport] = Field(
        {}, description="Named viewports for the `matrix` marker. They may replace built-in ones."
    )
    screenshots: ScreenshotSettings = Field(
        default_factory=ScreenshotSettings, description="How screenshots are kept and compared."
    )
    replay: ReplaySettings | None = Field(
        None, description="Which requests are answered from recordings of the back end."
    )

    @model_validator(mode="after")
    def _check_replay(self) -> Self:
        if self.replay and not self.guard:
            raise ValueError("the network guard responds for 'replay': remove guard = false.")
        if self.replay and self.own_servers:
            raise ValueError("'replay' needs one server for the suite: remove 'own_servers'.")
        return self

    @field_validator("clock", mode="before")
    @classmethod
    def _read_clock(cls, value: object) -> object:
        if isinstance(value, str):
            text = value.strip().upper()
            kind = date if len(text) <= len("2025-01-15") else datetime
            with suppress(ValueError):
                value = kind.fromisoformat(text)
        if value is False or isinstance(value, datetime):
            return value
        if isinstance(value, date):
            # Noon, so that the day stays the same however long a test takes.
            return datetime.combine(value, time(12))
        raise ValueError(f"should be a date such as 2025-01-15T12:00:00Z, or false, not {value!r}.")

    @field_validator("timezone")
    @classmethod
    def _read_timezone(cls, name: str) -> str:
        zones = {zone.casefold(): zone for zone in available_timezones()}
        zone = zones.get(name.strip().casefold())
        if zone:
            return zone
        advice = did_you_mean(name, zones.values(), "Give an IANA name, such as 'Europe/Paris'.")
        raise ValueError(f"unknown time zone {name!r}. {advice}")

    @field_validator("locale")
    @classmethod
    def _read_locale(cls, name: str) -> str:
        language, *parts = re.split(r"[-_]", name.strip())
        parts = [part.upper() if len(part) == 2 else part for part in parts]
        tag = "-".join([language.lower(), *parts])
        if not re.fullmatch(r"[a-z]{2,3}(-[A-Za-z0-9]{1,8})*", tag):
            raise ValueError(f"should be a language tag such as 'en-GB', not {name!r}.")
        return tag

    @property
    def has_clock_of_recordings(self) -> bool:
        return self.replay is not None and "clock" not in self.model_fields_set

    @property
    def clock_start(self) -> datetime | None:
        """The time at which the clock starts. Without an offset, it is in the suite's time zone."""
        if not self.clock or self.has_clock_of_recordings:
            return None
        if self.clock.tzinfo:
            return self.clock
        return self.clock.replace(tzinfo=ZoneInfo(self.timezone))
