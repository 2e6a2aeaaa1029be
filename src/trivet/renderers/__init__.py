"""What a page must draw in the browser (diagrams, math and charts), and how to judge it."""
