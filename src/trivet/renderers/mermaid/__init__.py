"""Gets the Mermaid library, and reads and checks the diagrams that it drew."""
