"""The kinds of response: how each is scored, drawn, tabulated and described."""
