"""`trivet claims`: finds the assertions that a change removed or altered."""
