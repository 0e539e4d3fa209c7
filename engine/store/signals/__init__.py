"""SQL for the ranking signals."""
