"""Conversational question answering over reviews and long documents."""
