"""Guided lessons: text files whose stops set the view and ask questions that the engine answers."""
