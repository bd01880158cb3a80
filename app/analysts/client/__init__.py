"""Asks any OpenAI-compatible endpoint for a typed reply or for prose, within its window and the run's budget."""

from app.analysts.client.call import Answer, Call, OnText, Room, TextCall, Written
from app.analysts.client.client import ModelClient, Unmetered, probe
from app.analysts.client.endpoint import Models

__all__ = ["Answer", "Call", "ModelClient", "Models", "OnText", "Room", "TextCall", "Unmetered", "Written", "probe"]
