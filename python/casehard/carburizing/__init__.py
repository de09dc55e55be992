"""Carbon diffusion. Units: mm, °C, hours and weight percent."""
