"""Getting the Mermaid library, and reading and checking the diagrams that it drew."""
