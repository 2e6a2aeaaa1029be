"""pytest hooks that launch the browser and guard each browser context."""
