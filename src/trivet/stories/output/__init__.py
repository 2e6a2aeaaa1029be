"""What stories produce: Cucumber Messages, evidence and a Markdown listing."""
