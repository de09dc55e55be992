"""Networks trained on simulations."""
