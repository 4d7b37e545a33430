"""One headless adapter a file. Each module names its class `ADAPTER`."""
