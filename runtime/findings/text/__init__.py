"""Reading findings from the text that linters and compilers print."""
