"""The NAEL ensemble: its torch modules, its model files and the runtime derived from them."""
