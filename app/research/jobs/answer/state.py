"""What an answer remembers besides a report's state."""

from pydantic import Field

from app.research.state import Inquiry, State


class AnswerState(State):
    about_report: str = ""  # what the thread's report says that bears on the question
    is_answered: bool = False
    is_found: bool = False
    unfilled: dict[str, str] = Field({})  # why the author gave a field no value, by its pointer
    is_mending: bool = False  # values that failed the check have gone back to the author

    @property
    def inquiry(self) -> Inquiry:
        return self.inquiries[0]
