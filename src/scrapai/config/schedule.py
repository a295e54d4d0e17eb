"""When a spider runs by itself."""

from typing import Annotated

from pydantic import Field

Schedule = Annotated[str, Field(description="A cron expression.")]
