"""Finding secrets, and removing them from text, traces and screenshots."""
