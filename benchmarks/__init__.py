"""Speed and memory, beside peers. docs/performance.md holds the figures."""
