// How a steel takes up and carries carbon. Elements are in weight percent, D in mm^2/s.
#pragma once

#include <Eigen/Core>

namespace casehard {

constexpr double kZeroCelsius = 273.15;

struct Alloy {
  double C, Si, Mn, Cr, Ni, Mo, Cu, Al, V;
};

enum class Law { kAgren, kTibbetts, kTibbettsAlloy, kLee, kArrhenius };

// D = prefactor exp(carbon_exponent C) exp(-(energy + energy_per_carbon C) / RT), in kJ/mol.
struct Arrhenius {
  double prefactor, energy, carbon_exponent, energy_per_carbon;
};

// At a fixed carbon content, every law is D = (constant + over_kelvin / T) exp(log - kelvins / T).
struct LawTerms {
  double constant, over_kelvin, log, kelvins;
};

struct Material {
  Alloy alloy;
  Law law;
  Arrhenius arrhenius;  // read for Law::kArrhenius only
  double diffusivity_scale;
  double beta;  // mm/s
  double potential_offset;
  bool alloy_factor;
  bool saturation;

  LawTerms terms(double carbon) const;
  double diffusivity(double carbon, double celsius) const;
  // The carbon content in equilibrium with a gas of this potential.
  double equilibrium(double potential) const;
  // The most carbon that austenite dissolves.
  double acm(double celsius) const;
};

}  // namespace casehard
