"""Reading source code with tree-sitter: its test cases, functions, steps and assertions."""
